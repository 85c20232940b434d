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


def nearest_first(net: State) -> np.ndarray:
    """The faces, with each router's in the order of their round trips."""
    return np.lexsort((net.faces["round_trip"], net.faces["node"]))


class Learner(CompiledForwarding):
    """Epsilon-greedy forwarding by Q, which is the shortest path's round trip plus an excess.

    A subclass supplies `excess` and `take_excess`.
    """

    learns = measures = stochastic = True
    most_ways = 2**30  # The nearest neighbours that a router considers, beside the shortest path.

    ways = table(np.int32, per="face")
    way_ends = table(np.int32, per="node")  # A router's ways start at its first face.
    explored = table(np.bool_, per="entry")  # Its last Interest left by a random face.
    epsilons = table(np.float64, per="node")
    epsilon_factor = number(float)
    epsilon_min = number(float)

    def attach(self, network: Network, nodes: list[int]) -> None:
        first, end = network.net.nodes["first_face"], network.net.nodes["end_face"]
        self.ways[:] = nearest_first(network.net)
        self.way_ends[:] = first + np.minimum(end - first, self.most_ways)
        self.epsilons[:] = self.options.epsilon
        self.epsilon_factor = self.options.epsilon_decay ** (1 / 1000)
        self.epsilon_min = min(self.options.epsilon_min, self.options.epsilon)
        remember(network, nodes, self.options)

    def excess(self, net: State, entry: int, face: int) -> float:
        raise NotImplementedError

    def take_excess(self, net: State, entry: int, packet: int, face: int, excess: float) -> None:
        """Learn that a fetch has taken so much longer than the shortest path through the face."""
        raise NotImplementedError

    def on_miss(self, net: State, entry: int, packet: int) -> None:
        """A face is about to be chosen."""

    def q(self, net: State, entry: int, face: int) -> float:
        return self.with_excess(net, entry, face, self.excess(net, entry, face))

    def with_excess(self, net: State, entry: int, face: int, excess: float) -> float:
        shortest = shortest_q(net, face, custodian_of(net, net.entries[entry].content))
        return max(shortest + excess, net.faces[face].round_trip)

    def q_value(self, net: State, entry: int, face: int) -> float:
        return self.q(net, entry, face)

    def choose_face(self, net: State, entry: int, packet: int) -> int:
        best = self.best_face(net, entry, packet)
        self.publish(net, entry, self.q_for_ack(net, entry, packet, best))
        self.explored[entry] = self.explores(net, net.packets[packet].node)
        return self.other_face(net, packet, NONE) if self.explored[entry] else best

    def explores(self, net: State, node: int) -> bool:
        epsilon = self.epsilons[node]
        self.epsilons[node] = max(epsilon * self.epsilon_factor, self.epsilon_min)
        return random(net) < epsilon

    def best_face(self, net: State, entry: int, packet: int) -> int:
        """The eligible face with the lowest Q. The shortest path wins a tie."""
        interest = net.packets[packet]
        best = shortest = route(net, interest.node, interest.custodian).face
        lowest = -1.0  # Without a choice, no Q is needed.
        for face in self.ways[net.nodes[interest.node].first_face : self.way_ends[interest.node]]:
            if face != shortest and is_eligible(net, interest, face):
                lowest = self.q(net, entry, shortest) if lowest < 0 else lowest
                q = self.q(net, entry, face)
                if q < lowest:
                    best, lowest = face, q
        return best

    def other_face(self, net: State, packet: int, but: int) -> int:
        """An eligible face by chance, or NONE."""
        interest, chosen, eligible = net.packets[packet], NONE, 0
        for face in self.ways[net.nodes[interest.node].first_face : self.way_ends[interest.node]]:
            if face != but and is_eligible(net, interest, face):
                eligible += 1
                if random(net) * eligible < 1:
                    chosen = face
        return chosen

    def q_for_ack(self, net: State, entry: int, packet: int, best: int) -> float:
        return self.q(net, entry, best)

    def on_outcome(self, net: State, entry: int, packet: int, delay: float) -> None:
        self.take_outcome(net, entry, packet, delay)

    def take_outcome(self, net: State, entry: int, packet: int, delay: float) -> None:
        if net.packets[packet].waypoint == NONE:
            self.learn(net, entry, packet, net.packets[packet].face, delay)
        if net.packets[packet].kind != ACK:  # Data follows an Ack, and eviction waits for Data.
            self.publish_lowest(net, entry, delay)

    def learn(self, net: State, entry: int, packet: int, face: int, delay: float) -> None:
        excess = delay - shortest_q(net, face, net.packets[packet].custodian)
        if np.isfinite(excess):
            self.take_excess(net, entry, packet, face, excess)

    def publish_lowest(self, net: State, entry: int, otherwise: float) -> None:
        row = net.entries[entry]
        shortest = route(net, row.node, custodian_of(net, row.content)).face
        lowest = np.inf if shortest == NONE else self.q(net, entry, shortest)
        for face in self.ways[net.nodes[row.node].first_face : self.way_ends[row.node]]:
            if face != shortest:
                lowest = min(lowest, self.q(net, entry, face))
        self.publish(net, entry, lowest if lowest < np.inf else otherwise)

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

    # The last 16 bits of a face's number tell it from its router's others.
    learned = table(record(faces=("u2", (SLOTS,)), excess=("f4", (SLOTS,))), per="entry")
    learning_rate = number(float)

    def attach(self, network: Network, nodes: list[int]) -> None:
        super().attach(network, nodes)
        self.learning_rate = self.options.learning_rate

    def prepare_route(self, net: State, entry: int) -> None:
        self.forget(entry)

    def forget(self, entry: int) -> None:
        for slot in range(SLOTS):
            self.learned[entry].faces[slot], self.learned[entry].excess[slot] = 0, 0.0

    def excess(self, net: State, entry: int, face: int) -> float:
        learned, excess = self.learned[entry], 0.0
        for slot in range(SLOTS):
            excess += learned.excess[slot] * (learned.faces[slot] == face & 0xFFFF)
        return excess

    def take_excess(self, net: State, entry: int, packet: int, face: int, excess: float) -> None:
        learned, place, face = self.learned[entry], 0, face & 0xFFFF
        for slot in range(SLOTS):
            if learned.faces[slot] == face:
                place = slot
                break
            if abs(learned.excess[slot]) < abs(learned.excess[place]):
                place = slot
        if learned.faces[place] != face:
            learned.faces[place], learned.excess[place] = face, 0.0
        learned.excess[place] += self.learning_rate * (excess - learned.excess[place])
