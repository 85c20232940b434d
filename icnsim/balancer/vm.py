"""A VM: a cache of users' records, with a queue for each user type, and its sweeps."""

import math
from collections import OrderedDict
from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from icnsim.balancer.events import PREMIUM, USER_TYPES, Event, Outcome
from icnsim.balancer.mailbox import SWEEPS, Mailbox, Process
from icnsim.balancer.settings import LONGEST_SYNC_MS, SHORTEST_SYNC_MS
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
    """`queues[user_type]` maps users to records, from the tail (least recent) to the head."""

    def __init__(self, index: int, cluster: "Cluster") -> None:
        self.index = index
        self.queues: dict[int, OrderedDict[Hashable, Record]] = {
            user_type: OrderedDict() for user_type in USER_TYPES
        }
        self.room = cluster.settings.cache_size
        self.events = self.unsaved = 0
        self.inbox = Mailbox(cluster.env, self._handle)
        self._cluster, self._settings = cluster, cluster.settings
        self._dirty: dict[Hashable, Record] = {}
        self._sync_total_ms = dict.fromkeys(USER_TYPES, 0.0)
        self._load = self._load_at_s = 0.0
        self._sweeping = False

    @property
    def load(self) -> float:
        """Recent events: each counts 1 at first, and a factor e less every 10 s."""
        return self._load * math.exp((self._load_at_s - self._cluster.env.now) / LOAD_MEMORY_S)

    def tails(self) -> dict[int, Record]:
        """The least recent record of each queue that has one, by user type."""
        return {kind: next(iter(queue.values())) for kind, queue in self.queues.items() if queue}

    def mean_sync_ms(self, user_type: int) -> float:
        return self._sync_total_ms[user_type] / (len(self.queues[user_type]) or 1)

    def _handle(self, event: Event, sync_ms: float) -> None:
        cluster, counts = self._cluster, self._cluster.counts
        record = cluster.records.get(event.user)
        outcome: Outcome
        if record is None:
            outcome = "miss"
            counts.misses += 1
            counts.premium_misses += event.user_type in PREMIUM
            record = self._fetch(event)
        else:
            outcome = "hit" if record.vm == self.index else "mismatch"
            counts.mismatches += outcome == "mismatch"
            cluster.vms[record.vm]._remove(record)
        if not self.room:
            self._evict()
        if self._settings.dirty_only and not record.unsaved:
            record.since_s = event.time_s
        record.event, record.sync_ms, record.shrunk_ms = event, sync_ms, sync_ms
        record.unsaved += 1
        self._insert(record)
        self.events += 1
        counts.premium_events += event.user_type in PREMIUM
        self._load, self._load_at_s = self.load + 1, event.time_s
        if not self._sweeping:
            self._sweeping = True
            cluster.env.process(self._sweeps())
        for observer in cluster.observers:
            observer.on_event(record, outcome)

    def _insert(self, record: Record) -> None:
        user, user_type = record.user, record.event.user_type
        record.vm = self.index
        self.queues[user_type][user] = self._dirty[user] = self._cluster.records[user] = record
        self._sync_total_ms[user_type] += record.sync_ms
        self.unsaved += record.unsaved
        self.room -= 1

    def _remove(self, record: Record) -> None:
        user, user_type = record.user, record.event.user_type
        del self.queues[user_type][user], self._cluster.records[user]
        self._dirty.pop(user, None)
        self._sync_total_ms[user_type] -= record.sync_ms
        self.unsaved -= record.unsaved
        self.room += 1

    def _fetch(self, event: Event) -> Record:
        cluster = self._cluster
        cluster.cloud.fetch(event.user)
        if event.user in cluster.stale:
            cluster.stale.remove(event.user)
            cluster.counts.stale_reads += 1
        return Record(event.user, event, self.index, event.time_s)

    def _evict(self) -> None:
        cluster = self._cluster
        victim = cluster.eviction.choose_victim(self)
        held = isinstance(victim, Record) and cluster.records.get(victim.user) is victim
        if not held or victim.vm != self.index:
            raise PolicyError(f"choose_victim gave {victim!r}, not a record of VM {self.index}")
        if victim.unsaved and self._settings.write_back:
            self._upload(victim)
        if victim.unsaved:
            cluster.counts.lost_updates += victim.unsaved
            cluster.stale.add(victim.user)
        self._remove(victim)
        for observer in cluster.observers:
            observer.on_evict(victim)

    def _upload(self, record: Record) -> None:
        self._cluster.cloud.upload(record.user, record.unsaved)
        self._cluster.balancer.on_upload(record)
        self._dirty.pop(record.user, None)
        self.unsaved -= record.unsaved
        record.unsaved, record.since_s = 0, self._cluster.env.now

    def _sweeps(self) -> Process:
        """Sweep at each multiple of the period, while there can be anything to upload."""
        env, settings = self._cluster.env, self._settings
        tick = math.floor(env.now / settings.sweep_s)
        tick += (tick + 1) * settings.sweep_s <= env.now  # The division can round down.
        while self._dirty or not settings.dirty_only:
            tick += 1
            yield env.at(tick * settings.sweep_s, SWEEPS)
            self._cluster.counts.at_risk += self.unsaved
            if settings.sync:
                self._sweep(env.now)
        self._sweeping = False

    def _sweep(self, now_s: float) -> None:
        counts, settings = self._cluster.counts, self._settings
        counts.sync_ms += self._shrink() if settings.shrink else sum(self._sync_total_ms.values())
        counts.swept += settings.cache_size - self.room
        for group in [self._dirty] if settings.dirty_only else self.queues.values():
            for record in [r for r in group.values() if (now_s - r.since_s) * 1e3 >= r.shrunk_ms]:
                self._upload(record)

    def _shrink(self) -> float:
        """Cap each sync time by a line from 300 ms at the tail to at least 15 s at the head."""
        total_ms = 0.0
        for queue in self.queues.values():
            last = len(queue) - 1
            for from_tail, record in enumerate(queue.values()):
                span_ms = max(record.sync_ms, LONGEST_SYNC_MS) - SHORTEST_SYNC_MS
                cap_ms = SHORTEST_SYNC_MS + span_ms * (from_tail / last if last else 1)
                record.shrunk_ms = min(record.sync_ms, cap_ms)
                total_ms += record.shrunk_ms
        return total_ms
