"""The load balancer as a scenario for sweeps: `workload`, `balancer` and their options."""

from pathlib import Path
from typing import Any

import polars as pl

from icnsim.balancer.plan import plan
from icnsim.balancer.simulation import run
from icnsim.balancer.workloads import is_generated
from icnsim.errors import InputError
from icnsim.study.own_policies import fingerprint, is_own
from icnsim.textfiles.file import split_source

METRICS = {
    "miss_ratio": False,
    "mismatch_ratio": False,
    "downloaded_bytes": False,
    "uploaded_bytes": False,
    "lost_updates": False,
    "updates_at_risk": False,
    "imbalance": False,
}
RIVALS = ("balancer", "eviction")


def check(params: dict[str, Any]) -> dict[str, Any]:
    workload, balancer, options = _split(params)
    chosen = plan(workload, balancer, options)
    kind: object = chosen.balancer
    code = [fingerprint(kind)] if is_own(kind) else []
    return chosen.config() | {"own_code": code}


def inputs(params: dict[str, Any]) -> list[Path]:
    workload = _split(params)[0]
    return [] if is_generated(workload) else [split_source(workload)[0]]


def execute(params: dict[str, Any]) -> tuple[dict[str, Any], dict[str, pl.DataFrame]]:
    workload, balancer, options = _split(params)
    result = run(workload, balancer, **options)
    return result.summary, {"timeline": result.timeline}


def _split(params: dict[str, Any]) -> tuple[str, Any, dict[str, Any]]:
    if not isinstance(params.get("workload"), str):
        raise InputError("give workload as paper, city or a file's path, in [fixed] or [grid]")
    options = dict(params)
    return options.pop("workload"), options.pop("balancer", "gol"), options
