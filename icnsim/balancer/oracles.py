"""Bounds on misses. Each treats the VMs as one pooled cache, and knows more than it could."""

from array import array
from collections.abc import Hashable, Iterator

from icnsim.balancer.base import Balancer
from icnsim.balancer.events import Event, Outcome
from icnsim.balancer.eviction import STATES, state_of
from icnsim.balancer.ranking import Ranking
from icnsim.balancer.vm import VM, Record
from icnsim.errors import InputError

NEVER = 2**62


class Pooled(Balancer):
    """Sends a new record where there is room, or else to the VM that holds the least useful."""

    oracle = True

    def on_start(self) -> None:
        self.ranking = Ranking()

    def least_useful(self) -> Record:
        raise NotImplementedError

    def place(self, event: Event) -> int:
        emptiest = max(self.vms, key=lambda vm: vm.room)
        if emptiest.room:
            return emptiest.index
        self._victim = self.least_useful()
        return self._victim.vm

    def choose_victim(self, vm: VM) -> Record:
        return self._victim

    def on_evict(self, record: Record) -> None:
        self.ranking.remove(record)


class Belady(Pooled):
    """Drops the record that is needed last, which no balancer can beat. Keeps 8 bytes an event."""

    def on_start(self) -> None:
        super().on_start()
        self._next_use = self._read_ahead()

    def _read_ahead(self) -> Iterator[int]:
        """A generator, so that a run which is only checked reads nothing."""
        next_use = array("q")
        latest: dict[Hashable, int] = {}
        for index, event in enumerate(self.cluster.workload.events()):
            next_use.append(NEVER)
            if event.user in latest:
                next_use[latest[event.user]] = index
            latest[event.user] = index
        yield from next_use

    def least_useful(self) -> Record:
        return self.ranking.lowest()[0]

    def on_event(self, record: Record, outcome: Outcome) -> None:
        self.ranking.set(record, -next(self._next_use))


class OnlineBound(Pooled):
    """Drops the user with the lowest true rate: it knows the model, but not the draws."""

    def on_start(self) -> None:
        super().on_start()
        if self.cluster.workload.true_rate is None:
            raise InputError("online-bound needs the true rates, which only paper and city have")
        self._rate = self.cluster.workload.true_rate

    def least_useful(self) -> Record:
        lowest = (record for state in STATES for record in self.ranking.lowest(state))
        return min(lowest, key=lambda record: self._rate(record.event, self.cluster.env.now))

    def on_event(self, record: Record, outcome: Outcome) -> None:
        # Users in one state keep their order, since a surge scales all their rates alike.
        self.ranking.set(record, self._rate(record.event, 0.0), state_of(record.event))
