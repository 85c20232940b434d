"""Latency, crashes and scaling."""

import random
from collections import Counter

import numpy as np
import pytest

from icnsim import InputError
from icnsim.balancer import Balancer, Event, Simulation, Workload, run
from icnsim.balancer.catalogue import BALANCERS, EVICTIONS

TIMES = {"link_ms": 1, "service_ms": 2, "cloud_ms": 40}


def script(*rows, duration_s=None):
    """Rows of (time, user, VM). `Told` reads the VM from the user type."""
    events = [Event(time, user, vm + 1, 3) for time, user, vm in rows]
    return Workload("script", duration_s or events[-1].time_s, lambda: iter(events))


class Told(Balancer):
    def choose_vm(self, event):
        return event.user_type - 1


def latencies(workload, balancer=Told, **options):
    simulation = Simulation(workload, balancer, **TIMES | options)
    return simulation.run(), pytest.approx(list(simulation.cluster.transit.latencies_ms))


def at(simulation, time_s, action):
    def process():
        yield simulation.env.timeout(time_s)
        action()

    simulation.env.process(process())


@pytest.mark.parametrize("load", [0.3, 0.7])
def test_one_vm_agrees_with_the_md1_formula(load):
    times = np.random.default_rng(0).exponential(0.005 / load, 60_000).cumsum()
    result = run(script(*((t, "a", 0) for t in times.tolist())), "mb-f", vms=1, service_ms=5)
    assert result["mean_latency_ms"] == pytest.approx(5 + 5 * load / (2 - 2 * load), rel=0.03)
    assert result["peak_load"] == pytest.approx(load, rel=0.03) and not result["marks"]


def test_a_miss_a_hit_and_a_move_take_their_times():
    workload = script((0, "a", 0), (1, "a", 0), (2, "a", 2))
    result, each = latencies(workload)
    assert each == [44, 4, 6]
    assert (result["mean_latency_ms"], result["premium_mean_latency_ms"]) == pytest.approx((18, 24))
    assert latencies(workload, move_ms=10)[1] == [44, 4, 14]


def test_events_wait_for_the_one_fetch_and_others_pass_them():
    workload = script((0, "b", 0), (1, "a", 0), (1.01, "a", 0), (1.02, "b", 0), (1.03, "a", 1))
    result, each = latencies(workload)
    assert each == [44, 4, 44, 34, 16]
    assert (result["misses"], result["mismatches"], result["downloaded_bytes"]) == (2, 1, 128)


def test_a_user_stays_with_the_vm_that_is_fetching_its_record():
    result, _ = latencies(script((0, "a", 0), (0.0005, "a", 0), (0.02, "a", 0)), "least-loaded")
    assert result["events_by_vm"] == [3, 0, 0]


def test_a_record_that_is_dropped_during_its_move_comes_from_the_cloud():
    workload = script((0, "a", 0), (1, "a", 1), duration_s=2)
    result, each = latencies(workload, move_ms=100, outages=[{"vm": 0, "from_s": 1.05}])
    assert each == [44, 144] and (result["misses"], result["failed"]) == (2, 0)


def test_a_crash_loses_the_unsaved_updates_of_that_vm_and_fails_its_events():
    rows = (0, "a", 0), (2, "a", 0), (2.1, "a", 0), (2.2, "b", 1), (2.49, "c", 0), (2.499, "a", 0)
    outage = {"vm": 0, "from_s": 2.5, "until_s": 4}
    result, _ = latencies(script(*rows, (3, "a", 0), (4, "d", 0), duration_s=9), outages=[outage])
    keys = ("saved_updates", "lost_updates", "failed", "stale_reads", "events_by_vm")
    assert [result[key] for key in keys] == [4, 2, 2, 1, [6, 1, 1]]


def test_a_drained_vm_serves_what_it_has_and_loses_nothing():
    workload = script((0, "a", 1), (0.49, "b", 1), (0.6, "a", 1))
    result, _ = latencies(workload, vms=2, write_back=False, scaling=[{"vms": 1, "at_s": 0.5}])
    keys = ("saved_updates", "lost_updates", "failed", "events_by_vm")
    assert [result[key] for key in keys] == [2, 0, 0, [1, 2]]


def test_events_fail_while_no_vm_is_up_and_outages_may_overlap():
    outages = [{"vm": 0, "from_s": 1, "until_s": 3}, {"vm": 0, "from_s": 2, "until_s": 5}]
    result = run(script(*((t, t, 0) for t in range(7))), "gol", vms=1, outages=outages)
    assert (result["failed"], result["miss_ratio"], result["mean_latency_ms"]) == (4, 1, 0)


@pytest.mark.parametrize("seed", range(5 * len(BALANCERS)))
def test_any_crashes_and_scaling_keep_the_sum_and_one_copy(seed):
    rng, name = random.Random(seed), list(BALANCERS)[seed % len(BALANCERS)]
    options = {key: rng.choice([0, 0, 5, 300]) for key in (*TIMES, "move_ms") if seed % 5}
    options |= {key: rng.random() < 0.5 for key in ("dirty_only", "write_back", "shrink")}
    if rng.random() < 0.4:
        options["eviction"] = rng.choice([rule for rule in EVICTIONS if rule != "own"])
    workload = "city:users=40,duration_s=30,pace=10"
    simulation = Simulation(workload, name, cache_size=rng.randint(1, 6), seed=seed, **options)
    cluster, counts = simulation.cluster, simulation.cluster.counts

    def disturb():
        vm, lost = rng.choice(cluster.vms), counts.lost_updates
        action = rng.choice(["crash", "recover", "recover", "drain", "add_vm"])
        expected = vm.unsaved if action == "crash" else 0
        getattr(simulation, action)(*[vm.index] * (action != "add_vm"))
        assert counts.lost_updates - lost == expected
        held = [(u, vm.index) for vm in cluster.vms for queue in vm.queues.values() for u in queue]
        assert sorted(held) == sorted((user, r.vm) for user, r in cluster.records.items())
        assert all(vm.room >= 0 for vm in cluster.vms)
        gone = [vm for vm in cluster.vms if vm.crashed or (vm.drained and not vm.backlog)]
        assert not any(vm.tails() or vm.backlog for vm in gone)

    for _ in range(25):
        at(simulation, rng.uniform(0, 30), disturb)
    result = simulation.run()
    parts = ("saved_updates", "unsaved_updates", "lost_updates", "failed")
    assert sum(result[part] for part in parts) == result["events"]
    assert result["events"] == len(list(cluster.workload.events()))
    assert result["hits"] >= 0 and not cluster.transit.heading


@pytest.mark.parametrize("vms", [2, 4, 8])
def test_consistent_hashing_moves_a_share_of_users_to_the_vm_that_joins(vms):
    workload = script(*((n / 20, n % 2000, 0) for n in range(4000)))
    scaling = [{"vms": vms, "at_s": 100}]
    simulation = Simulation(
        workload, "consistent-hashing", vms=vms - 1, cache_size=2000, scaling=scaling
    )
    moved = simulation.run()["mismatches"]
    assert moved == pytest.approx(2000 / vms, rel=0.2)
    assert Counter(r.vm for r in simulation.cluster.records.values())[vms - 1] == moved


def test_round_robin_takes_turns_among_the_vms_that_are_up():
    workload = script(*((t, "a", 0) for t in range(12)))
    result = run(workload, "round-robin", outages=[{"vm": 1, "from_s": 6}])
    assert (result["events_by_vm"], result["imbalance"]) == ([5, 2, 5], 1.5)
    assert run(workload, "round-robin:sticky=true")["mismatches"] == 0


@pytest.mark.parametrize("name", ["gol", "gol:eviction=random-queue"])
def test_gol_learns_again_after_a_crash_and_with_a_new_vm(name):
    town = {"workload": "city:users=800,duration_s=600", "balancer": name, "cache_size": 47}

    def late_misses(**options):
        return run(**town, **options).timeline["miss_ratio"][-50:].mean()

    changes = {
        "scaling": [{"vms": 3, "at_s": 200}],
        "outages": [{"vm": 0, "from_s": 100, "until_s": 150}],
    }
    assert late_misses(vms=2, **changes) < late_misses(vms=3) + 0.02 < late_misses(vms=2)


def test_an_overload_and_a_change_after_the_end_are_named():
    result = run("paper:events=900", "mb", service_ms=50, outages=[{"vm": 0, "from_s": 99}])
    assert "overloaded" in result["marks"] and result["failed"] == 0
    assert any("99 s has no effect" in note for note in result["notes"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"outages": [{"vm": 3, "from_s": 1}], "scaling": [{"vms": 4, "at_s": 2}]}, "no VM 3"),
        ({"outages": [{"vm": 0, "from_s": 2, "until_s": 1}]}, "later than from_s"),
        ({"scaling": [{"vms": 0, "at_s": 1}]}, "vms=0"),
        ({"scaling": [{"vms": 1, "at_s": 1}, {"vms": 2, "at_s": 1}]}, "same time"),
        ({"cloud_ms": -1}, "cloud_ms=-1"),
    ],
)
def test_an_impossible_schedule_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        Simulation("paper", "mb", **options)


def test_only_a_vm_can_crash():
    with pytest.raises(InputError, match="-1 is not a VM"):
        Simulation("paper", "mb").crash(-1)
