import random

import networkx as nx
import pytest

from icnsim import Settings, load_topology
from icnsim.topology.placement import apportion
from icnsim.topology.prepare import prepare


def capacities(source, **settings):
    return dict(prepare(load_topology(source), Settings(**settings)).nodes(data="capacity"))


@pytest.mark.parametrize("placement", ["uniform", "degree", "betweenness", "edge"])
@pytest.mark.parametrize("unit", ["cache_budget", "cache_budget_bytes"])
def test_caches_add_up_to_the_budget(placement, unit):
    rng = random.Random(0)
    for seed in range(10):
        graph, budget = (
            nx.barabasi_albert_graph(15, 2, seed),
            rng.randrange(10 ** rng.randrange(16)),
        )
        graph.nodes[3]["cache_size"] = 0
        sizes = capacities(graph, placement=placement, **{unit: budget})
        assert sum(sizes.values()) == budget
        assert sizes[3] == sizes["custodian"] == 0


def test_the_largest_remainders_then_the_first_get_the_rest():
    assert apportion(10, {"a": 1, "b": 1, "c": 1}) == {"a": 4, "b": 3, "c": 3}
    assert apportion(4, {"a": 1, "b": 2, "c": 4}) == {"a": 1, "b": 1, "c": 2}


def test_edge_placement_gives_all_to_the_leaves():
    sizes = capacities("tree:depth=1", cache_budget=10, placement="edge")
    assert sizes == {0: 0, 1: 5, 2: 5, "custodian": 0}


def test_one_size_for_all_leaves_an_explicit_zero_alone():
    graph = nx.path_graph(3)
    nx.set_node_attributes(graph, {0: 0, 1: 7}, "cache_size")
    assert capacities(graph) == {0: 0, 1: 7, 2: 100, "custodian": 0}
    assert capacities(graph, cache_size=5) == {0: 0, 1: 5, 2: 5, "custodian": 0}
