"""What a full VM drops."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable
from itertools import product

from icnsim.balancer.base import Eviction
from icnsim.balancer.events import ATTACH, USER_TYPES, Event, Outcome
from icnsim.balancer.ranking import Ranking
from icnsim.balancer.vm import VM, Record

STATES = list(product(USER_TYPES, (False, True)))
ACTIVITY_MEMORY_S = 60.0


def state_of(event: Event) -> tuple[int, bool]:
    return event.user_type, event.attached


def _oldest(records: Iterable[Record]) -> Record:
    return min(records, key=lambda record: record.event.time_s)


class RandomQueue(Eviction):
    """The paper's rule: the tail of a random queue."""

    def choose_victim(self, vm: VM) -> Record:
        return self.random.choice(list(vm.tails().values()))


class Lru(Eviction):
    """The VM's least recent record."""

    def choose_victim(self, vm: VM) -> Record:
        return _oldest(vm.tails().values())


class Lfu(Eviction):
    """The record whose user has sent the fewest events so far."""

    def on_start(self) -> None:
        self._events: Counter[Hashable] = Counter()
        self._ranking = Ranking()

    def choose_victim(self, vm: VM) -> Record:
        return self._ranking.lowest(vm.index)[0]

    def on_event(self, record: Record, outcome: Outcome) -> None:
        self._events[record.user] += 1
        self._ranking.set(record, self._events[record.user], record.vm)

    def on_evict(self, record: Record) -> None:
        self._ranking.remove(record)


class Activity:
    """Events per user and second in one state, both fading by a factor e in 60 s."""

    def __init__(self) -> None:
        self.users = 0
        self.events = self._user_s = self._at_s = 0.0

    def advance(self, now_s: float) -> None:
        kept = math.exp((self._at_s - now_s) / ACTIVITY_MEMORY_S)
        self.events *= kept
        self._user_s = self._user_s * kept + self.users * ACTIVITY_MEMORY_S * (1 - kept)
        self._at_s = now_s

    def rate(self, now_s: float) -> float:
        self.advance(now_s)
        return self.events / self._user_s if self._user_s else 0.0


class LeastActive(Eviction):
    """The tail whose state (its type, and whether it is attached) has the least activity."""

    def on_start(self) -> None:
        self._activity = {state: Activity() for state in STATES}
        self._of_user: dict[Hashable, Activity] = {}

    def choose_victim(self, vm: VM) -> Record:
        """Of attached tails the oldest goes: it is the likeliest to hold up idle records."""
        tails = vm.tails().values()
        victim = min(tails, key=self.rate)
        return _oldest(r for r in tails if r.event.attached) if victim.event.attached else victim

    def rate(self, record: Record) -> float:
        return self._of_user[record.user].rate(self.cluster.env.now)

    def on_event(self, record: Record, outcome: Outcome) -> None:
        if before := self._of_user.get(record.user):
            before.advance(self.cluster.env.now)
            before.events += 1
            before.users -= 1
        after = self._of_user[record.user] = self._activity[state_of(record.event)]
        after.advance(self.cluster.env.now)
        after.users += 1


class LeastActiveUser(LeastActive):
    """Any record of the VM. An idle user's activity is scaled by how often it has attached."""

    def on_start(self) -> None:
        super().on_start()
        self._ranking = Ranking()
        self._attaches: Counter[Hashable] = Counter()
        self._attaches_of_type: Counter[int] = Counter()

    def choose_victim(self, vm: VM) -> Record:
        lowest = (r for state in STATES for r in self._ranking.lowest((vm.index, state)))
        return min(lowest, key=self.rate)

    def rate(self, record: Record) -> float:
        user_type, attached = state_of(record.event)
        if attached:
            return super().rate(record)
        users = self._activity[user_type, False].users + self._activity[user_type, True].users
        mean = self._attaches_of_type[user_type] / users
        return super().rate(record) * (self._attaches[record.user] + 2) / (mean + 2)

    def on_event(self, record: Record, outcome: Outcome) -> None:
        super().on_event(record, outcome)
        event = record.event
        if event.event_type == ATTACH:
            self._attaches[event.user] += 1
            self._attaches_of_type[event.user_type] += 1
        key = 0 if event.attached else self._attaches[event.user]
        self._ranking.set(record, key, (record.vm, state_of(event)))

    def on_evict(self, record: Record) -> None:
        self._ranking.remove(record)
