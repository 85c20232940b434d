"""A run's network, kept in its tables so that it can be drawn without the topology's file."""

import networkx as nx
import polars as pl

from icnsim.analysis.drawing import positions
from icnsim.analysis.runs import Run

MOST_DRAWN = 2000  # Nodes.


def with_places(nodes: pl.DataFrame, graph: nx.Graph) -> pl.DataFrame:
    """Add `label`, and `x` and `y` where the graph has places. Others are laid out when drawn."""
    labels = [str(node.get("label", name)) for name, node in graph.nodes(data=True)]
    nodes = nodes.with_columns(label=pl.Series(labels))
    placed = any("latitude" in node or "pos" in node for _, node in graph.nodes(data=True))
    if not placed or len(graph) > MOST_DRAWN:
        return nodes
    return nodes.hstack(pl.DataFrame(list(positions(graph).values()), ["x", "y"], orient="row"))


def can_draw(run: Run) -> bool:
    return "links" in run.tables and len(run.tables["nodes"]) <= MOST_DRAWN


def graph_of(run: Run) -> nx.Graph:
    """Nodes have `pos` and their table's columns. Links have `data`: Data packets, both ways."""
    graph = nx.Graph()
    for node in run.tables["nodes"].iter_rows(named=True):
        graph.add_node(
            node["node"], **node, **({"pos": (node["x"], node["y"])} if "x" in node else {})
        )
    for node, peer, data in run.tables["links"].select("node", "peer", "data").iter_rows():
        graph.add_edge(node, peer, data=data + graph.get_edge_data(node, peer, {}).get("data", 0))
    nx.set_node_attributes(graph, positions(graph), "pos")
    return graph
