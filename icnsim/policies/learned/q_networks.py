"""Routers' networks as the packet loop uses them: it evaluates them, and fills their replay."""

from typing import Any

import numpy as np

from icnsim.compiled import Record, Tables, compiled, number, part, record, summing, table
from icnsim.compiled.vectors import lowest_bit
from icnsim.engine.entries import hold, release
from icnsim.engine.routes import custodian_of, route
from icnsim.engine.state import State
from icnsim.learning.features import WORD_BITS
from icnsim.policies.learned.demand import SCALES, Demand

# A content's inputs beside its features: a log request rate for each half-life, the log time since
# its last request, the log of its requests, and how its last fetch compared with the shortest path.
SIGNALS = SCALES + 3
PRIOR_SCALE = 1
HORIZON = 10  # Demand is the number of requests in this many units to come.
REPLAY = 4096
DEMAND, DELAY = 0, 1  # A router's two replay rings.
SAMPLE = record(signals=("f4", (SIGNALS,)), content="i4", output="i4", prior="f4", target="f4")


class QNetworks(Tables):
    demand = part(Demand)
    labels = table(np.uint32, ndim=2)  # For each content, the inputs that its features set.
    widths = table(np.int64)
    weights = table(np.float32, ndim=2)
    target_weights = table(np.float32, ndim=2)
    last_fetches = table(np.float32, per="entry")

    signals = table(np.float32)  # Of the content in hand, with its prior log demand.
    prior = number(float)
    activations = table(np.float32, ndim=2)
    outputs = table(np.float32)

    training = number(bool)
    replay = table(SAMPLE, ndim=3)
    written = table(np.int64, ndim=2)
    # Demand samples wait here for their horizon to pass, and then count as `written`.
    waiting = table(record(entry="i4", total="i4", due="i8"), ndim=2)
    started = table(np.int64, per="node")

    counted = table(np.int64, per="entry")  # The last request that was.

    def count(self, net: State, entry: int, request: int) -> None:
        """Forwarding and eviction each report the requests that they see."""
        if self.counted[entry] != request:
            self.counted[entry] = request
            self.demand.count(net, entry)

    def forget(self, entry: int) -> None:
        self.demand.forget(entry)
        self.counted[entry] = -1
        self.last_fetches[entry] = 0.0

    def observe(self, net: State, entry: int) -> None:
        """Fill `signals` and `prior`."""
        self.foresee(net, entry, 0)

    def foresee(self, net: State, entry: int, requests: int) -> None:
        """The same, as if so many more requests for the content had just come."""
        router, content = self.demand.routers[net.entries[entry].node], self.demand.contents[entry]
        self.demand.fade(net, entry)
        for scale in range(SCALES):
            rate = (self.demand.faded[scale] + requests + 0.1) / max(
                router.totals[scale], router.unit
            )
            self.signals[scale] = 0.5 * np.log(np.float32(rate * HORIZON * router.unit))
        self.prior = 2.0 * self.signals[PRIOR_SCALE]
        idle = router.clock - content.clock if content.total and not requests else 0.0
        self.signals[SCALES] = 0.5 * np.log(np.float32(1 + 1000 * idle))
        self.signals[SCALES + 1] = 1 / (1 + content.total + requests)
        self.signals[SCALES + 2] = self.last_fetches[entry]

    def evaluate(self, net: State, entry: int, weights: np.ndarray, first: int, end: int) -> None:
        """Fill `outputs[first:end]` from the router's network, for the content last observed."""
        row, widths = net.entries[entry], self.widths
        own, width = weights[row.node], widths[1]
        values = self.activations[0, :width]
        values[:] = 0
        add(values, np.float32(1), own, 0)
        for signal in range(SIGNALS):
            add(values, self.signals[signal], own, 1 + signal)
        for word in range(self.labels.shape[1]):
            bits = np.int64(self.labels[row.content, word])
            while bits:
                add(values, np.float32(1), own, 1 + SIGNALS + WORD_BITS * word + lowest_bit(bits))
                bits &= bits - 1
        for layer in range(1, len(widths) - 2):
            own, width = own[(1 + widths[layer - 1]) * width :], widths[layer + 1]
            below, values = values, self.activations[layer, :width]
            values[:] = 0
            add(values, np.float32(1), own, 0)
            for source in range(len(below)):
                add(values, max(below[source], np.float32(0)), own, 1 + source)
        own, width = own[(1 + widths[-3]) * width :], widths[-1]
        for output in range(first, end):
            self.outputs[output] = own[output] + weigh(values, own[width + output * len(values) :])

    def q_unit(self, net: State, entry: int) -> float:
        """Q outputs are in units of the router's round trip to the content's custodian."""
        row = net.entries[entry]
        return max(2 * route(net, row.node, custodian_of(net, row.content)).distance, 1e-4)

    def fill(self, sample: Record, content: int, output: int, prior: float) -> None:
        for signal in range(SIGNALS):
            sample.signals[signal] = self.signals[signal]
        sample.content, sample.output, sample.prior = content, output, prior

    def add_delay(self, net: State, entry: int, output: int, excess: float) -> None:
        row = net.entries[entry]
        self.observe(net, entry)
        sample = self.replay[row.node, DELAY, self.written[row.node, DELAY] % REPLAY]
        self.fill(sample, row.content, output, 0.0)
        sample.target = excess
        self.written[row.node, DELAY] += 1

    def watch_demand(self, net: State, entry: int) -> None:
        """Start a sample, whose target is the content's requests until the horizon."""
        row = net.entries[entry]
        started, router = self.started[row.node], self.demand.routers[row.node]
        if started - self.written[row.node, DEMAND] >= REPLAY // 2:
            return
        self.observe(net, entry)
        self.fill(self.replay[row.node, DEMAND, started % REPLAY], row.content, 0, self.prior)
        waiting = self.waiting[row.node, started % REPLAY]
        waiting.entry, waiting.total = entry, self.demand.contents[entry].total
        waiting.due = router.requests + HORIZON * router.unit
        self.started[row.node] += 1
        hold(net, entry)

    def finish_demand(self, net: State, node: int) -> None:
        while self.written[node, DEMAND] < self.started[node]:
            place = self.written[node, DEMAND] % REPLAY
            waiting = self.waiting[node, place]
            if waiting.due > self.demand.routers[node].requests:
                break
            requests = (self.demand.contents[waiting.entry].total - waiting.total) & 0x3FFFFFFF
            self.replay[node, DEMAND, place].target = requests
            self.written[node, DEMAND] += 1
            release(net, waiting.entry)


@compiled
def add(values: np.ndarray, factor: Any, rows: np.ndarray, row: int) -> None:
    """Add a multiple of one of the rows, each as long as `values`, of a flattened matrix."""
    own = rows[row * len(values) :]
    for unit in range(len(values)):
        values[unit] += factor * own[unit]


@summing
def weigh(values: np.ndarray, weights: np.ndarray) -> Any:
    """The weighted sum of the values after ReLU."""
    total = np.float32(0)
    for unit in range(len(values)):
        total += max(values[unit], np.float32(0)) * weights[unit]
    return total
