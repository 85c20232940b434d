"""Figures by group and by request, which are kept only when they are asked for."""

from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from icnsim.analysis.collect import named
from icnsim.compiled import Tables, number, record, table
from icnsim.engine.state import (
    CACHE_HIT,
    CUSTODIAN_HIT,
    FAILED,
    NONE,
    OUTCOME_NAMES,
    OUTCOMES,
    State,
)
from icnsim.errors import require_memory
from icnsim.units import ratio

if TYPE_CHECKING:
    from icnsim.engine.network import Network

GROUP = record(outcomes=("i8", (len(OUTCOMES),)), delay_s="f8", bytes="f8", hit_bytes="f8")
ROW = record(delay_s="f8", source="i4", outcome="i1")
OTHERS = "(processes)"  # The group of the requests that are not the workload's.


class Ledger(Tables):
    groups = table(GROUP)
    rows = table(ROW)
    others = number(int)

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network, workload, settings = network, network.workload, network.settings
        if settings.group_by:
            self.groups, self.others = (
                np.zeros(len(workload.groups) + 1, GROUP),
                len(workload.groups),
            )
        if settings.per_request:
            require_memory(
                100 * workload.requests, f"a row for each of {workload.requests:,} requests"
            )
            self.rows = np.full(workload.requests, np.array((np.nan, NONE, NONE), ROW))
        network.net.on_end = self.hook("on_end")

    def on_end(self, net: State, packet: int, outcome: int, hit_bytes: int) -> None:
        request, made_for = net.packets[packet], net.made_for[packet]
        delay = net.now - request.sent
        if len(self.rows) and made_for.row != NONE:
            row = self.rows[made_for.row]
            row.outcome, row.source = outcome, request.source
            row.delay_s = np.nan if outcome == FAILED else delay
        if len(self.groups) and request.request >= net.warmup:
            group = self.groups[self.others if made_for.group == NONE else made_for.group]
            group.outcomes[outcome] += 1
            group.delay_s += delay * (outcome != FAILED)
            group.bytes += request.size
            group.hit_bytes += hit_bytes

    def figures(self) -> dict[str, Any]:
        if not len(self.groups):
            return {}
        labels = (*self.network.workload.groups, OTHERS)
        groups = dict(zip(labels, np.asarray(self.groups).tolist(), strict=True))
        if not groups[OTHERS][0].any():
            del groups[OTHERS]
        return {"groups": {label: _group(*group) for label, group in groups.items()}}

    def per_request(self) -> pl.DataFrame:
        """The input's rows. One that has not ended has no outcome, and one that failed no delay."""
        given = self.network.workload.input_rows()
        places = given["request"].to_numpy()
        rows = np.asarray(self.rows)[places]
        own = {
            "outcome": named(rows["outcome"], OUTCOME_NAMES),
            "delay_ms": pl.Series(1000 * rows["delay_s"], nan_to_null=True),
            "source": named(rows["source"], self.network.numbers),
            "warmup": pl.Series(places < self.network.warmup),
        }
        return given.rename({name: f"input_{name}" for name in own}, strict=False).with_columns(
            **own
        )


def _group(outcomes: np.ndarray, delay_s: float, size: float, hit_bytes: float) -> dict[str, Any]:
    counts = outcomes.tolist()
    requests, served = sum(counts), sum(counts) - counts[FAILED]
    return {
        "requests": requests,
        **dict(zip(OUTCOMES, counts, strict=True)),
        "hit_ratio": ratio(counts[CACHE_HIT], requests),
        "byte_hit_ratio": ratio(hit_bytes, size),
        "custodian_load": ratio(counts[CUSTODIAN_HIT], requests),
        "mean_delay_ms": ratio(1000 * delay_s, served),
        "bytes": size,
    }
