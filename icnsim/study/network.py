"""The cache network as a scenario. Its parameters are `topology`, `workload` and the settings."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import networkx as nx

from icnsim.errors import InputError
from icnsim.names import validate
from icnsim.policies.schemes import main_scheme, resolve
from icnsim.settings import Settings
from icnsim.simulation import Simulation
from icnsim.study.jobs import Output, file_hash
from icnsim.study.measuring import measure
from icnsim.study.own_policies import fingerprint, is_own
from icnsim.topology import load_topology
from icnsim.workload import load_workload
from icnsim.workload.stream import Workload

METRICS = {
    "mean_delay_ms": False,
    "failed": False,
    "hit_ratio": True,
    "p95_delay_ms": False,
    "control_per_request": False,
}
RIVALS = ("scheme", "forwarding", "admission", "eviction")

_checked: dict[str, dict[str, Any]] = {}


def topology_files(source: str) -> list[Path]:
    return [Path(source)] if Path(source).is_file() else []


workload_files = topology_files


def check(params: dict[str, Any]) -> dict[str, Any]:
    """Sets the simulation up, once for all seeds. So it is compiled before any worker starts."""
    topology, workload, options = _split(params)
    settings = validate(Settings, options, "simulation")
    schemes = [main_scheme(settings), *(resolve(s, {}) for s in settings.per_router.values())]
    kinds = [settings.engine, *(choice.kind for parts in schemes for choice in parts.values())]
    code = [fingerprint(kind) for kind in kinds if is_own(kind)]
    key = repr([params | {"seed": None}, code, _hashes(inputs(params))])
    if key not in _checked:
        simulation = _simulation(params)
        config = simulation.result()["config"] | {"topology": topology, "workload": workload}
        _checked[key] = config | {"own_code": code, "stochastic": simulation.stochastic}
    return _checked[key] | {"seed": settings.seed if _checked[key]["stochastic"] else None}


def inputs(params: dict[str, Any]) -> list[Path]:
    topology, workload, _ = _split(params)
    return [*topology_files(topology), *workload_files(workload)]


def execute(params: dict[str, Any]) -> Output:
    return measure(_simulation(params))


def _split(params: dict[str, Any]) -> tuple[str, str, dict[str, Any]]:
    options = dict(params)
    for key in ("topology", "workload"):
        if not isinstance(params.get(key), str):
            raise InputError(f"give {key} as a name or a file's path, in [fixed] or [grid]")
    return options.pop("topology"), options.pop("workload"), options


def _simulation(params: dict[str, Any]) -> Simulation:
    topology, workload, options = _split(params)
    settings = validate(Settings, options, "simulation")
    files = _hashes(workload_files(workload))
    return Simulation(
        _topology(topology, _hashes(topology_files(topology))),
        _workload(
            workload, files, 0 if files else settings.seed, settings.features, settings.format
        ),
        **options,
    )


def _hashes(files: list[Path]) -> tuple[str, ...]:
    return tuple(map(file_hash, files))


# Runs that follow each other share what was read, as long as the files' hashes stay the same.
@lru_cache(maxsize=1)
def _topology(source: str, hashes: tuple[str, ...]) -> nx.Graph:
    return load_topology(source)


@lru_cache(maxsize=1)
def _workload(
    source: str,
    hashes: tuple[str, ...],
    seed: int,
    features: tuple[str, ...] | None,
    format: str | None,
) -> Workload:
    return load_workload(source, seed=seed, features=features, format=format)
