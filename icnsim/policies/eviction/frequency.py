"""Eviction by request count."""

from typing import TYPE_CHECKING

import numpy as np

from icnsim.compiled import record, table
from icnsim.engine.entries import hold
from icnsim.engine.state import State
from icnsim.engine.store import room_for
from icnsim.policies.eviction.selective import Selective

if TYPE_CHECKING:
    from icnsim.engine.network import Network


class Counted(Selective):
    counts = table(np.int64, per="entry")

    def score(self, net: State, entry: int) -> float:
        return float(self.counts[entry])


class Lfu(Counted):
    """Perfect LFU: keeps the most requested. It counts every request that the cache sees, once.

    A newcomer must have more requests than each of its victims. No count is ever forgotten, so
    memory grows with the contents that each router has seen.
    """

    def attach(self, network: Network, nodes: list[int]) -> None:
        network.check_memory(np.full(len(nodes), len(network.contents)))

    def prepare(self, net: State, entry: int) -> None:
        self.counts[entry] = 0

    def on_request(self, net: State, entry: int, request: int) -> None:
        if self.counts[entry] == 0:
            hold(net, entry)
        self.counts[entry] += 1
        if net.entries[entry].cached:
            self.rescore(net, entry)

    def on_offer(self, net: State, entry: int) -> int:
        self.declines = not self.can_make_room(net, entry, self.score(net, entry) - 1)
        return 0


class ResidentLfu(Counted):
    """The fewest requests since it was stored leaves, as in libCacheSim. The newcomer stays."""

    def on_insert(self, net: State, entry: int) -> None:
        self.counts[entry] = 1
        self.add(net, entry)

    def on_hit(self, net: State, entry: int) -> None:
        self.counts[entry] += 1
        self.rescore(net, entry)


class Gdsf(ResidentLfu):
    """Greedy-Dual-Size-Frequency (Cherkasova, 1998): the lowest L + count / size leaves.

    L is the highest score that had left when the content was last used, so idle contents age. The
    newcomer is scored first and competes too. If it loses, L rises to its score, as in
    libCacheSim, but nothing else leaves. Sizes count only in a cache that is measured in bytes.
    """

    floors = table(record(now="f8", next="f8"), per="node")  # L, and L once the newcomer is in.

    def score(self, net: State, entry: int) -> float:
        size = max(room_for(net, entry), 1)
        # Scaled as in libCacheSim, so that rounding breaks ties alike.
        return self.floors[net.entries[entry].node].now + self.counts[entry] * 1e6 / size

    def on_offer(self, net: State, entry: int) -> int:
        self.counts[entry] = 1
        score, floor = self.score(net, entry), self.floors[net.entries[entry].node]
        self.declines = not self.can_make_room(net, entry, score)
        if self.declines:
            floor.now = floor.next = score
        return 0

    def choose_victim(self, net: State, newcomer: int) -> int:
        if self.declines:
            return newcomer
        lowest, floor = self.lowest(net, newcomer), self.floors[net.entries[newcomer].node]
        floor.next = max(floor.next, lowest.score)
        return lowest.entry

    def on_insert(self, net: State, entry: int) -> None:
        self.add(net, entry)
        floor = self.floors[net.entries[entry].node]
        floor.now = floor.next
