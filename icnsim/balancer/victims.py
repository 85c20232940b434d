"""Which record `gol` drops: the one that its forecast values least, once that has beaten LRU."""

import heapq
import math
from collections import OrderedDict, defaultdict
from collections.abc import Hashable

from icnsim.balancer.forecast import Forecast
from icnsim.balancer.vm import VM, Record

Queue = OrderedDict[Record, int]  # From the oldest record on, each with its user's number.
Candidate = tuple[float, int, Record, Queue]  # Its worth, and the time of its last event.
FRESH_EVENTS = 256  # The most after which the tails are valued anew.
DUEL_MEMORY = 0.998  # Some 500 duels.
CERTAINTY = 2.0  # Standard deviations.


class Duels:
    """A sign test of two rules. Where their victims differ, the user who returns first loses."""

    def __init__(self) -> None:
        self.challenger_leads = False
        self._open: dict[Hashable, tuple[Hashable, int]] = {}
        self._lead = self._variance = 0.0

    def start(self, holder: Hashable, challenger: Hashable) -> None:
        if holder != challenger and holder not in self._open and challenger not in self._open:
            self._open |= {holder: (challenger, 1), challenger: (holder, -1)}

    def see(self, user: Hashable) -> None:
        if user in self._open:
            other, point = self._open.pop(user)
            del self._open[other]
            self._lead = self._lead * DUEL_MEMORY + point
            self._variance = self._variance * DUEL_MEMORY**2 + 1
            self.challenger_leads = self._lead > CERTAINTY * math.sqrt(self._variance)


class Victims:
    """Each VM has a queue for each of the forecast's groups, and only their tails are valued."""

    def __init__(self, forecast: Forecast, records: int) -> None:
        self.forecast, self._duels = forecast, Duels()
        self._queues: dict[int, dict[int, Queue]] = defaultdict(lambda: defaultdict(OrderedDict))
        self._queue_of: dict[Record, Queue] = {}
        self._heaps: dict[VM, tuple[int, list[Candidate]]] = {}  # Each with when it is outdated.
        self._fresh_for = min(FRESH_EVENTS, records // 2)

    def see(self, record: Record) -> None:
        if record in self._queue_of:
            del self._queue_of[record][record]
        self._duels.see(record.user)
        number, group = self.forecast.see(record.event)
        queue = self._queue_of[record] = self._queues[record.vm][group]
        queue[record] = number

    def forget(self, record: Record) -> None:
        del self._queue_of.pop(record)[record]

    def choose(self, vm: VM) -> Record:
        oldest, least = min(vm.tails().values(), key=self._since), self._least(vm)[2]
        self._duels.start(oldest.user, least.user)
        return least if self._duels.challenger_leads else oldest

    def cost(self, vm: VM) -> float:
        """Orders full VMs by the victims that they would choose."""
        if self._duels.challenger_leads:
            return self._least(vm)[0]
        return min(map(self._since, vm.tails().values()))

    def _since(self, record: Record) -> int:
        return self.forecast.since[self.forecast.numbers[record.user]]

    def _least(self, vm: VM) -> Candidate:
        outdated_at, heap = self._heaps.get(vm, (0, []))
        while heap and outdated_at > self.forecast.now:
            _, since, record, queue = heap[0]
            if record in queue and self._since(record) == since:
                return heap[0]
            heapq.heappop(heap)
            if queue:
                heapq.heappush(heap, self._tail(queue))
        heap = sorted(self._tail(queue) for queue in self._queues[vm.index].values() if queue)
        self._heaps[vm] = self.forecast.now + self._fresh_for, heap
        return heap[0]

    def _tail(self, queue: Queue) -> Candidate:
        record, number = next(iter(queue.items()))
        return self.forecast.worth(number), self.forecast.since[number], record, queue
