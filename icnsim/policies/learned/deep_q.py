"""Deep Q-Caching's forwarding: each router's network values its interfaces."""

from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from icnsim.compiled import part, table
from icnsim.engine.routes import custodian_of, route
from icnsim.engine.state import DATA, State, random
from icnsim.learning.layout import BINS
from icnsim.policies.learned.cooperation import AdvertOptions, Cooperation
from icnsim.policies.learned.demand import MemoryOptions
from icnsim.policies.learned.networks import NetworkOptions, Networks
from icnsim.policies.learned.predictor import Predictor
from icnsim.policies.learned.q_routing import ExplorationOptions, Learner, nearest_first
from icnsim.policies.learned.thrift import ThriftOptions, Thrifty

if TYPE_CHECKING:
    from icnsim.engine.network import Network


class ThesisRouting(Learner):
    """Q is the shortest path's round trip plus the network's correction for that interface.

    It learns from Acks, which carry the best Q of the neighbour's target network, and from the
    time that Data takes.
    """

    class Options(ExplorationOptions, NetworkOptions, MemoryOptions):
        epsilon: float = Field(0.01, ge=0, le=1)  # One try teaches it about many contents.

    predictor = part(Predictor)
    ranks = table(np.int32, per="face")  # Its place among the network's outputs of Q.

    def attach(self, network: Network, nodes: list[int]) -> None:
        super().attach(network, nodes)
        self.networks = Networks.of(network, self.options, self.most_ways)
        self.predictor, net = self.networks.predictor, network.net
        places = np.arange(len(net.faces)) - net.nodes["first_face"][net.faces["node"]]
        self.ranks[nearest_first(net)] = np.minimum(places, self.networks.shape.ways - 1)
        if self.options.frozen:
            self.epsilons[:] = self.epsilon_min = 0.0

    def prepare_route(self, net: State, entry: int) -> None:
        self.predictor.forget(entry)

    def excess(self, net: State, entry: int, face: int) -> float:
        self.predictor.predict(net, entry)
        return self.last_excess(net, entry, face)

    def last_excess(self, net: State, entry: int, face: int) -> float:
        return self.predictor.q_unit(net, entry) * self.predictor.outputs[BINS + self.ranks[face]]

    def q_value(self, net: State, entry: int, face: int) -> float:
        """Q is learned just after a request is counted, so that is when it is asked for."""
        counts = self.predictor.demand.routers[net.entries[entry].node].requests > 0
        self.predictor.predict_by(net, entry, self.predictor.weights, counts)
        return self.with_excess(net, entry, face, self.last_excess(net, entry, face))

    def q_for_ack(self, net: State, entry: int, packet: int, best: int) -> float:
        """As in double Q-learning, the network picks the face and its target values it."""
        if not net.packets[packet].wants_ack:
            return self.q(net, entry, best)
        self.predictor.predict_by(net, entry, self.predictor.target_weights, False)
        return self.with_excess(net, entry, best, self.last_excess(net, entry, best))

    def take_excess(self, net: State, entry: int, packet: int, face: int, excess: float) -> None:
        if self.predictor.training and self.is_replayed(net, entry, face):
            self.predictor.add_fetch(net, entry, self.ranks[face], excess)
        if net.packets[packet].kind == DATA:
            self.predictor.note_delay(net, entry)

    def is_replayed(self, net: State, entry: int, face: int) -> bool:
        """Greedy outcomes would drown what exploring finds, so the replay takes a tenth of them."""
        return self.explored[entry] or random(net) < 0.1


class DeepQRouting(Thrifty, ThesisRouting):
    """The network also sees how often a content is requested, and learns from Data alone."""

    class Options(ThriftOptions, ThesisRouting.Options):
        epsilon: float = Field(0.01, ge=0, le=1)

    def on_miss(self, net: State, entry: int, packet: int) -> None:
        self.predictor.count(net, entry, net.packets[packet].request)

    def is_replayed(self, net: State, entry: int, face: int) -> bool:
        """Once there are enough, 30% of the fetches by the shortest path stand for them all."""
        row = net.entries[entry]
        is_usual = face == route(net, row.node, custodian_of(net, row.content)).face
        return not is_usual or self.predictor.fetches.written[row.node] < 2048 or random(net) < 0.3


class CoopDeepQRouting(Cooperation, DeepQRouting):
    class Options(AdvertOptions, DeepQRouting.Options):
        pass
