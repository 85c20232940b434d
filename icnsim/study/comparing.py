"""Several schemes on the same network and the same requests."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any

from icnsim.analysis.metrics import MetricNames, numbers
from icnsim.analysis.results import Results
from icnsim.errors import InputError
from icnsim.policies.catalogue import PARTS
from icnsim.simulation import Progress, require_requests
from icnsim.study import network
from icnsim.study.contest import Contest
from icnsim.study.definition import MOST_RUNS, columns_for, label, options_for
from icnsim.study.folder import Entry, Folder, Index
from icnsim.study.jobs import Job, as_json, hashes
from icnsim.study.measuring import summary_of
from icnsim.study.reporting import report
from icnsim.topology import TopologySource
from icnsim.workload import WorkloadSource

TOPOLOGY, WORKLOAD = "topozoo/Geant2012", "churn"
SCHEMES = ("lru", "lcd", "lfu", "mec", "deep-q")


class NotSaved(InputError):
    """A comparison ran, but could not be stored. It is in `results`."""

    results: Results


def compare(
    topology: TopologySource = TOPOLOGY,
    workload: WorkloadSource = WORKLOAD,
    schemes: Iterable[str | type] | Mapping[str, Any] = SCHEMES,
    *,
    seeds: int = 1,
    metrics: MetricNames | None = None,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    progress: Progress = None,
    **options: Any,
) -> Results:
    """Run each scheme on `seeds` seeds, from `seed` up, and set it against the first.

    A scheme is a name, a Strategy, or a policy class that replaces one part of `lru`. A mapping
    gives each of its labels a scheme, or some options of its own. The other options are those of
    `icnsim.run`. With `out`, the runs and a report are stored there.
    """
    rivals = _rivals(schemes, options)
    if not (isinstance(seeds, Integral) and 1 <= seeds <= MOST_RUNS // len(rivals)):
        raise InputError(f"seeds must be from 1 to {MOST_RUNS // len(rivals):,}, not {seeds!r}")
    for own in rivals.values():
        require_requests(workload, own)
    folder = None if out is None else Folder(out, overwrite)
    contest = Contest(topology, workload, rivals, seeds)
    figures = [numbers(summary_of(one.result())) for one in contest.ready.values()]
    columns = columns_for(network, metrics, figures)
    inputs: dict[str, str] = {}
    if folder:
        for simulation in contest.ready.values():
            inputs |= hashes(network.files_read(topology, workload, simulation.settings))
        folder.claim("compare", resume=False)
        folder.require_free(["report.html"])
    runs = contest.run(progress)

    remarks = [
        f"every scheme's {part} is replaced by {label(options[part])}"
        for part in PARTS
        if options.get(part)
    ]
    if seeds > 1 and len(contest.repeated) < len(rivals):
        remarks.append("a replay that no seed changes runs once, and has no interval")
    requests = workload if isinstance(workload, str) else contest.loaded.name
    if workload is None:
        requests = label(contest.shared.processes)
    name = f"{contest.graph.name or 'network'}, {requests}"
    results = Results(name, columns, ["scheme"], ["scheme"], runs, remarks=remarks)
    if folder:
        try:
            _save(results, folder, inputs)
            report(folder.path, overwrite=overwrite)
        except InputError as cause:
            error = NotSaved(str(cause))
            error.results = results
            raise error from None
    return results


def _rivals(schemes: Any, options: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """Each label's options."""
    if "scheme" in options:
        raise InputError("name the schemes to compare in `schemes`")
    if not isinstance(schemes, Mapping):
        several = isinstance(schemes, Iterable) and not isinstance(schemes, str)
        listed = list(schemes) if several else [schemes]
        schemes = {label(one): one for one in listed}
        if len(schemes) < len(listed):
            raise InputError("a scheme is given twice")
    if not schemes:
        raise InputError("give at least one scheme")
    rivals = {str(name): options_for("scheme", scheme) for name, scheme in schemes.items()}
    for name, own in rivals.items():
        if shared := own.keys() & {"seed", "features", "format", "requests", "group_by"}:
            raise InputError(f"{name}: all schemes share one {min(shared)}")
    return {name: options | own for name, own in rivals.items()}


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
