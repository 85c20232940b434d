"""What a topology or a workload holds, in values that JSON can hold."""

import statistics
from typing import Any

import networkx as nx
import numpy as np
import polars as pl
from scipy import optimize

from icnsim.topology.prepare import directions
from icnsim.workload.stream import Workload

LEAST_FITTED_COUNT = 10
REQUESTS_SHOWN = 5
NO_REPEATS = "no content is requested twice, so no cache can hit: check what is read as the content"


def describe_topology(graph: nx.Graph) -> dict[str, Any]:
    """For a graph from `load_topology`: as read, before a custodian is added."""
    sizes = [len(part) for part in nx.connected_components(graph)]
    links = {
        key: [way[key] for way in directions(graph) if key in way]
        for key in ("delay_ms", "rate_bps", "queue", "loss")
    }
    return {
        "topology": graph.name,
        "nodes": len(graph),
        "links": graph.number_of_edges(),
        "components": len(sizes),
        "largest_component": max(sizes),
        "isolated_nodes": nx.number_of_isolates(graph),
        "custodians": [str(name) for name, role in graph.nodes(data="role") if role == "custodian"],
        "nodes_with_coordinates": len(nx.get_node_attributes(graph, "latitude")),
        "max_degree": max(degree for _, degree in graph.degree),
        **{key: _spread(values) for key, values in links.items()},
        "notes": list(graph.graph["notes"]),
    }


def _spread(values: list[float]) -> dict[str, float] | None:
    if not values:
        return None
    return {
        "links": len(values),
        "min": min(values),
        "median": statistics.median(values),
        "mean": statistics.fmean(values),
        "max": max(values),
    }


def describe_workload(workload: Workload) -> dict[str, Any]:
    """`contents` are those that are requested."""
    counts = np.zeros(len(workload.contents), np.int64)
    first, last, bytes_requested = np.inf, 0.0, None
    for chunk in workload.chunks():
        np.add.at(counts, chunk.content, 1)
        first, last = chunk.time.min(initial=first), chunk.time.max(initial=last)
        if chunk.size is not None:
            bytes_requested = (bytes_requested or 0) + int(chunk.size.sum(dtype=float))
    counts, duration_s = counts[counts > 0], float(last - first)
    if tick_s := workload.tick_s:  # As recorded, before the last tick's requests were spread.
        duration_s = round(tick_s * int(duration_s / tick_s + 1e-4), 6)
    origins = workload.origins if workload.origins is not None else pl.DataFrame()
    return {
        "workload": workload.name,
        "requests": workload.requests,
        "contents": len(counts),
        "duration_s": duration_s,
        "requests_per_s": (workload.requests - 1) / duration_s if duration_s > 1e-9 else None,
        "one_time_share": float(np.mean(counts == 1)),
        "zipf_alpha": zipf_exponent(counts),
        "bytes_requested": bytes_requested,
        "nodes": len(origins) if "node" in origins.columns else None,
        "clients": len(origins) if "client" in origins.columns else None,
        "features": {name: _feature(workload.contents[name]) for name in workload.features},
        "first_requests": _first_requests(workload),
        "notes": list(workload.notes) + [NO_REPEATS] * bool(counts.max() == 1),
    }


def _first_requests(workload: Workload) -> list[dict[str, Any]]:
    chunk = next(c for c in workload.chunks() if len(c.time)).take(slice(REQUESTS_SHOWN))
    contents = workload.contents[chunk.content]
    columns = [pl.Series("time_s", chunk.time.round(6)), contents["content"].cast(pl.String)]
    if workload.origins is not None:
        columns.append(workload.origins.to_series().gather(chunk.origin))
    if chunk.size is not None:
        columns.append(pl.Series("size_bytes", chunk.size))
    shown = [name for name in contents.columns if name in (*workload.features[:4], "custodian")]
    return pl.DataFrame(columns).with_columns(contents.select(shown)).to_dicts()


def _feature(values: pl.Series) -> dict[str, Any]:
    return {
        "kind": "numeric" if values.dtype.is_numeric() else "categorical",
        "values": values.drop_nulls().n_unique(),
        "missing": values.null_count(),
    }


def zipf_exponent(counts: np.ndarray) -> float | None:
    """The alpha under which rank k, with a chance in proportion to k ** -alpha, is likeliest.

    Only contents with at least 10 requests count, if there are 10 such: the rarer ones owe their
    rank to chance, and many like them were never seen.
    """
    often = counts[counts >= LEAST_FITTED_COUNT]
    counts = np.sort(often if len(often) >= 10 else counts)[::-1]
    if len(counts) < 2:
        return None
    log_rank = np.log(np.arange(1, len(counts) + 1))
    mean_log_rank = np.average(log_rank, weights=counts)

    def surprise(alpha: float) -> float:
        return alpha * mean_log_rank + np.log(np.exp(-alpha * log_rank).sum())

    return round(float(optimize.minimize_scalar(surprise, bounds=(0, 10)).x), 3)
