"""Rates, queues, loss, timers and failures."""

import pytest

import icnsim
from tests.cases import events, network, requests

ENDS = ("cache_hit", "custodian_hit", "aggregated", "failed")
SLOW = {"rate_bps": 8e6}  # 1 ms for 1,000 bytes.
SIZES = {"content_bytes": 1000, "header_bytes": 0}


@pytest.mark.parametrize("load", [0.3, 0.8])
def test_a_queue_agrees_with_md1(load):
    workload = f"zipf:requests=1e6,catalogue=2e6,alpha=0,rate_per_s={1000 * load}"
    result = icnsim.run(network(("A", "S", 5, SLOW), A=0), workload, **SIZES)
    waiting_ms = result["mean_delay_ms"] - 2 * 5 - 1
    assert waiting_ms == pytest.approx(load / (2 * (1 - load)), rel=0.04)
    assert result.links["utilisation"].max() == pytest.approx(load, rel=0.01)


def test_a_full_queue_drops_and_the_client_asks_again():
    graph = network(("A", "S", 5, {**SLOW, "queue": 1}))
    rows = requests((0, "A", "x"), (0, "A", "y"), (0, "A", "z"))
    result = icnsim.run(graph, rows, trace=True, lifetime_s=0.1, **SIZES)
    assert [time for time, *_ in events(result, *ENDS)] == [11, 12, 111]
    assert result["dropped_packets"] == result["retransmissions"] == 1


def test_loss_strikes_each_crossing_independently():
    graph = network(("A", "S", 1, {"loss": 0.2}), A=0)
    workload = "zipf:requests=4e4,catalogue=1e6,alpha=0"
    result = icnsim.run(graph, workload, retries=1, lifetime_s=0.01, warmup=0)
    assert result["failed"] / result["requests"] == pytest.approx((1 - 0.8**2) ** 2, rel=0.05)


def test_a_request_fails_after_its_retries_and_stays_out_of_the_averages():
    graph = network(("A", "R", 1), ("R", "S", 1, {"loss": 1.0}))
    result = icnsim.run(graph, requests((0, "A", "x")), trace=True, lifetime_s=0.1, retries=2)
    assert events(result, *ENDS) == [(300, "failed", "A", None)]
    sent_upstream = [time for time, _, node, _ in events(result, "interest") if node == "R"]
    assert sent_upstream == [1, 101, 201]
    assert result["mean_delay_ms"] is result["mean_hops"] is result["p50_delay_ms"] is None


def test_a_later_interest_renews_a_pit_entry():
    graph = network(("A", "R", 1), ("B", "R", 1), ("R", "S", 1, {"loss": 1.0}))
    sim = icnsim.Simulation(
        graph, requests((0, "A", "x"), (60, "B", "x")), lifetime_s=0.1, retries=0
    )
    sim.run(until=0.15)
    assert "x" in sim.router("R").pit
    assert sim.run(until=0.162)["pit_expiries"] == 1
    assert not sim.router("R").pit


def test_an_answered_request_is_never_sent_again():
    rows = requests((0, "A", "x"), (20, "A", "x"), (95, "A", "y"))
    result = icnsim.run(network(("A", "S", 5)), rows, lifetime_s=0.1)
    assert result["packets"]["interest"] == 2
    assert result["retransmissions"] == result["pit_expiries"] == result["failed"] == 0


def test_a_copy_goes_stale_and_eviction_still_works():
    times = ((0, "x"), (50, "x"), (105, "x"), (200, "y"), (220, "x"), (250, "x"), (323, "x"))
    rows = requests(*((ms, "A", content) for ms, content in times))
    result = icnsim.run(network(("A", "S", 1), A=1), rows, ttl_s=0.1, trace=True)
    hits = [time for time, *_ in events(result, "cache_hit")]
    assert hits == [50, 250]


def test_a_pending_interest_takes_the_repaired_route():
    graph = network(("A", "S", 10), ("A", "B", 8), ("B", "S", 8))
    rows = requests((0, "A", "x"), (200, "A", "y"))
    outage = {"node": "A", "peer": "S", "from_s": 0.005, "until_s": 0.1}
    result = icnsim.run(graph, rows, outages=[outage], trace=True)
    assert [time for time, *_ in events(result, "custodian_hit")] == [37, 220]


def test_a_nack_tells_those_who_are_cut_off():
    graph = network(("A", "R", 3), ("R", "S", 10))
    rows = requests((0, "A", "x"), (50, "A", "y"), (60, "A", "z"))
    outage = {"node": "R", "peer": "S", "from_s": 0.005}
    result = icnsim.run(graph, rows, outages=[outage], preload={"A": ["z"]}, trace=True)
    assert events(result, "nack", *ENDS) == [
        (5, "nack", "R", "A"),
        (8, "failed", "A", None),
        (50, "failed", "A", None),
        (60, "cache_hit", "A", "A"),
    ]


def test_a_replica_still_answers_when_the_custodian_is_down():
    graph = network(("A", "R", 1), ("B", "R", 1), ("R", "S", 10), R=0)
    rows = requests((0, "A", "x"), (200, "B", "x"), (300, "B", "y"))
    options = {"outages": [{"node": "S", "from_s": 0.1}], "forwarding": "nearest-replica"}
    assert events(icnsim.run(graph, rows, trace=True, **options), *ENDS)[1:] == [
        (204, "cache_hit", "B", "A"),
        (300, "failed", "B", None),
    ]


@pytest.mark.parametrize("engine", ["burst", "processes"])
def test_copies_go_stale_after_the_last_request_too(engine):
    sim = icnsim.Simulation(network(("A", "S", 1)), requests((0, "A", "x")), ttl_s=1, engine=engine)
    sim.run(until=0.5)
    assert sim.router("A").cache == ["x"]
    sim.run(until=2)
    assert sim.router("A").cache == []


def test_a_failed_router_loses_its_cache_and_overlapping_outages_add_up():
    outages = [{"node": "A", "from_s": s, "until_s": s + 0.1} for s in (0.1, 0.15)]
    rows = requests((0, "A", "x"), (220, "A", "x"), (300, "A", "x"))
    result = icnsim.run(network(("A", "S", 1)), rows, outages=outages, trace=True)
    assert [e for _, e, *_ in events(result, *ENDS)] == ["custodian_hit", "failed", "custodian_hit"]


def test_caches_in_bytes_and_the_byte_hit_ratio():
    rows = requests(*((100 * i, "A", content) for i, content in enumerate("xyxzxyww")))
    sizes = {"x": 30, "y": 50, "z": 60, "w": 101}
    rows = rows.with_columns(size_bytes=rows["content"].replace_strict(sizes))
    result = icnsim.run(network(("A", "S", 1)), rows, cache_bytes=100)
    assert result["cache_hits"] == 2  # z displaces y alone, and w never fits.
    assert result["byte_hit_ratio"] == pytest.approx(60 / rows["size_bytes"].sum())


def test_q_routing_steers_round_a_congested_link():
    graph = network(("A", "S", 5, SLOW), ("A", "B", 4), ("B", "S", 4), A=0, B=0)
    graph.nodes["A"]["clients"] = True
    workload = "zipf:requests=2e4,catalogue=2000,alpha=0.5,rate_per_s=1200"
    delay = {
        s: icnsim.run(graph, workload, scheme=s, **SIZES)["mean_delay_ms"]
        for s in ("lru", "inform")
    }
    assert delay["inform"] < 0.25 * delay["lru"]
