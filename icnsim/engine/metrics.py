"""What is counted as packets move. A request's number decides whether it belongs to the warm-up."""

import numpy as np

from icnsim.compiled import Record, compiled
from icnsim.engine.state import AGGREGATED, ENDED, FAILED, NONE, State

# Delays are binned by the leading bits of their float: 256 bins to each doubling from 1 us.
BINS = 256 * 36
FIRST_BIN = int(np.float64(2.0**-20).view(np.int64)) >> 44


@compiled
def trace(net: State, event: int, node: int, peer: int, packet: Record) -> None:
    if net.tracing:
        row = net.trace[net.traced]
        row.time_s, row.event, row.node, row.peer = net.now, event, node, peer
        row.content, row.request = packet.content, packet.request
        net.traced += 1


@compiled
def window_of(net: State, request: int) -> Record:
    return net.windows[int(request * net.windows_per_request)]


@compiled
def end_request(net: State, request: Record, outcome: int, source: int, hops: int) -> None:
    """Record how a client's request ended. Called exactly once for each."""
    net.in_flight -= 1
    net.measured_until = net.now
    trace(net, ENDED + outcome, request.node, source, request)
    delay = net.now - request.sent
    window = window_of(net, request.request)
    window.outcomes[outcome] += 1
    if outcome != FAILED:
        window.delay_s += delay
    if request.request >= net.warmup:
        count(net, request, outcome, source, hops, delay)
    request.request = NONE  # Cancels its timer.


@compiled
def count(net: State, request: Record, outcome: int, source: int, hops: int, delay: float) -> None:
    total, tally = net.totals[outcome], net.tallies[request.node]
    total.requests += 1
    total.bytes += request.size
    total.hops += hops
    if outcome == FAILED:
        tally.failed += 1
        return
    tally.served += 1
    tally.delay_s += delay
    net.tallies[source].answered += outcome != AGGREGATED
    bin = net.histogram[min(max((np.float64(delay).view(np.int64) >> 44) - FIRST_BIN, 0), BINS - 1)]
    bin.requests += 1
    bin.delay_s += delay
