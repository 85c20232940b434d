"""The cache network as a scenario. Its parameters are `topology`, `workload` and the settings."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import networkx as nx

from icnsim.analysis.references import references
from icnsim.errors import InputError
from icnsim.names import validate
from icnsim.policies.schemes import Choice, main_scheme, router_scheme
from icnsim.settings import Settings
from icnsim.simulation import Simulation
from icnsim.study.jobs import Output, hashes
from icnsim.study.measuring import measure
from icnsim.study.own_policies import fingerprint, is_own
from icnsim.topology import TopologySource, load_topology, topology_files
from icnsim.workload import WorkloadSource, load_workload, workload_files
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
_references: dict[str, list[dict[str, Any]]] = {}


def check(params: dict[str, Any]) -> dict[str, Any]:
    """Sets the simulation up, once for all seeds. So it is compiled before any worker starts."""
    topology, workload, options = _split(params)
    settings = validate(Settings, options, "simulation")
    kinds = [settings.engine, *(choice.kind for choice in _choices(settings))]
    code = [fingerprint(kind) for kind in kinds if is_own(kind)]
    key = repr([params | {"seed": None}, code, hashes(inputs(params))])
    if key not in _checked:
        simulation = _simulation(params)
        config = simulation.result()["config"] | {"topology": topology, "workload": workload}
        _checked[key] = config | {"own_code": code, "stochastic": simulation.stochastic}
    return _checked[key] | {"seed": settings.seed if _checked[key]["stochastic"] else None}


def inputs(params: dict[str, Any]) -> list[Path]:
    topology, workload, options = _split(params)
    return files_read(topology, workload, validate(Settings, options, "simulation"))


def files_read(
    topology: TopologySource, workload: WorkloadSource, settings: Settings
) -> list[Path]:
    saved = (getattr(choice.options, "load", None) for choice in _choices(settings))
    return [*topology_files(topology), *workload_files(workload), *map(Path, filter(None, saved))]


def execute(params: dict[str, Any]) -> Output:
    simulation = _simulation(params)
    summary, tables = measure(simulation)
    shared = repr([params | dict.fromkeys(RIVALS), hashes(inputs(params))])
    if shared not in _references:
        _references[shared] = references(simulation)
    return summary | {"references": _references[shared]}, tables


def _split(params: dict[str, Any]) -> tuple[str, str, dict[str, Any]]:
    options = dict(params)
    for key in ("topology", "workload"):
        if not isinstance(params.get(key), str):
            raise InputError(f"give {key} as a name or a file's path, in [fixed] or [grid]")
    return options.pop("topology"), options.pop("workload"), options


def _choices(settings: Settings) -> list[Choice]:
    schemes = [router_scheme(settings, spec) for spec in settings.per_router.values()]
    return [choice for parts in (main_scheme(settings), *schemes) for choice in parts.values()]


def _simulation(params: dict[str, Any]) -> Simulation:
    topology, workload, options = _split(params)
    settings = validate(Settings, options, "simulation")
    files = tuple(hashes(workload_files(workload)).values())
    return Simulation(
        _topology(topology, tuple(hashes(topology_files(topology)).values())),
        _workload(
            workload, files, 0 if files else settings.seed, settings.features, settings.format
        ),
        **options,
    )


# Runs that follow each other share what was read, as long as the files' contents stay the same.
@lru_cache(maxsize=1)
def _topology(source: str, contents: tuple[str, ...]) -> nx.Graph:
    return load_topology(source)


@lru_cache(maxsize=1)
def _workload(
    source: str,
    contents: tuple[str, ...],
    seed: int,
    features: tuple[str, ...] | None,
    format: str | None,
) -> Workload:
    return load_workload(source, seed=seed, features=features, format=format)
