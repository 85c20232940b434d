"""A run's network, kept in its tables so that it can be drawn without the topology's file."""

import re
from dataclasses import replace
from functools import partial

import networkx as nx
import polars as pl
import polars.selectors as cs

from icnsim.analysis.drawing import positions
from icnsim.analysis.results import Results
from icnsim.analysis.runs import Run

MOST_DRAWN = 2000  # Nodes.
NODE = re.compile(r"(?<=behind router )\S+$|(?<=the link from )\S+|(?<= to )\S+(?= is offered)")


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


def named_as_drawn(results: Results) -> Results:
    """With notes and marks that call a router by the label that maps show: `router DE (4)`."""
    best = results.best and named_as_drawn(results.best)
    return replace(results, runs=list(map(_renamed, results.runs)), best=best)


def _renamed(run: Run) -> Run:
    notes, marks = run.summary.get("notes", []), run.summary.get("marks", {})
    if "nodes" not in run.tables or not any(map(NODE.search, [*notes, *marks.values()])):
        return run
    nodes = run.tables["nodes"].filter(pl.col("node") != pl.col("label"))
    names = {node: f"{label} ({node})" for node, label in nodes.select("node", "label").rows()}
    rename = partial(NODE.sub, lambda found: names.get(found[0], found[0]))
    said = {"notes": list(map(rename, notes)), "marks": {m: rename(t) for m, t in marks.items()}}
    return replace(run, summary=run.summary | said)
