"""Eviction by order of arrival or use, in one queue."""

from typing import TYPE_CHECKING

import numpy as np

from icnsim.compiled import prefetch, table
from icnsim.engine.entries import expect
from icnsim.engine.state import NONE, State
from icnsim.policies.queues import Queued

if TYPE_CHECKING:
    from icnsim.engine.network import Network


class Fifo(Queued):
    """The earliest stored leaves."""

    measures = False

    def on_insert(self, net: State, entry: int) -> None:
        self.append(self.queue(net, entry, 0), entry)

    def choose_victim(self, net: State, newcomer: int) -> int:
        victim = self.queue(net, newcomer, 0).front
        coming = self.links[victim].newer
        if coming != NONE:  # Start to load what the next two evictions will need.
            expect(net, net.entries[coming].node, net.entries[coming].content)
            prefetch(net.entries, self.links[coming].newer)
            prefetch(self.links, self.links[coming].newer)
        return victim

    def on_remove(self, net: State, entry: int) -> None:
        self.unlink(self.queue(net, entry, 0), entry)


class Lru(Fifo):
    """The least recently used leaves."""

    def on_hit(self, net: State, entry: int) -> None:
        self.on_remove(net, entry)
        self.on_insert(net, entry)


class Climb(Fifo):
    """A hit climbs one place in a list. Newcomers enter at its bottom, and leave from there."""

    def on_hit(self, net: State, entry: int) -> None:
        queue, above = self.queue(net, entry, 0), self.links[entry].older
        if above != NONE:
            self.unlink(queue, entry)
            self.connect(queue, self.links[above].older, entry)
            self.connect(queue, entry, above)

    def choose_victim(self, net: State, newcomer: int) -> int:
        return self.queue(net, newcomer, 0).back


class Clock(Fifo):
    """CLOCK (Corbató, 1968). A hit marks a content, which then goes round the queue once more."""

    marked = table(np.bool_, per="entry")

    def on_insert(self, net: State, entry: int) -> None:
        self.marked[entry] = False
        self.append(self.queue(net, entry, 0), entry)

    def on_hit(self, net: State, entry: int) -> None:
        self.marked[entry] = True

    def choose_victim(self, net: State, newcomer: int) -> int:
        queue = self.queue(net, newcomer, 0)
        while self.marked[queue.front]:
            spared = queue.front
            self.unlink(queue, spared)
            self.on_insert(net, spared)
        return queue.front


class Sieve(Clock):
    """SIEVE (Zhang et al., NSDI 2024). A hit marks a content, and nothing moves.

    A hand goes round from old to new, unmarking as it goes, and the first unmarked one leaves.
    """

    hands = table(np.int32, per="node")  # NONE: at the front.

    def attach(self, network: Network, nodes: list[int]) -> None:
        super().attach(network, nodes)
        self.hands[:] = NONE

    def choose_victim(self, net: State, newcomer: int) -> int:
        node = net.entries[newcomer].node
        hand = self.hands[node]
        while hand == NONE or self.marked[hand]:
            if hand == NONE:
                hand = self.queue(net, newcomer, 0).front
            else:
                self.marked[hand] = False
                hand = self.links[hand].newer
        self.hands[node] = hand
        return hand

    def on_remove(self, net: State, entry: int) -> None:
        node = net.entries[entry].node
        if self.hands[node] == entry:
            self.hands[node] = self.links[entry].newer
        self.unlink(self.queue(net, entry, 0), entry)
