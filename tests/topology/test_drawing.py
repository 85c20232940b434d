import networkx as nx
import numpy as np
import pytest

from icnsim import load_topology
from icnsim.analysis.drawing import positions, save_drawing, sketch


@pytest.mark.parametrize(
    "graph",
    [
        nx.empty_graph(1),
        nx.empty_graph(9),
        nx.star_graph(8),
        nx.complete_graph(5),
        nx.disjoint_union(nx.path_graph(400), nx.cycle_graph(3)),
    ],
)
def test_each_node_has_a_place_of_its_own_and_always_the_same(graph):
    places = positions(graph)
    assert np.isfinite(list(places.values())).all()
    assert len(set(places.values())) == len(graph)
    assert places == positions(graph)


def test_a_map_has_north_up_and_puts_an_unplaced_node_by_its_neighbour():
    graph = load_topology("topozoo/Geant2012")
    graph.add_edge(0, "new")
    places = positions(graph)
    at = {label: np.array(places[name]) for name, label in graph.nodes(data="label")}
    assert (at["FI"] > at["PT"]).all()
    assert 0 < np.hypot(*(at[None] - at["NL"])) < 3


def test_a_sketch_joins_names_with_dots():
    graph = nx.Graph([("a", "b")])
    nx.set_node_attributes(graph, {"a": (0, 0), "b": (1, 0)}, "pos")
    assert sketch(graph, width=6) == "a....b"


def test_names_are_drawn_as_text(tmp_path):
    save_drawing(nx.Graph([("$\\nothing$", "a\x01<b>")]), tmp_path / "g.svg")
    assert "\x01" not in (text := (tmp_path / "g.svg").read_text())
    assert "<b>" not in text
