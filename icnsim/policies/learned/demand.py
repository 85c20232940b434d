"""Request counts that fade at several rates.

A router's clock is the requests that reach its cache, in units of its size, so the same settings
suit any request rate, and a busy router adapts sooner than a quiet one.
"""

from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from icnsim.compiled import Tables, number, record, table
from icnsim.engine.state import State
from icnsim.names import Options

if TYPE_CHECKING:
    from icnsim.engine.network import Network

SCALES = 5  # Half-lives of 2, 8, 32, 128 and 512 units.
LONGEST = 512
SMALLEST_UNIT = 100  # Fewer requests than this say too little.


class MemoryOptions(Options):
    memory: float = Field(50.0, ge=1, le=1e9)  # Contents remembered, in units.


def units(network: "Network") -> np.ndarray:
    """Each router's unit of time and memory: the contents that its cache holds."""
    capacity = network.net.nodes["capacity"]
    if network.net.sized:
        capacity = capacity // network.contents.mean_bytes
    return np.clip(capacity, SMALLEST_UNIT, 2**31)


def remember(network: "Network", nodes: list[int], options: MemoryOptions) -> None:
    network.remember(nodes, options.memory * units(network)[nodes])


class Demand(Tables):
    """A clock advances by 1 in the longest half-life."""

    contents = table(record(counts=("f4", (SCALES,)), total="i4", clock="f8"), per="entry")
    routers = table(
        record(totals=("f8", (SCALES,)), clock="f8", requests="i8", unit="i8"), per="node"
    )
    faded = table(np.float64)  # The counts of the content in hand.
    tick_decays = table(np.float64, ndim=2)
    half_life_s = number(float)  # If set, the clocks run on time and this is the longest.

    def __init__(self, network: "Network", half_life_s: float | None = None) -> None:
        super().__init__()
        network.adopt(self)
        self.routers["unit"] = units(network)
        self.faded = np.zeros(SCALES)
        half_lives = np.outer(self.routers["unit"], LONGEST / 4.0 ** np.arange(SCALES)[::-1])
        self.tick_decays = np.exp2(-1 / half_lives)
        self.half_life_s = half_life_s or 0.0

    def forget(self, entry: int) -> None:
        content = self.contents[entry]
        content.total, content.clock = 0, 0.0
        for scale in range(SCALES):
            content.counts[scale] = 0.0

    def fade(self, net: State, entry: int) -> None:
        """Put the content's counts, as they are now, in `faded`."""
        content = self.contents[entry]
        age = self.routers[net.entries[entry].node].clock - content.clock
        decay = np.exp2(-age) if age > 0 and content.total > 0 else 1.0
        for scale in range(SCALES - 1, -1, -1):
            self.faded[scale] = content.counts[scale] * decay
            decay = (decay * decay) * (decay * decay) if decay > 1e-20 else 0.0

    def count(self, net: State, entry: int) -> None:
        """Add a request. `faded` is left with the counts from before it."""
        node = net.entries[entry].node
        router, content = self.routers[node], self.contents[entry]
        router.requests += 1
        if self.half_life_s > 0:
            router.clock = net.now / self.half_life_s
        else:
            router.clock = router.requests / (LONGEST * router.unit)
        self.fade(net, entry)
        content.total, content.clock = (content.total & 0x3FFFFFFF) + 1, router.clock
        for scale in range(SCALES):
            content.counts[scale] = self.faded[scale] + 1
            router.totals[scale] = router.totals[scale] * self.tick_decays[node, scale] + 1
