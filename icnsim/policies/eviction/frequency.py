"""Eviction by request count."""

from typing import TYPE_CHECKING

import numpy as np

from icnsim.compiled import table
from icnsim.engine.entries import hold
from icnsim.engine.state import State
from icnsim.engine.store import room_for
from icnsim.policies.heap import Scored

if TYPE_CHECKING:
    from icnsim.engine.network import Network


class Counted(Scored):
    counts = table(np.int64, per="entry")

    def score(self, net: State, entry: int) -> float:
        return float(self.counts[entry])


class Lfu(Counted):
    """Perfect LFU: keeps the most requested. It counts every request that the cache sees, once.

    A newcomer must have more requests than its victim. No count is ever forgotten, so memory
    grows with the contents that each router has seen.
    """

    def attach(self, network: "Network", nodes: list[int]) -> None:
        network.check_memory(np.full(len(nodes), len(network.workload.contents)))

    def prepare(self, net: State, entry: int) -> None:
        self.counts[entry] = 0

    def on_request(self, net: State, entry: int, request: int) -> None:
        if self.counts[entry] == 0:
            hold(net, entry)
        self.counts[entry] += 1
        if net.entries[entry].cached:
            self.rescore(net, entry)

    def choose_victim(self, net: State, newcomer: int) -> int:
        lowest = self.lowest(net, newcomer)
        return lowest.entry if self.counts[newcomer] > lowest.score else newcomer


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

    L is the score of the last victim when the content was last used, so idle contents age. Sizes
    count only in a cache that is measured in bytes.
    """

    floors = table(np.float64, per="node")

    def score(self, net: State, entry: int) -> float:
        size = max(room_for(net, entry), 1)
        return self.floors[net.entries[entry].node] + self.counts[entry] / size

    def choose_victim(self, net: State, newcomer: int) -> int:
        lowest = self.lowest(net, newcomer)
        self.floors[net.entries[newcomer].node] = lowest.score
        return lowest.entry
