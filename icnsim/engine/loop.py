"""The two steps that move a network on, and the compiled loop over them."""

import numpy as np

from icnsim.compiled import compiled, tell
from icnsim.engine.calendar import free_packet, new_packet, next_time, take_next
from icnsim.engine.entries import expect, expect_interest
from icnsim.engine.interface import drop, is_lost
from icnsim.engine.metrics import trace, window_of
from icnsim.engine.recovery import on_timer
from icnsim.engine.router import on_ack, on_data, on_interest, on_nack
from icnsim.engine.routes import custodian_of
from icnsim.engine.state import (
    ACK,
    ADVERT,
    DATA,
    DETOURS,
    INTEREST,
    ISSUED,
    LOCAL,
    NACK,
    NONE,
    State,
)

ENTRY_RESERVE = 256  # The most entries that one event may create.
BURST_EVENTS = 100_000  # Short enough for Ctrl-C and progress bars.


@compiled
def next_request_time(net: State) -> float:
    """Infinite when no request is left, or while a sequential run waits for the last to end."""
    if net.issued == net.requests or (net.sequential and net.in_flight > 0):
        return np.inf
    return max(net.request_times[net.issued - net.chunk_start], net.now)


@compiled
def issue(net: State, now: float) -> int:
    """Make the next request's Interest, for `handle`."""
    net.now = now
    row, packet = net.issued - net.chunk_start, new_packet(net)
    interest = net.packets[packet]
    interest.kind, interest.budget, interest.retries, interest.wants_ack = INTEREST, DETOURS, 0, 0
    interest.node, interest.face, interest.waypoint = net.request_nodes[row], LOCAL, NONE
    interest.content = net.request_contents[row]
    interest.custodian = custodian_of(net, interest.content)
    interest.size = net.request_sizes[row] if len(net.request_sizes) else net.content_bytes
    interest.request, interest.sent, interest.caches, interest.tag = net.issued, now, 0, NONE
    if row + 2 < len(net.request_nodes):
        expect(net, net.request_nodes[row + 2], net.request_contents[row + 2])
        expect_interest(net, net.request_nodes[row + 1], net.request_contents[row + 1])
    window = window_of(net, net.issued)
    window.time_s = now
    window.pending += net.pits_used
    if net.issued == net.warmup:
        net.measured_from = now
    net.issued += 1
    net.in_flight += 1
    trace(net, ISSUED, interest.node, NONE, interest)
    if net.on_pace:
        tell(net.on_pace, net.pacer, net)
    return packet


@compiled
def handle(net: State, packet: int, now: float) -> None:
    """Act on a packet that arrives, or a timer that is due."""
    net.now = now
    header = net.packets[packet]
    if header.kind > ADVERT:
        on_timer(net, header)
    elif header.face != LOCAL and is_lost(net, header):
        drop(net, packet)
        return
    elif header.kind == INTEREST:
        on_interest(net, packet)  # It waits in the PIT or turns round, so it is not freed here.
        return
    elif header.kind == DATA:
        on_data(net, packet)
    elif header.kind == ACK:
        on_ack(net, packet)
    elif header.kind == NACK:
        on_nack(net, packet)
    elif net.hooks[header.node].on_advert:
        tell(net.hooks[header.node].on_advert, net.hooks[header.node].forwarding, net, packet)
    free_packet(net, packet)


@compiled
def is_finished(net: State) -> bool:
    return net.issued == net.requests and net.packets_used == net.freshness_timers


@compiled
def is_cramped(net: State) -> bool:
    """Whether the next event might not find the rows that it needs."""
    if net.tracing and net.traced + net.packets_used + net.packet_reserve > len(net.trace):
        return True
    return (net.packets_used + net.packet_reserve > len(net.packets)) | (
        net.entries_used + ENTRY_RESERVE > len(net.entries)
    )


def burst(net: State, until: float) -> float:
    """Run events before `until`, and return the time at which to go on.

    At equal times packets come before new requests.
    """
    for _ in range(BURST_EVENTS):
        if is_cramped(net) or net.issued == net.pause_at or is_finished(net):
            break
        request_time = next_request_time(net)
        packet_time = next_time(net)
        now = min(request_time, packet_time)
        if now >= until:
            return until
        handle(net, take_next(net) if packet_time <= request_time else issue(net, now), now)
    return net.now
