"""One run: a workload and a balancer on a SimPy environment."""

import time
from collections.abc import Sequence
from numbers import Integral
from typing import Any

from icnsim.balancer.base import Balancer
from icnsim.balancer.catalogue import EVICTIONS
from icnsim.balancer.cluster import Cluster
from icnsim.balancer.line import USERS, Process
from icnsim.balancer.metrics import Monitor, Progress
from icnsim.balancer.plan import follows_paper, plan
from icnsim.balancer.result import Result, over_seeds, timing
from icnsim.balancer.schedule import schedule
from icnsim.balancer.sweeps import sweeps
from icnsim.balancer.workloads import WorkloadSource, is_generated, load_workload
from icnsim.errors import InputError

OVERLOADED = "a VM gets more work than it can serve, so latency grows with the run's length"
RIVALS = ("mb", "mb:eviction=lru", "mb:eviction=least-active-user", "table", "gol")
MOST_SEEDS = 1000
PAPER_RIVALS = ("mb-f", "gol-paper")


class Simulation:
    """Takes the cluster's options and the balancer's. Add your own processes to `env`.

    They may call `crash(vm)`, `recover(vm)`, `drain(vm)` and `add_vm()`.
    """

    def __init__(
        self, workload: WorkloadSource, balancer: str | type[Balancer] = "gol", **options: Any
    ) -> None:
        self.plan = chosen = plan(workload, balancer, options)
        self.balancer = chosen.balancer(**chosen.options)
        rule = EVICTIONS[chosen.settings.eviction]
        eviction = rule() if rule else self.balancer
        self.cluster = Cluster(chosen.settings, chosen.workload, self.balancer, eviction)
        self.env = self.cluster.env
        self.crash, self.recover = self.cluster.crash, self.cluster.recover
        self.add_vm, self.drain = self.cluster.add_vm, self.cluster.drain
        self._monitor, self._cpu_s = Monitor(self.cluster), 0.0
        for process in (self._users(), schedule(self.cluster), sweeps(self.cluster)):
            self.env.process(process)
        self.done = self.env.process(self._monitor.watch())

    def run(self, progress: Progress | None = None) -> Result:
        """Run to the end. `progress` is called now and then with the steps done and their total."""
        self._monitor.progress, started = progress, time.process_time()
        self.env.run(self.done)
        self._cpu_s += time.process_time() - started
        summary = self._monitor.summary()
        overloaded = (summary["peak_load"] or 0) >= 1
        summary |= {
            "eviction": self.plan.settings.eviction,
            "oracle": self.balancer.oracle,
            "marks": {"overloaded": OVERLOADED} if overloaded else {},
            "notes": self.plan.notes(),
            "config": self.plan.config(),
            "timing": timing(summary["events"], self._cpu_s),
        }
        return Result(summary, self._monitor.timeline())

    def _users(self) -> Process:
        at, send = self.env.at, self.cluster.route
        for event in self.plan.workload.events():
            yield at(event.time_s, USERS)
            send(event)


def run(workload: WorkloadSource, balancer: str | type[Balancer] = "gol", **options: Any) -> Result:
    """Simulate to the end. The options are those of `icnsim balance`, with underscores."""
    return Simulation(workload, balancer, **options).run()


def compare(
    workload: WorkloadSource,
    balancers: Sequence[str | type[Balancer]] | None = None,
    *,
    seeds: int = 1,
    progress: Progress | None = None,
    **options: Any,
) -> dict[str, Result]:
    """Each balancer on the same events, by default `gol` and its rivals. All are checked first.

    With several `seeds`, counted up from `seed`, figures are means. What no seed changes runs once.
    """
    if not (isinstance(seeds, Integral) and 1 <= int(seeds) <= MOST_SEEDS):
        raise InputError(f"seeds must be from 1 to {MOST_SEEDS:,}, not {seeds!r}")
    if not is_generated(workload):
        workload = load_workload(workload)
    if isinstance(balancers, str | type):
        balancers = [balancers]
    balancers = balancers or [*RIVALS, *PAPER_RIVALS * follows_paper(workload)]
    named = {getattr(balancer, "__name__", str(balancer)): balancer for balancer in balancers}
    if len(named) < len(balancers):
        raise InputError("a balancer's name is given twice")
    ready = {name: Simulation(workload, balancer, **options) for name, balancer in named.items()}
    repeats = {name: seeds if each.plan.stochastic else 1 for name, each in ready.items()}
    first = next(iter(ready.values())).plan.settings.seed
    runs: dict[str, list[Result]] = {name: [] for name in named}

    def report(done: int, each: int) -> None:
        if progress:
            progress(sum(map(len, runs.values())) * each + done, sum(repeats.values()) * each)

    for name, balancer in named.items():
        runs[name].append(ready.pop(name).run(report))
        for seed in range(first + 1, first + repeats[name]):
            simulation = Simulation(workload, balancer, **options | {"seed": seed})
            runs[name].append(simulation.run(report))
        if repeats[name] < seeds:
            runs[name][0]["notes"].append("no seed changes this replay, so it ran once")
    return {name: over_seeds(each) if seeds > 1 else each[0] for name, each in runs.items()}
