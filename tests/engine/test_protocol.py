"""Hand-worked exchanges."""

import networkx as nx
import pytest

import icnsim
from tests.cases import events, network, requests

FORK = network(("A", "R", 1), ("B", "R", 2), ("R", "S", 10))
ENDS = ("cache_hit", "custodian_hit", "aggregated", "failed")


@pytest.mark.parametrize("engine", ["burst", "processes"])
def test_overlapping_requests_share_one_fetch(engine):
    rows = requests((0, "A", "x"), (3, "B", "x"), (5, "A", "x"), (30, "B", "x"))
    result = icnsim.run(FORK, rows, trace=True, engine=engine)
    assert events(result, *ENDS) == [
        (22, "custodian_hit", "A", "S"),
        (22, "aggregated", "A", "S"),
        (23, "aggregated", "B", "S"),
        (30, "cache_hit", "B", "B"),
    ]
    assert {k: n for k, n in result["packets"].items() if n} == {"interest": 3, "data": 3}
    assert result["mean_delay_ms"] == pytest.approx((22 + 17 + 20 + 0) / 4)
    assert result["p50_delay_ms"] == pytest.approx(17)
    assert result["p99_delay_ms"] == pytest.approx(22)
    assert result["mean_hops"] == 1.5
    assert result["hit_ratio"] == 0.25
    assert result["mean_pit_entries"] == pytest.approx((22 + 20 + 20) / 30)


def test_a_pit_shows_who_waits():
    sim = icnsim.Simulation(FORK, requests((0, "A", "x"), (3, "B", "x"), (5, "A", "x")))
    sim.run(until=0.008)
    assert sorted(sim.router("R").pit["x"]) == ["A", "B"]
    assert sim.router("A").pit == {"x": ["A", "A"]}
    sim.run()
    assert sim.router("R").pit == {}
    assert sim.router("R").cache == ["x"]


def test_sequential_requests_wait_their_turn():
    result = icnsim.run(FORK, requests((0, "A", "x"), (3, "B", "x")), sequential=True, trace=True)
    assert events(result, *ENDS) == [(22, "custodian_hit", "A", "S"), (26, "cache_hit", "B", "R")]


def test_data_comes_before_a_request_at_the_same_instant():
    rows = requests((0, "R", "x"), (250, "R", "x"))
    assert icnsim.run(network(("R", "S", 125)), rows)["cache_hits"] == 1


def test_the_warm_up_is_left_out_of_every_figure():
    result = icnsim.run(FORK, requests((0, "A", "x"), (50, "B", "x")), warmup=1)
    assert (result["requests"], result["cache_hits"]) == (1, 1)
    assert result["mean_delay_ms"] == pytest.approx(4)
    assert result["packets"]["interest"] == result["packets"]["data"] == 1
    assert result.nodes["lookups"].sum() == 2


def test_equal_paths_go_through_the_node_that_is_listed_first():
    for first, second in ("PQ", "QP"):
        graph = network(("S", first, 1), ("S", second, 1), ("A", "Q", 1), ("A", "P", 1))
        result = icnsim.run(graph, requests((0, "A", "x")), trace=True)
        assert events(result, "interest")[0] == (0, "interest", "A", first)


def test_acks_carry_the_upstream_q_and_update_it():
    rows = requests((0, "B", "x"), (100, "A", "x"))
    graph = network(("A", "R", 1), ("B", "R", 2), ("R", "S", 10), A=0)
    sim = icnsim.Simulation(graph, rows, scheme="inform:epsilon=0,learning_rate=0.5", trace=True)
    assert sim.router("A").q_values("x") == {"R": pytest.approx(22)}
    result = sim.run(until=0.05)
    assert events(result, "ack") == [(2, "ack", "R", "B"), (12, "ack", "S", "R")]
    assert sim.router("B").q_values("x") == {"R": pytest.approx(24)}
    # R now hits: its Ack carries 0, so Q goes from 22 to 12; the Data's 2 ms take that to 7.
    sim.run()
    assert sim.router("A").q_values("x") == {"R": pytest.approx(7)}
    assert sim.router("A").delay_ms("x") == pytest.approx(2)


def test_tabular_q_converges_to_the_true_delays():
    """Only C, off the shortest path, keeps the content."""
    graph = network(("A", "S", 20), ("A", "B", 2), ("B", "C", 3), ("C", "S", 30), A=0, B=0)
    rows = requests((0, "C", "x"), *((500 * i, "A", "x") for i in range(1, 200)))
    sim = icnsim.Simulation(graph, rows, scheme="inform:epsilon=1,epsilon_decay=1e-30")
    assert sim.router("A").q_values("x") == pytest.approx({"S": 40, "B": 48})
    sim.run()
    assert sim.router("A").q_values("x") == pytest.approx({"S": 40, "B": 10}, abs=0.01)
    assert sim.router("B").q_values("x")["C"] == pytest.approx(6, abs=0.01)


@pytest.mark.parametrize("routers", [2, 3])
def test_interests_that_cross_in_a_ring_do_not_wait_for_each_other(routers):
    rows = requests(*((1000 * i, str(n), f"c{i}") for i in range(50) for n in range(routers)))
    result = icnsim.run(f"ring:routers={routers}", rows, scheme="inform:epsilon=1")
    assert (result["requests"], result["failed"]) == (50 * routers, 0)
    assert result["p99_delay_ms"] < 200


def test_a_source_of_icarus_serves_the_contents_that_it_was_given():
    graph = nx.star_graph(["R", "one", "other", "client"])
    stacks = {"R": ("router", {}), "client": ("receiver", {})}
    stacks |= {
        "one": ("source", {"contents": {1}}),
        "other": ("source", {"contents": range(2, 30)}),
    }
    nx.set_node_attributes(graph, stacks, "stack")
    result = icnsim.run(graph, requests(*((100 * n, "client", n) for n in range(1, 30))))
    assert result["custodian_hits_by_node"] == {"one": 1, "other": 28}
