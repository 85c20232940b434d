import random

import pytest

from icnsim import InputError, PolicyError
from icnsim.balancer import Balancer, Event, Simulation, Workload, run
from icnsim.balancer.catalogue import BALANCERS, EVICTIONS

SMALL = "city:users=240,duration_s=150"


def script(*rows, duration_s=None):
    """Rows of (time, user[, user type])."""
    events = [Event(time, user, kind[0] if kind else 1, 3) for time, user, *kind in rows]
    return Workload("script", duration_s or events[-1].time_s, lambda: iter(events))


class Scatter(Balancer):
    def choose_vm(self, event):
        return self.random.randrange(len(self.vms))


def assert_accounted(simulation):
    result, cluster = simulation.run(), simulation.cluster
    events = list(cluster.workload.events())
    assert result["events"] == len(events) == sum(result["events_by_vm"])
    assert result["hits"] >= 0 and result["misses"] >= len({event.user for event in events})
    kept = result["saved_updates"] + result["unsaved_updates"]
    assert kept + result["lost_updates"] == len(events)
    assert result["unsaved_updates"] == sum(r.unsaved for r in cluster.records.values())
    assert result["stale_reads"] <= result["lost_updates"]
    assert not (cluster.settings.write_back and result["lost_updates"])
    full, rest = divmod(result["downloaded_bytes"] - 64 * result["misses"], 2048 - 64)
    assert rest == 0 and 0 <= full <= result["misses"]
    held = [[r for queue in vm.queues.values() for r in queue.values()] for vm in cluster.vms]
    assert all(len(records) <= cluster.settings.cache_size for records in held)
    assert sum(map(len, held)) == len(cluster.records)
    assert all(r.vm == vm for vm, records in enumerate(held) for r in records)
    assert result.timeline["misses"][-1] == result["misses"]
    return result


@pytest.mark.parametrize("rules", ["paper", "safe"])
@pytest.mark.parametrize("name", BALANCERS)
def test_every_balancer_accounts_for_every_event_and_update(name, rules):
    assert_accounted(Simulation(SMALL, name, cache_size=14, rules=rules))


@pytest.mark.parametrize("seed", range(30))
def test_any_rules_account_for_every_byte(seed):
    rng, seen = random.Random(seed), {"up": 0, "down": 0, "miss": 0, "hit": 0, "mismatch": 0}

    class Counting(Scatter):
        def on_event(self, record, outcome):
            seen[outcome] += 1

        def on_upload(self, record):
            seen["up"] += 2048

        def on_download(self, user, size_bytes):
            seen["down"] += size_bytes

    times = sorted(rng.randrange(40) / 2 for _ in range(300))  # Many at once, and on sweeps.
    workload = script(*((t, rng.randrange(25), rng.randint(1, 4)) for t in times))
    flags = {key: rng.random() < 0.5 for key in ("dirty_only", "write_back", "shrink", "sync")}
    eviction = rng.choice([name for name in EVICTIONS if name != "own"])
    sizes = {"vms": rng.randint(1, 4), "cache_size": rng.randint(1, 5)}
    result = assert_accounted(Simulation(workload, Counting, eviction=eviction, **flags, **sizes))
    keys = ("uploaded_bytes", "downloaded_bytes", "misses", "hits", "mismatches")
    assert [result[key] for key in keys] == list(seen.values())
    assert result["migrated_bytes"] == 2048 * seen["mismatch"]


def test_an_eviction_loses_updates_and_the_next_fetch_is_stale():
    workload = script((0, "a"), (2, "a"), (2.1, "a"), (2.2, "b"), (2.3, "a"))
    lossy = run(workload, "mb-f", vms=1, cache_size=1, write_back=False)
    assert (lossy["lost_updates"], lossy["stale_reads"], lossy["saved_updates"]) == (3, 1, 1)
    assert (lossy["downloaded_bytes"], lossy["uploaded_bytes"]) == (64 + 64 + 2048, 2048)
    safe = run(workload, "mb-f", vms=1, cache_size=1)
    assert (safe["lost_updates"], safe["stale_reads"], safe["uploaded_bytes"]) == (0, 0, 3 * 2048)


def test_the_timer_of_a_dirty_record_starts_at_its_first_unsaved_update():
    workload = script((0.1, "a"), (0.9, "a"), duration_s=10)
    result = run(workload, "mb-f")
    assert (result["uploaded_bytes"], result["saved_updates"]) == (2048, 2)
    assert result["updates_at_risk"] == (1 + 1 + 1 + 2 + 2) / 40
    assert run(workload, "mb-f", dirty_only=False)["uploaded_bytes"] == 9 * 2048


def test_sync_times_shrink_toward_the_tail():
    workload = script((0, "tail"), (0, "middle"), (0, "head"), duration_s=6)
    simulation = Simulation(workload, "mb", vms=1, rules="paper", sync_ms=10_000)
    result = simulation.run()
    assert [r.shrunk_ms for r in simulation.cluster.records.values()] == [300, 7650, 10_000]
    assert (result["saved_updates"], result["mean_sync_ms"]) == (1, pytest.approx(17_950 / 3))


def test_a_mismatch_moves_the_record_with_its_unsaved_updates():
    class Alternate(Balancer):
        def choose_vm(self, event):
            return int(event.time_s * 10) % 2

    result = run(script((0, "a"), (0.1, "a"), (0.2, "a"), duration_s=2), Alternate)
    assert (result["misses"], result["mismatches"], result["saved_updates"]) == (1, 2, 3)


def test_imbalance_is_that_of_the_worst_third():
    class ByName(Balancer):
        def place(self, event):
            return event.user

    workload = script((1, 0), (2, 1), (4, 0), (4, 0), (5, 0), (5, 1), (8, 1), (9, 0))
    assert run(workload, ByName, vms=2)["imbalance"] == 1.5


def test_a_long_silence_costs_no_sweeps():
    simulation = Simulation(script((0, "a"), (2e6, "a")), "mb-f")
    assert simulation.run()["hits"] == 1
    assert next(simulation.env._eid) < 400


def test_a_process_of_ones_own_shares_the_clock():
    simulation, seen = Simulation(script((1, "a"), (3, "b")), "mb"), []

    def look():
        yield simulation.env.timeout(2)
        seen.extend(simulation.cluster.records)

    simulation.env.process(look())
    simulation.run()
    assert seen == ["a"]


@pytest.mark.parametrize(
    ("method", "answer"),
    [
        *(("choose_vm", answer) for answer in (-1, 3, 0.5, None)),
        *(("choose_sync_ms", answer) for answer in (-1, float("nan"), "soon")),
        ("choose_victim", "a"),
    ],
)
def test_a_wrong_answer_is_named(method, answer):
    wrong = type("Wrong", (Scatter,), {method: lambda self, _: answer})
    with pytest.raises(PolicyError, match=f"{method} gave"):
        run(SMALL, wrong, cache_size=2)


@pytest.mark.parametrize(
    ("workload", "balancer", "options", "message"),
    [
        ("town", "mb", {}, "unknown workload"),
        ("paper:events=0", "mb", {}, "events='0'"),
        ("city:users=1e12", "mb", {}, "GB of memory"),
        ("paper:rate=0.00001", "mb", {}, "raise sweep_s"),
        ("paper", "best", {}, "unknown balancer"),
        ("paper", int, {}, "subclass of Balancer"),
        ("paper", "mb:alpha=1", {}, "unknown option 'alpha'"),
        ("paper", "gol:epsilon=2", {}, "epsilon='2'"),
        ("paper", "gol-paper:credit=labelled", {}, "no labels"),
        ("paper", "mb:eviction=own", {}, "chooses victims"),
        ("paper", "mb", {"eviction": "mru"}, "unknown eviction"),
        ("paper", "mb", {"rules": "mine"}, "rules='mine'"),
        ("paper", "mb", {"vms": 0}, "vms=0"),
        ("paper", "mb", {"sweep_s": float("nan")}, "sweep_s=nan"),
        (script((1, "a")), "online-bound", {}, "true rates"),
    ],
)
def test_bad_options_are_refused_before_the_run(workload, balancer, options, message):
    with pytest.raises(InputError, match=message):
        Simulation(workload, balancer, **options)
