"""The agent that chooses what caches hold, once in each slot of time."""

import reprlib
from itertools import count
from typing import TYPE_CHECKING, Any

import numpy as np

from icnsim.compiled import native, number, prefetch, record, table, tell_python
from icnsim.engine.actions import ACTIONS_PER_EVENT, prefetch_content, set_timer
from icnsim.engine.requests import is_over
from icnsim.engine.state import NONE, State
from icnsim.engine.store import evict, room_for
from icnsim.errors import PolicyError
from icnsim.policies.agents.base import Agent, Observation
from icnsim.policies.sampling import Random

if TYPE_CHECKING:
    from icnsim.engine.network import Network

AT_ONCE = ACTIONS_PER_EVENT // 2  # Fetches at one event.
SHORT, LONG = 4, 16  # Slots, over which demand is averaged.
# The counts are as of the end of slot `slot`. A content may enter during the slot `wanted`.
# At the last survey, `ahead` came AHEAD places after it in the router's memory.
DEMAND = record(slot="i8", last="f4", short="f4", long="f4", ahead="i4", asked="f8", wanted="i8")
AHEAD = 16


class SlotAgent(Agent, Random):
    """At the end of each slot, `player` gives every router's scores for what it was `shown`.

    Between those times a cache takes only what was chosen for it.
    """

    columns = ("cached", "demand", "demand_4", "demand_16", "idle_s", "size_bytes", "q_ms")
    slot, slot_s = number(int), number(float)
    demands = table(DEMAND, per="entry")
    known = table(np.int32)  # A router's entries, the cached ones first,
    ranks = table(np.float64)  # and their demand.

    def shape(self, network: Network) -> tuple[int, int]:
        most = int(network.net.nodes["slots"][self.nodes].max(initial=1))
        return (rows := self.view.candidates or 2 * most), rows

    def attach(self, network: Network, nodes: list[int]) -> None:
        super().attach(network, nodes)
        network.remember(nodes, 5 * len(self.choices))
        self.slot_s = self.view.slot_s
        self.shown: dict[int, tuple[Observation, np.ndarray, np.ndarray]] = {}
        self._relay = lambda: network.act(self.end_slot)
        self.relay = id(self._relay)

    def start(self, network: Network, nodes: list[int]) -> None:
        steps = (SlotAgent.survey, SlotAgent.describe, SlotAgent.choose, SlotAgent.fetch)
        self._survey, self._describe, self._choose, self._fetch = (
            native(step, SlotAgent) for step in steps
        )
        self._ends = (self.slot_s * slots for slots in count(1))
        if self.nodes:
            network.act(self._wait)

    def _wait(self) -> None:
        self.network.call(native(set_timer), self.timer_hook, self.nodes[0], next(self._ends), 0)

    def _call(self, step: Any, *args: Any) -> Any:
        return self.network.call(lambda net: step(self, net, *args))

    def checked(self, action: Any, node: int) -> np.ndarray:
        try:
            scores = np.asarray(action, np.float64)
        except TypeError, ValueError:
            scores = np.zeros(())
        if scores.shape != self.mask.shape or np.isnan(scores).any():
            raise PolicyError(
                f"action {reprlib.repr(action)} at router {self.network.names[node]} is not "
                f"{len(self.mask)} numbers: give a score for each row, and no NaN"
            )
        return scores

    def end_slot(self) -> None:
        self.shown = {node: self._look(node) for node in self.nodes}
        actions = self.player(self)
        self.slot += 1
        for node, scores in actions.items():
            entries = self.shown[node][1]
            order = np.argsort(-scores[: len(entries)], kind="stable")
            self.choices[: len(entries)] = entries[order]
            chosen = int(np.count_nonzero(scores[: len(entries)] > 0))
            missing = self._call(self._choose, node, len(entries), chosen)
            for first in range(0, missing, AT_ONCE):
                self._call(self._fetch, first, min(first + AT_ONCE, missing))
        self._wait()

    def _look(self, node: int) -> tuple[Observation, np.ndarray, np.ndarray]:
        """The least demanded of the cached contents and the most demanded of the others.

        Each kind has half of the rows, and any that the other leaves.
        """
        router, rows = self.network.net.nodes[node : node + 1], len(self.choices)
        cached = int(router["residents"][0])
        if len(self.known) < (most := cached + int(router["remembered"][0])):
            self.known, self.ranks = np.zeros((2, 2 * most))
        others = self._call(self._survey, node) - cached
        own = min(cached, max(rows // 2, rows - others))
        weakest = _least(self.ranks[:cached], own)[::-1]
        strongest = cached + _least(-self.ranks[cached : cached + others], rows - own)
        entries = np.asarray(self.known)[np.concatenate([weakest, strongest])]
        self.choices[: len(entries)] = entries
        self._call(self._describe, node, len(entries))
        return self.observation(), entries, np.array(self.contents[: len(entries)])

    def prepare(self, net: State, entry: int) -> None:
        own = self.demands[entry]
        own.slot, own.asked, own.wanted = self.slot, net.now, NONE
        own.ahead = entry
        own.last = own.short = own.long = 0

    def on_request(self, net: State, entry: int, request: int) -> None:
        if not self.is_prefetch:
            own = self.demands[entry]
            self.age(entry)
            own.last, own.asked = own.last + 1, net.now
            own.short, own.long = own.short + 1 / SHORT, own.long + 1 / LONG

    def age(self, entry: int) -> None:
        own = self.demands[entry]
        if own.slot < self.slot:
            own.short *= (1 - 1 / SHORT) ** (self.slot - own.slot)
            own.long *= (1 - 1 / LONG) ** (self.slot - own.slot)
            own.slot, own.last = self.slot, 0

    def on_offer(self, net: State, entry: int) -> int:
        """Before the first request, contents are being preloaded."""
        return net.issued > 0 and self.demands[entry].wanted != self.slot

    def choose_victim(self, net: State, newcomer: int) -> int:
        return newcomer

    def on_timer(self, net: State, node: int, subject: int) -> None:
        if not is_over(net):
            tell_python(self.relay)

    def survey(self, net: State, node: int) -> int:
        """Fill `known` and `ranks`, and return their length."""
        router = net.nodes[node]
        for place in range(router.residents):
            self.note(place, self.residents[router.first_slot + place])
        found, entry = router.residents, router.newest
        for _ in range(router.remembered):
            # Each link of the ring would else wait for memory in turn.
            prefetch(net.entries, self.demands[entry].ahead)
            prefetch(self.demands, self.demands[entry].ahead)
            if not net.entries[entry].cached and self.demands[entry].long > 0:
                self.note(found, entry)
                self.demands[self.known[max(found - AHEAD, 0)]].ahead = entry
                found += 1
            entry = net.entries[entry].later
        return found

    def note(self, place: int, entry: int) -> None:
        self.age(entry)
        self.known[place], self.ranks[place] = entry, self.demands[entry].short

    def describe(self, net: State, node: int, count: int) -> None:
        for place in range(count):
            entry, seen = self.choices[place], self.observed[place]
            row, own, q = net.entries[entry], self.demands[entry], net.costs[entry].q
            self.contents[place] = row.content
            seen[0], seen[1], seen[2], seen[3] = row.cached, own.last, own.short, own.long
            seen[4], seen[5] = net.now - own.asked, row.size
            seen[6] = 1000 * q if np.isfinite(q) else NONE
        units, turnover_s = self.units, self.turnover_s(net, node)
        units[1] = units[2] = units[3] = self.slot_s / turnover_s
        units[4], units[5] = turnover_s, self.mean_bytes(node)
        units[6] = self.mean_round_trip_ms(node)
        self.show(net, node, count)

    def choose(self, net: State, node: int, count: int, chosen: int) -> int:
        """Keep those of the first `chosen` choices that fit, and evict the other choices.

        The ones to fetch move to the front, and their number is returned.
        """
        router = net.nodes[node]
        for slot in range(router.first_slot, router.first_slot + router.residents):
            self.demands[self.residents[slot]].wanted = self.slot
        free, missing = router.capacity - router.used, 0
        for place in range(count):
            entry = self.choices[place]
            free += room_for(net, entry) if net.entries[entry].cached else 0
        for place in range(count):
            entry = self.choices[place]
            if place < chosen and room_for(net, entry) <= free:
                free -= room_for(net, entry)
                self.demands[entry].wanted = self.slot
                if not net.entries[entry].cached:
                    self.choices[missing] = entry
                    missing += 1
            else:
                self.demands[entry].wanted = NONE
                evict(net, entry)
        return missing

    def fetch(self, net: State, first: int, end: int) -> None:
        for place in range(first, end):
            row = net.entries[self.choices[place]]
            prefetch_content(net, row.node, row.content, row.size)


def _least(values: np.ndarray, count: int) -> np.ndarray:
    """The places of the smallest values in order, with ties in the order of their places."""
    places = np.arange(len(values))
    if 0 < count < len(values):
        places = np.flatnonzero(values <= np.partition(values, count - 1)[count - 1])
    return places[np.argsort(values[places], kind="stable")[:count]]
