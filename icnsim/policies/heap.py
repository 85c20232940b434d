"""A heap of each router's cached contents, for policies that evict the lowest score."""

import numpy as np

from icnsim.compiled import Record, number, record, table
from icnsim.engine.policy import CompiledEviction
from icnsim.engine.state import State


class Scored(CompiledEviction):
    """The lowest score leaves; among equals, the one that got its score first.

    A subclass defines `score`, and calls `rescore` when that changes for a cached entry.
    Compiled code has no `super()`: an override of `on_insert` or `on_remove` calls `add` or
    `discard`.
    """

    heap = table(record(score="f8", order="i8", entry="i8"), per="slot")
    places = table(np.int32, per="entry")
    scored = number(int)

    def score(self, net: State, entry: int) -> float:
        raise NotImplementedError

    def lowest(self, net: State, entry: int) -> Record:
        """The heap's top at the entry's router."""
        return self.heap[net.nodes[net.entries[entry].node].first_slot]

    def choose_victim(self, net: State, newcomer: int) -> int:
        return self.lowest(net, newcomer).entry

    def on_insert(self, net: State, entry: int) -> None:
        self.add(net, entry)

    def on_remove(self, net: State, entry: int) -> None:
        self.discard(net, entry)

    def add(self, net: State, entry: int) -> None:
        router = net.nodes[net.entries[entry].node]
        self.scored += 1
        score = self.score(net, entry)
        self.settle(router, router.residents + 1, router.residents, score, self.scored, entry)

    def rescore(self, net: State, entry: int) -> None:
        router = net.nodes[net.entries[entry].node]
        self.scored += 1
        score = self.score(net, entry)
        self.settle(router, router.residents, self.places[entry], score, self.scored, entry)

    def discard(self, net: State, entry: int) -> None:
        router = net.nodes[net.entries[entry].node]
        last = self.heap[router.first_slot + router.residents]
        if last.entry != entry:
            hole = self.places[entry]
            self.settle(router, router.residents, hole, last.score, last.order, last.entry)

    def settle(
        self, router: Record, size: int, hole: int, score: float, order: int, entry: int
    ) -> None:
        """Fill a hole in a heap of `size` rows, moving it up or down to where `score` belongs."""
        heap = self.heap[router.first_slot : router.first_slot + size]
        places = self.places
        while hole > 0 and not self.is_below(heap[(hole - 1) >> 1], score, order):
            parent = (hole - 1) >> 1
            heap[hole], places[heap[parent].entry], hole = heap[parent], hole, parent
        while 2 * hole + 1 < size:
            child = 2 * hole + 1
            if child + 1 < size:
                child += self.is_below(heap[child + 1], heap[child].score, heap[child].order)
            if not self.is_below(heap[child], score, order):
                break
            heap[hole], places[heap[child].entry], hole = heap[child], hole, child
        slot = heap[hole]
        slot.score, slot.order, slot.entry, places[entry] = score, order, entry, hole

    def is_below(self, slot: Record, score: float, order: int) -> bool:
        return (slot.score < score) | ((slot.score == score) & (slot.order < order))
