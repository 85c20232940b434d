"""Several schemes on the same network and the same requests."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from icnsim.analysis.references import references
from icnsim.analysis.results import Results
from icnsim.analysis.runs import Run
from icnsim.errors import InputError
from icnsim.names import validate
from icnsim.policies.catalogue import PARTS
from icnsim.settings import Settings
from icnsim.simulation import Simulation
from icnsim.study import network
from icnsim.study.definition import MOST_RUNS, label
from icnsim.study.folder import Entry, Folder, Index
from icnsim.study.jobs import Job, as_json, hashes
from icnsim.study.measuring import measure
from icnsim.study.reporting import report
from icnsim.topology import TopologySource, load_topology
from icnsim.workload import WorkloadSource, load_workload

TOPOLOGY, WORKLOAD = "topozoo/Geant2012", "churn"
SCHEMES = ("lru", "lcd", "lfu", "mec", "deep-q")


def compare(
    topology: TopologySource = TOPOLOGY,
    workload: WorkloadSource = WORKLOAD,
    schemes: Iterable[str | type] | Mapping[str, Mapping[str, Any]] = SCHEMES,
    *,
    seeds: int = 1,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    progress: Callable[[int, int], object] | None = None,
    **options: Any,
) -> Results:
    """Run each scheme on `seeds` seeds, from `seed` up, and set it against the first.

    A scheme is a name, or a policy class that replaces one part of `lru`. A mapping gives each of
    its labels some options of its own. The other options are those of `icnsim.run`. With `out`,
    the runs and a report are stored there.
    """
    rivals = _rivals(schemes, options)
    if not 1 <= seeds <= MOST_RUNS // len(rivals):
        raise InputError(f"seeds must be from 1 to {MOST_RUNS // len(rivals):,}, not {seeds}")
    settings = validate(Settings, options, "simulation")
    folder = None if out is None else Folder(out, overwrite)
    graph = load_topology(topology)

    def requests(seed: int) -> Any:
        return load_workload(
            workload, seed=seed, features=settings.features, format=settings.format
        )

    loaded = requests(settings.seed)
    # Setting each one up now refuses a bad scheme before any time is spent on the others.
    ready = {name: Simulation(graph, loaded, **own) for name, own in rivals.items()}
    inputs: dict[str, str] = {}
    if folder:
        for simulation in ready.values():
            inputs |= hashes(network.files_read(topology, workload, simulation.settings))
        folder.claim("compare", resume=False)
        folder.require_free(["report.html"])
    repeated = [name for name, simulation in ready.items() if simulation.stochastic]
    total = (len(rivals) + (seeds - 1) * len(repeated)) * loaded.requests
    conditions = [s.settings.model_dump(exclude={*network.RIVALS}) for s in ready.values()]
    alike = all(condition == conditions[0] for condition in conditions)
    runs: list[Run] = []

    def advance(made: int, _: int) -> None:
        if progress:
            progress(len(runs) * loaded.requests + made, total)

    for seed in range(settings.seed, settings.seed + seeds):
        first = seed == settings.seed
        loaded = requests(seed) if loaded.generated and not first else loaded
        for name in rivals if first else repeated:
            own = rivals[name] | {"seed": seed}
            simulation = ready.pop(name) if first else Simulation(graph, loaded, **own)
            summary, tables = measure(simulation, advance, watch=first)
            if name == next(iter(rivals)) and alike:
                summary["references"] = references(simulation)
            runs.append(Run({"scheme": name}, seed if name in repeated else None, summary, tables))

    remarks = [
        f"every scheme's {part} is replaced by {label(options[part])}"
        for part in PARTS
        if options.get(part)
    ]
    if seeds > 1 and len(repeated) < len(rivals):
        remarks.append("a replay that no seed changes runs once, and has no interval")
    name = f"{graph.name or 'network'}, {workload if isinstance(workload, str) else loaded.name}"
    results = Results(name, network.METRICS, ["scheme"], ["scheme"], runs, remarks=remarks)
    if folder:
        _save(results, folder, inputs)
        report(folder.path, overwrite=overwrite)
    return results


def _rivals(schemes: Any, options: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """Each label's options."""
    if "scheme" in options:
        raise InputError("name the schemes to compare in `schemes`")
    if not isinstance(schemes, Mapping):
        listed = [schemes] if isinstance(schemes, str | type) else list(schemes)
        schemes = {label(one): {getattr(one, "part", "scheme"): one} for one in listed}
        if len(schemes) < len(listed):
            raise InputError("a scheme is given twice")
    if not schemes:
        raise InputError("give at least one scheme")
    for name, own in schemes.items():
        if shared := own.keys() & {"seed", "features", "format"}:
            raise InputError(f"{name}: all schemes share one {min(shared)}")
    return {str(name): options | dict(own) for name, own in schemes.items()}


def _save(results: Results, folder: Folder, inputs: dict[str, str]) -> None:
    entries = []
    for run in results.runs:
        job = Job(network.__name__, {}, as_json(run.summary["config"]), inputs, run.seed)
        # A graph or a class in memory has no hash, so the run's own figures name it.
        key = replace(job, config=as_json(run.summary)).key
        folder.store(key, job.record(), (run.summary, dict(run.tables)))
        entries.append(Entry(key=key, setting=run.setting, seed=run.seed))
    layout = {key: getattr(results, key) for key in ("name", "metrics", "parameters", "compared")}
    folder.write_index(
        Index(made_by="compare", runs=entries, remarks=(*results.remarks,), **layout)
    )
