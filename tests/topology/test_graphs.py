"""Graphs from Python, from generators and from topohub."""

import networkx as nx
import pytest

import icnsim
from icnsim import InputError, load_topology
from icnsim.topology import hub, topology_files
from icnsim.topology.delays import great_circle_km

LONDON = {"latitude": 51.5074, "longitude": -0.1278}
NEW_YORK = {"latitude": 40.7128, "longitude": -74.0060}


def test_haversine_on_a_known_pair():
    assert great_circle_km(LONDON, NEW_YORK) == pytest.approx(5570, abs=1)


def test_a_missing_delay_comes_from_distance_and_else_from_the_median():
    graph = nx.path_graph(5)
    nx.set_node_attributes(graph, {0: NEW_YORK, 1: LONDON, 2: LONDON})
    graph.edges[3, 4]["delay_ms"] = 7
    loaded = load_topology(graph)
    delays = [ms for *_, ms in loaded.edges(data="delay_ms")]
    assert delays == pytest.approx([5570 / 200, 0.1, 7, 7], abs=0.01)
    assert len(loaded.graph["notes"]) == 2
    assert "delay_ms" not in graph.edges[0, 1]


def test_parallel_links_directions_and_loops_become_simple_links():
    graph = nx.MultiDiGraph()
    links = [(0, 1, 5), (0, 1, 2), (1, 0, 4), (1, 2, 1), (2, 2, 1)]
    graph.add_weighted_edges_from(links, "delay_ms")
    loaded = load_topology(graph)
    assert type(loaded) is nx.Graph
    assert list(loaded.edges(data="delay_ms")) == [(0, 1, 3), (1, 2, 1)]
    assert [note.split()[0] for note in loaded.graph["notes"]] == [
        *("parallel", "self-loops", "links", "one-way")
    ]


def test_loading_twice_changes_nothing():
    once = load_topology(nx.petersen_graph())
    assert nx.utils.graphs_equal(load_topology(once), once)


def test_the_units_of_an_fnss_graph_are_honoured():
    graph = nx.Graph(delay_unit="s", capacity_unit="Mbps")
    graph.add_edge(0, 1, delay=0.004, capacity=10)
    link = load_topology(graph).edges[0, 1]
    assert (link["delay_ms"], link["rate_bps"]) == (4, 1e7)


def test_a_weight_is_not_taken_for_a_delay():
    loaded = load_topology(nx.Graph([(0, 1, {"weight": 90})]))
    assert loaded.edges[0, 1]["delay_ms"] == 2
    assert "not used: 'weight'" in loaded.graph["notes"][0]


@pytest.mark.parametrize(
    ("node", "link", "message"),
    [
        ({}, {"delay_ms": -1}, "link from 0 to 1: delay_ms -1 is negative"),
        ({}, {"delay_ms": float("nan")}, "not a finite number"),
        ({}, {"delay_ms": "3 weeks"}, "is not a time such as 2ms"),
        ({}, {"loss": 5}, "not between 0 and 1"),
        ({}, {"rate_bps": 0}, "rate_bps 0"),
        ({}, {"queue": 1.5}, "not a whole number"),
        ({}, {"Delay (weeks)": 1}, "is in 'weeks'"),
        ({}, {"delay": 1, "latency": 2}, "'delay' and 'latency' give different delay_ms"),
        ({}, {"directions": {0: {}, 2: {}}}, "each of its two ends"),
        ({"cache_size": "1GB"}, {}, "cache_bytes takes a size"),
        ({"cache_bytes": "1Gbps"}, {}, "cache_bytes '1Gbps' is not a size"),
        ({"prefixes": 5}, {}, "prefixes '5' is neither text"),
        ({"role": "server"}, {}, "node 0: role 'server'"),
        ({"cache_size": -1}, {}, "cache_size -1"),
        ({"clients": "maybe"}, {}, "neither true nor false"),
    ],
)
def test_a_bad_attribute_is_refused(node, link, message):
    graph = nx.Graph([(0, 1, link)])
    graph.add_node(0, **node)
    with pytest.raises(InputError, match=message):
        load_topology(graph)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (nx.Graph(), "no nodes"),
        (nx.Graph([(1, "1")]), "2 nodes are called '1'"),
        ("tre", "choose from: path, tree"),
        ("tree:deep=3", "unknown option 'deep'"),
        ("tree:depth=40", "at most 1,000,000 nodes"),
        ("topozoo/Geant2013", "similar: topozoo/Geant2012"),
        ("topozoo/../../x", "unknown topology"),
        (7, "not a int"),
    ],
)
def test_a_bad_source_is_refused(source, message):
    with pytest.raises(InputError, match=message):
        load_topology(source)


def test_a_marked_custodian_must_be_reachable():
    graph = nx.Graph([(0, 1), (2, 3)])
    graph.nodes[0]["role"] = "custodian"
    with pytest.raises(InputError, match="custodian 0 is unreachable from 2"):
        icnsim.run(graph, "zipf:requests=10")


@pytest.mark.parametrize(
    ("name", "nodes", "links"),
    [
        ("path:routers=1", 2, 1),
        ("tree", 16, 15),
        ("tree:depth=0", 2, 1),
        ("tree:depth=3,branching=1", 5, 4),
        ("ring:routers=2", 2, 1),
        ("ring", 8, 8),
        ("grid:rows=2,columns=3", 6, 7),
        ("random:routers=20,links=2", 20, 36),
        ("thesis", 8, 11),
        ("topozoo/Geant2012", 37, 58),
        ("sndlib/polska", 12, 18),
    ],
)
def test_named_topologies_are_connected_and_have_delays(name, nodes, links):
    graph = load_topology(name)
    assert (len(graph), len(nx.get_edge_attributes(graph, "delay_ms"))) == (nodes, links)
    assert nx.is_connected(graph)
    assert topology_files(name) == []


def test_topohub_routers_are_numbered_labelled_and_placed():
    graph = load_topology("topozoo/geant2012")
    assert list(graph) == list(range(37))
    assert graph.nodes[0] == {"label": "NL", "latitude": 52.37, "longitude": 4.89}
    assert graph.edges[0, 1]["delay_ms"] == pytest.approx(173.53 / 200)
    assert "latitude" not in load_topology("gabriel/25/0").nodes[0]


def test_pixels_are_not_taken_for_degrees():
    networks = {name: load_topology(name) for name in hub.names() if name.startswith("sndlib")}
    drawn = [name for name, graph in networks.items() if "pos" in graph.nodes[0]]
    assert len(drawn) == 12
    assert {"sndlib/norway", "sndlib/india35"} < set(drawn)
    assert {ms for name in drawn for *_, ms in networks[name].edges(data="delay_ms")} == {2}
    assert networks["sndlib/polska"].size("delay_ms") / 18 == pytest.approx(0.94, abs=0.01)


@pytest.mark.parametrize(("kind", "last"), [("mine", 400), ("waxman_1", 50)])
def test_a_graph_in_a_plane_gets_no_delays_from_its_positions(kind, last):
    graph = nx.path_graph(3)
    graph.graph["type"] = kind
    nx.set_node_attributes(graph, {n: {"lat": y, "lon": 5} for n, y in enumerate((10, 80, last))})
    loaded = load_topology(graph)
    assert [ms for *_, ms in loaded.edges(data="delay_ms")] == [2, 2]
    assert loaded.nodes[0] == {"pos": (5, 10)}


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("Loss (%)", 0.5, {"loss": 0.005}),
        ("packet loss [%]", "0.5%", {"loss": 0.005}),
        ("loss_pct", 2, {"loss": 0.02}),
        ("loss_rate", 0.5, {"loss": 0.5}),
        ("Rate (MBps)", 10, {"rate_bps": 8e7}),
        ("rate_MBps", 10, {"rate_bps": 8e7}),
        ("RATE_MBPS", 10, {"rate_bps": 1e7}),
        ("Bandwidth {Gbit/s}", 1, {"rate_bps": 1e9}),
        ("capacityKbps", 3, {"rate_bps": 3e3}),
        ("Link speed in kB/s", 3, {"rate_bps": 24e3}),
        ("Mbps", 3, {"rate_bps": 3e6}),
        ("bandwidth", "1 Gbps", {"rate_bps": 1e9}),
        ("Latency <µs>", 250, {"delay_ms": 0.25}),
        ("Delay (s)", "3ms", {"delay_ms": 3}),
        ("distance_km", 1000, {"delay_ms": 5, "length_km": 1000}),
        ("Queue size (packets)", 7, {"queue": 7}),
        ("bandwidth", 10, {"bandwidth": 10}),
        ("delay_jitter", 10, {"delay_jitter": 10}),
    ],
)
def test_the_unit_in_a_name_is_honoured_and_what_is_not_used_is_listed(name, value, expected):
    graph = load_topology(nx.Graph([(0, 1, {name: value})]))
    assert graph.edges[0, 1] == {"delay_ms": 2} | expected
    assert (f"not used: {name!r}" in str(graph.graph["notes"])) == (name in expected)
