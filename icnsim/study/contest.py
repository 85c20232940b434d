"""The runs of a comparison: each rival on each seed, all at one length."""

from collections.abc import Iterator
from typing import Any

from icnsim.analysis.references import references
from icnsim.analysis.runs import Run
from icnsim.length import next_length
from icnsim.names import validate
from icnsim.settings import Settings
from icnsim.simulation import Progress, Simulation
from icnsim.study.measuring import measure
from icnsim.study.network import RIVALS
from icnsim.topology import TopologySource, load_topology
from icnsim.workload import WorkloadSource, load_workload
from icnsim.workload.stream import Workload


class Contest:
    """`rivals` has each label's options. Making one refuses a bad rival before any is run."""

    def __init__(
        self,
        topology: TopologySource,
        workload: WorkloadSource,
        rivals: dict[str, dict[str, Any]],
        seeds: int,
    ) -> None:
        self.source, self.rivals = workload, rivals
        self.shared = shared = validate(Settings, next(iter(rivals.values())), "simulation")
        self.seeds = range(shared.seed, shared.seed + seeds)
        self.graph, self.loaded = load_topology(topology), self._load(shared.seed)
        self.ready = {n: Simulation(self.graph, self.loaded, **own) for n, own in rivals.items()}
        self.repeated = [n for n, one in self.ready.items() if one.stochastic]
        conditions = [one.settings.model_dump(exclude={*RIVALS}) for one in self.ready.values()]
        self.alike = all(condition == conditions[0] for condition in conditions)

    def run(self, progress: Progress) -> list[Run]:
        """Starts again, with more requests, as soon as a run shows that it needs them."""
        lengths = [one.chosen_length or 0 for one in self.ready.values()]
        grows = all(lengths) and not self.shared.requests
        length = max(lengths) or None
        if length and not all(lengths):  # One rival's warm-up or outage pins it for all.
            length = self.loaded.requests
        while True:
            runs = []
            for run in self._runs(length, progress):
                runs.append(run)
                if grows and (longer := next_length([run.summary])):
                    length = longer
                    break
            else:
                return runs

    def _runs(self, length: int | None, progress: Progress) -> Iterator[Run]:
        each, done = length or self.loaded.requests, 0
        total = (len(self.rivals) + (len(self.seeds) - 1) * len(self.repeated)) * each

        def advance(made: int, _: int) -> None:
            if progress:
                progress(min(done * each + made, total), total)

        for seed in self.seeds:
            first = seed == self.seeds[0]
            workload = self._load(seed) if self.loaded.generated and not first else self.loaded
            for name in self.rivals if first else self.repeated:
                simulation = self.ready.pop(name, None) if first else None
                if not simulation or (length and simulation.workload.requests != length):
                    own = self.rivals[name] | {"seed": seed, "requests": length}
                    simulation = Simulation(self.graph, workload, **own)
                workload = simulation.workload
                summary, tables = measure(simulation, advance, watch=first)
                if name == next(iter(self.rivals)) and self.alike:
                    summary["references"] = references(simulation)
                done += 1
                yield Run(
                    {"scheme": name}, seed if name in self.repeated else None, summary, tables
                )

    def _load(self, seed: int) -> Workload:
        return load_workload(self.source, seed=seed, **self.shared.reading)
