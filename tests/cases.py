"""Small networks and request lists, written out in a test."""

import networkx as nx
import polars as pl


def network(*links, custodian="S", **cache_sizes):
    """Links are (node, node, delay in ms), with perhaps a dict of other attributes."""
    graph = nx.Graph()
    for u, v, delay_ms, *more in links:
        graph.add_edge(u, v, delay_ms=float(delay_ms), **(more[0] if more else {}))
    graph.nodes[custodian]["role"] = "custodian"
    nx.set_node_attributes(graph, cache_sizes, "cache_size")
    return graph


def requests(*rows):
    """Rows are (time in ms, node, content)."""
    times, nodes, contents = zip(*rows, strict=True)
    return pl.DataFrame({"time": [ms / 1000 for ms in times], "node": nodes, "content": contents})


def events(result, *kinds):
    """The trace's rows of these kinds, as (time in ms, event, node, peer)."""
    rows = result.trace.filter(pl.col("event").is_in(kinds)).iter_rows()
    return [(round(1000 * time, 6), event, node, peer) for time, event, node, peer, *_ in rows]


def figures(result):
    """All that must be equal between equal runs."""
    summary = {k: v for k, v in result.summary.items() if k not in ("timing", "config", "notes")}
    tables = (result.nodes, result.links, result.timeline, result.delays, result.trace)
    return summary, [table.rows() for table in tables if table is not None]
