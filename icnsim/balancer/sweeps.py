"""The periodic sweeps that upload records to the cloud."""

import math
from collections.abc import Iterable

from icnsim.balancer.cluster import Cluster
from icnsim.balancer.line import SWEEPS, Process
from icnsim.balancer.settings import LONGEST_SYNC_MS, SHORTEST_SYNC_MS, Settings
from icnsim.balancer.vm import VM, Record

ROUNDING = 1e-6  # Of a period. A sweep too many does no harm.


def sweeps(cluster: Cluster) -> Process:
    """At each multiple of the period. Those that can find nothing new are only counted."""
    env, settings, counts = cluster.env, cluster.settings, cluster.counts
    period_s, end_s = settings.sweep_s, cluster.workload.duration_s

    def count(vm: VM, sweeps: int) -> None:
        counts.at_risk += sweeps * vm.unsaved
        if settings.sync:
            total_ms = _shrink(vm) if settings.shrink else sum(vm.sync_total_ms.values())
            counts.sync_ms += sweeps * total_ms
            counts.swept += sweeps * (settings.cache_size - vm.room)

    tick = 1
    while tick * period_s <= end_s:
        yield env.at(tick * period_s, SWEEPS)
        now_s, busy = env.now, []
        for vm in [vm for vm in cluster.vms if vm.sweeping]:
            count(vm, 1)
            for group in _candidates(vm, settings):
                for record in [r for r in group if (now_s - r.since_s) * 1e3 >= r.shrunk_ms]:
                    vm.upload(record)
            vm.sweeping = bool(vm.dirty) or not settings.dirty_only
            busy += [vm] * vm.sweeping
        tick += 1
        if (quiet_s := min(env.peek(), end_s)) > (tick + 1) * period_s:
            groups = (group for vm in busy for group in _candidates(vm, settings))
            due = (r.since_s + r.shrunk_ms / 1e3 for group in groups for r in group)
            skipped = max(math.ceil(min([quiet_s, *due]) / period_s - ROUNDING) - tick, 0)
            tick += skipped
            for vm in busy if skipped else ():
                count(vm, skipped)


def _candidates(vm: VM, settings: Settings) -> list[Iterable[Record]]:
    groups = [vm.dirty] if settings.dirty_only else vm.queues.values()
    return [group.values() for group in groups] if settings.sync else []


def _shrink(vm: VM) -> float:
    """Cap each sync time by a line from 300 ms at the tail to at least 15 s at the head."""
    total_ms = 0.0
    for queue in vm.queues.values():
        last = len(queue) - 1
        for from_tail, record in enumerate(queue.values()):
            span_ms = max(record.sync_ms, LONGEST_SYNC_MS) - SHORTEST_SYNC_MS
            cap_ms = SHORTEST_SYNC_MS + span_ms * (from_tail / last if last else 1)
            record.shrunk_ms = min(record.sync_ms, cap_ms)
            total_ms += record.shrunk_ms
    return total_ms
