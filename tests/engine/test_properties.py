"""What must hold on any graph, under any scheme, in both engines."""

import pytest

import icnsim
from icnsim.policies.catalogue import SCHEMES
from tests.cases import checked_run, figures, random_case, random_outages

DEEP = "deep-q:train_interval=50,batch_size=4"
THRIFTY = [("mec:", 0.5), ("mec-coop:", 1), (f"{DEEP},", 1)]
EXPLORING = ["inform:epsilon=1", *(f"{scheme}epsilon={e},allowance=100" for scheme, e in THRIFTY)]
TABULAR = ["lru", "lcd", "hash", "lru:forwarding=nearest-replica", *EXPLORING[:3]]


@pytest.mark.parametrize("scheme", TABULAR)
def test_without_loss_no_request_fails_or_waits_for_a_timer(scheme):
    for seed in range(30):
        graph, rows, _ = random_case(seed)
        result = checked_run(graph, rows, scheme=scheme, seed=seed, lifetime_s=10)
        assert result["failed"] == result["retransmissions"] == result["pit_expiries"] == 0


@pytest.mark.parametrize("scheme", TABULAR)
def test_failures_alone_strand_nothing_even_without_timers(scheme):
    for seed in range(30):
        graph, rows, rng = random_case(seed)
        checked_run(graph, rows, scheme=scheme, seed=seed, outages=random_outages(graph, rng))


@pytest.mark.parametrize("scheme", [*SCHEMES, *EXPLORING])
def test_both_engines_give_identical_results(scheme):
    if scheme in SCHEMES and scheme.startswith("deep"):
        scheme += ":train_interval=50,batch_size=4"
    graph, rows, rng = random_case(1, routers=6)
    troubles = {"loss": 0.05, "lifetime_s": 0.05, "outages": random_outages(graph, rng)}
    for options in ({}, {"sequential": True}, troubles):
        burst = checked_run(graph, rows, scheme=scheme, **options)
        processes = checked_run(graph, rows, scheme=scheme, engine="processes", **options)
        assert figures(burst) == figures(processes)
        assert options is troubles or burst["failed"] == 0


@pytest.mark.parametrize("seed", range(35))
def test_loss_queues_and_failures_end_each_request_once_in_both_engines(seed):
    graph, rows, rng = random_case(seed)
    options = {
        "scheme": TABULAR[seed % len(TABULAR)],
        "loss": 0.05,
        "lifetime_s": rng.choice([0.004, 0.03, 1]),
        "retries": int(rng.integers(3)),
        "ttl_s": 0.02 if seed % 2 else None,
        "outages": random_outages(graph, rng),
        **({"rate_bps": 4e6, "queue": 2} if seed % 3 else {}),
    }
    burst = checked_run(graph, rows, **options)
    assert figures(burst) == figures(checked_run(graph, rows, engine="processes", **options))


@pytest.mark.parametrize("scheme", ["lru", "lfu", "mec", "mec-coop", "deep-q"])
def test_tables_stop_growing_for_a_fixed_catalogue(scheme):
    sim = icnsim.Simulation("thesis", "zipf:requests=6e4,catalogue=500", scheme=scheme, ttl_s=1e6)
    net = sim.network.net
    sim.run(until=200)
    early = len(net.entries), len(net.packets)
    sim.run()
    assert (len(net.entries), len(net.packets)) == early


def test_a_learner_remembers_a_bounded_number_of_contents():
    workload = "zipf:requests=2e4,catalogue=1e6,alpha=0"
    sim = icnsim.Simulation("path:routers=2", workload, scheme="mec:memory=3")
    sim.run()
    assert 600 <= sim.network.net.entries_used <= 800
