"""One run: a workload and a balancer on a SimPy environment."""

import time
from typing import Any

from icnsim.analysis.result import Result
from icnsim.balancer.base import Balancer
from icnsim.balancer.catalogue import EVICTIONS
from icnsim.balancer.cluster import Cluster
from icnsim.balancer.line import USERS, Process
from icnsim.balancer.metrics import Monitor, Progress
from icnsim.balancer.plan import plan
from icnsim.balancer.schedule import schedule
from icnsim.balancer.sweeps import sweeps
from icnsim.balancer.workloads import WorkloadSource
from icnsim.units import ratio

OVERLOADED = "a VM gets more work than it can serve, so latency grows with the run's length"


class Simulation:
    """Takes the cluster's options and the balancer's. Add your own processes to `env`.

    They may call `crash(vm)`, `recover(vm)`, `drain(vm)` and `add_vm()`.
    """

    def __init__(
        self, workload: WorkloadSource, balancer: str | type[Balancer] = "gol", **options: Any
    ) -> None:
        self.plan = chosen = plan(workload, balancer, options)
        self.settings, self.stochastic = chosen.settings, chosen.stochastic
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
        return Result(self.summary(), timeline=self._monitor.timeline())

    def summary(self) -> dict[str, Any]:
        """The figures so far."""
        summary = self._monitor.summary()
        speed = ratio(summary["events"], self._cpu_s)
        overloaded = (summary["peak_load"] or 0) >= 1
        return summary | {
            "eviction": self.settings.eviction,
            "oracle": self.balancer.oracle,
            "marks": {"overloaded": OVERLOADED} if overloaded else {},
            "notes": self.plan.notes(),
            "config": self.plan.config(),
            "timing": {"cpu_s": self._cpu_s, "events_per_cpu_s": speed},
        }

    def _users(self) -> Process:
        at, send = self.env.at, self.cluster.route
        for event in self.plan.workload.events():
            yield at(event.time_s, USERS)
            send(event)


def run(workload: WorkloadSource, balancer: str | type[Balancer] = "gol", **options: Any) -> Result:
    """Simulate to the end. The options are those of `icnsim balance`, with underscores."""
    return Simulation(workload, balancer, **options).run()
