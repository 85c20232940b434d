"""The calendar, which orders packets and alarms by time, and then by when they were sent or set.

A link delivers in order, so only the first of its packets is entered, and the rest wait behind it.
Usually few links are in use, and a short sorted list is quicker than a heap. Alarms, and the
packets for which the list has no room, go to a heap.
"""

import numpy as np

from icnsim.compiled import Record, compiled, prefetch, seldom
from icnsim.engine.heap import precedes, push, take
from icnsim.engine.state import NONE, State

MOST_LISTED = 16


@compiled
def schedule(net: State, packet: int, face: int, time: float) -> None:
    """A packet that has left by `face` will arrive at `time`."""
    link = net.faces[face]
    if link.last == NONE:
        enter(net, packet, face, time, net.order)
    else:
        net.flights[link.last].behind = packet
        net.flights[packet].due, net.flights[packet].order = time, net.order
    link.last = packet
    net.order += 1


@compiled
def enter(net: State, packet: int, face: int, time: float, order: int) -> None:
    if net.listed == net.most_listed:
        enter_heap(net, packet, face, time, order)
        return
    events, hole = net.short_list, net.listed
    while hole > 0 and not precedes(time, order, events[hole - 1]):
        events[hole] = events[hole - 1]
        hole -= 1
    event = events[hole]
    event.time, event.order, event.item, event.face = time, order, packet, face
    net.listed += 1


@seldom
def enter_heap(net: State, packet: int, face: int, time: float, order: int) -> None:
    push(net.heap, net.places, net.heaped, time, order, packet, face)
    net.heaped += 1


@seldom
def leave_heap(net: State, place: int) -> None:
    net.heaped -= 1
    take(net.heap, net.places, net.heaped, place)


@seldom
def set_alarm(net: State, packet: int, reason: int, time: float) -> None:
    """A row that is not on a link can have one alarm. This replaces any that it has."""
    cancel_alarm(net, packet)
    net.alarms[packet].reason = reason
    enter_heap(net, packet, NONE, max(time, net.now), net.order)
    net.order += 1


@compiled
def cancel_alarm(net: State, packet: int) -> None:
    if net.heaped and net.places[packet]:
        leave_heap(net, net.places[packet] - 1)


@compiled
def is_next_listed(net: State) -> bool:
    if net.heaped == 0 or net.listed == 0:
        return net.listed > 0
    earliest = net.short_list[net.listed - 1]
    return precedes(earliest.time, earliest.order, net.heap[0])


@compiled
def next_event(net: State) -> Record:
    """The earliest, in a calendar that is not empty."""
    return net.short_list[net.listed - 1] if is_next_listed(net) else net.heap[0]


@compiled
def next_time(net: State) -> float:
    return next_event(net).time if net.listed + net.heaped else np.inf


@compiled
def take_event(net: State, listed: bool) -> int:
    """Remove the first of the list or of the heap. The next packet on its link takes its turn."""
    event = net.short_list[net.listed - 1] if listed else net.heap[0]
    packet, face = event.item, event.face
    if listed:
        net.listed -= 1
    else:
        leave_heap(net, 0)
    if face == NONE:
        return packet
    if net.faces[face].last == packet:
        net.faces[face].last = NONE
    else:
        behind = net.flights[packet].behind
        prefetch(net.packets, behind)
        enter(net, behind, face, net.flights[behind].due, net.flights[behind].order)
    return packet
