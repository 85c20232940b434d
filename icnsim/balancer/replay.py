"""A workload from a user's table, with one event per row."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from icnsim.balancer.events import CHUNK, EVENT_TYPES, SERVICE, USER_TYPES, Event, Workload
from icnsim.errors import InputError
from icnsim.names import validate
from icnsim.textfiles.file import File
from icnsim.textfiles.rows import Rows, plain_ids
from icnsim.workload.catalogue import Catalogue
from icnsim.workload.columns import CLIENTS, TIMES, Column, TableOptions
from icnsim.workload.formats import Table, open_trace, read_frame
from icnsim.workload.records import Columns, Records, column_notes

# The optional columns: their values, and the one that stands in when the column is absent.
KINDS = {"user_type": (USER_TYPES, 4), "event_type": (EVENT_TYPES, SERVICE)}
ROLES = {"user": ("user", "imsi", *CLIENTS), **TIMES, **{kind: (kind,) for kind in KINDS}}


class EventOptions(TableOptions):
    ROLES = ROLES
    KEY = "user"

    user: Column = None
    user_type: Column = None
    event_type: Column = None


def from_file(path: Path, given: dict[str, Any]) -> Workload:
    options = validate(EventOptions, given, str(path))
    return _read(open_trace(File(path, options.encoding), options), options)


def from_frame(frame: Any, given: dict[str, Any]) -> Workload:
    options = validate(EventOptions, given, "table")
    return _read(read_frame(frame, options), options)


def _read(table: Table, options: EventOptions) -> Workload:
    roles = options.roles(table.source, table.columns)
    if "time" not in roles:
        raise options.missing(table.source, "time", table.columns)
    table.unwanted.update(set(table.columns) - set(roles.values()))
    users = Catalogue(roles["user"])

    def kinds(rows: Rows) -> Columns:
        return {kind: _kinds(rows, kind, roles.get(kind)) for kind in KINDS}

    records = Records(
        table,
        options,
        roles,
        table.batches,
        lambda rows: (rows.ids(users.key), kinds(rows)),
        lambda rows: {"user": users.add(rows)[0], **kinds(rows)},
    )
    if not (records.count and records.clock):
        raise InputError(f"{table.source}: there are no events")
    names, start_s = users.frame.to_series().to_list(), records.clock.first

    def events() -> Iterator[Event]:
        for times, chunk in records.chunks(start_s):
            columns = [times.round(6), chunk["user"], *(chunk[kind] for kind in KINDS)]
            for start in range(0, len(times), CHUNK):
                when, who, *types = (column[start : start + CHUNK].tolist() for column in columns)
                yield from map(Event, when, map(names.__getitem__, who), *types, strict=True)

    notes = list(records.notes)
    for kind, (values, default) in KINDS.items():
        notes += [f"no {kind} column, so each is {values[default]}"] * (kind not in roles)
    duration_s = float(max(times[-1] for times, _ in records.chunks(start_s)).round(6))
    return Workload(table.source, duration_s, events, notes=(*notes, *column_notes(table, roles)))


def _kinds(rows: Rows, kind: str, column: str | None) -> np.ndarray:
    """By number or by name, whatever its case and spacing. `Attach request` is `attach`."""
    values, default = KINDS[kind]
    if column is None:
        return np.full(len(rows.frame), default, np.int8)
    text = plain_ids(rows.text(column)).str.to_lowercase().str.replace_all(r"[\s_-]+", "-")
    text = text.str.replace("-(request|update)$", "")
    known = {key: number for number, name in values.items() for key in (name, str(number))}
    numbers = text.replace_strict(known, default=None, return_dtype=pl.Int8)
    choices = f"{', '.join(values.values())}, or 1 to {len(values)}"
    rows.refuse(numbers.is_null(), column, f"is not one of {choices}")
    return numbers.to_numpy()
