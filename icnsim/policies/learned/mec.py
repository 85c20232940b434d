"""Q-caching: eviction by the cost of fetching a content again."""

from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from icnsim.compiled import number, part, record, table
from icnsim.engine.entries import expect_rows
from icnsim.engine.state import State
from icnsim.names import Options
from icnsim.policies.heap import Scored
from icnsim.policies.learned.demand import SCALES, Demand, MemoryOptions, remember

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
    """Evicts the minimum expected cost: request count times Q.

    Counts fade with `half_life_s`. Without it, each router uses whichever of five half-lives has
    lately predicted its requests best, by the quadratic score 2 p(request) - sum of p squared.
    """

    class Options(MarginOptions, MemoryOptions):
        half_life_s: float | None = Field(None, ge=1e-6)

    demand = part(Demand)
    judges = table(
        record(scale="i8", squares=("f8", (SCALES,)), merits=("f8", (SCALES,))), per="node"
    )

    def attach(self, network: "Network", nodes: list[int]) -> None:
        super().attach(network, nodes)
        remember(network, nodes, self.options)
        self.demand = Demand(network, self.options.half_life_s)
        self.judges["scale"] = SCALES - 1

    def prepare(self, net: State, entry: int) -> None:
        self.demand.forget(entry)

    def score(self, net: State, entry: int) -> float:
        """All counts fade alike, so adding the time of the last request keeps scores comparable."""
        content, scale = self.demand.contents[entry], self.judges[net.entries[entry].node].scale
        cost = (content.counts[scale] + TINY) * (net.costs[entry].q + TINY)
        return np.log2(cost) + content.clock * (1 << 2 * (SCALES - 1 - scale))

    def on_request(self, net: State, entry: int, request: int) -> None:
        self.demand.count(net, entry)
        if self.demand.half_life_s == 0:
            self.judge(net, net.entries[entry].node)

    def judge(self, net: State, node: int) -> None:
        judge, router = self.judges[node], self.demand.routers[node]
        for scale in range(SCALES):
            count, share = self.demand.faded[scale], 1 / max(router.totals[scale] - 1, 1.0)
            squares = judge.squares[scale] * self.demand.tick_decays[node, scale] ** 2
            merit = share * (2 * count - share * squares)
            judge.merits[scale] = judge.merits[scale] * self.demand.tick_decays[node, 2] + merit
            judge.squares[scale] = squares + 2 * count + 1
        if router.requests % (2 * router.unit) == 0:
            best = judge.scale
            for scale in range(SCALES):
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
