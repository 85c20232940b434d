"""The Python interface."""

import json
import math
import subprocess
import sys

import pytest

import icnsim
from icnsim.engine.drivers import Processes
from icnsim.engine.policy import CompiledEviction
from tests.cases import figures, network, requests

SMALL = "zipf:requests=3000,catalogue=300"
EMPTY = requests((0, 0, "1")).with_columns(size_bytes=0)


@pytest.mark.parametrize("scheme", ["lru", "mec-coop", "deep-q:train_interval=500"])
def test_pausing_and_looking_change_nothing(scheme):
    whole = icnsim.run("thesis", SMALL, scheme=scheme, cache_size=10)
    sim = icnsim.Simulation("thesis", SMALL, scheme=scheme, cache_size=10)
    seen = []
    for until in (0.5, 7, 20):
        sim.run(until=until, progress=lambda *_: None)
        seen.append(sim.requests_made)
        for content in range(20):
            sim.router(1).q_values(content)
    assert sim.env.now == 20
    assert 0 < seen[0] < seen[1] < seen[2] < 3000
    assert figures(sim.run()) == figures(whole)


@pytest.mark.parametrize("engine", ["burst", "processes"])
def test_a_process_sees_the_network_at_its_own_time(engine):
    sim = icnsim.Simulation(network(("A", "S", 10)), requests((5, "A", "x")), engine=engine)
    seen = []

    def watch():
        while True:
            seen.append((bool(sim.router("A").pit), sim.router("A").cache))
            yield sim.env.timeout(0.012)

    sim.env.process(watch())
    sim.run()
    assert seen == [(False, []), (True, []), (True, [])]
    assert sim.env.now == pytest.approx(0.025)


def test_a_part_can_be_replaced_by_a_process():
    class SlowRouters(Processes):
        def router(self, node):
            while True:
                packet = yield self.inboxes[node].get()
                yield self.env.timeout(0.003)
                self.step(packet.row)

    result = icnsim.run(network(("A", "S", 10)), requests((0, "A", "x")), engine=SlowRouters)
    assert result["mean_delay_ms"] == pytest.approx(26)


@pytest.mark.parametrize("engine", ["burst", "processes"])
def test_a_link_cannot_fail_in_the_middle_of_a_decision(engine):
    class Saboteur(icnsim.Admission):
        def admit(self, content, journey):
            sim.fail(0, 1)

    sim = icnsim.Simulation("thesis", SMALL, admission=Saboteur, engine=engine)
    with pytest.raises(icnsim.PolicyError, match="SimPy processes"):
        sim.run()


@pytest.mark.parametrize("engine", ["burst", "processes"])
def test_a_run_stops_at_an_event_or_else_at_its_end(engine):
    sim = icnsim.Simulation("thesis", SMALL, engine=engine)
    sim.run(until=sim.after_requests(700))
    assert sim.requests_made == 700
    with pytest.raises(icnsim.InputError, match="a time in seconds or an event"):
        sim.run(until="9")
    assert figures(sim.run(until=sim.env.event())) == figures(icnsim.run("thesis", SMALL))


def test_a_fraction_of_a_request_is_rounded_up():
    sim = icnsim.Simulation("thesis", SMALL)
    sim.env.run(sim.after_requests(1000 / 3))
    assert sim.requests_made == 334


@pytest.mark.parametrize("engine", ["burst", "processes"])
def test_an_exception_that_cannot_be_copied_arrives_as_it_is(engine):
    class Reader(icnsim.Admission):
        def admit(self, content, journey):
            return json.loads("{")

    with pytest.raises(json.JSONDecodeError) as caught:
        icnsim.run("thesis", SMALL, admission=Reader, engine=engine)
    assert "admit" in [entry.name for entry in caught.traceback]


def test_a_policy_can_look_at_its_router_while_it_is_made():
    class Curious(icnsim.Admission):
        def __init__(self, limit=math.inf):
            seen.append((self.router.size_bytes("1"), len(self.router.q_values("1"))))

        def admit(self, content, journey):
            return True

    seen = []
    result = icnsim.run("path:routers=1", SMALL, scheme="mec", admission=Curious)
    assert seen == [(1024, 1)]
    assert result["config"]["admission"]["limit"] == "Infinity"


def test_a_compiled_eviction_must_choose_victims():
    with pytest.raises(icnsim.InputError, match="Idle must define choose_victim"):
        icnsim.Simulation("thesis", SMALL, eviction=type("Idle", (CompiledEviction,), {}))


def test_each_interest_at_a_cache_is_a_hit_or_a_miss():
    result = icnsim.run("grid", SMALL, cache_size=10, warmup=0, sequential=True)
    for node in result.nodes.filter(role="router").iter_rows(named=True):
        arrived = result.links.filter(peer=node["node"])["interest"].sum() + node["requests"]
        misses = result.links.filter(node=node["node"])["interest"].sum()
        assert node["hits"] + misses == node["lookups"] == arrived


def test_a_seed_fixes_the_result_and_zero_is_a_seed():
    first, again, other = (icnsim.run("thesis", SMALL, scheme="mec", seed=s) for s in (0, 0, 1))
    assert figures(first) == figures(again) != figures(other)


def test_all_schemes_meet_the_same_requests():
    traces = (icnsim.run("thesis", SMALL, scheme=s, trace=True).trace for s in ("lru", "mec"))
    lru, mec = (trace.filter(event="request") for trace in traces)
    assert len(lru) == 3000
    assert lru.equals(mec)


def test_tables_agree_with_the_summary_and_go_to_pandas():
    result = icnsim.run("thesis", SMALL, scheme="inform")
    assert result.nodes.to_pandas()["requests"].sum() == result["requests"] == 1500
    assert result.links["ack"].sum() == result["packets"]["ack"] > 0
    assert result.timeline.filter(warmup=False)["cache_hits"].sum() == result["cache_hits"]
    assert json.loads(json.dumps(result.summary, allow_nan=False)) == result.summary


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scheme": "lur"}, "unknown scheme 'lur' .*lru"),
        ({"scheme": "arc"}, "write lru:eviction=arc"),
        ({"scheme": "lru:half_life_s=3"}, "unknown option 'half_life_s'"),
        ({"scheme": "mec:half_life_s=-3"}, "half_life_s='-3'"),
        ({"scheme": "mec:epsilon"}, "key=value"),
        ({"scheme": "mec:epsilon=0,epsilon=1"}, "twice"),
        ({"cachesize": 3}, "unknown option 'cachesize'"),
        ({"cache_size": -1}, "cache_size=-1"),
        ({"cache_size": 1, "cache_bytes": 1}, "only one"),
        ({"loss": float("nan")}, "loss=nan"),
        ({"lifetime_s": 1e-20}, "lifetime_s=1e-20"),
        ({"preload": {0: [1]}, "cache_bytes": 0, "workload": EMPTY}, "exceed its cache"),
        ({"queue": 3}, "rate_bps"),
        ({"warmup": 3000}, "leaves none"),
        ({"outages": [{"node": 0, "peer": 6, "from_s": 1}]}, "no link between '0' and '6'"),
        ({"outages": [{"node": 0, "from_s": 2, "until_s": 1}]}, "later than"),
        ({"preload": {9: [1]}}, "unknown router '9'"),
        ({"preload": {0: [1, 2]}, "cache_size": 1}, "exceed its cache"),
    ],
)
def test_bad_options_are_refused_before_the_run(options, message):
    with pytest.raises(icnsim.InputError, match=message):
        icnsim.Simulation("thesis", **{"workload": SMALL, **options})


def test_a_run_that_cannot_fit_is_refused_with_an_estimate():
    with pytest.raises(icnsim.InputError, match=r"about [\d,.]+ GB"):
        icnsim.Simulation(
            "grid:rows=60,columns=60", "zipf:requests=1e12,catalogue=1e7", cache_size=10**7
        )


def test_importing_icnsim_and_running_lru_do_not_import_jax():
    code = "import sys, icnsim.cli; icnsim.run('thesis', 'zipf:requests=9'); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert "icnsim" in done.stdout.split()
    assert not {"jax", "matplotlib"} & set(done.stdout.split())
