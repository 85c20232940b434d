"""Q-caching: eviction by the cost of fetching a content again."""

from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from icnsim.compiled import number, part, record, table
from icnsim.engine.entries import expect_rows
from icnsim.engine.state import State
from icnsim.engine.store import room_for
from icnsim.learning.layout import HALF_LIVES, SCALES
from icnsim.names import Options
from icnsim.policies.heap import Scored
from icnsim.policies.learned.demand import Demand, MemoryOptions, holdings, remember

if TYPE_CHECKING:
    from icnsim.engine.network import Network

TINY = 1e-12


class MarginOptions(Options):
    margin: float = Field(0.0, ge=0, le=100)  # By how much a newcomer must beat its victim.


class Valued(Scored):
    """Keeps the most valuable contents. A score is the log, to base 2, of a value."""

    measures = True
    margin = number(float)

    def attach(self, network: "Network", nodes: list[int]) -> None:
        self.margin = np.log2(1 + self.options.margin)

    def choose_victim(self, net: State, newcomer: int) -> int:
        lowest = self.lowest(net, newcomer)
        return lowest.entry if self.score(net, newcomer) > lowest.score + self.margin else newcomer

    def on_hit(self, net: State, entry: int) -> None:
        self.rescore(net, entry)

    def on_cost(self, net: State, entry: int) -> None:
        self.rescore(net, entry)

    def rescore_all(self, net: State, node: int) -> None:
        router = net.nodes[node]
        for place in range(router.residents):
            if place + 4 < router.residents:
                expect_rows(net, self.heap[router.first_slot + place + 4].entry)
            slot = self.heap[router.first_slot + place]
            score = self.score(net, slot.entry)
            self.settle(router, place + 1, place, score, slot.order, slot.entry)


class HighestQ(Valued):
    """Keeps what takes longest to fetch, whatever its demand, as in the thesis's Algorithm 4."""

    Options = MarginOptions

    def score(self, net: State, entry: int) -> float:
        return np.log2(net.costs[entry].q + TINY)

    def on_hit(self, net: State, entry: int) -> None:
        pass


class Mec(Valued):
    """Evicts the minimum expected cost: request count times Q, per byte in a cache of bytes.

    Counts fade with `half_life_s`. Without it, each router uses whichever of eight half-lives has
    lately predicted its requests best, by the quadratic score 2 p(request) - sum of p squared.
    """

    class Options(MarginOptions, MemoryOptions):
        half_life_s: float | None = Field(None, ge=1e-6)

    demand = part(Demand)
    judges = table(
        record(
            scale="i8",
            shortest="i8",
            **dict.fromkeys(("decays", "totals", "squares", "merits"), ("f8", (SCALES,))),
        ),
        per="node",
    )

    def attach(self, network: "Network", nodes: list[int]) -> None:
        super().attach(network, nodes)
        remember(network, nodes, self.options)
        self.demand = Demand(network, self.options.half_life_s)
        self.judges["scale"] = SCALES - 1
        # Bursts favour half-lives in which a cache would not even fill, and which keep too little.
        fills = np.minimum(holdings(network) / self.demand.routers["unit"], 1)
        self.judges["shortest"] = np.searchsorted(HALF_LIVES, 0.75 * fills)
        self.judges["decays"] = np.exp2(-1 / np.outer(self.demand.routers["unit"], HALF_LIVES))

    def prepare(self, net: State, entry: int) -> None:
        self.demand.forget(entry)

    def score(self, net: State, entry: int) -> float:
        """All counts fade alike, so adding the time of the last request keeps scores comparable."""
        content, scale = self.demand.contents[entry], self.judges[net.entries[entry].node].scale
        cost = (content.counts[scale] + TINY) * (net.costs[entry].q + TINY)
        return np.log2(cost / max(room_for(net, entry), 1)) + content.clock / HALF_LIVES[scale]

    def on_request(self, net: State, entry: int, request: int) -> None:
        self.demand.count(net, entry)
        if self.demand.half_life_s == 0:
            self.judge(net, entry)

    def judge(self, net: State, entry: int) -> None:
        node = net.entries[entry].node
        judge, router = self.judges[node], self.demand.routers[node]
        for scale in range(SCALES):
            decay, count = judge.decays[scale], self.demand.contents[entry].counts[scale] - 1.0
            total, squares = judge.totals[scale] * decay, judge.squares[scale] * decay**2
            share = 1 / max(total, 1.0)
            merit = share * (2 * count - share * squares)
            judge.merits[scale] = judge.merits[scale] * judge.decays[4] + merit
            judge.totals[scale], judge.squares[scale] = total + 1, squares + 2 * count + 1
        if router.requests % (2 * router.unit) == 0:
            best = judge.scale
            for scale in range(judge.shortest, SCALES):
                if judge.merits[scale] > judge.merits[best]:
                    best = scale
            if best != judge.scale:
                judge.scale = best
                self.rescore_all(net, node)


class CoopMarginOptions(Options):
    margin: float = Field(0.25, ge=0, le=100)  # Damps routers' reactions to each other.


class CoopMec(Mec):
    class Options(CoopMarginOptions, Mec.Options):
        pass
