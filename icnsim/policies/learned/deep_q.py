"""Deep Q-Caching: each router's network chooses the interface and what to evict."""

from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from icnsim.compiled import part
from icnsim.engine.routes import custodian_of, shortest_q
from icnsim.engine.state import DATA, State, random
from icnsim.policies.learned.cooperation import AdvertOptions, Cooperation
from icnsim.policies.learned.demand import MemoryOptions, remember
from icnsim.policies.learned.mec import TINY, CoopMarginOptions, MarginOptions, Valued
from icnsim.policies.learned.q_networks import HORIZON, REPLAY, QNetworks
from icnsim.policies.learned.q_routing import ExplorationOptions, Learner
from icnsim.policies.learned.training import NetworkOptions, Trainer

if TYPE_CHECKING:
    from icnsim.engine.network import Network


class ThesisRouting(Learner):
    """Q is the shortest path's round trip plus the network's correction for that interface.

    It learns from Acks, which carry the best Q of the neighbour's target network, and from the
    time that Data takes.
    """

    class Options(ExplorationOptions, NetworkOptions, MemoryOptions):
        epsilon: float = Field(0.01, ge=0, le=1)  # One try teaches it about many contents.

    networks = part(QNetworks)

    def attach(self, network: "Network", nodes: list[int]) -> None:
        super().attach(network, nodes)
        self.networks = Trainer.of(network, self.options).networks
        if self.options.frozen:
            self.epsilons[:] = self.epsilon_min = 0.0

    def prepare_route(self, net: State, entry: int) -> None:
        self.networks.forget(entry)

    def estimate(self, net: State, entry: int) -> None:
        router = net.nodes[net.entries[entry].node]
        self.networks.observe(net, entry)
        self.estimate_with(net, entry, self.networks.weights, router.first_face, router.end_face)

    def q_value(self, net: State, entry: int, face: int) -> float:
        """Q is learned just after a request is counted, so that is when it is asked for."""
        counts = self.networks.demand.routers[net.entries[entry].node].requests > 0
        self.networks.foresee(net, entry, int(counts))
        self.estimate_with(net, entry, self.networks.weights, face, face + 1)
        return self.estimates[face]

    def estimate_with(
        self, net: State, entry: int, weights: np.ndarray, first: int, end: int
    ) -> None:
        """Fill `estimates[first:end]`."""
        row, unit = net.entries[entry], self.networks.q_unit(net, entry)
        custodian, shift = custodian_of(net, row.content), 1 - net.nodes[row.node].first_face
        self.networks.evaluate(net, entry, weights, first + shift, end + shift)
        for face in range(first, end):
            excess = unit * self.networks.outputs[face + shift] if unit < np.inf else 0.0
            q = shortest_q(net, face, custodian) + excess
            self.estimates[face] = max(q, 2 * net.faces[face].delay)

    def q_for_ack(self, net: State, entry: int, packet: int, best: int) -> float:
        """As in double Q-learning, the network picks the face and its target values it."""
        if net.packets[packet].wants_ack:
            self.estimate_with(net, entry, self.networks.target_weights, best, best + 1)
        return self.estimates[best]

    def learn(self, net: State, entry: int, packet: int, delay: float) -> None:
        answer, unit = net.packets[packet], self.networks.q_unit(net, entry)
        excess = (delay - shortest_q(net, answer.face, answer.custodian)) / unit
        if not np.isfinite(excess):
            return
        # Greedy outcomes would drown what exploring finds, so the replay takes a tenth of them.
        if self.networks.training and (self.explored[entry] or random(net) < 0.1):
            output = 1 + answer.face - net.nodes[answer.node].first_face
            self.networks.add_delay(net, entry, output, excess)
        if answer.kind == DATA:
            self.networks.last_fetches[entry] = min(delay / unit - 1, 2.0)


class DeepQRouting(ThesisRouting):
    """The network also sees how often a content is requested."""

    def choose_face(self, net: State, entry: int, packet: int) -> int:
        self.networks.count(net, entry, net.packets[packet].request)
        return self.choose_or_explore(net, entry, packet)


class DeepQEviction(Valued):
    """Keeps the highest predicted demand times Q.

    Demand is the requests that will reach this cache within the horizon. Predictions age, so the
    whole cache is scored again after every two units of requests.
    """

    class Options(MarginOptions, NetworkOptions, MemoryOptions):
        pass

    stochastic = True
    networks = part(QNetworks)

    def attach(self, network: "Network", nodes: list[int]) -> None:
        super().attach(network, nodes)
        remember(network, nodes, self.options)
        self.networks = Trainer.of(network, self.options).networks

    def prepare(self, net: State, entry: int) -> None:
        self.networks.forget(entry)

    def score(self, net: State, entry: int) -> float:
        networks = self.networks
        networks.observe(net, entry)
        networks.evaluate(net, entry, networks.weights, 0, 1)
        log_demand = networks.prior + networks.outputs[0]
        return log_demand / np.log(2) + np.log2(net.costs[entry].q + TINY)

    def on_request(self, net: State, entry: int, request: int) -> None:
        networks, node = self.networks, net.entries[entry].node
        clock = networks.demand.routers[node]
        networks.count(net, entry, request)
        if networks.training:
            networks.finish_demand(net, node)
            self.sample(net, entry, clock.unit)
        if clock.requests % (2 * clock.unit) == 0:
            self.rescore_all(net, node)

    def sample(self, net: State, entry: int, unit: int) -> None:
        """Contents are scored when requested and while cached, so learn from both."""
        router = net.nodes[net.entries[entry].node]
        chance = 0.45 * (REPLAY // 2) / (HORIZON * unit)
        if random(net) < chance:
            self.networks.watch_demand(net, entry)
        if router.residents and random(net) < chance:
            place = router.first_slot + int(random(net) * router.residents)
            self.networks.watch_demand(net, self.heap[place].entry)


class CoopDeepQRouting(Cooperation, DeepQRouting):
    class Options(AdvertOptions, DeepQRouting.Options):
        pass


class CoopDeepQEviction(DeepQEviction):
    class Options(CoopMarginOptions, DeepQEviction.Options):
        pass
