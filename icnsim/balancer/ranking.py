"""Records in order of a key, in groups."""

import heapq
from collections import defaultdict
from collections.abc import Hashable
from itertools import count

from icnsim.balancer.vm import Record

Entry = tuple[float, int, Record]


class Ranking:
    """Of equal keys the one set first is the lowest. Outdated entries are dropped lazily."""

    def __init__(self) -> None:
        self._heaps: dict[Hashable, list[Entry]] = defaultdict(list)
        self._entries: dict[Record, Entry] = {}
        self._order = count()

    def set(self, record: Record, key: float, group: Hashable = None) -> None:
        entry = self._entries[record] = (key, next(self._order), record)
        heap = self._heaps[group]
        heapq.heappush(heap, entry)
        if len(heap) > 2 * len(self._entries):
            heap[:] = sorted(filter(self._current, heap))

    def remove(self, record: Record) -> None:
        del self._entries[record]

    def lowest(self, group: Hashable = None) -> list[Record]:
        """The group's lowest record, or nothing if it is empty."""
        heap = self._heaps[group]
        while heap and not self._current(heap[0]):
            heapq.heappop(heap)
        return [heap[0][2]] if heap else []

    def _current(self, entry: Entry) -> bool:
        return self._entries.get(entry[2]) is entry
