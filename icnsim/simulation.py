"""One run: a topology, a workload and a scheme on a SimPy environment."""

import os
import time
from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import replace
from importlib.metadata import version
from math import inf
from numbers import Real
from pathlib import Path
from typing import Any

import simpy
from pydantic_core import to_jsonable_python

from icnsim.analysis.collect import collect
from icnsim.analysis.ledger import Ledger
from icnsim.analysis.marks import Inspector
from icnsim.analysis.result import Result
from icnsim.clients.callers import Callers
from icnsim.clients.downloads import Downloads
from icnsim.clients.viewers import Viewers
from icnsim.compiled import native
from icnsim.compiled.jit import Stopwatch
from icnsim.engine.contents import Contents
from icnsim.engine.drivers import Burst, Driver, Process, Processes
from icnsim.engine.failures import set_link, set_node
from icnsim.engine.network import Network
from icnsim.engine.state import NONE
from icnsim.engine.store import preload
from icnsim.engine.view import Router
from icnsim.errors import InputError, PolicyError
from icnsim.length import chosen_length, next_length
from icnsim.memory import reclaim
from icnsim.names import validate
from icnsim.policies.schemes import assign, main_scheme
from icnsim.settings import Outage, Settings
from icnsim.textfiles.layout import column_key
from icnsim.topology import TopologySource, load_topology
from icnsim.topology.prepare import prepare
from icnsim.units import ratio
from icnsim.workload import WorkloadSource, load_workload
from icnsim.workload.stream import Workload

DRIVERS: dict[Any, type[Driver]] = {"burst": Burst, "processes": Processes}
PROGRESS_STEPS = 200

type Progress = Callable[[int, int], object] | None


class Simulation:
    """Takes the options of `Settings`. Add your own processes to `env`, whose time is seconds."""

    def __init__(self, topology: TopologySource, workload: WorkloadSource, **options: Any) -> None:
        reclaim()
        self.settings = settings = validate(Settings, options, "simulation")
        self._scheme = main_scheme(settings)
        self._topology, self._options = load_topology(topology), options
        self.workload = load_workload(workload, seed=settings.seed, **settings.reading)
        self.graph = prepare(self._topology, _with_budget(settings, self.workload))
        self.chosen_length = length = chosen_length(self.workload, self.graph, settings)
        if length and length != self.workload.requests and self.workload.longer:
            self.workload = self.workload.longer(length)
            if settings.cache_share is not None:
                self.graph = prepare(self._topology, _with_budget(settings, self.workload))
        self.network = network = Network(self.graph, self.workload, settings)
        self.env: simpy.Environment = network.env
        self.rng = settings.stream("processes")
        clients, self._ledger = _clients(network), _ledger(network)
        self._extras = [*clients, self._ledger] if self._ledger else clients
        self._policies = assign(network, settings)
        network.install(self._policies)
        self._callers = Callers(network)
        self._driver = DRIVERS.get(settings.engine, settings.engine)(network)  # type: ignore[operator]
        self._driver.count_clients = self._callers.count
        self._cpu_s = self._wall_s = 0.0
        self._outages: Counter[frozenset[int]] = Counter()
        self._preload()
        self._inspector = Inspector(network)
        for outage in settings.outages:
            self._subject(outage.node, outage.peer)
            self.env.process(self._outage(outage))
        self._callers.start(settings.processes, self)
        network.on_settled = self._driver.collect
        network.settle()

    @property
    def done(self) -> simpy.Event:
        """Happens when every request has ended and the network has drained."""
        return self._driver.done

    @property
    def requests_made(self) -> int:
        """By the workload and by clients, the warm-up included."""
        return self.network.net.issued

    def after_requests(self, count: int) -> simpy.Event:
        """An event that happens once `count` more requests have been made."""
        return self.network.source.after_requests(count)

    def request(self, node: Hashable, content: Hashable, size_bytes: Any = None) -> simpy.Event:
        """Ask for any content at any router. The event's value is a `Reply`.

        The size is by default the workload's for that content, and else `content_bytes`.
        """
        return self._callers.request(node, content, size_bytes)

    def router(self, name: Hashable) -> Router:
        """A read-only view of a node's cache, PIT and estimates."""
        return Router(self.network, self.network.node(name))

    def fail(self, node: Hashable, peer: Hashable | None = None) -> None:
        """Take down the link between two nodes, or one node, until `recover` is called as often."""
        self._count_outage(node, peer, 1)

    def recover(self, node: Hashable, peer: Hashable | None = None) -> None:
        """Undo one `fail`."""
        self._count_outage(node, peer, -1)

    def run(self, until: float | simpy.Event | None = None, progress: Progress = None) -> Result:
        """Run to the end, or to the time or event `until`, and give the figures so far.

        `progress` is called now and then with the number of requests made and their total.
        """
        self._driver.note_the_end()
        stop = self._stop(until)
        watcher = simpy.Process(self.env, self._report(progress)) if progress else None
        wall_s, cpu_s = time.perf_counter(), self._busy_s()
        self.network.net.open_ended = isinstance(stop, float)
        self._driver.collect()
        self.env.run(stop)
        while not (isinstance(stop, float) or getattr(until, "triggered", False)):
            if not self._callers.linger():
                break
            self._driver.note_the_end()
            self.env.run(self._stop(until))
        self._cpu_s += self._busy_s() - cpu_s
        self._wall_s += time.perf_counter() - wall_s
        if watcher and watcher.is_alive:
            watcher.interrupt()
        return self.result()

    def with_requests(self, requests: int) -> Simulation:
        """A new simulation like this one, with so many generated requests."""
        return Simulation(self._topology, self.workload, **self._options | {"requests": requests})

    def result(self) -> Result:
        """The figures so far."""
        speed = ratio(self.requests_made, self._cpu_s)
        result = collect(
            self.network,
            {
                **{key: value for extra in self._extras for key, value in extra.figures().items()},
                "oracle": any(policy.oracle for policy in self._policies),
                "stochastic": self.stochastic,
                "notes": self._notes(),
                "config": self._config(),
                "timing": {
                    "requests_per_cpu_s": speed,
                    "cpu_s": self._cpu_s,
                    "wall_s": self._wall_s,
                },
            },
        )
        if self._ledger and self.settings.per_request:
            result = replace(result, per_request=self._ledger.per_request())
        self._inspector.mark(result, self.done.triggered)
        return result

    @property
    def networks(self) -> Any:
        """The routers' Flax networks, with `weights(router)`, `set_weights` and `module`."""
        for policy in self._policies:
            if hasattr(policy, "networks"):
                return policy.networks
        raise InputError("only the deep-q schemes have networks to save")

    def save_networks(self, path: str | os.PathLike[str]) -> None:
        """Write the routers' networks to a new file, which the option `load` reads."""
        self.check_saving(path)
        self.networks.save(Path(path))

    def check_saving(self, path: str | os.PathLike[str]) -> None:
        """Raise now what `save_networks` would raise after the run."""
        _ = self.networks
        if Path(path).exists():
            raise InputError(f"{path} exists already")
        if not os.access(Path(path).parent, os.W_OK):
            raise InputError(f"{path}: its folder is missing or read-only")

    @property
    def stochastic(self) -> bool:
        """Whether another seed can give another result."""
        lossy = bool(self.network.net.faces["loss"].any())
        chancy = self.workload.generated or bool(self.settings.processes)
        return chancy or lossy or any(policy.stochastic for policy in self._policies)

    def _stop(self, until: Any) -> float | simpy.Event:
        if until is None or until == inf:
            return self.done
        if isinstance(until, simpy.Event) and until.env is self.env:
            return until | self.done  # It may never happen.
        if not isinstance(until, Real):
            raise InputError(f"until is a time in seconds or an event of `env`, not {until!r}")
        if not float(until) > self.env.now:
            raise InputError(f"until must be later than the present, {self.env.now:g} s")
        return float(until)

    def _busy_s(self) -> float:
        """CPU time of all threads, less that of compiling and of reading or drawing requests."""
        return time.process_time() - Stopwatch.compiling_s - self.network.source.reading_s

    def _report(self, progress: Callable[[int, int], object]) -> Process:
        net, total = self.network.net, self.workload.requests
        try:
            while net.replayed < total:
                step = max(total // PROGRESS_STEPS, 10_000)
                yield self.after_requests(min(step, total - net.replayed))
                progress(net.replayed, total)
        except simpy.Interrupt:
            return

    def _preload(self) -> None:
        network, contents = self.network, self.network.contents
        for name, ids in self.settings.preload.items():
            for content in ids if network.has_own_clients else ():
                if contents.find(content) == NONE and not contents.whole(str(content)):
                    network.add_content(str(content), self.settings.content_bytes)
            sizes = {row: contents.size(row) for one in ids for row in contents.rows_of(one)}
            room = sum(sizes.values()) if network.net.sized else len(sizes)
            if sizes and max(room, 1) > self.router(name).capacity:
                raise InputError(f"preload: the contents for router {name} exceed its cache")
            for row, size in sizes.items():
                network.call(native(preload), network.node(name), row, size)

    def _subject(self, node: Hashable, peer: Hashable | None) -> frozenset[int]:
        if peer is not None:
            self.network.face(node, peer)
        return frozenset(self.network.node(name) for name in (node, peer) if name is not None)

    def _count_outage(self, node: Hashable, peer: Hashable | None, change: int) -> None:
        if self.network.env.routing:
            raise PolicyError(
                "fail and recover are for SimPy processes, not for a router's decision"
            )
        subject = self._subject(node, peer)
        self._inspector.note_outage()
        self._outages[subject] = max(self._outages[subject] + change, 0)
        up = self._outages[subject] == 0
        if peer is None:
            set_node(self.network, self.network.node(node), up)
        else:
            set_link(self.network, self.network.face(node, peer), up)
        self.network.settle()

    def _outage(self, outage: Outage) -> Process:
        yield self.env.timeout(outage.from_s)
        self.fail(outage.node, outage.peer)
        if outage.until_s is not None:
            yield self.network.env.at(outage.until_s, simpy.events.NORMAL)
            self.recover(outage.node, outage.peer)

    def _notes(self) -> list[str]:
        notes = [*self.graph.graph["notes"], *self.workload.notes]
        rows = "sessions" if self.workload.player else "requests"
        if self.settings.warmup is None and self.network.warmup:
            notes.append(f"the first half of the {self.workload.requests:,} {rows} is warm-up")
        if self.settings.sequential and (self.settings.ttl_s or self.settings.outages):
            notes.append("sequential requests run late, but the TTL and outages keep their times")
        if self.done.triggered and 0 < self.requests_made <= self.network.net.warmup:
            notes.append(f"all {self.requests_made:,} requests were made within the warm-up")
        if self.done.triggered and (names := dict.fromkeys(self._callers.bystanders)):
            notes.append(f"not waited for, since it asked for nothing: {', '.join(names)}")
        return notes

    def _config(self) -> dict[str, Any]:
        """Every setting as resolved, in values that JSON can hold."""
        given = self.settings.model_dump(exclude=set(self._scheme))
        given["processes"] = [getattr(one, "__name__", "process") for one in given["processes"]]
        given["engine"] = getattr(self.settings.engine, "__name__", self.settings.engine)
        return {
            "topology": self.graph.name,
            "workload": self.workload.name,
            **to_jsonable_python(given, fallback=str),
            **{part: choice.describe() for part, choice in self._scheme.items()},
            "features": list(self.workload.features),
            "requests": self.chosen_length,
            "warmup": self.network.warmup,
            "version": version("icnsim"),
        }


def _with_budget(settings: Settings, workload: Workload) -> Settings:
    """`cache_share` as a budget of objects or of bytes."""
    if settings.cache_share is None:
        return settings
    if not workload.requests:
        raise InputError("cache_share needs a workload, whose catalogue it is a share of")
    contents = Contents(workload, settings)
    key = "cache_budget_bytes" if contents.has_sizes else "cache_budget"
    whole = contents.sizes.sum(dtype=float) if contents.has_sizes else len(contents)
    return settings.model_copy(update={key: min(round(settings.cache_share * whole), 2**60)})


def _clients(network: Network) -> list[Any]:
    """The compiled clients that this run uses. Each adds its `figures` to the summary."""
    clients = list[Any]()
    if network.settings.chunk_bytes:
        clients.append(Downloads(network))
    if player := network.workload.player:
        clients.append(Viewers(network, player))
    return clients


def _ledger(network: Network) -> Ledger | None:
    settings, workload = network.settings, network.workload
    if settings.per_request and (workload.player or not workload.requests):
        raise InputError("per_request needs a workload whose rows are requests")
    if workload.player and column_key(settings.group_by or "class") not in ("class", "video"):
        raise InputError("group_by: a viewing session has only a `class` and a `video`")
    if settings.group_by and not workload.requests:
        raise InputError("group_by needs a workload")
    return Ledger(network) if settings.group_by or settings.per_request else None


def settle(simulation: Simulation, progress: Progress = None) -> tuple[Simulation, Result]:
    """Run to the end, and again with more requests while it is unsettled and free to grow."""
    result, given = simulation.run(progress=progress), simulation.settings
    while not given.requests and (requests := next_length([result.summary])):
        simulation = simulation.with_requests(requests)
        result = simulation.run(progress=progress)
    return simulation, result


def require_requests(workload: WorkloadSource, options: dict[str, Any]) -> None:
    if workload is None and not options.get("processes"):
        raise InputError("give a workload, or processes that make requests")


def run(topology: TopologySource, workload: WorkloadSource, **options: Any) -> Result:
    """Simulate to the end. The options are those of `icnsim run`, with underscores."""
    require_requests(workload, options)
    return settle(Simulation(topology, workload, **options))[1]
