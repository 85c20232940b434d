"""Eviction by request count."""

from typing import TYPE_CHECKING

import numpy as np

from icnsim.compiled import table
from icnsim.engine.entries import hold
from icnsim.engine.state import State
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
        hold(net, entry)

    def on_request(self, net: State, entry: int, request: int) -> None:
        self.counts[entry] += 1
        if net.entries[entry].cached:
            self.rescore(net, entry)

    def choose_victim(self, net: State, newcomer: int) -> int:
        lowest = self.lowest(net, newcomer)
        return lowest.entry if self.counts[newcomer] > lowest.score else newcomer
