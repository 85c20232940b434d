"""Bounds on misses. Each treats the VMs as one pooled cache, and knows more than it could."""

from array import array
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property

from icnsim.balancer.base import Balancer
from icnsim.balancer.events import Event, Outcome
from icnsim.balancer.eviction import STATES, state_of
from icnsim.balancer.ranking import Ranking
from icnsim.balancer.vm import VM, Record
from icnsim.errors import InputError

NEVER = 2**62


class Pooled(Balancer):
    """Sends a new record where there is room, or else to the VM that holds the least useful.

    If that takes time, the VM drops what is its own least useful by then.
    """

    oracle = True
    groups: Sequence[Hashable] = (None,)

    def on_start(self) -> None:
        self._pool = Ranking()
        self._by_vm = Ranking() if self.cluster.settings.timed else None

    def rank(self, record: Record, key: float, group: Hashable = None) -> None:
        self._pool.set(record, key, group)
        if self._by_vm:
            self._by_vm.set(record, key, (record.vm, group))

    def least_useful(self, lowest: Iterable[Record]) -> Record:
        """Of the lowest records of the groups."""
        return next(iter(lowest))

    def place(self, event: Event) -> int:
        emptiest = max(self.live, key=lambda vm: vm.room)
        if emptiest.room:
            return emptiest.index
        self._victim = self.least_useful(r for g in self.groups for r in self._pool.lowest(g))
        return self._victim.vm

    def choose_victim(self, vm: VM) -> Record:
        if not self._by_vm:
            return self._victim
        return self.least_useful(r for g in self.groups for r in self._by_vm.lowest((vm.index, g)))

    def on_evict(self, record: Record) -> None:
        self._pool.remove(record)
        if self._by_vm:
            self._by_vm.remove(record)


class Belady(Pooled):
    """Drops the record that is needed last, which no balancer can beat. Keeps 8 bytes an event."""

    def on_start(self) -> None:
        super().on_start()
        self._needed: dict[Hashable, int] = {}

    @cached_property
    def _next_use(self) -> Sequence[int]:
        """Read at the first event, so that a run which is only checked reads nothing."""
        next_use = array("q")
        latest: dict[Hashable, int] = {}
        for index, event in enumerate(self.cluster.workload.events()):
            next_use.append(NEVER)
            if event.user in latest:
                next_use[latest[event.user]] = index
            latest[event.user] = index
        return next_use

    def choose_vm(self, event: Event) -> int:
        self._needed[event.user] = self._next_use[self.cluster.counts.events - 1]
        return super().choose_vm(event)

    def on_event(self, record: Record, outcome: Outcome) -> None:
        self.rank(record, -self._needed[record.user])


class OnlineBound(Pooled):
    """Drops the user with the lowest true rate: it knows the model, but not the draws."""

    groups = STATES

    def on_start(self) -> None:
        super().on_start()
        if self.cluster.workload.true_rate is None:
            raise InputError("online-bound needs the true rates, which only paper and city have")
        self._rate = self.cluster.workload.true_rate

    def least_useful(self, lowest: Iterable[Record]) -> Record:
        return min(lowest, key=lambda record: self._rate(record.event, self.cluster.env.now))

    def on_event(self, record: Record, outcome: Outcome) -> None:
        # Users in one state keep their order, since a surge scales all their rates alike.
        self.rank(record, self._rate(record.event, 0.0), state_of(record.event))
