"""Balancers that do not learn."""

import hashlib
from bisect import bisect
from collections.abc import Hashable
from typing import Annotated

from pydantic import Field

from icnsim.balancer.base import Balancer
from icnsim.balancer.events import Event
from icnsim.balancer.settings import LONGEST_SYNC_MS, SHORTEST_SYNC_MS

POINTS_PER_VM = 100


class MbFixed(Balancer):
    """Memorized-BestVM: pins a new user, for good, to the shortest queue of its type."""

    default_eviction = "random-queue"

    def on_start(self) -> None:
        self._pinned: dict[Hashable, int] = {}

    def place(self, event: Event) -> int:
        if event.user not in self._pinned:
            best = min(self.vms, key=lambda vm: (len(vm.queues[event.user_type]), vm.load))
            self._pinned[event.user] = best.index
        return self._pinned[event.user]


class Mb(MbFixed):
    """The same, with a sync time that is drawn anew at each event."""

    def choose_sync_ms(self, event: Event) -> float:
        return self.random.uniform(SHORTEST_SYNC_MS, LONGEST_SYNC_MS)


class LeastLoaded(Balancer):
    def place(self, event: Event) -> int:
        return min(self.vms, key=lambda vm: vm.load).index


class TwoChoices(Balancer):
    """The less loaded of two random VMs."""

    def place(self, event: Event) -> int:
        return min(self.random.choices(self.vms, k=2), key=lambda vm: vm.load).index


class ConsistentHashing(Balancer):
    """The first VM on the ring, from the user's hash, whose load is within `bound` of the mean."""

    def __init__(self, bound: Annotated[float, Field(gt=1)] = 1.25) -> None:
        self._bound = bound

    def on_start(self) -> None:
        points = [(f"{vm.index} {n}", vm.index) for vm in self.vms for n in range(POINTS_PER_VM)]
        self._ring = sorted((_hash(name), vm) for name, vm in points)

    def place(self, event: Event) -> int:
        loads = [vm.load for vm in self.vms]
        limit = max(self._bound * sum(loads) / len(loads), min(loads))
        position = bisect(self._ring, (_hash(event.user),))
        while loads[vm := self._ring[position % len(self._ring)][1]] > limit:
            position += 1
        return vm


def _hash(name: Hashable) -> bytes:
    return hashlib.blake2b(str(name).encode(), digest_size=8).digest()
