"""Routers' networks as the packet loop uses them: it tells them what happens, and asks them."""

import numpy as np

from icnsim.compiled import Record, Tables, number, part, record, table
from icnsim.engine.routes import custodian_of, route
from icnsim.engine.state import NONE, State, random
from icnsim.learning.layout import LAST_FETCH, SIGNALS
from icnsim.policies.learned.demand import COUNTS, Demand, add_request
from icnsim.policies.learned.inference import Layers, evaluate
from icnsim.policies.learned.replay import Ring
from icnsim.policies.learned.signals import describe

LOW_BITS = 2**31 - 1


class Predictor(Tables):
    demand = part(Demand)
    # With the low bits of its last request's number.
    contents = table(record(request="i4", total="f4", last_fetch="f4"), per="entry")
    samples = table(np.int64, per="entry")  # That request's number in the replay.
    labels = table(np.uint32, ndim=2, per="content")  # The inputs that its features set, as bits.

    layers = part(Layers)
    weights = table(np.float32, ndim=2)
    target_weights = table(np.float32, ndim=2)
    signals = table(np.float32)
    imagined = table(COUNTS)
    outputs = table(np.float32)
    predicted = number(
        int
    )  # The entry whose outputs those are, until its inputs or weights change.

    training = number(bool)
    requests = part(Ring)
    fetches = part(Ring)
    shares = table(np.float64, per="node")  # Of a router's requests, which its replay takes.

    def forget(self, entry: int) -> None:
        self.demand.forget(entry)
        content, self.predicted = self.contents[entry], NONE
        content.request, self.samples[entry], content.total, content.last_fetch = NONE, NONE, 0, 0

    def count(self, net: State, entry: int, request: int) -> None:
        """Forwarding and eviction each report the requests that they see."""
        row, content, demand = net.entries[entry], self.contents[entry], self.demand.contents[entry]
        if content.request == request & LOW_BITS:
            return
        before = demand.clock
        self.requests.expect(row.node, self.samples[entry])
        self.demand.count(net, entry)
        content.request, self.predicted = request & LOW_BITS, NONE
        content.total += 1
        if self.requests.holds(row.node, self.samples[entry]):
            self.requests.at(row.node, self.samples[entry]).outcome = demand.clock - before
        self.samples[entry], share = NONE, self.shares[row.node]
        if self.training and (share >= 1 or random(net) < share):
            self.samples[entry] = self.requests.written[row.node]
            sample = self.requests.add(row.node, row.content)
            sample.clock = demand.clock
            self.record_signals(entry, sample)

    def add_fetch(self, net: State, entry: int, way: int, excess: float) -> None:
        """A fetch has taken `excess` seconds more than the shortest path through that way."""
        row = net.entries[entry]
        sample = self.fetches.add(row.node, row.content)
        sample.way, sample.outcome = way, excess / self.q_unit(net, entry)
        self.record_signals(entry, sample)

    def record_signals(self, entry: int, sample: Record) -> None:
        """They are worked out where memory is at hand, as a sample's seldom is."""
        content = self.contents[entry]
        describe(self.demand.contents[entry], content.total, content.last_fetch, self.signals)
        for signal in range(SIGNALS):
            sample.signals[signal] = self.signals[signal]

    def note_delay(self, net: State, entry: int) -> None:
        """The last fetch's delay is known when the content is valued, so its sample has it too."""
        node, content = net.entries[entry].node, self.contents[entry]
        last_fetch = np.float32(min(net.costs[entry].delay / self.q_unit(net, entry) - 1, 2.0))
        if net.costs[entry].delay >= 0 and last_fetch != content.last_fetch:
            content.last_fetch, self.predicted = last_fetch, NONE
            if self.requests.holds(node, self.samples[entry]):
                self.requests.at(node, self.samples[entry]).signals[LAST_FETCH] = last_fetch

    def q_unit(self, net: State, entry: int) -> float:
        """The router's round trip to the content's custodian."""
        row = net.entries[entry]
        distance = route(net, row.node, custodian_of(net, row.content)).distance
        return min(max(2 * distance, 1e-4), 1e9)

    def predict(self, net: State, entry: int) -> None:
        """Fill `outputs`. Forwarding and eviction ask about the same Data, and share one pass."""
        if self.predicted != entry:
            self.predict_by(net, entry, self.weights, False)
            self.predicted = entry

    def predict_by(self, net: State, entry: int, weights: np.ndarray, requested: bool) -> None:
        """The same by other weights, or as if the content had just been requested once more."""
        row, content, demand = net.entries[entry], self.contents[entry], self.demand.contents[entry]
        if requested:
            self.imagined[0] = demand
            demand = self.imagined[0]
            add_request(demand, self.demand.routers[row.node].clock)
        describe(demand, content.total + requested, content.last_fetch, self.signals)
        labels, self.predicted = self.labels[row.content], NONE
        evaluate(self.layers, weights[row.node], self.signals, labels, self.outputs)
