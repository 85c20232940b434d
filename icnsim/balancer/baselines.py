"""Balancers that do not learn."""

import hashlib
from bisect import bisect
from collections.abc import Hashable, Iterator
from itertools import count
from typing import Annotated

from pydantic import Field

from icnsim.balancer.base import Balancer
from icnsim.balancer.events import Event
from icnsim.balancer.settings import LONGEST_SYNC_MS, SHORTEST_SYNC_MS
from icnsim.balancer.vm import VM

POINTS_PER_VM = 100


class MbFixed(Balancer):
    """Memorized-BestVM: pins a user to the shortest queue of its type, while that VM is up."""

    default_eviction = "random-queue"

    def on_start(self) -> None:
        self._pinned: dict[Hashable, VM] = {}

    def place(self, event: Event) -> int:
        vm = self._pinned.get(event.user)
        if vm is None or not vm.up:
            vm = min(self.live, key=lambda vm: (len(vm.queues[event.user_type]), vm.load))
            self._pinned[event.user] = vm
        return vm.index


class Mb(MbFixed):
    """The same, with a sync time that is drawn anew at each event."""

    def choose_sync_ms(self, event: Event) -> float:
        return self.random.uniform(SHORTEST_SYNC_MS, LONGEST_SYNC_MS)


class RoundRobin(Balancer):
    """Each event to the next VM, wherever its user is. With `sticky`, only each miss."""

    def __init__(self, sticky: bool = False) -> None:
        self._sticky, self._turn = sticky, -1

    def choose_vm(self, event: Event) -> int:
        return super().choose_vm(event) if self._sticky else self.place(event)

    def place(self, event: Event) -> int:
        self._turn += 1
        return self.live[self._turn % len(self.live)].index


class LeastLoaded(Balancer):
    def place(self, event: Event) -> int:
        return min(self.live, key=lambda vm: vm.load).index


class TwoChoices(Balancer):
    """The less loaded of two random VMs."""

    def place(self, event: Event) -> int:
        return min(self.random.choices(self.live, k=2), key=lambda vm: vm.load).index


class ConsistentHashing(Balancer):
    """The first VM on the ring, from the user's hash, whose load is within `bound` of the mean."""

    def __init__(self, bound: Annotated[float, Field(gt=1)] = 1.25) -> None:
        self._bound = bound

    def on_start(self) -> None:
        self._joined_s = {vm.index: 0.0 for vm in self.live}
        self.on_change()

    def on_change(self) -> None:
        self._changed_s = now_s = self.cluster.env.now
        self._joined_s = {vm.index: self._joined_s.get(vm.index, now_s) for vm in self.live}
        points = [(f"{vm.index} {n}", vm.index) for vm in self.live for n in range(POINTS_PER_VM)]
        self._ring = sorted((_hash(name), vm) for name, vm in points)

    def choose_vm(self, event: Event) -> int:
        """A cached user moves if a VM that has joined since its last event is first on its ring."""
        record = self.records.get(event.user)
        if record and record.event.time_s < self._changed_s:
            first = next(self._onward(event.user))
            if record.event.time_s < self._joined_s[first] and self.place(event) == first:
                return first
        return super().choose_vm(event)

    def place(self, event: Event) -> int:
        loads = {vm.index: vm.load for vm in self.live}
        limit = max(self._bound * sum(loads.values()) / len(loads), min(loads.values()))
        return next(vm for vm in self._onward(event.user) if loads[vm] <= limit)

    def _onward(self, user: Hashable) -> Iterator[int]:
        for position in count(bisect(self._ring, (_hash(user),))):
            yield self._ring[position % len(self._ring)][1]


def _hash(name: Hashable) -> bytes:
    return hashlib.blake2b(str(name).encode(), digest_size=8).digest()
