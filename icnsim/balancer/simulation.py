"""One run: a workload and a balancer on a SimPy environment."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from icnsim.balancer import metrics
from icnsim.balancer.base import Balancer
from icnsim.balancer.catalogue import EVICTIONS
from icnsim.balancer.cluster import Cluster
from icnsim.balancer.mailbox import MONITOR, USERS, Process
from icnsim.balancer.plan import follows_paper, plan
from icnsim.balancer.workloads import WorkloadSource, is_generated, load_workload
from icnsim.errors import InputError

Progress = Callable[[int, int], object]
RIVALS = ("mb", "mb:eviction=lru", "mb:eviction=least-active", "table", "gol")
PAPER_RIVALS = ("mb-f", "gol-paper")


@dataclass(frozen=True)
class Result:
    """`summary` is what `--json` prints for a balancer. `result["miss_ratio"]` reads from it."""

    summary: dict[str, Any]
    timeline: pl.DataFrame = field(repr=False)

    def __getitem__(self, key: str) -> Any:
        return self.summary[key]


class Simulation:
    """Takes the cluster's options and the balancer's. Add your own processes to `env`."""

    def __init__(
        self, workload: WorkloadSource, balancer: str | type[Balancer] = "gol", **options: Any
    ) -> None:
        self.plan = chosen = plan(workload, balancer, options)
        self.balancer = chosen.balancer(**chosen.options)
        rule = EVICTIONS[chosen.settings.eviction]
        eviction = rule() if rule else self.balancer
        self.cluster = Cluster(chosen.settings, chosen.workload, self.balancer, eviction)
        self.env = self.cluster.env
        self._samples: list[dict[str, Any]] = []
        self._progress: Progress | None = None
        self._cpu_s = 0.0
        self.env.process(self._users())
        self.done = self.env.process(self._monitor())

    def run(self, progress: Progress | None = None) -> Result:
        """Run to the end. `progress` is called now and then with the steps done and their total."""
        self._progress, started = progress, time.process_time()
        self.env.run(self.done)
        self._cpu_s += time.process_time() - started
        summary = metrics.summary(self.cluster, self._samples)
        speed = summary["events"] / self._cpu_s if self._cpu_s else None
        summary |= {
            "eviction": self.plan.settings.eviction,
            "oracle": self.balancer.oracle,
            "notes": [*self.plan.workload.notes, self.plan.settings.describe()],
            "config": self.plan.config(),
            "timing": {"cpu_s": self._cpu_s, "events_per_cpu_s": speed},
        }
        return Result(summary, metrics.timeline(self._samples))

    def _users(self) -> Process:
        at, send = self.env.at, self.cluster.inbox.put
        for event in self.plan.workload.events():
            yield at(event.time_s, USERS)
            send(event)

    def _monitor(self) -> Process:
        for step in range(1, metrics.SAMPLES + 1):
            yield self.env.at(self.plan.workload.duration_s * (step / metrics.SAMPLES), MONITOR)
            self._samples.append(metrics.sample(self.cluster))
            if self._progress:
                self._progress(step, metrics.SAMPLES)


def run(workload: WorkloadSource, balancer: str | type[Balancer] = "gol", **options: Any) -> Result:
    """Simulate to the end. The options are those of `icnsim balance`, with underscores."""
    return Simulation(workload, balancer, **options).run()


def compare(
    workload: WorkloadSource,
    balancers: Sequence[str | type[Balancer]] | None = None,
    *,
    progress: Progress | None = None,
    **options: Any,
) -> dict[str, Result]:
    """Each balancer on the same events, by default `gol` and its rivals. All are checked first."""
    if not is_generated(workload):
        workload = load_workload(workload)
    if isinstance(balancers, str | type):
        balancers = [balancers]
    balancers = balancers or [*RIVALS, *PAPER_RIVALS * follows_paper(workload)]
    waiting = {
        getattr(b, "__name__", str(b)): Simulation(workload, b, **options) for b in balancers
    }
    if len(waiting) < len(balancers):
        raise InputError("a balancer's name is given twice")
    results: dict[str, Result] = {}
    total = len(waiting) * metrics.SAMPLES

    def report(done: int, each: int) -> None:
        if progress:
            progress(len(results) * each + done, total)

    for name in list(waiting):
        results[name] = waiting.pop(name).run(report)
    return results
