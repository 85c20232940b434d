"""The cache network as a scenario. Its parameters are `topology`, `workload` and the settings."""

import hashlib
import os
from collections.abc import Collection
from functools import lru_cache
from pathlib import Path
from typing import Any

import networkx as nx

from icnsim.analysis.metrics import numbers
from icnsim.analysis.references import references
from icnsim.errors import InputError
from icnsim.length import next_length
from icnsim.names import validate
from icnsim.policies.catalogue import HOMES
from icnsim.policies.schemes import Choice, main_scheme, router_scheme
from icnsim.settings import Settings
from icnsim.simulation import Simulation
from icnsim.study.jobs import digest, hashes
from icnsim.study.measuring import measure, summary_of
from icnsim.study.own_policies import fingerprint, function_fingerprint, is_own
from icnsim.study.scenario import Output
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
VIDEO_METRICS = {
    "startup_delay_ms": False,
    "abandoned": False,
    "stall_ratio": False,
    "mean_bitrate_bps": True,
    "byte_hit_ratio": True,
}
DOWNLOAD_METRICS = {
    "mean_delay_ms": False,
    "failed": False,
    "goodput_bps": True,
    "byte_hit_ratio": True,
    "p95_delay_ms": False,
    "control_per_request": False,
}
RIVALS = ("scheme", "forwarding", "admission", "eviction")

_checked: dict[str, tuple[dict[str, Any], list[str], Any]] = {}
_references: dict[str, list[dict[str, Any]]] = {}


def check(params: dict[str, Any]) -> dict[str, Any]:
    return _check(params)[0]


def figures(params: dict[str, Any]) -> list[str]:
    return _check(params)[1]


def usual_metrics(figures: Collection[str]) -> dict[str, bool]:
    own = (metrics for metrics in (VIDEO_METRICS, DOWNLOAD_METRICS) if metrics.keys() <= {*figures})
    return next(own, METRICS)


def again(params: dict[str, Any], summaries: list[dict[str, Any]]) -> dict[str, Any]:
    requests = None if params.get("requests") else next_length(summaries)
    return {"requests": requests} if requests else {}


def _check(params: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """Sets the simulation up, once for all seeds. So it is compiled before any worker starts."""
    topology, workload, options = _split(params)
    settings = validate(Settings, options, "simulation")
    kinds = [settings.engine, *(choice.kind for choice in _choices(settings))]
    code = [fingerprint(kind) for kind in kinds if is_own(kind)]
    named = {"topology": _identity(topology), "workload": _identity(workload)}
    code += [named["workload"]] * callable(workload)
    homes = (HOMES.get(getattr(choice.options, "home", "")) for choice in _choices(settings))
    code += map(function_fingerprint, (*settings.processes, *filter(None, homes)))
    key = repr([params | named | {"seed": None}, code, hashes(inputs(params))])
    if key not in _checked:
        simulation = _simulation(params)
        summary = summary_of(simulation.result())
        if isinstance(workload, Workload):
            named["workload"] = _requests_digest(
                load_workload(workload, **settings.reading), simulation
            )
        config = summary["config"] | named | {"own_code": code, "stochastic": simulation.stochastic}
        _checked[key] = (
            config,
            list(numbers(summary)),
            workload,
        )  # Alive, so its `id` stays its own.
    config, names, _ = _checked[key]
    return config | {"seed": settings.seed if config["stochastic"] else None}, names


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
    note_objects(summary, params.get("topology"), params.get("workload"))
    named = {key: _identity(params.get(key)) for key in ("topology", "workload")}
    if isinstance(params.get("workload"), Workload):
        named["workload"] = _requests_digest(simulation.workload, simulation)
    shared = repr([params | named | dict.fromkeys(RIVALS), hashes(inputs(params))])
    if shared not in _references:
        _references[shared] = references(simulation)
    return summary | {"references": _references[shared]}, tables


def note_objects(summary: dict[str, Any], topology: object, workload: object) -> None:
    """A graph or workload keeps its name when Python edits it, so no command may use that name."""
    given = {"topology": topology, "workload": workload}
    if objects := [key for key, one in given.items() if not isinstance(one, str | os.PathLike)]:
        summary["config"]["from_python"] = objects


def _split(params: dict[str, Any]) -> tuple[Any, Any, dict[str, Any]]:
    options = dict(params)
    topology, workload = options.pop("topology", None), options.pop("workload", None)
    if not isinstance(topology, str | nx.Graph):
        raise InputError("give topology as a name, a file's path or a graph, in [fixed] or [grid]")
    needless = workload is None and options.get("processes")
    if not (isinstance(workload, str | Workload) or callable(workload) or needless):
        raise InputError(
            "give workload as a name, a file's path, a mix or a function of the seed,"
            " in [fixed] or [grid]"
        )
    return topology, workload, options


def _identity(source: Any) -> str:
    """Text that changes with whatever a source in memory holds."""
    if isinstance(source, nx.Graph):
        nodes, links = list(source.nodes(data=True)), list(source.edges(data=True))
        return digest(repr([type(source), source.graph, nodes, links]).encode())
    if isinstance(source, Workload):
        return str(id(source))
    return function_fingerprint(source) if callable(source) else source


def _requests_digest(workload: Workload, simulation: Simulation) -> str:
    """A workload in memory is known by the requests that it makes in this network."""
    kind = workload.name, workload.generated, workload.features, workload.groups, workload.player
    found = hashlib.sha256(f"{kind}{workload.contents.write_csv()}".encode())
    for chunk in workload.placed(simulation.graph):
        found.update(b"".join(column.tobytes() for column in chunk if column is not None))
    return found.hexdigest()


def _choices(settings: Settings) -> list[Choice]:
    schemes = [router_scheme(settings, spec) for spec in settings.per_router.values()]
    return [choice for parts in (main_scheme(settings), *schemes) for choice in parts.values()]


def _simulation(params: dict[str, Any]) -> Simulation:
    topology, workload, options = _split(params)
    settings = validate(Settings, options, "simulation")
    files = tuple(hashes(workload_files(workload)).values())
    if isinstance(topology, str):
        topology = _topology(topology, tuple(hashes(topology_files(topology)).values()))
    if isinstance(workload, str):
        seed = 0 if files else settings.seed
        workload = _workload(workload, files, seed, **settings.reading)
    return Simulation(topology, workload, **options)


# Runs that follow each other share what was read, as long as the files' contents stay the same.
@lru_cache(maxsize=1)
def _topology(source: str, contents: tuple[str, ...]) -> nx.Graph:
    return load_topology(source)


@lru_cache(maxsize=1)
def _workload(source: str, contents: tuple[str, ...], seed: int, **reading: Any) -> Workload:
    return load_workload(source, seed=seed, **reading)
