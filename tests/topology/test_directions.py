"""Links that differ by direction."""

import networkx as nx
import pytest

import icnsim
from icnsim import Settings, load_topology
from icnsim.analysis.inspection import describe_topology
from icnsim.topology.attributes import CARRIED
from icnsim.topology.prepare import direction, prepare

UP = {"delay_ms": 1, "rate_bps": 1e6, "loss": 0.1}
DOWN = {"delay_ms": 5, "rate_bps": 2e7, "queue": 9}


def ways(source, **settings):
    graph = prepare(load_topology(source), Settings(**settings))
    found = (direction(graph, *ends) for ends in ("ab", "ba"))
    return [{key: way[key] for key in CARRIED if key in way} for way in found]


def test_each_direction_keeps_its_own(load):
    graph = load_topology(nx.DiGraph([("a", "b", UP), ("b", "a", DOWN)]))
    assert ways(graph, loss=0.5) == [UP, DOWN | {"loss": 0.5}]
    assert ways(graph) == [UP, DOWN]
    assert graph.edges["a", "b"]["delay_ms"] == 3
    rates = describe_topology(graph)["rate_bps"]
    assert (rates["min"], rates["max"]) == (1e6, 2e7)
    table = "from,to,delay,rate_mbps,loss,queue\na,b,1,1,0.1,\nb,a,5,20,,9\n"
    assert ways(load("a.csv", table)) == [UP, DOWN]


def test_a_value_set_on_the_link_holds_both_ways():
    graph = load_topology(nx.DiGraph([("a", "b", UP), ("b", "a", DOWN)]))
    graph.edges["a", "b"].update(change := {"delay_ms": 7, "rate_bps": 5})
    assert ways(graph) == [UP | change, DOWN | change]


def test_a_direction_without_a_delay_has_that_of_the_other():
    assert ways(nx.DiGraph([("a", "b", {}), ("b", "a", {"delay": 7})])) == [{"delay_ms": 7}] * 2


@pytest.mark.parametrize("order", [1, -1])
def test_an_interest_and_its_data_meet_different_links(order):
    links = [("a", "b", UP | {"loss": 0}), ("b", "a", DOWN)]
    graph = nx.DiGraph(links[::order])
    graph.nodes["b"]["role"] = "custodian"
    options = {"cache_size": 0, "sequential": True, "header_bytes": 125, "content_bytes": 25_000}
    result = icnsim.run(graph, "zipf:requests=10", **options)
    assert result["mean_delay_ms"] == pytest.approx(1 + 1 + 5 + 10, abs=0.06)
