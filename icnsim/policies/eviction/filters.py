"""Eviction with a small FIFO queue that keeps one-timers out of the main one."""

from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from icnsim import names
from icnsim.compiled import Record, record, table
from icnsim.engine.state import NONE, State
from icnsim.engine.store import evict, room_for
from icnsim.policies.eviction.segments import NEW, NEW_GHOSTS, PROVEN, Segmented, at_least_one

if TYPE_CHECKING:
    from icnsim.engine.network import Network


class Filtered(Segmented):
    """The options `small` and `ghosts` are shares of the cache, rounded down as in libCacheSim.

    A content larger than the small queue is declined.
    """

    limits = table(record(small="i8", main="i8", ghosts="i8"), per="node")

    def attach(self, network: Network, nodes: list[int]) -> None:
        super().attach(network, nodes)
        capacity, limits = network.net.nodes["capacity"], self.limits
        limits["small"] = at_least_one(network, self.options.small * capacity)
        limits["main"] = capacity - limits["small"]
        limits["ghosts"] = self.options.ghosts * capacity

    def on_offer(self, net: State, entry: int) -> int:
        self.revive(net, entry)
        return self.is_too_large(net, entry) and net.issued > 0  # Preloading may use any room.

    def is_too_large(self, net: State, entry: int) -> bool:
        return room_for(net, entry) > self.limits[net.entries[entry].node].small

    def filter_out(self, net: State, victim: int) -> int:
        """Make a ghost of a victim from the small queue, and return it."""
        self.haunt(net, victim, NEW_GHOSTS)
        ghosts = self.queue(net, victim, NEW_GHOSTS)
        while ghosts.room > self.limits[net.entries[victim].node].ghosts:
            self.forget(net, ghosts.front)
        return victim


class TwoQ(Filtered):
    """2Q (Johnson and Shasha, VLDB 1994), as in libCacheSim.

    Newcomers pass through the small queue, where hits do nothing. Only a returning ghost enters
    the main queue, an LRU list that never exceeds its share.
    """

    class Options(names.Options):
        small: float = Field(0.25, gt=0, lt=1)
        ghosts: float = Field(0.5, ge=0, le=100)

    def on_hit(self, net: State, entry: int) -> None:
        if self.members[entry].queue == PROVEN:
            self.move(net, entry, PROVEN)

    def choose_victim(self, net: State, newcomer: int) -> int:
        if self.is_too_large(net, newcomer):
            return newcomer
        small, main = self.queue(net, newcomer, NEW), self.queue(net, newcomer, PROVEN)
        if main.front != NONE and small.room <= self.limits[net.entries[newcomer].node].small:
            return main.front
        return self.filter_out(net, small.front)

    def on_insert(self, net: State, entry: int) -> None:
        self.join(net, entry, NEW if self.members[entry].was == NONE else PROVEN)
        main = self.queue(net, entry, PROVEN)
        # The engine asks for victims only until the cache has room, which the main queue may not.
        while main.room > self.limits[net.entries[entry].node].main and main.front != entry:
            evict(net, main.front)


class S3Fifo(Filtered):
    """S3-FIFO (Yang et al., SOSP 2023), as in libCacheSim.

    The small queue filters out contents with fewer than two hits. The main queue takes the rest
    and returning ghosts, and gives each up to three more rounds for its hits.
    """

    class Options(names.Options):
        small: float = Field(0.1, gt=0, lt=1)
        ghosts: float = Field(0.9, ge=0, le=100)

    has_evicted = table(np.bool_, per="node")

    def on_hit(self, net: State, entry: int) -> None:
        self.members[entry].hits = min(self.members[entry].hits + 1, 3)

    def choose_victim(self, net: State, newcomer: int) -> int:
        if self.is_too_large(net, newcomer):
            return newcomer
        node = net.entries[newcomer].node
        small, main = self.queue(net, newcomer, NEW), self.queue(net, newcomer, PROVEN)
        self.has_evicted[node] = True
        if main.room <= self.limits[node].main:
            while small.front != NONE and self.members[small.front].hits >= 2:
                self.move(net, small.front, PROVEN)
            if small.front != NONE:
                return self.filter_out(net, small.front)
        return self.first_spent(main)

    def first_spent(self, main: Record) -> int:
        """Send fronts to the back, each for one of its hits, until one has none left."""
        while self.members[main.front].hits > 0:
            entry = main.front
            self.members[entry].hits -= 1
            self.unlink(main, entry)
            self.append(main, entry)
        return main.front

    def on_insert(self, net: State, entry: int) -> None:
        node, small = net.entries[entry].node, self.queue(net, entry, NEW)
        filling = not self.has_evicted[node] and small.room >= self.limits[node].small
        self.join(net, entry, PROVEN if filling or self.members[entry].was != NONE else NEW)
