"""Q-caching: eviction by the cost of fetching a content again."""

from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from icnsim.compiled import Record, number, part, prefetch_row, record, table
from icnsim.compiled.lanes import F, larger, smaller, store
from icnsim.compiled.vectors import above_log2, quick_exp, quick_log
from icnsim.engine.state import State
from icnsim.engine.store import room_for
from icnsim.learning.layout import HALF_LIVES, SCALES
from icnsim.names import Options
from icnsim.policies.heap import Scored
from icnsim.policies.learned.demand import (
    DECAY_RATES,
    Demand,
    MemoryOptions,
    holdings,
    load_scales,
    remember,
)

if TYPE_CHECKING:
    from icnsim.engine.network import Network

TINY = 1e-12
STRETCH = 4  # Requests.
TERM = 2  # Units between a router's choices of a half-life.
MERIT_DECAY = 2 ** (-TERM / 32)
BACKGROUND = 0.02  # The requests in a unit that are expected for a content with no count.


class MarginOptions(Options):
    margin: float = Field(0.0, ge=0, le=100)  # By how much a newcomer must beat its victim.


class Valued(Scored):
    """Keeps the most valuable contents. A score is the log, to base 2, of a value."""

    measures = True
    margin = number(float)

    def attach(self, network: Network, nodes: list[int]) -> None:
        self.margin = np.log2(1 + self.options.margin)

    def choose_victim(self, net: State, newcomer: int) -> int:
        lowest = self.lowest(net, newcomer)
        return lowest.entry if self.beats(net, newcomer, lowest.score + self.margin) else newcomer

    def beats(self, net: State, entry: int, bar: float) -> bool:
        return self.score(net, entry) > bar

    def on_hit(self, net: State, entry: int) -> None:
        self.rescore(net, entry)

    def on_cost(self, net: State, entry: int) -> None:
        self.rescore(net, entry)

    def rescore_all(self, net: State, node: int) -> None:
        router = net.nodes[node]
        for place in range(router.residents):
            if place + 4 < router.residents:
                prefetch_row(net.entries, self.heap[router.first_slot + place + 4].entry)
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
    lately predicted its requests best, by the logarithm of the rate that it gave each. Over the
    `BACKGROUND`, that weighs the rates at which contents enter and leave a cache, not the highest.
    """

    class Options(MarginOptions, MemoryOptions):
        half_life_s: float | None = Field(None, ge=1e-6)

    demand = part(Demand)
    judges = table(
        record(
            scale="i8",
            shortest="i8",
            due="i8",
            rates=("f4", (SCALES,)),  # For each count, over the background.
            odds=("f4", (SCALES,)),
            lately=("f4", (SCALES,)),
            merits=("f8", (SCALES,)),
        ),
        per="node",
    )

    def attach(self, network: Network, nodes: list[int]) -> None:
        super().attach(network, nodes)
        remember(network, nodes, self.options)
        self.demand = Demand(network, self.options.half_life_s)
        self.judges["scale"], self.judges["odds"] = SCALES - 1, 1
        # Bursts favour half-lives in which a cache would not even fill, and which keep too little.
        fills = np.minimum(holdings(network) / self.demand.routers["unit"], 1)
        self.judges["shortest"] = np.searchsorted(HALF_LIVES, 0.75 * fills)
        self.judges["due"] = TERM * self.demand.routers["unit"]

    def prepare(self, net: State, entry: int) -> None:
        self.demand.forget(entry)

    def score(self, net: State, entry: int) -> float:
        """All counts fade alike, so adding the time of the last request keeps scores comparable."""
        cost, half_lives = self.at_last_request(net, entry)
        return np.log2(cost) + half_lives

    def beats(self, net: State, entry: int, bar: float) -> bool:
        """Most newcomers fall so far short that they need no exact logarithm."""
        cost, half_lives = self.at_last_request(net, entry)
        return above_log2(cost) + half_lives > bar and self.score(net, entry) > bar

    def at_last_request(self, net: State, entry: int) -> tuple[float, float]:
        """The content's expected cost, and the router's clock in half-lives."""
        content, scale = self.demand.contents[entry], self.judges[net.entries[entry].node].scale
        cost = (content.counts[scale] + TINY) * (net.costs[entry].q + TINY)
        return cost / max(room_for(net, entry), 1), content.clock / HALF_LIVES[scale]

    def on_request(self, net: State, entry: int, request: int) -> None:
        self.demand.count(net, entry)
        if self.demand.half_life_s == 0:
            self.judge(net, entry)

    def judge(self, net: State, entry: int) -> None:
        node = net.entries[entry].node
        judge, router = self.judges[node], self.demand.routers[node]
        if router.requests % STRETCH == 1:
            self.judge_stretch(judge, router)
        earlier = load_scales(self.demand.contents[entry].counts, 0) - 1
        odds = load_scales(judge.odds, 0) * (1 + earlier * load_scales(judge.rates, 0))
        store(judge.odds, 0, odds)
        if router.requests == judge.due:
            judge.due += TERM * router.unit
            self.choose_scale(net, node)

    def judge_stretch(self, judge: Record, router: Record) -> None:
        """Logarithms are dear, so they are taken of the products of a few requests' odds."""
        odds = smaller(load_scales(judge.odds, 0), 1e37)
        store(judge.lately, 0, load_scales(judge.lately, 0) + quick_log(odds))
        rates, unit = load_scales(DECAY_RATES, 0), F(router.unit)
        totals = unit * (1 - quick_exp(F(-router.clock) * rates)) / rates - 0.5
        store(judge.rates, 0, unit / F(BACKGROUND) / larger(totals, 1))
        store(judge.odds, 0, 0 * rates + 1)

    def choose_scale(self, net: State, node: int) -> None:
        judge = self.judges[node]
        best = judge.shortest
        for scale in range(judge.shortest, SCALES):
            judge.merits[scale] = judge.merits[scale] * MERIT_DECAY + judge.lately[scale]
            judge.lately[scale] = 0
            best = scale if judge.merits[scale] >= judge.merits[best] else best
        # A half-life near the router's memory is underrated: forgotten counts swell its total.
        best += 8 <= HALF_LIVES[best] <= 32
        if best != judge.scale:
            judge.scale = best
            self.rescore_all(net, node)


class CoopMec(Mec):
    class Options(Mec.Options):
        margin: float = Field(0.25, ge=0, le=100)  # Damps routers' reactions to each other.
