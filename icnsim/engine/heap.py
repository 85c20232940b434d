"""A binary heap of events, earliest first, that knows where each item is."""

from typing import Any

import numpy as np

from icnsim.compiled import Record, compiled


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
def replace(
    heap: Any, places: Any, size: int, hole: int, time: float, order: int, item: int, face: int
) -> None:
    """Put an event in the place of another, in a heap of `size` rows, if that place is one of them.

    To remove a row, replace it by the last. The hole sinks to the bottom, and the event rises.
    """
    places[heap[hole].item] = 0
    if hole == size:
        return
    child = 2 * hole + 1
    while child < size:
        if child + 1 < size:
            child += precedes(heap[child + 1].time, heap[child + 1].order, heap[child])
        heap[hole] = heap[child]
        places[heap[hole].item] = hole + 1
        hole, child = child, 2 * child + 1
    push(heap, places, hole, time, order, item, face)
