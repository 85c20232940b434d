"""The calendar, which orders packets and alarms by time, and then by when they were sent or set.

Usually few packets are in flight, and a short sorted list is quicker than a heap. Alarms, and the
packets for which the list has no room, go to a heap. A link delivers in order, so the heap needs
only the first of those on each link, and the rest wait behind it.
"""

import numpy as np

from icnsim.compiled import Record, compiled, prefetch, prefetch_row, seldom
from icnsim.engine.entries import bucket_of, expect
from icnsim.engine.heap import precedes, push, replace
from icnsim.engine.state import DATA, NONE, State

MOST_LISTED = 16
MANY_ROWS = 4096  # More than the processor keeps near.


@compiled
def schedule(net: State, packet: int, face: int, time: float) -> None:
    """A packet that has left by `face` will arrive at `time`."""
    if net.listed == net.most_listed:
        join_lane(net, packet, face, time)
        return
    events, hole = net.short_list, net.listed
    while hole > 0 and events[hole - 1].time <= time:
        events[hole] = events[hole - 1]
        hole -= 1
    event = events[hole]
    event.time, event.order, event.item, event.face = time, net.order, packet, face
    net.listed += 1
    net.order += 1


@seldom
def join_lane(net: State, packet: int, face: int, time: float) -> None:
    link = net.faces[face]
    if link.last == NONE:
        enter_heap(net, packet, face, time)
    else:
        behind = net.lanes[link.last]
        behind.time, behind.order, behind.packet = time, net.order, packet
        behind.hint = hint_for(net, net.packets[packet])
        net.order += 1
    link.last = packet


@compiled
def enter_heap(net: State, packet: int, face: int, time: float) -> None:
    push(net.heap, net.places, net.heaped, time, net.order, packet, face)
    net.heaped += 1
    net.order += 1


@seldom
def leave_heap(net: State, place: int) -> None:
    net.heaped -= 1
    last = net.heap[net.heaped]
    replace(net.heap, net.places, net.heaped, place, last.time, last.order, last.item, last.face)


@seldom
def set_alarm(net: State, packet: int, reason: int, time: float) -> None:
    """A row that is not on a link can have one alarm. This replaces any that it has."""
    cancel_alarm(net, packet)
    net.alarms[packet].reason = reason
    enter_heap(net, packet, NONE, max(time, net.now))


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
    """Remove the first of the list or of the heap."""
    if not listed:
        return take_heaped(net)
    net.listed -= 1
    return net.short_list[net.listed].item


def take_sent(net: State) -> tuple[int, int, int, float, int]:
    """For a driver that carries packets itself: the row, kind, face, time and order of the next.

    With none left it gives NONE, and the time and order of the first alarm, which stays.
    """
    if net.listed:
        event = net.short_list[net.listed - 1]
        row = take_event(net, True)
        return row, net.packets[row].kind, event.face, event.time, event.order
    if net.heaped:
        return NONE, NONE, NONE, net.heap[0].time, net.heap[0].order
    return NONE, NONE, NONE, np.inf, NONE


@seldom
def take_heaped(net: State) -> int:
    """The next packet on its link takes its place."""
    packet, face = net.heap[0].item, net.heap[0].face
    if face != NONE and net.faces[face].last != packet:
        behind = net.lanes[packet]
        if net.packets_used > MANY_ROWS:
            look_ahead(net, behind.packet, behind.hint, net.faces[face].last)
        replace(net.heap, net.places, net.heaped, 0, behind.time, behind.order, behind.packet, face)
        return packet
    if face != NONE:
        net.faces[face].last = NONE
    leave_heap(net, 0)
    return packet


@compiled
def hint_for(net: State, packet: Record) -> int:
    """Where a packet will look first: the PIT entry that Data answers, or else a bucket."""
    return packet.token if packet.kind == DATA else ~bucket_of(net, packet.node, packet.content)


@compiled
def look_ahead(net: State, packet: int, hint: int, last: int) -> None:
    """Start to load what a link's next two packets will need, in two steps."""
    header = net.packets[packet]
    if hint < 0:
        prefetch_row(net.entries, net.buckets[~hint & len(net.buckets) - 1])
    elif header.receiver == NONE:
        prefetch_row(net.entries, net.pits[hint].entry)
        prefetch_row(net.packets, net.pits[hint].first)
        expect(net, header.node, header.content)
    if packet != last:
        behind = net.lanes[packet]
        prefetch_row(net.packets, behind.packet)
        prefetch_row(net.pits, max(behind.hint, 0))
        prefetch(net.buckets, max(~behind.hint, 0))
