"""A workload from a user's table, with one event per row."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Literal

import numpy as np
import polars as pl

from icnsim.balancer.events import CHUNK, EVENT_TYPES, SERVICE, USER_TYPES, Event, Workload
from icnsim.errors import InputError, require_memory
from icnsim.names import Options, validate
from icnsim.textfiles import read_table
from icnsim.textfiles.rows import Rows, plain_ids
from icnsim.workload.catalogue import Catalogue
from icnsim.workload.columns import listing
from icnsim.workload.formats import frame_table
from icnsim.workload.table import Clock

REQUIRED = ("time", "user")
# The optional columns: their values, and the one that stands in when the column is absent.
KINDS = {"user_type": (USER_TYPES, 4), "event_type": (EVENT_TYPES, SERVICE)}
BYTES_PER_EVENT = 40  # At the peak, while sorting. A run keeps 14.


class FileOptions(Options):
    time_unit: Literal["s", "ms", "us", "ns"] = "s"
    encoding: str = "utf-8"


def from_file(path: Path, given: dict[str, Any]) -> Workload:
    options = validate(FileOptions, given, str(path))
    return _read(str(path), read_table(path, REQUIRED, options.encoding), options.time_unit)


def from_frame(frame: Any) -> Workload:
    table = frame_table(frame)
    if missing := [name for name in REQUIRED if name not in table.columns]:
        raise InputError(f"table: it needs these columns too: {', '.join(missing)}")
    return _read("table", table.batches, "s")


def _read(source: str, batches: Iterable[Rows], time_unit: str) -> Workload:
    clock, users = Clock("time", time_unit), Catalogue("user")
    parts, count, columns = [], 0, []
    for rows in batches:
        if len(rows.frame):
            count, columns = count + len(rows.frame), rows.frame.columns
            require_memory(count * BYTES_PER_EVENT, f"{source}: {count:,} events")
            kinds = (_kinds(rows, column) for column in KINDS)
            parts.append((clock.read(rows), users.add(rows)[0].astype(np.int32), *kinds))
    if not parts:
        raise InputError(f"{source}: there are no events")
    table = [np.concatenate(column) for column in zip(*parts, strict=True)]
    if not clock.in_order:
        order = np.argsort(table[0], kind="stable")
        table = [column[order] for column in table]
    table[0] = (table[0] - clock.first).round(6)  # An epoch time holds nothing finer.
    names = users.frame.to_series().to_list()

    def events() -> Iterator[Event]:
        for start in range(0, count, CHUNK):
            times, who, *kinds = (column[start : start + CHUNK].tolist() for column in table)
            yield from map(Event, times, map(names.__getitem__, who), *kinds)

    notes = ["the rows are replayed in time order, not as listed"] * (not clock.in_order)
    for column, (values, default) in KINDS.items():
        notes += [f"no {column} column, so each is {values[default]}"] * (column not in columns)
    if unused := [column for column in columns if column not in (*REQUIRED, *KINDS)]:
        notes.append(f"columns not used: {listing(unused)}")
    return Workload(source, float(table[0][-1]), events, notes=tuple(notes))


def _kinds(rows: Rows, column: str) -> np.ndarray:
    """By number or by name, whatever its case and spacing. `Attach request` is `attach`."""
    values, default = KINDS[column]
    if column not in rows.frame.columns:
        return np.full(len(rows.frame), default, np.int8)
    text = plain_ids(rows.text(column)).str.to_lowercase().str.replace_all(r"[\s_-]+", "-")
    text = text.str.replace("-(request|update)$", "")
    known = {key: number for number, name in values.items() for key in (name, str(number))}
    numbers = text.replace_strict(known, default=None, return_dtype=pl.Int8)
    choices = f"{', '.join(values.values())}, or 1 to {len(values)}"
    rows.refuse(numbers.is_null(), column, f"is not one of {choices}")
    return numbers.to_numpy()
