"""Agents that are asked in the middle of an event, and answer with the number of a row."""

from operator import index
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from icnsim.compiled import ask_python, number, record, table
from icnsim.engine.policy import CompiledAdmission, CompiledForwarding
from icnsim.engine.routes import shortest_q
from icnsim.engine.state import NONE, State, random
from icnsim.errors import PolicyError
from icnsim.policies.agents.base import TINY, Agent
from icnsim.policies.python.bridge import list_eligible
from icnsim.policies.queues import Queued
from icnsim.policies.sampling import Random

if TYPE_CHECKING:
    from icnsim.engine.network import Network

COLUMNS = ("recency", "idle_s", "age_s", "requests", "size_bytes", "q_ms", "delay_ms")


class TurnAgent(Agent):
    def checked(self, action: Any, node: int) -> int:
        """A row outside the mask counts as row 0."""
        try:
            row = index(action)
        except TypeError:
            row = int(action) if isinstance(action, np.bool_) else NONE
        if not 0 <= row < len(self.mask):
            raise PolicyError(
                f"action {action!r} at router {self.network.names[node]} is not in "
                f"Discrete({len(self.mask)}): give the number of a row"
            )
        return row if row < self.count else 0

    def decide(self, net: State, node: int, count: int) -> int:
        self.show(net, node, count)
        return ask_python(self.relay)


class CacheAgent(TurnAgent, Queued):
    """Follows a cache, whoever evicts. Its queue is in order of use."""

    columns: ClassVar[tuple[str, ...]] = COLUMNS
    uses = table(np.int64, per="node")
    pasts = table(record(use="i8", asked="f8", stored="f8", requests="i8"), per="entry")

    def prepare(self, net: State, entry: int) -> None:
        self.pasts[entry].asked, self.pasts[entry].requests = net.now, 0

    def on_request(self, net: State, entry: int, request: int) -> None:
        self.pasts[entry].asked = net.now
        self.pasts[entry].requests += 1

    def on_hit(self, net: State, entry: int) -> None:
        self.unlink(self.queue(net, entry, 0), entry)
        self.use(net, entry)

    def on_insert(self, net: State, entry: int) -> None:
        self.enter(net, entry)

    def on_remove(self, net: State, entry: int) -> None:
        self.unlink(self.queue(net, entry, 0), entry)

    def enter(self, net: State, entry: int) -> None:
        self.pasts[entry].stored = net.now
        self.use(net, entry)

    def use(self, net: State, entry: int) -> None:
        self.append(self.queue(net, entry, 0), entry)
        self.pasts[entry].use = self.uses[net.entries[entry].node]
        self.uses[net.entries[entry].node] += 1

    def begin(self, net: State, newcomer: int) -> None:
        """Row 0, and the units of the router's columns."""
        node, units = net.entries[newcomer].node, self.units
        self.describe(net, 0, newcomer)
        self.observed[0, 0] = self.observed[0, 2] = 0
        units[0], units[3], units[4] = self.room(net, node), 1, self.mean_bytes(node)
        units[1] = units[2] = self.turnover_s(net, node)
        units[5] = units[6] = self.mean_round_trip_ms(node)

    def describe(self, net: State, place: int, entry: int) -> None:
        row, past, cost = net.entries[entry], self.pasts[entry], net.costs[entry]
        self.choices[place], self.contents[place] = entry, row.content
        seen = self.observed[place]
        seen[0], seen[1] = self.uses[row.node] - past.use, net.now - past.asked
        seen[2], seen[3], seen[4] = net.now - past.stored, past.requests, row.size
        seen[5] = 1000 * cost.q if np.isfinite(cost.q) else NONE
        seen[6] = 1000 * cost.delay if np.isfinite(cost.delay) else NONE


class EvictionAgent(CacheAgent, Random):
    """The newcomer, the `oldest` cached contents, and then a random sample of the others."""

    oldest = number(int)

    def shape(self, network: Network) -> tuple[int, int]:
        most = int(network.net.nodes["slots"][self.nodes].max(initial=1))
        return (candidates := self.view.candidates or most), 1 + candidates

    def attach(self, network: Network, nodes: list[int]) -> None:
        super().attach(network, nodes)
        self.oldest = min(self.view.oldest, len(self.choices))

    def on_insert(self, net: State, entry: int) -> None:
        self.add(net, entry)
        self.enter(net, entry)

    def on_remove(self, net: State, entry: int) -> None:
        self.discard(net, entry)
        self.unlink(self.queue(net, entry, 0), entry)

    def choose_victim(self, net: State, newcomer: int) -> int:
        node, old = net.entries[newcomer].node, self.queue(net, newcomer, 0).front
        router = net.nodes[node]
        self.begin(net, newcomer)
        count = min(router.residents, len(self.choices) - 1)
        for drawn in range(count):
            slot = router.first_slot + drawn
            if drawn < self.oldest:
                self.swap(slot, self.slot_of[old])
                old = self.links[old].newer
            elif count < router.residents:
                self.swap(slot, slot + int(random(net) * (router.residents - drawn)))
        for drawn in range(count):
            self.describe(net, 1 + drawn, self.residents[router.first_slot + drawn])
        return self.choices[self.decide(net, node, 1 + count)]

    def swap(self, slot: int, other: int) -> None:
        entry, partner = self.residents[slot], self.residents[other]
        self.residents[slot], self.slot_of[partner] = partner, slot
        self.residents[other], self.slot_of[entry] = entry, other


class AdmissionAgent(CacheAgent, CompiledAdmission):  # type: ignore[misc]
    """The newcomer, and the least recently used content if there is no room for both."""

    part = "admission"
    columns = (*COLUMNS, "hops", "caches_behind", "caches_ahead", "from_custodian")
    is_full = number(bool)

    def hooks(self) -> list[str]:
        return ["on_interest", "prepare", "on_request", "on_hit", "on_insert", "on_remove", "admit"]

    def shape(self, network: Network) -> tuple[int, int]:
        return 1, 2

    def names(self) -> list[Any]:
        return super().names()[: 1 + self.is_full]

    def admit(self, net: State, packet: int, pit: int) -> int:
        data, newcomer = net.packets[packet], net.pits[pit].entry
        router, seen = net.nodes[data.node], self.observed[0]
        self.begin(net, newcomer)
        seen[4], seen[7], seen[8] = data.size, data.hops, data.caches
        seen[9], seen[10] = net.pits[pit].caches, data.from_custodian
        self.units[7] = self.units[8] = self.units[9] = 1
        crowded = router.used + (data.size if net.sized else 1) > router.capacity
        self.is_full = crowded and router.residents > 0
        if self.is_full:
            self.describe(net, 1, self.queue(net, newcomer, 0).front)
        self.show(net, data.node, 1 + self.is_full)
        self.mask[1], self.count = 1, 2  # An empty row stands for the free room.
        return ask_python(self.relay)


class ForwardingAgent(TurnAgent, CompiledForwarding):
    """The eligible neighbours, that of the shortest path first."""

    columns = ("q_ms", "backlog_ms", "face_delay_ms", "delay_ms", "size_bytes")
    eligible = table(np.int32, per="face")
    face_delays_ms = table(np.float64, per="face")
    fetched_by = table(np.int32, per="entry")

    def deciders(self, network: Network, nodes: list[int]) -> list[int]:
        return nodes

    def shape(self, network: Network) -> tuple[int, int]:
        rows = self.view.candidates or max(len(network.faces_of(node)) for node in self.nodes)
        return rows, rows

    def attach(self, network: Network, nodes: list[int]) -> None:
        super().attach(network, nodes)
        self.face_delays_ms[:] = NONE

    def names(self) -> list[Any]:
        peers = self.network.net.faces["peer"][self.choices[: self.count]]
        return [self.network.names[peer] for peer in peers.tolist()]

    def prepare_route(self, net: State, entry: int) -> None:
        self.fetched_by[entry] = NONE

    def on_outcome(self, net: State, entry: int, packet: int, delay: float) -> None:
        face = self.fetched_by[entry] = net.packets[packet].face
        self.face_delays_ms[face], net.costs[entry].delay = 1000 * delay, delay

    def choose_face(self, net: State, entry: int, packet: int) -> int:
        interest, units = net.packets[packet], self.units
        count = min(list_eligible(net, packet, self.eligible), len(self.choices))
        if count == 1:
            return self.eligible[0]
        for place in range(count):
            face, seen = self.eligible[place], self.observed[place]
            self.choices[place], self.contents[place] = face, interest.content
            seen[0] = 1000 * shortest_q(net, face, interest.custodian)
            seen[1] = 1000 * max(net.faces[face].busy_until - net.now, 0.0)
            seen[2], seen[4] = self.face_delays_ms[face], interest.size
            seen[3] = 1000 * net.costs[entry].delay if self.fetched_by[entry] == face else NONE
        units[0] = units[1] = units[2] = units[3] = max(self.observed[0, 0], TINY)
        units[4] = self.mean_bytes(interest.node)
        return self.choices[self.decide(net, interest.node, count)]
