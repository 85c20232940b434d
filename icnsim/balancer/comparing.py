"""Several balancers on the same events."""

import os
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from icnsim.analysis.metrics import MetricNames, numbers
from icnsim.analysis.results import Results
from icnsim.balancer import scenario
from icnsim.balancer.base import Balancer
from icnsim.balancer.events import Workload
from icnsim.balancer.plan import follows_paper
from icnsim.balancer.simulation import Simulation
from icnsim.balancer.workloads import WorkloadSource, is_generated, load_workload
from icnsim.study.contest import Contest, Progress, by_label
from icnsim.study.scenario import Output, Params, find_scenario

RIVALS = ("mb", "mb:eviction=lru", "mb:eviction=least-active-user", "table", "gol")
PAPER_RIVALS = ("mb-f", "gol-paper")


def compare(
    workload: WorkloadSource,
    balancers: Iterable[str | type[Balancer]] | Mapping[str, Any] | None = None,
    *,
    seeds: int = 1,
    metrics: MetricNames | None = None,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> Results:
    """As `icnsim.compare`, for balancers: by default `gol` and its rivals."""
    balancers = balancers or [*RIVALS, *PAPER_RIVALS * follows_paper(workload)]
    named = by_label(balancers, "balancer", options)
    contest = Balancers(workload, {n: options | {"balancer": b} for n, b in named.items()}, seeds)
    if metrics is None:
        settings = [one.settings for one in contest.ready.values()]
        unused = [] if any(one.timed for one in settings) else [*scenario.LATENCIES]
        unused += [] if any(one.outages for one in settings) else ["failed"]
        metrics = [name for name in scenario.METRICS if name not in unused]
    return contest.hold(metrics, out, overwrite, progress)


class Balancers(Contest[Simulation]):
    def __init__(self, source: WorkloadSource, rivals: dict[str, Params], seeds: int) -> None:
        self.source = source
        self.workload = source if is_generated(source) else load_workload(source)
        name = self.workload.name if isinstance(self.workload, Workload) else str(source)
        super().__init__(find_scenario("balancer"), name, rivals, seeds)

    def prepare(self, options: Params) -> Simulation:
        return Simulation(self.workload, **options)

    def figures(self, trial: Simulation) -> Collection[str]:
        return numbers(trial.summary())

    def inputs(self, trial: Simulation) -> list[Path]:
        return scenario.files_read(self.source)

    def measure(self, rival: str, trial: Simulation, progress: Progress) -> Output:
        result = trial.run(progress)
        return result.summary, result.tables
