"""Each router's past requests and fetches, which the packet loop writes and the trainer draws."""

import mmap

import numpy as np

from icnsim.compiled import Record, Tables, prefetch, record, table
from icnsim.engine.state import NONE
from icnsim.learning.layout import SIGNALS

# A fetch has a way, and its outcome is the Q that it found. A request has a clock, and its outcome
# is the wait for the next, or 0 until that comes.
SAMPLE = record(signals=("f4", (SIGNALS,)), content="i4", way="i4", outcome="f4", clock="f8")


class Ring(Tables):
    """The latest samples of each router. They are numbered from 0 as they are written."""

    samples = table(SAMPLE, ndim=2)
    written = table(np.int64)

    def __init__(self, routers: int, length: int) -> None:
        """`length` is a power of two."""
        super().__init__()
        # NumPy would ask for huge pages, so that a router's first sample took megabytes.
        memory = mmap.mmap(-1, routers * length * SAMPLE.itemsize, access=mmap.ACCESS_COPY)
        self.samples = np.frombuffer(memory, SAMPLE).reshape(routers, length)
        self.written = np.zeros(routers)

    def add(self, node: int, content: int) -> Record:
        sample = self.at(node, self.written[node])
        self.written[node] += 1
        self.expect(node, self.written[node] + 2)
        sample.content, sample.way, sample.outcome = content, NONE, 0.0
        return sample

    def at(self, node: int, number: int) -> Record:
        return self.samples[node, number & (self.samples.shape[1] - 1)]

    def expect(self, node: int, number: int) -> None:
        prefetch(self.samples[node], number & (self.samples.shape[1] - 1))

    def holds(self, node: int, number: int) -> bool:
        return number >= max(self.written[node] - self.samples.shape[1], 0)

    def number_at(self, node: int, share: float) -> int:
        """Of the sample that lies this share of the way from the newest to the oldest."""
        return self.written[node] - 1 - int(share * min(self.written[node], self.samples.shape[1]))
