"""Request counts that fade at several rates.

A router's clock is the requests that reach its cache, in units of its size, so the same settings
suit any request rate, and a busy router adapts sooner than a quiet one.
"""

from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from icnsim.compiled import Record, Tables, compiled, number, record, table
from icnsim.compiled.lanes import F, loader, store
from icnsim.compiled.vectors import quick_exp
from icnsim.engine.state import State
from icnsim.learning.layout import HALF_LIVES, SCALES
from icnsim.names import Options

if TYPE_CHECKING:
    from icnsim.engine.network import Network

SMALLEST_UNIT = 100  # Fewer requests than this say too little.
COUNTS = record(counts=("f4", (SCALES,)), clock="f8")
DECAY_RATES = (np.log(2) / HALF_LIVES).astype(F)
load_scales = loader(SCALES)


class MemoryOptions(Options):
    memory: float = Field(50.0, ge=1, le=1e9)  # Contents remembered, in units.


def holdings(network: Network) -> np.ndarray:
    """About how many contents each router's cache holds."""
    capacity = network.net.nodes["capacity"]
    return capacity // network.contents.mean_bytes if network.net.sized else capacity


def units(network: Network) -> np.ndarray:
    """Each router's unit of time and memory."""
    return np.clip(holdings(network), SMALLEST_UNIT, 2**31)


def remember(network: Network, nodes: list[int], options: MemoryOptions) -> None:
    network.remember(nodes, options.memory * units(network)[nodes])


class Demand(Tables):
    """A content's row is as its last request left it."""

    contents = table(COUNTS, per="entry")
    routers = table(record(clock="f8", requests="i8", unit="i8"), per="node")
    half_life_s = number(float)  # If set, the clocks run on time and this is the longest.

    def __init__(self, network: Network, half_life_s: float | None = None) -> None:
        super().__init__()
        network.adopt(self)
        self.routers["unit"] = units(network)
        self.half_life_s = half_life_s or 0.0

    def forget(self, entry: int) -> None:
        content = self.contents[entry]
        content.clock = 0.0
        for scale in range(SCALES):
            content.counts[scale] = 0.0

    def count(self, net: State, entry: int) -> None:
        router, content = self.routers[net.entries[entry].node], self.contents[entry]
        router.requests += 1
        if self.half_life_s > 0:
            router.clock = net.now / self.half_life_s * HALF_LIVES[-1]
        else:
            router.clock = router.requests / router.unit
        add_request(content, router.clock)


@compiled
def add_request(content: Record, clock: float) -> None:
    decays = quick_exp(F(content.clock - clock) * load_scales(DECAY_RATES, 0))
    store(content.counts, 0, load_scales(content.counts, 0) * decays + 1)
    content.clock = clock
