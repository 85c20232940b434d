"""Q-routing (Boyan and Littman, 1994) with a Q value per content and interface, as in INFORM."""

from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from icnsim.compiled import number, record, table
from icnsim.engine.policy import CompiledForwarding
from icnsim.engine.routes import custodian_of, is_eligible, route, shortest_q
from icnsim.engine.state import ACK, NONE, State, random
from icnsim.engine.store import set_cost
from icnsim.names import Options
from icnsim.policies.learned.demand import MemoryOptions, remember

if TYPE_CHECKING:
    from icnsim.engine.network import Network

SLOTS = 4


class ExplorationOptions(Options):
    epsilon: float = Field(0.05, ge=0, le=1)
    epsilon_decay: float = Field(1.0, gt=0, le=1)  # A factor, per 1,000 decisions of a router.
    epsilon_min: float = Field(0.0, ge=0, le=1)


class Learner(CompiledForwarding):
    """Epsilon-greedy forwarding. A subclass supplies `estimate` and `learn`."""

    learns = measures = stochastic = True

    estimates = table(np.float64, per="face")  # Q values of the content in hand.
    explored = table(np.bool_, per="entry")  # Its last Interest left by a random face.
    epsilons = table(np.float64, per="node")
    epsilon_factor = number(float)
    epsilon_min = number(float)

    def attach(self, network: "Network", nodes: list[int]) -> None:
        self.epsilons[:] = self.options.epsilon
        self.epsilon_factor = self.options.epsilon_decay ** (1 / 1000)
        self.epsilon_min = min(self.options.epsilon_min, self.options.epsilon)
        remember(network, nodes, self.options)

    def estimate(self, net: State, entry: int) -> None:
        """Fill `estimates` for each face of the entry's router."""
        raise NotImplementedError

    def learn(self, net: State, entry: int, packet: int, delay: float) -> None:
        raise NotImplementedError

    def q_value(self, net: State, entry: int, face: int) -> float:
        self.estimate(net, entry)
        return self.estimates[face]

    def choose_face(self, net: State, entry: int, packet: int) -> int:
        return self.choose_or_explore(net, entry, packet)

    def choose_or_explore(self, net: State, entry: int, packet: int) -> int:
        interest = net.packets[packet]
        self.estimate(net, entry)
        best = self.best_face(net, packet)
        self.publish(net, entry, self.q_for_ack(net, entry, packet, best))
        epsilon = self.epsilons[interest.node]
        self.epsilons[interest.node] = max(epsilon * self.epsilon_factor, self.epsilon_min)
        self.explored[entry] = random(net) < epsilon
        return self.any_face(net, packet) if self.explored[entry] else best

    def best_face(self, net: State, packet: int) -> int:
        """The eligible face with the lowest estimate. The shortest path wins a tie."""
        interest = net.packets[packet]
        router = net.nodes[interest.node]
        best = route(net, interest.node, interest.custodian).face
        for face in range(router.first_face, router.end_face):
            if self.estimates[face] < self.estimates[best] and is_eligible(net, interest, face):
                best = face
        return best

    def any_face(self, net: State, packet: int) -> int:
        interest = net.packets[packet]
        router, chosen, eligible = net.nodes[interest.node], NONE, 0
        for face in range(router.first_face, router.end_face):
            if is_eligible(net, interest, face):
                eligible += 1
                if random(net) * eligible < 1:
                    chosen = face
        return chosen

    def q_for_ack(self, net: State, entry: int, packet: int, best: int) -> float:
        return self.estimates[best]

    def on_outcome(self, net: State, entry: int, packet: int, delay: float) -> None:
        self.take_outcome(net, entry, packet, delay)

    def take_outcome(self, net: State, entry: int, packet: int, delay: float) -> None:
        if net.packets[packet].waypoint == NONE:
            self.learn(net, entry, packet, delay)
        if net.packets[packet].kind != ACK:  # Data follows an Ack, and eviction waits for Data.
            self.estimate(net, entry)
            router = net.nodes[net.entries[entry].node]
            lowest = np.inf
            for face in range(router.first_face, router.end_face):
                lowest = min(lowest, self.estimates[face])
            self.publish(net, entry, lowest if lowest < np.inf else delay)

    def publish(self, net: State, entry: int, q: float) -> None:
        set_cost(net, entry, q)


class QRouting(Learner):
    """Q <- Q + learning_rate * (observed - Q), starting from the shortest path's round trip.

    An Ack observes the link's round trip plus the neighbour's best Q, and Data the whole fetch.
    The table holds the difference from the shortest path, so it follows a repaired route at once.
    It has room for four interfaces per content; a fifth replaces the one that matters least.
    """

    class Options(ExplorationOptions, MemoryOptions):
        learning_rate: float = Field(0.5, gt=0, le=1)

    learned = table(record(faces=("i4", (SLOTS,)), excess=("f4", (SLOTS,))), per="entry")
    learning_rate = number(float)

    def attach(self, network: "Network", nodes: list[int]) -> None:
        super().attach(network, nodes)
        self.learning_rate = self.options.learning_rate

    def prepare_route(self, net: State, entry: int) -> None:
        self.forget(entry)

    def forget(self, entry: int) -> None:
        for slot in range(SLOTS):
            self.learned[entry].faces[slot], self.learned[entry].excess[slot] = NONE, 0.0

    def estimate(self, net: State, entry: int) -> None:
        row, learned = net.entries[entry], self.learned[entry]
        router, custodian = net.nodes[row.node], custodian_of(net, row.content)
        for face in range(router.first_face, router.end_face):
            self.estimates[face] = shortest_q(net, face, custodian)
        for slot in range(SLOTS):
            face = learned.faces[slot]
            if face != NONE:
                q = self.estimates[face] + learned.excess[slot]
                self.estimates[face] = max(q, net.faces[face].round_trip)

    def learn(self, net: State, entry: int, packet: int, delay: float) -> None:
        answer, learned = net.packets[packet], self.learned[entry]
        excess = delay - shortest_q(net, answer.face, answer.custodian)
        if not np.isfinite(excess):
            return
        place = 0
        for slot in range(SLOTS):
            if learned.faces[slot] == answer.face:
                place = slot
                break
            if abs(learned.excess[slot]) < abs(learned.excess[place]):
                place = slot
        if learned.faces[place] != answer.face:
            learned.faces[place], learned.excess[place] = answer.face, 0.0
        learned.excess[place] += self.learning_rate * (excess - learned.excess[place])
