"""The load balancer as a scenario for sweeps: `workload`, `balancer` and their options."""

import os
from functools import lru_cache
from pathlib import Path
from typing import Any

from icnsim.balancer.events import Workload
from icnsim.balancer.simulation import Simulation
from icnsim.balancer.workloads import WorkloadSource, is_generated, load_workload
from icnsim.errors import InputError
from icnsim.study.jobs import file_hash
from icnsim.study.own_policies import fingerprint, is_own
from icnsim.study.scenario import Output
from icnsim.textfiles.file import split_source

LATENCIES = [f"{who}{what}_latency_ms" for who in ("", "premium_") for what in ("mean", "p99")]
METRICS = dict.fromkeys(
    (
        *("miss_ratio", "premium_miss_ratio", "mismatch_ratio"),
        *("downloaded_bytes", "uploaded_bytes", "mean_sync_ms"),
        *("lost_updates", "updates_at_risk", "imbalance", *LATENCIES, "failed"),
    ),
    False,
)
RIVALS = ("balancer", "eviction")


def check(params: dict[str, Any]) -> dict[str, Any]:
    """Sets the simulation up, since a balancer may refuse its options or the workload."""
    chosen = _simulation(params).plan
    kind: object = chosen.balancer
    code = [fingerprint(kind)] if is_own(kind) else []
    return chosen.config() | {"own_code": code} | ({} if chosen.stochastic else {"seed": None})


def inputs(params: dict[str, Any]) -> list[Path]:
    return files_read(_split(params)[0])


def files_read(source: WorkloadSource) -> list[Path]:
    if is_generated(source) or not isinstance(source, str | os.PathLike):
        return []
    return [split_source(source)[0]]


def execute(params: dict[str, Any]) -> Output:
    result = _simulation(params).run()
    return result.summary, result.tables


def _simulation(params: dict[str, Any]) -> Simulation:
    source, balancer, options = _split(params)
    files = [path for path in inputs(params) if path.is_file()]
    return Simulation(_read(source, file_hash(*files)) if files else source, balancer, **options)


@lru_cache(maxsize=1)
def _read(source: str, contents: str) -> Workload:
    """Runs that follow each other share a file's events, as long as its contents stay the same."""
    return load_workload(source)


def _split(params: dict[str, Any]) -> tuple[str, Any, dict[str, Any]]:
    if not isinstance(params.get("workload"), str):
        raise InputError("give workload as paper, city or a file's path, in [fixed] or [grid]")
    options = dict(params)
    return options.pop("workload"), options.pop("balancer", "gol"), options
