"""Gossip of weights: a router that has trained swaps its weights with neighbours, and both average.

Outputs of Q belong to a router's own interfaces, so they stay at home.
"""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from icnsim.compiled import native, part, table
from icnsim.engine.actions import new_message, send_message
from icnsim.engine.policy import CompiledEviction
from icnsim.engine.state import NONE, State, random
from icnsim.learning.layout import BINS, matrices
from icnsim.policies.learned.networks import Networks
from icnsim.policies.learned.predictor import Predictor

if TYPE_CHECKING:
    from icnsim.engine.network import Network

PARTNERS = 2  # For each turn at training.
LINK_SHARE = 0.01  # The most of a link's rate that weights may take.


class Sharing(CompiledEviction):
    networks: Networks

    predictor = part(Predictor)
    weights = table(np.float32, ndim=2)  # Those that are trained.
    shared = table(np.int32)  # Which of a router's parameters.
    sent = table(np.float32, ndim=2)  # By face: the payload, of which one at a time is under way.
    free_at = table(np.float64, per="face")
    wants_reply = table(np.bool_, per="packet")

    def start(self, network: Network, nodes: list[int]) -> None:
        shape, self.weights = self.networks.shape, self.networks.stack.learners.params
        *below, last = matrices(shape.sizes, np.arange(shape.parameters))
        self.shared = np.concatenate([*below, last[:, :BINS]], axis=None)
        self.sent = np.zeros((len(network.net.faces), len(self.shared)), np.float32)
        gossip, own = partial(native(type(self).gossip, type(self)), self), set(nodes)

        def after_training(routers: np.ndarray) -> None:
            for node in filter(own.__contains__, routers.tolist()):
                network.step(gossip, node)

        self.networks.after_training.append(after_training)

    def gossip(self, net: State, node: int) -> None:
        router = net.nodes[node]
        degree = router.end_face - router.first_face
        first = int(random(net) * degree)
        for turn in range(min(PARTNERS, degree)):
            self.send_weights(net, router.first_face + (first + turn) % degree, True)

    def send_weights(self, net: State, face: int, wants_reply: bool) -> None:
        link = net.faces[face]
        if not link.up or net.now <= self.free_at[face]:
            return
        for index in range(len(self.shared)):
            self.sent[face, index] = self.weights[link.node, self.shared[index]]
        size = net.header_bytes + 4 * len(self.shared)
        packet = new_message(net, self.message_channel, size)
        self.wants_reply[packet] = wants_reply
        send_message(net, packet, face)
        rest = 8 * size / link.rate_bps / LINK_SHARE
        self.free_at[face] = max(net.now, link.busy_until) + link.delay + rest

    def on_message(self, net: State, packet: int) -> None:
        message = net.packets[packet]
        if self.wants_reply[packet]:
            self.send_weights(net, message.face, False)
        theirs, self.predictor.predicted = self.sent[net.faces[message.face].reverse], NONE
        for weights in (self.weights[message.node], self.predictor.weights[message.node]):
            for index in range(len(self.shared)):
                weights[self.shared[index]] = (weights[self.shared[index]] + theirs[index]) / 2
