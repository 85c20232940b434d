"""A table's rows as numbers, in time order. The network and the load balancer both read so."""

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np

from icnsim.errors import InputError
from icnsim.textfiles.file import shorten
from icnsim.textfiles.layout import column_key
from icnsim.textfiles.rows import Rows
from icnsim.workload.clock import Clock
from icnsim.workload.columns import TableOptions, listing
from icnsim.workload.formats import Table
from icnsim.workload.operations import MOST_REQUESTS
from icnsim.workload.spool import Spool
from icnsim.workload.stream import EPOCH_S
from icnsim.workload.ticks import Spreader, coarse_tick, common_tick, floored

SLOT_S = 0.01

Columns = dict[str, np.ndarray]


class Records:
    """`convert` numbers a batch's rows. `check` refuses what it would, and changes nothing."""

    def __init__(
        self,
        table: Table,
        options: TableOptions,
        roles: dict[str, str],
        batches: Iterable[Rows],
        check: Callable[[Rows], object],
        convert: Callable[[Rows], Columns],
    ) -> None:
        self.clock = clock = Clock(roles, options) if "time" in roles else None
        self.spool = Spool()
        for rows in batches:
            rows = table.bad.sift(rows, lambda rows: (check(rows), clock and clock.read(rows)))
            if rows.frame.is_empty():
                continue
            columns = convert(rows)
            if clock:
                columns["time"] = clock.read(rows)
                clock.include(columns["time"])
            self.spool.append(columns)
            if self.spool.count > MOST_REQUESTS:
                raise InputError(f"{table.source}: more than the limit of {MOST_REQUESTS:,} rows")
        self.count = self.spool.count
        self.tick_s: float | None = None
        self._coarsen: Callable[[Any], Any] = np.asarray
        self.notes = [*table.notes, *table.bad.notes(self.count)]
        if not clock:
            self.notes.append(f"no times, so one request every {SLOT_S * 1000:g} ms")
        elif self.count:
            recorded = table.log or clock.is_calendar or "count" in roles
            self._put_in_order(clock, None if options.simultaneous else recorded)

    def _put_in_order(self, clock: Clock, recorded: bool | None) -> None:
        if not clock.in_order:
            self.spool = self.spool.by_time()
            self.notes.append("the rows are replayed in time order, not as listed")
        if recorded is not None:
            self.tick_s = coarse_tick((chunk["time"] for chunk in self.spool.chunks()), recorded)
            common_s = common_tick(chunk["time"] for chunk in self.spool.chunks())
            if common_s and common_s > (self.tick_s or 0):
                self.tick_s, self._coarsen = common_s, partial(floored, tick_s=common_s)
        if self.tick_s:
            self.notes.append(
                f"rows that share a tick of {self.tick_s:g} s are spread over it, in the order"
                " given (the option simultaneous=true keeps them together)"
            )

    def chunks(self, start_s: float) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The times at which they are replayed, counted from `start_s`, and the records."""
        spreader = Spreader(self.spool.column("time"), self._coarsen) if self.tick_s else None
        done = 0
        for records in self.spool.chunks():
            if self.clock:
                ticks = self._coarsen(records["time"])
                times = ticks - start_s
                times = times.round(6) if start_s > EPOCH_S else times
            else:
                times = np.arange(done, done := done + len(records)) * SLOT_S
            if spreader and self.tick_s:
                times = np.maximum(times + self.tick_s * spreader.shares(ticks), 0)
            yield times, records


def column_notes(table: Table, roles: dict[str, str], others: Collection[str] = ()) -> list[str]:
    """Which column was taken for what, and which were not used."""
    notes = [
        f"the column {shorten(column)} is the {role}"
        for role, column in roles.items()
        if column_key(column) != role
    ]
    unused = [name for name in table.columns if name not in (*roles.values(), *others)]
    return notes + [f"columns not used: {listing(unused)}"] * bool(unused)
