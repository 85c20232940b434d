"""Window TinyLFU (Einziger, Friedman and Manes, 2017)."""

from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from icnsim import names
from icnsim.compiled import number, record, table
from icnsim.engine.state import NONE, State
from icnsim.engine.store import room_for
from icnsim.policies.eviction.segments import Segmented

if TYPE_CHECKING:
    from icnsim.engine.contents import Batch
    from icnsim.engine.network import Network

LOSERS, PROBATION, PROTECTED, WINDOW = range(4)  # In the order in which they give up contents.
ROWS, ROW_WIDTH = 4, 16  # A content's counters lie in one block, the size of a cache line.
BLOCK = ROWS * ROW_WIDTH
SLOTS_PER_BLOCK = 4
MOST = 15
SAMPLE = 10  # Counts are halved after so many requests for each resident.


class WTinyLfu(Segmented):
    """Newcomers enter an LRU window, whose overflow competes for a segmented LRU, the main cache.

    A candidate wins if it has had more requests than all that it would displace together (Einziger,
    Eytan, Friedman and Manes, 2022). A content larger than the window is a candidate at once.
    Losers leave when their room is needed. Requests are counted in a count-min sketch.
    """

    class Options(names.Options):
        window: float = Field(0.01, gt=0, lt=1)
        protected: float = Field(0.8, gt=0, lt=1)

    limits = table(record(window="i8", main="i8", protected="i8"), per="node")
    sketches = table(record(start="i8", blocks="i8", seen="i8"), per="node")
    counters = table(np.uint8)
    hashes = table(np.int64, per="content")  # 32 bits choose its block, and 16 its counters there.
    spots = table(np.int64, per="entry")  # Its block's start, and those 16 bits.
    bound_for = number(int)  # The queue that the newcomer will join.

    def attach(self, network: Network, nodes: list[int]) -> None:
        super().attach(network, nodes)
        routers, limits = network.net.nodes, self.limits
        limits["window"] = np.maximum(self.options.window * routers["capacity"], 1)
        limits["main"] = routers["capacity"] - limits["window"]
        limits["protected"] = self.options.protected * limits["main"]
        blocks = self.sketches["blocks"]
        blocks[nodes] = routers["slots"][nodes] // SLOTS_PER_BLOCK + 1
        self.sketches["start"] = BLOCK * (blocks.cumsum() - blocks)
        self.counters = np.zeros(BLOCK * blocks.sum(), np.uint8)

    def add_contents(self, network: Network, batch: Batch) -> None:
        """Mixed again, because the plain hash chooses a content's custodian and home."""
        self.hashes[batch.rows] = batch.hashes() * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(16)

    def prepare(self, net: State, entry: int) -> None:
        row = net.entries[entry]
        sketch, bits = self.sketches[row.node], self.hashes[row.content]
        start = sketch.start + BLOCK * ((bits >> 16) * sketch.blocks >> 32)
        self.spots[entry] = start << 16 | bits & 0xFFFF

    def counter(self, spot: int, row: int) -> int:
        return (spot >> 16) + row * ROW_WIDTH + (spot >> 4 * row & ROW_WIDTH - 1)

    def frequency(self, entry: int) -> int:
        least, spot = MOST, self.spots[entry]
        for row in range(ROWS):
            least = min(least, int(self.counters[self.counter(spot, row)]))
        return least

    def on_request(self, net: State, entry: int, request: int) -> None:
        spot, node = self.spots[entry], net.entries[entry].node
        for row in range(ROWS):
            counter = self.counter(spot, row)
            self.counters[counter] += self.counters[counter] < MOST
        sketch = self.sketches[node]
        sketch.seen += 1
        # A few large residents must not have a large sketch swept every few requests.
        if sketch.seen >= max(SAMPLE * net.nodes[node].residents, sketch.blocks, SAMPLE):
            sketch.seen //= 2
            counters = self.counters[sketch.start : sketch.start + BLOCK * sketch.blocks]
            for counter in range(len(counters)):
                counters[counter] >>= 1

    def on_hit(self, net: State, entry: int) -> None:
        which = self.members[entry].queue
        self.move(net, entry, PROTECTED if which == PROBATION else which)
        protected = self.queue(net, entry, PROTECTED)
        while protected.room > self.limits[net.entries[entry].node].protected:
            self.move(net, protected.front, PROBATION)

    def on_offer(self, net: State, entry: int) -> int:
        window, room = self.queue(net, entry, WINDOW), max(room_for(net, entry), 1)
        limit = self.limits[net.entries[entry].node].window
        if room > limit:
            self.bound_for = self.compete(net, entry, room)
            return 0
        self.bound_for = WINDOW
        while window.room + room > limit:
            candidate = window.front
            self.move(net, candidate, self.compete(net, candidate, self.members[candidate].room))
        return 0

    def compete(self, net: State, candidate: int, room: int) -> int:
        """The queue that a candidate has earned. Those that it displaces join the losers."""
        probation = self.queue(net, candidate, PROBATION)
        protected = self.queue(net, candidate, PROTECTED)
        allowed = self.limits[net.entries[candidate].node].main - room
        held, lead = probation.room + protected.room, self.frequency(candidate)
        for which in range(PROBATION, PROTECTED + 1):
            rival = self.queue(net, candidate, which).front
            while held > allowed and rival != NONE:
                lead -= self.frequency(rival)
                if lead <= 0:
                    return LOSERS
                held -= self.members[rival].room
                rival = self.links[rival].newer
        if held > allowed:
            return LOSERS
        while probation.room + protected.room > allowed:
            self.move(net, probation.front if probation.front != NONE else protected.front, LOSERS)
        return PROBATION

    def choose_victim(self, net: State, newcomer: int) -> int:
        if self.bound_for != LOSERS:
            for which in range(LOSERS, WINDOW + 1):
                if self.queue(net, newcomer, which).front != NONE:
                    return self.queue(net, newcomer, which).front
        return newcomer

    def on_insert(self, net: State, entry: int) -> None:
        self.join(net, entry, self.bound_for)

    def on_remove(self, net: State, entry: int) -> None:
        self.leave(net, entry)
