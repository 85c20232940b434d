"""Several schemes on the same network and the same requests."""

import os
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from icnsim.analysis.metrics import MetricNames, numbers
from icnsim.analysis.references import references
from icnsim.analysis.results import Results
from icnsim.analysis.runs import Run
from icnsim.errors import InputError
from icnsim.length import next_length
from icnsim.names import validate
from icnsim.policies.catalogue import PARTS
from icnsim.settings import Settings
from icnsim.simulation import Simulation, require_requests
from icnsim.study.contest import Contest, Progress, by_label
from icnsim.study.definition import label, options_for
from icnsim.study.measuring import measure, summary_of
from icnsim.study.network import RIVALS, files_read, note_objects
from icnsim.study.scenario import Output, Params, find_scenario
from icnsim.topology import TopologySource, load_topology
from icnsim.workload import WorkloadSource, load_workload

TOPOLOGY, WORKLOAD = "topozoo/Geant2012", "churn"
SCHEMES = ("lru", "lcd", "lfu", "mec", "deep-q")


def compare(
    topology: TopologySource = TOPOLOGY,
    workload: WorkloadSource = WORKLOAD,
    schemes: Iterable[str | type] | Mapping[str, Any] = SCHEMES,
    *,
    seeds: int = 1,
    metrics: MetricNames | None = None,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> Results:
    """Run each scheme on `seeds` seeds, from `seed` up, and set it against the first.

    A scheme is a name, a Strategy, or a policy class that replaces one part of `lru`. A mapping
    gives each of its labels a scheme, or some options of its own. The other options are those of
    `icnsim.run`. With `out`, the runs and a report are stored there.
    """
    rivals = {}
    for name, scheme in by_label(schemes, "scheme", options).items():
        own = options_for("scheme", scheme)
        if shared := own.keys() & {"seed", "features", "format", "requests", "group_by"}:
            raise InputError(f"{name}: all schemes share one {min(shared)}")
        rivals[name] = options | own
        require_requests(workload, rivals[name])
    contest = Schemes(topology, workload, rivals, seeds)
    contest.remarks += [
        f"every scheme's {part} is replaced by {label(options[part])}"
        for part in PARTS
        if options.get(part)
    ]
    return contest.hold(metrics, out, overwrite, progress)


class Schemes(Contest[Simulation]):
    """All run at one length."""

    def __init__(
        self,
        topology: TopologySource,
        workload: WorkloadSource,
        rivals: dict[str, Params],
        seeds: int,
    ) -> None:
        self.topology, self.source = topology, workload
        self.shared = shared = validate(Settings, next(iter(rivals.values())), "simulation")
        self.graph = load_topology(topology)
        self.loaded = load_workload(workload, seed=shared.seed, **shared.reading)
        self.latest = {shared.seed: self.loaded}  # The rivals of one seed share its workload.
        self.length: int | None = None
        requests = workload if isinstance(workload, str) else self.loaded.name
        if workload is None:
            requests = label(shared.processes)
        name = f"{self.graph.name or 'network'}, {requests}"
        rivals = {rival: own | {"seed": shared.seed} for rival, own in rivals.items()}
        super().__init__(find_scenario("network"), name, rivals, seeds)
        conditions = [one.settings.model_dump(exclude={*RIVALS}) for one in self.ready.values()]
        self.alike = all(condition == conditions[0] for condition in conditions)

    def prepare(self, options: Params) -> Simulation:
        seed = options["seed"]
        if self.loaded.generated and seed not in self.latest:
            self.latest = {seed: load_workload(self.source, seed=seed, **self.shared.reading)}
        options = options | ({"requests": self.length} if self.length else {})
        return Simulation(self.graph, self.latest.get(seed, self.loaded), **options)

    def figures(self, trial: Simulation) -> Collection[str]:
        return numbers(summary_of(trial.result()))

    def inputs(self, trial: Simulation) -> list[Path]:
        return files_read(self.topology, self.source, trial.settings)

    def measure(self, rival: str, trial: Simulation, progress: Progress) -> Output:
        seed = trial.settings.seed
        if self.length and trial.workload.requests != self.length:
            trial = trial.with_requests(self.length)
        self.latest = {seed: trial.workload}
        summary, tables = measure(trial, progress, watch=seed == self.seeds[0])
        note_objects(summary, self.topology, self.source)
        if rival == next(iter(self.rivals)) and self.alike:
            summary["references"] = references(trial)
        return summary, tables

    def finished(self, progress: Progress | None) -> list[Run]:
        """Starts again, with more requests, as soon as a run shows that it needs them."""
        lengths = [one.chosen_length or 0 for one in self.ready.values()]
        grows = all(lengths) and not self.shared.requests
        self.length = max(lengths) or None
        if self.length and not all(lengths):  # One rival's warm-up or outage pins it for all.
            self.length = self.loaded.requests
        while True:
            runs = []
            for run in self.runs(progress):
                runs.append(run)
                if grows and (longer := next_length([run.summary])):
                    self.length = longer
                    break
            else:
                return runs
