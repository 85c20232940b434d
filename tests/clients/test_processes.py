"""Users' own clients and trainers, in a run, a comparison and a sweep."""

from functools import partial

import pytest
import simpy

import icnsim
from icnsim.errors import InputError
from tests.cases import figures, network, requests

LINE = network(("A", "B", 1), ("B", "S", 4))
ZIPF = "zipf:requests=1000,catalogue=100"


@pytest.fixture(params=["burst", "processes"])
def run(request):
    return partial(icnsim.run, engine=request.param)


def test_a_client_moves_and_reads_its_replies(run):
    replies = []

    def client(sim):
        for node in "BAA":
            reply = yield sim.request(node, "x", "2kB")
            replies.append((round(1000 * sim.env.now), round(reply.delay_ms), *reply[1:3]))
        sim.fail("B", "S")
        replies.append((yield sim.request("A", "y"))[1:3])

    result = run(LINE, None, processes=[client])
    assert replies == [(8, 8, False, "S"), (10, 2, False, "B"), (10, 0, False, "A"), (True, None)]
    assert (result["requests"], result["failed"], result["custodian_bytes"]) == (4, 1, 2000)


def test_a_client_that_gives_up_is_still_counted(run):
    def impatient(sim):
        reply = sim.request("A", "x")
        yield reply | sim.env.timeout(0.002)
        assert not reply.triggered

    assert run(LINE, None, processes=[impatient])["mean_delay_ms"] == pytest.approx(10)


def test_a_run_waits_for_a_clients_children_and_queues(run):
    def worker(sim, jobs):
        while True:
            yield sim.request("A", (yield jobs.get()))

    def parent(sim):
        jobs = simpy.Store(sim.env)
        for _ in range(2):
            sim.env.process(worker(sim, jobs))
        for page in range(5):
            yield sim.env.timeout(100)
            yield jobs.put(page)
        yield sim.env.all_of([sim.request("B", page) for page in range(5, 8)])

    assert run(LINE, requests((0, "A", "x")), processes=[parent])["requests"] == 9


def test_a_client_that_sleeps_often_before_it_asks_is_waited_for(run):
    def late(sim):
        for _ in range(1000):
            yield sim.env.timeout(1)
        yield sim.request("A", "x")

    assert run(LINE, None, processes=[late])["requests"] == 1


def test_a_first_request_may_come_after_the_workload_has_ended(run):
    def late(sim):
        for _ in range(50):
            yield sim.env.timeout(1)
        for page in range(3):
            yield sim.request("A", page)
            yield sim.env.timeout(10)

    result = run(LINE, requests((0, "A", "x")), processes=[late, sleeping_trainer])
    assert result["requests"] == 4
    assert result["notes"][-1].endswith("asked for nothing: sleeping_trainer")


def counting_trainer(sim):
    while True:
        yield sim.after_requests(100)


def sleeping_trainer(sim):
    while True:
        yield sim.env.timeout(3)


class Chatty(icnsim.Strategy):
    def __init__(self):
        self.router.every(1, lambda: self.router.send(self.router.neighbours[0], None))


@pytest.mark.parametrize("trainer", [counting_trainer, sleeping_trainer])
@pytest.mark.parametrize("scheme", ["lru", Chatty])
def test_an_endless_trainer_changes_nothing(run, trainer, scheme):
    run = partial(run, "tree", ZIPF, scheme=scheme)
    assert figures(run(processes=[trainer])) == figures(run())


def test_a_process_that_was_added_by_hand_can_fill_a_cache_with_its_own_contents():
    def client():
        for page in range(50):
            yield sim.request("A", page)

    sim = icnsim.Simulation(LINE, requests((1000, "A", "x")), cache_size=30)
    sim.env.process(client())
    assert (sim.run()["requests"], sim.router("A").used) == (51, 30)


def reader(sim):
    for _ in range(200):
        yield sim.request(7, sim.rng.integers(20))
        yield sim.env.timeout(0.01)


def test_processes_have_a_group_of_their_own(run):
    both = icnsim.mix(users=ZIPF)
    groups = run("tree", both, processes=[reader], group_by="class", warmup=0)["groups"]
    assert {name: group["requests"] for name, group in groups.items()} == {
        "users": 1000,
        "(processes)": 200,
    }


def test_a_comparison_and_a_sweep_agree_and_are_stored(tmp_path):
    options = {"processes": [reader, counting_trainer], "cache_size": 5}
    compared = icnsim.compare("tree", None, ["lru", "lfu"], seeds=2, out=tmp_path / "c", **options)
    fixed = {"topology": "tree", "workload": None, **options}
    study = {"seeds": 2, "fixed": fixed, "grid": {"scheme": ["lru", "lfu"]}}
    swept = icnsim.sweep(study, tmp_path / "s", workers=1)
    assert swept.table.equals(compared.table)
    assert compared.table["mean_delay_ms_ci95"].min() > 0
    assert icnsim.report(tmp_path / "s").table.equals(icnsim.load_results(tmp_path / "c").table)
    assert icnsim.sweep(study, tmp_path / "s", workers=1).reused == 4


def asking(*words):
    def client(sim):
        yield sim.request(*words)

    return [client]


@pytest.mark.parametrize(
    ("processes", "cause"),
    [
        (asking("Z", "x"), "unknown router 'Z'"),
        (asking("A", "x", -1), "size_bytes=-1"),
        (asking("A", "x", "much"), "size_bytes='much'"),
        ([lambda sim: None], "must be a generator function"),
        ([reader(None)], "processes"),
        ([], "give a workload, or processes"),
    ],
)
def test_bad_processes_are_refused(processes, cause):
    for start in (icnsim.run, partial(icnsim.compare, schemes=["lru"])):
        with pytest.raises(InputError, match=cause):
            start(LINE, None, processes=processes)
