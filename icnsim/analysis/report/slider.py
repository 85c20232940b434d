"""What the page's time slider plays: the `routing` table of a few learning runs."""

from typing import Any

import polars as pl

from icnsim.analysis.layout import graph_of
from icnsim.analysis.results import Results
from icnsim.analysis.runs import Run
from icnsim.analysis.tables import name_of, plain

MOST_RUNS = 8


def slider_data(results: Results) -> list[dict[str, Any]]:
    rows = [row for row in results.rows if "routing" in row.runs[0].tables][:MOST_RUNS]
    return [{"name": name_of([row], results.naming) or "run", **_film(row.runs[0])} for row in rows]


def _film(run: Run) -> dict[str, Any]:
    """Nodes are numbered. A frame has each router's `[node, peer, Q in ms, cached]`."""
    graph = graph_of(run)
    numbers = {name: number for number, name in enumerate(graph)}
    routing = run.tables["routing"].with_columns(
        pl.col("node", "peer").replace_strict(numbers),
        q_ms=pl.when(pl.col("q_ms").is_finite()).then(pl.col("q_ms").round(2)),
    )
    return {
        "nodes": [
            {
                "name": plain(node["label"]),
                "place": node["pos"],
                "custodian": node["role"] == "custodian",
            }
            for _, node in graph.nodes(data=True)
        ],
        "links": [[numbers[node], numbers[peer]] for node, peer in graph.edges],
        "steps": routing.select("requests_so_far", "time_s").unique(maintain_order=True).rows(),
        "contents": [
            {
                "name": f"{plain(content['content'][0])} (rank {content['rank'][0]} at the start)",
                "frames": [
                    frame.select("node", "peer", "q_ms", pl.col("cached").cast(pl.Int8)).rows()
                    for frame in content.partition_by("requests_so_far")
                ],
            }
            for content in routing.partition_by("rank")
        ],
    }
