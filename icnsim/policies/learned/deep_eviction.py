"""Deep Q-Caching's eviction: each router's network predicts when a content is next requested."""

from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import Field

from icnsim.compiled import Record, number, part, prefetch_row, record, table
from icnsim.engine.policy import Policy
from icnsim.engine.state import NONE, State
from icnsim.engine.store import room_for
from icnsim.learning.layout import WAYS
from icnsim.policies.learned.demand import MemoryOptions, remember
from icnsim.policies.learned.hazards import ENDS, steady_until, to_hazards, worth
from icnsim.policies.learned.mec import TINY
from icnsim.policies.learned.networks import NetworkOptions, Networks
from icnsim.policies.learned.predictor import Predictor
from icnsim.policies.learned.sharing import Sharing
from icnsim.policies.sampling import Random

if TYPE_CHECKING:
    from icnsim.engine.network import Network

CANDIDATES = 32
SIZED_CANDIDATES = 256  # A few large contents may fill much of a cache of bytes.
# Granted to every content over a router's life, as by Jeffreys' prior. Rates below that are mostly
# noise, which must not outweigh size.
UNSEEN_REQUESTS = 0.5
VALUE = record(due="f8", score="f8")  # The score holds until the router's clock is `due`.


class DeepQEviction(Random):
    """Keeps what saves the most delay for its room and its time in the cache.

    For each newcomer a hand passes over some residents, fewer if it has little hope, and values
    anew those that are due. The candidate is the weakest of them and of the last pass.
    """

    class Options(NetworkOptions, MemoryOptions):
        margin: float = Field(0.5, ge=0, le=100)  # Or errors of prediction would swap contents.
        share: bool = False

    measures = True
    predictor = part(Predictor)
    margin = number(float)
    values = table(VALUE, per="slot")
    hands = table(record(place="i4", weakest="i4", lowest="f8"), per="node")
    offer = table(VALUE)
    offered = number(int)  # The newcomer whose value that is.
    hazards = table(np.float32)

    @classmethod
    def create(cls, options: Any) -> Policy:
        return (SharingEviction if options.share else DeepQEviction)(options)

    def attach(self, network: Network, nodes: list[int]) -> None:
        super().attach(network, nodes)
        remember(network, nodes, self.options)
        self.networks = Networks.of(network, self.options, WAYS)
        self.predictor, self.margin = self.networks.predictor, 1 + self.options.margin
        self.offer, self.hazards = np.zeros(1, VALUE), np.zeros(len(ENDS))

    def prepare(self, net: State, entry: int) -> None:
        self.predictor.forget(entry)

    def on_request(self, net: State, entry: int, request: int) -> None:
        self.predictor.count(net, entry, request)

    def on_hit(self, net: State, entry: int) -> None:
        self.values[self.slot_of[entry]].due = 0.0

    def on_cost(self, net: State, entry: int) -> None:
        self.values[self.slot_of[entry]].due = 0.0

    def on_offer(self, net: State, entry: int) -> int:
        self.predictor.note_delay(net, entry)
        self.offered = NONE
        return 0

    def on_insert(self, net: State, entry: int) -> None:
        value = self.values[self.add(net, entry)]
        value.due = self.offer[0].due if entry == self.offered else 0.0
        value.score = self.offer[0].score

    def on_remove(self, net: State, entry: int) -> None:
        hole = self.slot_of[entry]
        self.values[hole] = self.values[self.discard(net, entry)]

    def choose_victim(self, net: State, newcomer: int) -> int:
        node = net.entries[newcomer].node
        router, hand = net.nodes[node], self.hands[node]
        now, values = self.predictor.demand.routers[node].clock, self.values[router.first_slot :]
        self.appraise(net, newcomer, now, self.offer[0])
        self.offered = newcomer
        residents, weakest = router.residents, min(hand.weakest, router.residents - 1)
        self.refresh(net, router.first_slot + weakest, now)
        lowest, first = values[weakest].score, hand.place if hand.place < residents else 0
        hopeless = 2 * self.offer[0].score < lowest * self.margin
        count = (SIZED_CANDIDATES if net.sized else CANDIDATES) // (4 if hopeless else 1)
        count = min(count, residents)
        end = hand.place = min(first + count, residents)
        first = end - count
        for place in range(first, end):
            if place + 8 < residents and values[place + 8].due <= now:
                prefetch_row(net.entries, self.residents[router.first_slot + place + 8])
            self.refresh(net, router.first_slot + place, now)
        for place in range(first, end):
            weakest = place if values[place].score < lowest else weakest
            lowest = min(lowest, values[place].score)
        hand.weakest, hand.lowest = weakest, lowest
        if self.offer[0].score <= lowest * self.margin:
            return newcomer
        return self.residents[router.first_slot + weakest]

    def refresh(self, net: State, slot: int, now: float) -> None:
        if self.values[slot].due <= now:
            self.appraise(net, self.residents[slot], now, self.values[slot])

    def appraise(self, net: State, entry: int, now: float, value: Record) -> None:
        """A router knows too little of waits that are longer than half its life to count on them.

        A score stands while it is predicted to fall little, or to stay well above the weakest.
        """
        self.predictor.predict(net, entry)
        to_hazards(self.predictor.outputs, self.hazards)
        since = self.predictor.demand.contents[entry].clock
        saving = (net.costs[entry].q + TINY) / max(room_for(net, entry), 1)
        unseen = UNSEEN_REQUESTS / (now + 1) if net.sized else 0.0
        value.score = saving * (worth(self.hazards, now - since, now / 2) + unseen)
        floor = min(3 * self.hands[net.entries[entry].node].lowest, 0.8 * value.score) / saving
        due = since + steady_until(self.hazards, now - since, floor)
        value.due = min(due, now + now / 8 + 0.05)  # A young network soon knows better.


class SharingEviction(Sharing, DeepQEviction):
    pass
