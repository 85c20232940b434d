"""Policies that describe each decision, pause the run, and do as an outside agent says.

The simulation runs in a greenlet. A decision switches to its parent, from deep inside compiled
code, and the parent switches back with the number of a candidate.
"""

from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from greenlet import getcurrent

from icnsim.compiled import Tables, ask_python, number, record, table
from icnsim.engine.policy import CompiledForwarding
from icnsim.engine.routes import shortest_q
from icnsim.engine.state import FAILED, NONE, State, random
from icnsim.errors import require_memory
from icnsim.policies.python.bridge import REMEMBERED, list_eligible
from icnsim.policies.sampling import Random

if TYPE_CHECKING:
    from icnsim.engine.network import Network


def _pause(node: int, count: int, now_s: float) -> int:
    parent: Any = getcurrent().parent
    return parent.switch(node, count, now_s)


def cost_s(net: State, failure_s: float) -> float:
    """The delay of all the requests that have ended, those of the warm-up included."""
    total = 0.0
    for window in range(len(net.windows)):
        total += net.windows[window].delay_s + failure_s * net.windows[window].outcomes[FAILED]
    return total


class Agent(Tables):
    """The first rows of its tables describe the candidates of the present decision."""

    columns: ClassVar[tuple[str, ...]]
    measures = stochastic = True
    pause = number(int)
    choices = table(np.int32)  # Entries or faces.
    contents = table(np.int32)
    observed = table(np.float32, ndim=2)

    def attach(self, network: "Network", nodes: list[int]) -> None:
        self.network, self.nodes, self.pause = network, nodes, id(_pause)
        network.remember(nodes, np.maximum(REMEMBERED, 10 * network.net.nodes["slots"][nodes]))

    def set_rows(self, rows: int) -> None:
        require_memory(16 * rows * len(self.columns), f"an observation of {rows:,} candidates")
        self.choices, self.contents = np.zeros(rows), np.zeros(rows)
        self.observed = np.zeros((rows, len(self.columns)))

    def decide(self, net: State, node: int, count: int) -> int:
        return self.choices[ask_python(self.pause, node, count, net.now)]


class EvictionAgent(Agent, Random):
    columns = ("recency", "idle_s", "age_s", "requests", "size_bytes", "q_ms", "delay_ms")
    uses = table(np.int64, per="node")
    pasts = table(record(use="i8", asked="f8", stored="f8", requests="i8"), per="entry")

    def rows_for(self, candidates: int | None) -> int:
        return 1 + (candidates or int(self.network.net.nodes["slots"][self.nodes].max()))

    def names(self, count: int) -> list[Any]:
        ids = self.network.contents.ids
        return [ids[content] for content in self.contents[:count].tolist()]

    def prepare(self, net: State, entry: int) -> None:
        self.pasts[entry].asked, self.pasts[entry].requests = net.now, 0

    def on_request(self, net: State, entry: int, request: int) -> None:
        self.pasts[entry].asked = net.now
        self.pasts[entry].requests += 1

    def on_hit(self, net: State, entry: int) -> None:
        self.pasts[entry].use = self.uses[net.entries[entry].node]
        self.uses[net.entries[entry].node] += 1

    def on_insert(self, net: State, entry: int) -> None:
        self.add(net, entry)
        self.on_hit(net, entry)
        self.pasts[entry].stored = net.now

    def choose_victim(self, net: State, newcomer: int) -> int:
        node = net.entries[newcomer].node
        router = net.nodes[node]
        self.pasts[newcomer].use, self.pasts[newcomer].stored = self.uses[node], net.now
        self.describe(net, 0, newcomer)
        count = min(router.residents, len(self.choices) - 1)
        for drawn in range(count):
            slot = router.first_slot + drawn
            if count < router.residents:
                self.swap(slot, slot + int(random(net) * (router.residents - drawn)))
            self.describe(net, 1 + drawn, self.residents[slot])
        return self.decide(net, node, 1 + count)

    def swap(self, slot: int, other: int) -> None:
        entry, partner = self.residents[slot], self.residents[other]
        self.residents[slot], self.slot_of[partner] = partner, slot
        self.residents[other], self.slot_of[entry] = entry, other

    def describe(self, net: State, index: int, entry: int) -> None:
        row, past, cost = net.entries[entry], self.pasts[entry], net.costs[entry]
        self.choices[index], self.contents[index] = entry, row.content
        seen = self.observed[index]
        seen[0], seen[1] = self.uses[row.node] - past.use, net.now - past.asked
        seen[2], seen[3], seen[4] = net.now - past.stored, past.requests, row.size
        seen[5] = 1000 * cost.q if np.isfinite(cost.q) else NONE
        seen[6] = 1000 * cost.delay if np.isfinite(cost.delay) else NONE


class ForwardingAgent(Agent, CompiledForwarding):
    columns = ("q_ms", "backlog_ms", "face_delay_ms", "delay_ms", "size_bytes")
    eligible = table(np.int32, per="face")
    face_delays_ms = table(np.float64, per="face")
    fetched_by = table(np.int32, per="entry")

    def attach(self, network: "Network", nodes: list[int]) -> None:
        super().attach(network, nodes)
        self.face_delays_ms[:] = NONE

    def rows_for(self, candidates: int | None) -> int:
        return candidates or max(len(self.network.faces_of(node)) for node in self.nodes)

    def names(self, count: int) -> list[Any]:
        peers = self.network.net.faces["peer"][self.choices[:count]]
        return [self.network.names[peer] for peer in peers.tolist()]

    def prepare_route(self, net: State, entry: int) -> None:
        self.fetched_by[entry] = NONE

    def on_outcome(self, net: State, entry: int, packet: int, delay: float) -> None:
        face = self.fetched_by[entry] = net.packets[packet].face
        self.face_delays_ms[face], net.costs[entry].delay = 1000 * delay, delay

    def choose_face(self, net: State, entry: int, packet: int) -> int:
        interest = net.packets[packet]
        count = min(list_eligible(net, packet, self.eligible), len(self.choices))
        if count == 1:
            return self.eligible[0]
        for index in range(count):
            face, seen = self.eligible[index], self.observed[index]
            self.choices[index], self.contents[index] = face, interest.content
            seen[0] = 1000 * shortest_q(net, face, interest.custodian)
            seen[1] = 1000 * max(net.faces[face].busy_until - net.now, 0.0)
            seen[2], seen[4] = self.face_delays_ms[face], interest.size
            seen[3] = 1000 * net.costs[entry].delay if self.fetched_by[entry] == face else NONE
        return self.decide(net, interest.node, count)
