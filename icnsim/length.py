"""How many requests a generated workload gets when it names no number: enough to settle.

The first length follows from the caches alone, so it is the same for all schemes. Those that
settle more slowly than that are run again, longer, together with their rivals.
"""

import logging
from collections.abc import Iterable, Mapping
from typing import Any

import networkx as nx

from icnsim.errors import InputError
from icnsim.settings import Settings
from icnsim.workload.stream import Workload

MOST_REQUESTS = 32_000_000
REQUESTS_PER_SLOT = 20  # Half of them are warm-up.
GROWTH = 4

log = logging.getLogger("icnsim")


def chosen_length(workload: Workload, graph: nx.Graph, settings: Settings) -> int | None:
    """None where the workload keeps its own length."""
    if settings.requests and not workload.longer:
        raise InputError(f"requests: {workload.name} has a length of its own")
    # A warm-up or an outage was placed with the usual length in mind.
    pinned = settings.warmup is not None or settings.outages or settings.trace or settings.processes
    if settings.requests or pinned or not workload.longer:
        return settings.requests
    requests = workload.requests
    if workload.popularity:  # Where contents come and go, a large cache need never fill.
        wanted = min(REQUESTS_PER_SLOT * slots(workload, graph, settings), MOST_REQUESTS)
        while requests < wanted:
            requests = min(2 * requests, MOST_REQUESTS)
    return requests


def slots(workload: Workload, graph: nx.Graph, settings: Settings) -> float:
    """About how many copies the network holds when its caches are full."""
    each = 1.0
    if graph.graph["cache_unit"] == "bytes":
        sizes = next(workload.chunks()).size
        each = settings.content_bytes if sizes is None else max(float(sizes.mean()), 1)
    return sum(min(size / each, len(workload.contents)) for _, size in graph.nodes(data="capacity"))


def next_length(summaries: Iterable[Mapping[str, Any]]) -> int | None:
    """The length at which these rivals must run again, to be settled and alike, if they must."""
    chosen = [(s["config"]["requests"], s["marks"]) for s in summaries if s["config"]["requests"]]
    longest = max((length for length, _ in chosen), default=0)
    if longest < MOST_REQUESTS and any(n == longest and "unsettled" in m for n, m in chosen):
        log.warning("Not settled after %s requests: starting again with more", f"{longest:,}")
        return min(GROWTH * longest, MOST_REQUESTS)
    return longest if any(length < longest for length, _ in chosen) else None
