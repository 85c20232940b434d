"""The steps that move a network on, and the compiled loop over them."""

import numpy as np

from icnsim.compiled import compiled, seldom, tell
from icnsim.engine.calendar import is_next_listed, next_time, take_event
from icnsim.engine.interface import arrives
from icnsim.engine.packets import free_packet
from icnsim.engine.recovery import on_expiry, on_loss, on_nack
from icnsim.engine.requests import is_over, replay
from icnsim.engine.router import on_ack, on_data, on_interest
from icnsim.engine.state import (
    ACK,
    DATA,
    EXPIRY,
    INTEREST,
    LOCAL,
    LOSS,
    MESSAGE,
    NACK,
    NONE,
    STALE,
    START,
    WAKE,
    State,
)
from icnsim.engine.store import evict

ENTRY_RESERVE = 256  # The most entries that one event may create.
BURST_EVENTS = 100_000  # Short enough for Ctrl-C and progress bars.


@compiled
def next_request_time(net: State) -> float:
    """Infinite when no request is left, or while a sequential run waits for the last to end."""
    if net.replayed == net.requests or (net.sequential and net.in_flight > 0):
        return np.inf
    return max(net.request_times[net.replayed - net.chunk_start], net.now)


@compiled
def handle(net: State, packet: int) -> None:
    """Act on a packet that arrives or starts. Each of these uses up the packet's row."""
    header = net.packets[packet]
    if net.fallible and header.face != LOCAL and not arrives(net, packet):
        return
    if header.kind == INTEREST:
        on_interest(net, packet)
    elif header.kind == DATA:
        on_data(net, packet)
    else:
        handle_control(net, packet)


@seldom
def handle_control(net: State, packet: int) -> None:
    header = net.packets[packet]
    if header.kind == ACK:
        on_ack(net, packet)
    elif header.kind == NACK:
        on_nack(net, packet)
    else:
        if net.mailboxes[header.node, header.kind - MESSAGE]:
            tell(net.mailboxes[header.node, header.kind - MESSAGE], net, packet)
        free_packet(net, packet)


@seldom
def ring(net: State, row: int) -> int:
    """Act on an alarm that is due. Returns a packet for `handle`, or NONE."""
    alarm = net.alarms[row]
    if alarm.reason == START:
        return row
    if alarm.reason == EXPIRY:
        on_expiry(net, row)
    elif alarm.reason == LOSS:
        on_loss(net, row)
    elif alarm.reason == STALE:
        evict(net, alarm.subject)
    elif alarm.reason == WAKE:
        tell(alarm.hook, net, row)
    else:
        hook, node, subject = alarm.hook, net.packets[row].node, alarm.subject
        net.timers -= 1
        free_packet(net, row)
        tell(hook, net, node, subject)
    return NONE


@compiled
def is_finished(net: State) -> bool:
    return net.packets_used == net.timers and is_over(net)


@compiled
def rows_needed(net: State) -> int:
    """In the tables of packets and of the PIT, which have one length."""
    return max(net.packets_used, net.pit_rows_used) + net.packet_reserve


@compiled
def is_cramped(net: State) -> bool:
    """Whether the next event might not find the rows that it needs."""
    rows = rows_needed(net)
    if net.tracing and net.traced + rows > len(net.trace):
        return True
    return (rows > len(net.packets)) | (net.entries_used + ENTRY_RESERVE > len(net.entries))


def next_due(net: State) -> float:
    return min(next_time(net), next_request_time(net))


@compiled
def burst(net: State, to_the_end: bool) -> None:
    """Run events before `net.until`. At equal times packets and alarms come before new requests."""
    for _ in range(BURST_EVENTS):
        if net.now >= net.until or is_cramped(net) or (is_finished(net) and to_the_end):
            return
        listed = is_next_listed(net)
        event = net.short_list[net.listed - 1] if listed else net.heap[0]
        event_time = event.time if listed or net.heaped else np.inf
        request_time = next_request_time(net)
        if (event_time >= net.until) & (request_time >= net.until):
            return
        if request_time < event_time:
            net.now = request_time
            packet = replay(net)
        else:
            net.now, is_alarm = event_time, event.face == NONE
            packet = take_event(net, listed)
            if is_alarm:
                packet = ring(net, packet)
        if packet != NONE:
            handle(net, packet)
