"""A binary heap of events, earliest first, that knows where each item is."""

from typing import Any

import numpy as np

from icnsim.compiled import Record, compiled, prefetch


@compiled
def precedes(time: float, order: int, other: Record) -> bool:
    """Times are not negative, so they sort as their bits do, and integers compare faster."""
    bits, others = np.float64(time).view(np.int64), np.float64(other.time).view(np.int64)
    return bits - (order < other.order) < others


@compiled
def push(heap: Any, places: Any, hole: int, time: float, order: int, item: int, face: int) -> None:
    """Add an event by a hole that has nothing earlier below it, such as the first free row."""
    while hole > 0 and precedes(time, order, heap[(hole - 1) >> 1]):
        heap[hole] = heap[(hole - 1) >> 1]
        places[heap[hole].item] = hole + 1
        hole = (hole - 1) >> 1
    event = heap[hole]
    event.time, event.order, event.item, event.face, places[item] = (
        time,
        order,
        item,
        face,
        hole + 1,
    )


@compiled
def take(heap: Any, places: Any, size: int, hole: int) -> None:
    """Remove a row, leaving `size`. Its hole sinks to the bottom, where the last row fills it."""
    places[heap[hole].item] = 0
    if hole == size:
        return
    child = 2 * hole + 1
    while child < size - 1:
        prefetch(heap, 4 * child + 3)  # A large heap waits for memory at each level.
        prefetch(heap, 4 * child + 8)
        child += precedes(heap[child + 1].time, heap[child + 1].order, heap[child])
        heap[hole] = heap[child]
        places[heap[hole].item] = hole + 1
        hole, child = child, 2 * child + 1
    if child < size:
        heap[hole] = heap[child]
        places[heap[hole].item] = hole + 1
        hole = child
    last = heap[size]
    push(heap, places, hole, last.time, last.order, last.item, last.face)
