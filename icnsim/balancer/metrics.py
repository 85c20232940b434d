"""The figures of a run."""

import math
from typing import Any

import numpy as np
import polars as pl

from icnsim.balancer.cluster import Cluster

SAMPLES = 150  # A multiple of 3, since imbalance is taken by thirds.


def sample(cluster: Cluster) -> dict[str, Any]:
    """A row of the timeline: totals so far."""
    return {
        **cluster.balancer.report(),
        "time_s": float(cluster.env.now),
        "events": sum(vm.events for vm in cluster.vms),
        "misses": cluster.counts.misses,
        "mismatches": cluster.counts.mismatches,
        "downloaded_bytes": cluster.cloud.downloaded_bytes,
        "uploaded_bytes": cluster.cloud.uploaded_bytes,
        "lost_updates": cluster.counts.lost_updates,
        "unsaved_updates": sum(vm.unsaved for vm in cluster.vms),
        **{f"events_vm_{vm.index}": vm.events for vm in cluster.vms},
    }


def timeline(samples: list[dict[str, Any]]) -> pl.DataFrame:
    """The samples, each with the miss ratio since the one before."""
    misses, events = (
        pl.col(name) - pl.col(name).shift(fill_value=0) for name in ("misses", "events")
    )
    table = pl.DataFrame(samples, infer_schema_length=None)
    table = table.with_columns(miss_ratio=(misses / events).fill_nan(None))
    return table.select("time_s", "miss_ratio", pl.exclude("time_s", "miss_ratio"))


def summary(cluster: Cluster, samples: list[dict[str, Any]]) -> dict[str, Any]:
    counts, settings = cluster.counts, cluster.settings
    events = sum(vm.events for vm in cluster.vms)
    return {
        "events": events,
        "hits": events - counts.misses - counts.mismatches,
        "mismatches": counts.mismatches,
        "misses": counts.misses,
        "miss_ratio": _ratio(counts.misses, events),
        "premium_miss_ratio": _ratio(counts.premium_misses, counts.premium_events),
        "mismatch_ratio": _ratio(counts.mismatches, events),
        "misses_per_vm_epoch": _ratio(20 * counts.misses, events * settings.vms),
        "downloaded_bytes": cluster.cloud.downloaded_bytes,
        "uploaded_bytes": cluster.cloud.uploaded_bytes,
        "migrated_bytes": counts.mismatches * settings.record_bytes,
        "mean_sync_ms": _ratio(counts.sync_ms, counts.swept),
        "saved_updates": sum(cluster.cloud.saved.values()),
        "unsaved_updates": sum(vm.unsaved for vm in cluster.vms),
        "lost_updates": counts.lost_updates,
        "stale_reads": counts.stale_reads,
        "updates_at_risk": _ratio(counts.at_risk, math.floor(cluster.env.now / settings.sweep_s)),
        "imbalance": _imbalance(samples, settings.vms),
        "events_by_vm": [vm.events for vm in cluster.vms],
    }


def _imbalance(samples: list[dict[str, Any]], vms: int) -> float | None:
    """The busiest VM's events over the mean, in the worst third of the run."""
    ends = samples[SAMPLES // 3 - 1 :: SAMPLES // 3]
    thirds = np.diff(
        [[end[f"events_vm_{vm}"] for vm in range(vms)] for end in ends], axis=0, prepend=0
    )
    return max((float(third.max() / third.mean()) for third in thirds if third.any()), default=None)


def _ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None
