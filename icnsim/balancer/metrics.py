"""The figures of a run."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from icnsim.balancer.cluster import Cluster
from icnsim.balancer.line import MONITOR, Process
from icnsim.units import ratio

SAMPLES = 150  # A multiple of 3, since imbalance is taken by thirds.
Progress = Callable[[int, int], object]


class Monitor:
    """Samples the cluster at even steps. The last waits until no event is under way."""

    def __init__(self, cluster: Cluster) -> None:
        self.progress: Progress | None = None
        self._cluster = cluster
        self._samples: list[dict[str, Any]] = []
        self._thirds = [(0, 0.0)]  # The counts `busiest` and `fair_share` at their ends.
        self._served = 0

    def watch(self) -> Process:
        cluster, env, counts = self._cluster, self._cluster.env, self._cluster.counts
        for step in range(1, SAMPLES + 1):
            yield env.at(cluster.workload.duration_s * (step / SAMPLES), MONITOR)
            while step == SAMPLES and counts.served + counts.failed < counts.events:
                yield env.at(env.peek(), MONITOR)
            self._samples.append(self._sample())
            if step % (SAMPLES // 3) == 0:
                cluster.end_span()
                self._thirds.append((counts.busiest, counts.fair_share))
            if self.progress:
                self.progress(step, SAMPLES)

    def timeline(self) -> pl.DataFrame:
        """Totals so far, and the miss ratio and latency of events served since the row before."""
        table = pl.DataFrame(self._samples, infer_schema_length=None)
        misses = pl.col("misses") - pl.col("misses").shift(fill_value=0)
        table = table.with_columns(
            pl.col("^events_vm_.*$").fill_null(0),
            pl.col("^.*_latency_ms$").cast(pl.Float64),
            miss_ratio=(misses / pl.col("served")).fill_nan(None),
        )
        return table.select("time_s", "miss_ratio", pl.exclude("time_s", "miss_ratio", "served"))

    def summary(self) -> dict[str, Any]:
        cluster, cloud = self._cluster, self._cluster.cloud
        counts, settings, duration_s = cluster.counts, cluster.settings, cluster.workload.duration_s
        latencies_ms = np.array(cluster.transit.latencies_ms)
        premium_ms = latencies_ms[np.array(cluster.transit.premium, bool)]
        busiest, fair = np.diff(self._thirds, axis=0).T
        busiest_s = float(busiest.max(initial=0)) * settings.service_ms / 1e3
        return {
            "events": counts.events,
            "hits": counts.served - counts.misses - counts.mismatches,
            "mismatches": counts.mismatches,
            "misses": counts.misses,
            "failed": counts.failed,
            "miss_ratio": ratio(counts.misses, counts.served),
            "premium_miss_ratio": ratio(counts.premium_misses, counts.premium_served),
            "mismatch_ratio": ratio(counts.mismatches, counts.served),
            "misses_per_vm_epoch": ratio(20 * counts.misses, counts.served * settings.vms),
            **_latency(latencies_ms, counts.served),
            **_latency(premium_ms, counts.premium_served, "premium_"),
            "downloaded_bytes": cloud.downloaded_bytes,
            "uploaded_bytes": cloud.uploaded_bytes,
            "migrated_bytes": counts.mismatches * settings.record_bytes,
            "mean_sync_ms": ratio(counts.sync_ms, counts.swept),
            "saved_updates": sum(cloud.saved.values()),
            "unsaved_updates": sum(vm.unsaved for vm in cluster.vms),
            "lost_updates": counts.lost_updates,
            "stale_reads": cloud.stale_reads,
            "updates_at_risk": ratio(counts.at_risk, math.floor(duration_s / settings.sweep_s)),
            "imbalance": max((busiest[fair > 0] / fair[fair > 0]).tolist(), default=None),
            "peak_load": ratio(busiest_s, duration_s / 3),
            "events_by_vm": [vm.events for vm in cluster.vms],
        }

    def _sample(self) -> dict[str, Any]:
        cluster, counts = self._cluster, self._cluster.counts
        before, self._served = self._served, counts.served
        return {
            **cluster.balancer.report(),
            "time_s": float(cluster.env.now),
            "events": counts.events,
            "served": counts.served - before,
            "misses": counts.misses,
            "mismatches": counts.mismatches,
            "failed": counts.failed,
            **_latency(np.array(cluster.transit.latencies_ms[before:]), counts.served - before),
            "downloaded_bytes": cluster.cloud.downloaded_bytes,
            "uploaded_bytes": cluster.cloud.uploaded_bytes,
            "lost_updates": counts.lost_updates,
            "unsaved_updates": sum(vm.unsaved for vm in cluster.vms),
            "vms_up": len(cluster.live),
            **{f"events_vm_{vm.index}": vm.events for vm in cluster.vms},
        }


def _latency(times_ms: np.ndarray, served: int, prefix: str = "") -> dict[str, float | None]:
    """Where nothing takes time, no times are kept."""
    mean = p99 = 0.0 if served else None
    if len(times_ms):
        mean, p99 = float(times_ms.mean()), float(np.quantile(times_ms, 0.99))
    return {f"{prefix}mean_latency_ms": mean, f"{prefix}p99_latency_ms": p99}
