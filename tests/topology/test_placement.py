import random

import networkx as nx
import pytest

import icnsim
from icnsim import InputError, Settings, load_topology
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


def line(*nodes):
    graph = nx.path_graph(len(nodes))
    nx.set_node_attributes(graph, dict(enumerate(nodes)))
    return graph


def test_each_router_may_have_its_own_bytes():
    graph = line({"cache_bytes": "100GB"}, {"Cache (KiB)": 1.5}, {"cache_size": 0}, {})
    assert capacities(graph) == {0: 10**11, 1: 1536, 2: 0, 3: 0, "custodian": 0}
    assert capacities(graph, cache_bytes=5) == {0: 5, 1: 5, 2: 0, 3: 5, "custodian": 0}
    assert not any(capacities(graph, cache_size=0).values())


def test_a_cache_in_bytes_holds_what_fits():
    own = icnsim.run(line({"cache_bytes": "10 KiB"}), "zipf:requests=2000,catalogue=100")
    ten = icnsim.run(line({"cache_size": 10}), "zipf:requests=2000,catalogue=100")
    assert 0 < own["hit_ratio"] == ten["hit_ratio"] < 0.5


@pytest.mark.parametrize(
    ("other", "settings", "cause"),
    [
        ({"cache_size": 5}, {}, "router 1 has cache_size"),
        ({}, {"cache_size": 5}, "the option cache_size"),
        ({}, {"cache_budget": 5}, "the option cache_budget"),
    ],
)
def test_mixed_units_of_cache_are_refused(other, settings, cause):
    with pytest.raises(InputError, match=f"mixed units .* router 0 has cache_bytes, but {cause}"):
        capacities(line({"cache_bytes": 9}, other), **settings)


def test_prefixes_make_a_custodian():
    graph = line({"prefixes": "/video, /news,"}, {"prefixes": []}, {"prefixes": ["/a,b"]})
    nodes = prepare(load_topology(graph), Settings()).nodes
    assert dict(nodes(data="prefixes")) == {0: ("/news", "/video"), 1: None, 2: ("/a,b",)}
    assert [role for _, role in nodes(data="role")] == ["custodian", "router", "custodian"]


@pytest.mark.parametrize("form", [tuple, list, str])
def test_the_roles_of_an_icarus_graph(form):
    stacks = [("receiver", {}), ("router", {"cache_size": 10}), ("router", {}), ("source", {})]
    graph = line(*({"stack": form(stack)} for stack in stacks))
    nodes = prepare(load_topology(load_topology(graph)), Settings()).nodes
    assert [(node["role"], node["clients"], node["capacity"]) for node in nodes.values()] == [
        ("router", True, 0),
        ("router", False, 10),
        ("router", False, 0),
        ("custodian", False, 0),
    ]
    assert capacities(graph, cache_size=3) == {0: 0, 1: 3, 2: 0, 3: 0}


@pytest.mark.parametrize("form", [set, str])
def test_an_icarus_graph_before_its_caches_are_placed(form):
    graph = line(*({"stack": (kind, {})} for kind in ("receiver", "router", "router", "source")))
    assert not any(capacities(graph).values())
    assert capacities(graph, cache_budget=8) == {0: 0, 1: 4, 2: 4, 3: 0}
    graph.graph["icr_candidates"] = form({2})
    assert capacities(graph, cache_budget=8) == {0: 0, 1: 0, 2: 8, 3: 0}
