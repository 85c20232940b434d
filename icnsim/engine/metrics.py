"""What is counted as packets move. A request's number decides whether it belongs to the warm-up."""

import numpy as np

from icnsim.compiled import Record, compiled, seldom
from icnsim.engine.state import AGGREGATED, FAILED, OUTCOMES, State
from icnsim.errors import InputError

# Delays are binned by the leading bits of their float: 256 bins to each doubling from 1 us.
BINS = 256 * 36
FIRST_BIN = int(np.float64(2.0**-20).view(np.int64)) >> 44
WINDOWS = 100
MOST_TIME_BINS = 1_000_000
KINDS_OF_OUTCOME = len(OUTCOMES)


@compiled
def trace(net: State, event: int, node: int, peer: int, packet: Record) -> None:
    if net.tracing:
        row = net.trace[net.traced]
        row.time_s, row.event, row.node, row.peer = net.now, event, node, peer
        row.content, row.request = packet.content, packet.request
        net.traced += 1


@compiled
def window_of(net: State, request: Record) -> int:
    return int(request.request * net.windows_per_request)


@compiled
def bin_of(net: State, request: Record) -> Record:
    if request.sent >= net.bin_s * MOST_TIME_BINS:
        raise InputError("the timeline would have over a million bins: give a larger bin_s")
    return net.bins[min(int(request.sent / net.bin_s), MOST_TIME_BINS - 1)]


@compiled
def count_start(net: State, request: Record) -> None:
    while window_of(net, request) >= len(net.windows):
        widen_windows(net)
    window = net.windows[window_of(net, request)]
    window.time_s = net.last_made = net.now
    window.pending += net.pits_used
    if net.bin_s > 0:
        bin_of(net, request).pending += net.pits_used
    if request.request == net.warmup:
        start_measuring(net)


@seldom
def widen_windows(net: State) -> None:
    """Clients have made more requests than the workload has rows: join the windows in pairs."""
    net.windows_per_request /= 2
    for index in range(1, len(net.windows)):
        window, joined = net.windows[index], net.windows[index // 2]
        joined.time_s = max(joined.time_s, window.time_s)
        joined.pending, window.pending = joined.pending + window.pending, 0
        joined.delay_s, window.delay_s = joined.delay_s + window.delay_s, 0.0
        joined.bytes, window.bytes = joined.bytes + window.bytes, 0.0
        joined.hit_bytes, window.hit_bytes = joined.hit_bytes + window.hit_bytes, 0.0
        for outcome in range(KINDS_OF_OUTCOME):
            joined.outcomes[outcome] += window.outcomes[outcome]
            window.outcomes[outcome] = 0


@seldom
def start_measuring(net: State) -> None:
    net.measured_from = net.now
    for face in range(len(net.faces)):
        load = net.loads[face]
        load.busy_before_s = load.busy_s - max(net.faces[face].busy_until - net.now, 0.0)


@compiled
def add_to(window: Record, request: Record, outcome: int, delay: float, hit_bytes: int) -> None:
    window.outcomes[outcome] += 1
    window.bytes += request.size
    window.hit_bytes += hit_bytes
    if outcome != FAILED:
        window.delay_s += delay


@compiled
def count_end(net: State, request: Record, outcome: int, hops: float, hit_bytes: int) -> None:
    net.measured_until = net.now
    delay = net.now - request.sent
    add_to(net.windows[window_of(net, request)], request, outcome, delay, hit_bytes)
    if net.bin_s > 0:
        add_to(bin_of(net, request), request, outcome, delay, hit_bytes)
    if request.request < net.warmup:
        return
    total, tally = net.totals[outcome], net.tallies[request.node]
    total.requests += 1
    total.bytes += request.size
    total.hit_bytes += hit_bytes
    if outcome == FAILED:
        tally.failed += 1
        return
    total.hops += hops
    tally.served += 1
    tally.delay_s += delay
    net.tallies[request.source].answered += outcome != AGGREGATED
    shortest = net.route_hops[net.route_rows[request.custodian], request.node]
    if shortest > 0:
        net.stretch += hops / shortest
        net.stretched += 1
    bin = net.histogram[min(max((np.float64(delay).view(np.int64) >> 44) - FIRST_BIN, 0), BINS - 1)]
    bin.requests += 1
    bin.delay_s += delay
