"""Doubly linked queues of entries, for policies that keep contents in order."""

from typing import TYPE_CHECKING

import numpy as np

from icnsim.compiled import Record, record, table
from icnsim.engine.policy import CompiledEviction
from icnsim.engine.state import NONE, State

if TYPE_CHECKING:
    from icnsim.engine.network import Network

QUEUE = record(front="i4", back="i4", room="i8")


class Queued(CompiledEviction):
    """Each router has `queue_count` queues. An entry is in at most one, and joins at the back."""

    queue_count = 1
    links = table(record(older="i4", newer="i4"), per="entry")
    queues = table(QUEUE, ndim=2)  # `room` is for subclasses that limit a queue.

    def attach(self, network: Network, nodes: list[int]) -> None:
        empty = np.array((NONE, NONE, 0), QUEUE)
        self.queues = np.full((len(network.names), self.queue_count), empty)

    def queue(self, net: State, entry: int, which: int) -> Record:
        """One of the queues of the entry's router."""
        return self.queues[net.entries[entry].node, which]

    def append(self, queue: Record, entry: int) -> None:
        self.connect(queue, queue.back, entry)
        self.connect(queue, entry, NONE)

    def unlink(self, queue: Record, entry: int) -> None:
        self.connect(queue, self.links[entry].older, self.links[entry].newer)

    def connect(self, queue: Record, older: int, newer: int) -> None:
        """Make two entries neighbours. NONE stands for the queue's end."""
        if older == NONE:
            queue.front = newer
        else:
            self.links[older].newer = newer
        if newer == NONE:
            queue.back = older
        else:
            self.links[newer].older = older
