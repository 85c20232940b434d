"""A run's network, kept in its tables so that it can be drawn without the topology's file."""

import networkx as nx
import polars as pl
import polars.selectors as cs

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


def links_of(run: Run) -> pl.DataFrame:
    """A row for each link: counts are of both ways together, and loads of the busier way."""
    links = run.tables["links"]
    ends = (
        pl.min_horizontal("node", "peer").alias("a"),
        pl.max_horizontal("node", "peer").alias("b"),
    )
    larger = cs.by_name("delay_ms", "utilisation", "offered_load", require_all=False)
    return (
        links.group_by(ends, maintain_order=True)
        .agg(cs.by_name("node", "peer").first(), (cs.numeric() - larger).sum(), larger.max())
        .drop("a", "b")
    )


def graph_of(run: Run) -> nx.Graph:
    """Nodes have their table's columns, and any `pos`. Links have `data`: packets, both ways."""
    graph = nx.Graph()
    for node in run.tables["nodes"].iter_rows(named=True):
        graph.add_node(
            node["node"], **node, **({"pos": (node["x"], node["y"])} if "x" in node else {})
        )
    graph.add_weighted_edges_from(links_of(run).select("node", "peer", "data").rows(), "data")
    return graph
