"""Packets, and the calendar that orders them by time and then by when they were sent.

Usually few packets are in flight, and a short sorted list is quicker than a heap. Timers, and the
packets for which the list has no room, go to a binary heap.
"""

from typing import Any

import numpy as np

from icnsim.compiled import Record, compiled, prefetch
from icnsim.engine.state import State

MOST_LISTED = 16


@compiled
def precedes(time: float, order: int, other: Record) -> bool:
    """Times are not negative, so they sort as their bits do, and integers compare faster."""
    bits, others = np.float64(time).view(np.int64), np.float64(other.time).view(np.int64)
    return bits - (order < other.order) < others


@compiled
def push(heap: Any, size: int, time: float, order: int, item: int) -> None:
    """Add to a heap whose first `size` rows are in use."""
    hole = size
    while hole > 0 and precedes(time, order, heap[(hole - 1) >> 1]):
        heap[hole] = heap[(hole - 1) >> 1]
        hole = (hole - 1) >> 1
    event = heap[hole]
    event.time, event.order, event.item = time, order, item


@compiled
def pop(heap: Any, size: int) -> int:
    """Take the earliest item from a heap of `size` rows."""
    item, last = heap[0].item, heap[size - 1]
    hole, child = 0, 1
    while child < size - 1:
        prefetch(heap, 4 * child + 3)  # A large heap waits for memory at each level.
        prefetch(heap, 4 * child + 7)
        prefetch(heap, 4 * child + 10)
        child += precedes(heap[child + 1].time, heap[child + 1].order, heap[child])
        if not precedes(heap[child].time, heap[child].order, last):
            break
        heap[hole] = heap[child]
        hole, child = child, 2 * child + 1
    heap[hole] = last
    return item


@compiled
def schedule(net: State, packet: int, time: float) -> None:
    if net.listed == MOST_LISTED:
        schedule_in_heap(net, packet, time)
        return
    events, hole = net.short_list, net.listed
    while hole > 0 and events[hole - 1].time <= time:
        events[hole] = events[hole - 1]
        hole -= 1
    event = events[hole]
    event.time, event.order, event.item = time, net.order, packet
    net.listed += 1
    net.order += 1


@compiled
def schedule_in_heap(net: State, packet: int, time: float) -> None:
    push(net.heap, net.heaped, time, net.order, packet)
    net.heaped += 1
    net.order += 1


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


def next_order(net: State) -> int:
    return next_event(net).order


@compiled
def take_next(net: State) -> int:
    if is_next_listed(net):
        net.listed -= 1
        return net.short_list[net.listed].item
    net.heaped -= 1
    packet = pop(net.heap, net.heaped + 1)
    prefetch(net.packets, net.heap[0].item)
    return packet


@compiled
def new_packet(net: State) -> int:
    net.packets_used += 1
    return net.spare_packets[net.packets_used - 1]


@compiled
def free_packet(net: State, packet: int) -> None:
    net.packets_used -= 1
    net.spare_packets[net.packets_used] = packet


@compiled
def set_timer(net: State, kind: int, node: int, subject: int, request: int, time: float) -> None:
    packet = new_packet(net)
    timer = net.packets[packet]
    timer.kind, timer.node, timer.face, timer.request = kind, node, subject, request
    schedule_in_heap(net, packet, time)
