"""The load balancer as a scenario for sweeps: `workload`, `balancer` and their options."""

from functools import lru_cache
from pathlib import Path
from typing import Any

from icnsim.balancer.events import Workload
from icnsim.balancer.simulation import Simulation
from icnsim.balancer.workloads import is_generated, load_workload
from icnsim.errors import InputError
from icnsim.study.jobs import Output, file_hash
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
    "mean_latency_ms": False,
    "p99_latency_ms": False,
    "failed": False,
}
RIVALS = ("balancer", "eviction")


def check(params: dict[str, Any]) -> dict[str, Any]:
    """Sets the simulation up, since a balancer may refuse its options or the workload."""
    chosen = _simulation(params).plan
    kind: object = chosen.balancer
    code = [fingerprint(kind)] if is_own(kind) else []
    return chosen.config() | {"own_code": code} | ({} if chosen.stochastic else {"seed": None})


def inputs(params: dict[str, Any]) -> list[Path]:
    workload = _split(params)[0]
    return [] if is_generated(workload) else [split_source(workload)[0]]


def execute(params: dict[str, Any]) -> Output:
    """A study's rows have no column for the eviction, and it sets failures against `requests`."""
    result = _simulation(params).run()
    notes = [*result["notes"], f"eviction is {result['eviction']}"]
    summary = result.summary | {"notes": notes, "requests": result["events"]}
    return summary, {"timeline": result.timeline}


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
