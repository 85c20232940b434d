"""A VM: a cache of users' records, with a queue for each user type."""

import math
from collections import OrderedDict
from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from icnsim.balancer.events import PREMIUM, USER_TYPES, Event, Outcome
from icnsim.errors import PolicyError

if TYPE_CHECKING:
    from icnsim.balancer.cluster import Cluster

LOAD_MEMORY_S = 10.0


@dataclass(slots=True, eq=False)
class Record:
    """A user's data in a VM."""

    user: Hashable
    event: Event  # The user's latest.
    vm: int
    since_s: float  # When the sync timer started.
    sync_ms: float = 0.0
    shrunk_ms: float = 0.0
    unsaved: int = 0


class VM:
    """`queues[user_type]` maps users to records, from the tail (least recent) to the head.

    `events` counts those sent to it, and `backlog` those of them that are not served yet.
    """

    def __init__(self, index: int, cluster: Cluster) -> None:
        self.index = index
        self.queues: dict[int, OrderedDict[Hashable, Record]] = {
            user_type: OrderedDict() for user_type in USER_TYPES
        }
        self.dirty: dict[Hashable, Record] = {}
        self.sync_total_ms = dict.fromkeys(USER_TYPES, 0.0)
        self.room = cluster.settings.cache_size
        self.events = self.backlog = self.unsaved = 0
        self.crashed = self.drained = self.sweeping = False
        self._cluster, self._settings = cluster, cluster.settings
        self._load = self._load_at_s = 0.0

    @property
    def up(self) -> bool:
        """Whether it takes new events."""
        return not (self.crashed or self.drained)

    @property
    def load(self) -> float:
        """Recent events: each counts 1 at first, and a factor e less every 10 s."""
        return self._load * math.exp((self._load_at_s - self._cluster.env.now) / LOAD_MEMORY_S)

    def tails(self) -> dict[int, Record]:
        """The least recent record of each queue that has one, by user type."""
        return {kind: next(iter(queue.values())) for kind, queue in self.queues.items() if queue}

    def mean_sync_ms(self, user_type: int) -> float:
        return self.sync_total_ms[user_type] / (len(self.queues[user_type]) or 1)

    def count(self, event: Event) -> None:
        self.events += 1
        self._load, self._load_at_s = self.load + 1, event.time_s

    def update(self, event: Event, sync_ms: float) -> None:
        """Store the event in its user's record, which is taken from wherever it is."""
        cluster, counts, now_s = self._cluster, self._cluster.counts, self._cluster.env.now
        record, fetched_bytes = cluster.records.get(event.user), None
        outcome: Outcome
        if record is None:
            outcome = "miss"
            counts.misses += 1
            counts.premium_misses += event.user_type in PREMIUM
            fetched_bytes = cluster.cloud.fetch(event.user)
            record = Record(event.user, event, self.index, now_s)
        else:
            outcome = "hit" if record.vm == self.index else "mismatch"
            counts.mismatches += outcome == "mismatch"
            cluster.vms[record.vm]._remove(record)
        if not self.room:
            self._drop(self._victim(), self._settings.write_back)
        if self._settings.dirty_only and not record.unsaved:
            record.since_s = now_s
        record.event, record.sync_ms, record.shrunk_ms = event, sync_ms, sync_ms
        record.unsaved += 1
        self._insert(record)
        self.sweeping = True
        counts.served += 1
        counts.premium_served += event.user_type in PREMIUM
        for observer in cluster.observers:
            observer.on_event(record, outcome)
        if fetched_bytes is not None:
            cluster.balancer.on_download(event.user, fetched_bytes)

    def upload(self, record: Record) -> None:
        self._cluster.cloud.upload(record.user, record.unsaved)
        self._cluster.balancer.on_upload(record)
        self.dirty.pop(record.user, None)
        self.unsaved -= record.unsaved
        record.unsaved, record.since_s = 0, self._cluster.env.now

    def empty(self, save: bool) -> None:
        for record in [record for queue in self.queues.values() for record in queue.values()]:
            self._drop(record, save)

    def _insert(self, record: Record) -> None:
        user, user_type = record.user, record.event.user_type
        record.vm = self.index
        self.queues[user_type][user] = self.dirty[user] = self._cluster.records[user] = record
        self.sync_total_ms[user_type] += record.sync_ms
        self.unsaved += record.unsaved
        self.room -= 1

    def _remove(self, record: Record) -> None:
        user, user_type = record.user, record.event.user_type
        del self.queues[user_type][user], self._cluster.records[user]
        self.dirty.pop(user, None)
        self.sync_total_ms[user_type] -= record.sync_ms
        self.unsaved -= record.unsaved
        self.room += 1

    def _victim(self) -> Record:
        victim = self._cluster.eviction.choose_victim(self)
        held = isinstance(victim, Record) and self._cluster.records.get(victim.user) is victim
        if not held or victim.vm != self.index:
            raise PolicyError(f"choose_victim gave {victim!r}, not a record of VM {self.index}")
        return victim

    def _drop(self, record: Record, save: bool) -> None:
        cluster = self._cluster
        if record.unsaved and save:
            self.upload(record)
        if record.unsaved:
            cluster.counts.lost_updates += record.unsaved
            cluster.cloud.stale.add(record.user)
        self._remove(record)
        for observer in cluster.observers:
            observer.on_evict(record)
