"""Runs a simulation, and keeps all that a report shows of it."""

from typing import Any

import numpy as np
import polars as pl

from icnsim.analysis.layout import with_places
from icnsim.analysis.result import Result
from icnsim.engine.drivers import Process
from icnsim.policies.learned.q_routing import Learner
from icnsim.simulation import Progress, Simulation
from icnsim.study.scenario import Output
from icnsim.units import ratio
from icnsim.workload.stream import Workload

MOST_GROUPS = 100  # Whose figures can be a table's columns.
MOST_WATCHED = 200  # Routers.
SNAPSHOTS = 36
EARLY = 500  # Requests.
RANKS = (100, 10, 1000)  # Of the watched contents, by popularity at the start.
ROUTING = {
    "requests_so_far": pl.Int64,
    "time_s": pl.Float64,
    "content": pl.String,
    "rank": pl.Int64,
    "node": pl.String,
    "peer": pl.String,
    "q_ms": pl.Float64,
    "cached": pl.Boolean,
}


def measure(
    simulation: Simulation,
    progress: Progress = None,
    *,
    watch: bool = True,
) -> Output:
    """With `watch`, a learning run also gives the table `routing`."""
    snapshots: list[tuple[Any, ...]] = []
    net = simulation.network.net
    policies = simulation.network.policies["forwarding"].values()
    learns = net.nodes["learns"].any() or any(isinstance(policy, Learner) for policy in policies)
    is_plain = simulation.workload.requests and not (net.play or net.download)
    if watch and is_plain and learns and len(net.nodes) <= MOST_WATCHED:
        simulation.env.process(_watch(simulation, snapshots))
    result = simulation.run(progress=progress)
    tables = result.tables | {"nodes": with_places(result.nodes, result.graph)}
    if snapshots:
        tables["routing"] = pl.DataFrame(snapshots, ROUTING, orient="row")
    return summary_of(result), tables


def summary_of(result: Result) -> dict[str, Any]:
    control = sum(n for kind, n in result["packets"].items() if kind not in ("interest", "data"))
    each = ratio(control, result["requests"])
    groups = result.summary.get("groups", {})
    by_group = {
        f"{name}.{key}": value
        for name in (groups if len(groups) <= MOST_GROUPS else ())
        for key, value in groups[name].items()
    }
    return result.summary | {"control_per_request": each} | by_group


def _watch(simulation: Simulation, rows: list[tuple[Any, ...]]) -> Process:
    """Note each router's lowest Q for a few contents: often at first, when it moves fastest."""
    network, workload = simulation.network, simulation.workload
    roles = simulation.graph.nodes(data="role")
    routers = [simulation.router(name) for name, role in roles if role == "router"]
    watched = _contents_to_watch(workload)
    marks = np.geomspace(max(workload.requests / 1000, 1), workload.requests, SNAPSHOTS)
    for mark in dict.fromkeys([1, *marks.round().astype(int).tolist()]):
        if mark > simulation.requests_made:
            yield simulation.after_requests(mark - simulation.requests_made)
        entries = network.net.entries
        copies = entries[["node", "content"]][entries["cached"]]
        for rank, row in watched.items():
            content = workload.ids[row]
            holders = {network.names[node] for node in copies["node"][copies["content"] == row]}
            for router in routers:
                q_ms = router.q_values(content)
                peer = min(q_ms, key=q_ms.__getitem__)
                state = (str(router.name), str(peer), q_ms[peer], router.name in holders)
                rows.append((mark, simulation.env.now, content, rank, *state))


def _contents_to_watch(workload: Workload) -> dict[int, int]:
    """Rows by rank: the nearest to `RANKS` among the contents in demand from the start."""
    asked = next(workload.chunks()).content
    contents, firsts, counts = np.unique(asked, return_index=True, return_counts=True)
    by_rank = np.argsort(-counts, kind="stable")
    early = 1 + np.flatnonzero(firsts[by_rank] < EARLY)
    ranks = (int(early[np.abs(early - wanted).argmin()]) for wanted in RANKS)
    return {rank: int(contents[by_rank[rank - 1]]) for rank in ranks}
