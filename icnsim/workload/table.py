"""A workload from a table with one request per row."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from icnsim.errors import InputError
from icnsim.textfiles.file import shorten
from icnsim.textfiles.layout import column_key
from icnsim.textfiles.rows import Rows, plain_ids
from icnsim.workload.catalogue import Catalogue, as_features
from icnsim.workload.columns import (
    PER_SECOND,
    TraceOptions,
    assign_roles,
    find_column,
    listing,
    time_unit,
)
from icnsim.workload.formats import Table
from icnsim.workload.spool import Spool
from icnsim.workload.stream import EPOCH_S, Chunk, Workload, labelled
from icnsim.workload.ticks import Spreader, coarse_tick

SLOT_S = 0.01
MOST_REQUESTS = 10**10
LATEST_S = 1e11  # The year 5138. Later times are in a smaller unit.
LONGEST_WAIT_S = 3600


def from_table(
    table: Table,
    options: TraceOptions,
    features: Sequence[str] | None,
    items: Table | None = None,
    group_by: str | None = None,
    keep_rows: bool = False,
) -> Workload:
    """`items` has a row per content, in which features are looked for too."""
    roles = assign_roles(table.source, table.columns, options)
    chosen = _choose(table, items, table.features if features is None else features, roles)
    own = [name for name in chosen if name in table.columns]
    custodian = [roles["custodian"]] if "custodian" in roles else []
    contents = Catalogue(roles["content"], list(dict.fromkeys([*own, *custodian])))
    clock = Clock(roles["time"], time_unit(roles["time"], options)) if "time" in roles else None
    grouping = group_by and _group_column(group_by, table, items, roles)
    groups = Catalogue(grouping) if grouping in table.columns and grouping else None
    kept: list[pl.DataFrame] | None = [] if keep_rows else None
    spool, origins = _read(table, roles, contents, clock, groups, kept)
    described = contents.frame
    del contents
    guessed = options.content is None and column_key(roles["content"]) == "id"
    if guessed and len(described) == spool.count > 9 and len(table.columns) > len(roles):
        raise InputError(
            f"{table.source}: no id repeats, so it may number the rows: write FILE:content=COLUMN"
        )
    if clock and not clock.in_order:
        spool = spool.by_time()

    tick_s = None
    if clock and not options.simultaneous:
        dated = clock.kind != "number" or clock.first > EPOCH_S
        tick_s = coarse_tick((records["time"] for records in spool.chunks()), dated)

    notes = [*table.notes, *_column_notes(table, roles, [*own, grouping or ""])]
    if tick_s:
        notes.append(
            f"requests that share a tick of {tick_s:g} s are spread over it, in the order given"
            " (simultaneous=true keeps them together)"
        )
    notes += clock.notes() if clock else [f"no times, so one request every {SLOT_S * 1000:g} ms"]
    if items:
        wanted = [name for name in chosen if name not in own]
        wanted += [grouping] if grouping and not groups and grouping not in wanted else []
        described = described.hstack(_look_up(described.to_series(), items, options, wanted, notes))
    columns = [described.to_series().alias("content")]
    for name in chosen:
        made, remarks = as_features(table.source, described[name])
        columns += made
        notes += remarks
    names = tuple(column.name for column in columns[1:])
    columns += [plain_ids(described[name]).alias("custodian") for name in custodian]

    labels: tuple[str, ...] = ()
    group_of = None
    if grouping:
        labels, group_of = labelled((groups.frame if groups else described)[grouping])

    def input_rows() -> pl.DataFrame:
        places = np.empty(spool.count, np.int64)
        places[spool.column("row")] = np.arange(spool.count)
        rows = pl.concat(kept or []).rename({"request": "request_given"}, strict=False)
        return pl.DataFrame([*map(_typed, rows), pl.Series("request", places)])

    def chunks() -> Iterator[Chunk]:
        rng, done = np.random.default_rng(0), 0
        spreader = Spreader(spool.column("time")) if tick_s else None
        for records in spool.chunks():
            count, done = len(records), done + len(records)
            time = (
                clock.shifted(records["time"]) if clock else np.arange(done - count, done) * SLOT_S
            )
            yield Chunk(
                time + tick_s * spreader.shares(records["time"]) if spreader and tick_s else time,
                records["content"],
                rng.integers(2**32, size=count) if origins is None else records["origin"],
                records["size"] if "size_bytes" in roles else None,
                None if group_of is None else group_of[records["group" if groups else "content"]],
            )

    frame = pl.DataFrame(columns)
    return Workload(
        table.source,
        spool.count,
        frame,
        chunks,
        names,
        origins,
        notes=notes,
        advice=table.advice,
        group_by=group_by,
        groups=labels,
        inputs=input_rows if keep_rows else None,
        start_s=clock.start if clock else 0.0,
        tick_s=tick_s,
    )


def _group_column(name: str, table: Table, items: Table | None, roles: dict[str, str]) -> str:
    columns = [*table.columns, *(items.columns if items else ())]
    column = find_column(name, columns) or roles.get(name)
    if column is None:
        raise InputError(f"{table.source}: no column {name!r} (columns: {listing(columns)})")
    return column


def _typed(values: pl.Series) -> pl.Series:
    """Text as numbers, where all of it is and no id such as `007` would change."""
    if values.dtype != pl.String or values.str.contains(r"^0\d|^\d{16,}$").any():
        return values
    numbers = (values.cast(dtype, strict=False) for dtype in (pl.Int64, pl.Float64))
    return next((each for each in numbers if each.null_count() == values.null_count()), values)


class Clock:
    """Reads a column of times, and learns their range and order."""

    def __init__(self, column: str, unit: str | None) -> None:
        self.column, self.unit, self.kind = column, unit, ""
        self.first, self.last, self.in_order = np.inf, -np.inf, True

    def read(self, rows: Rows) -> np.ndarray:
        self.kind = self.kind or rows.time_kind(self.column)
        times = rows.seconds(self.column, self.kind)
        if self.kind == "number":
            if column_key(self.column).startswith("date") and not self.unit:
                cause = "could be a calendar date: write an ISO date, or FILE:time_unit=s"
                rows.refuse(times < EPOCH_S, self.column, cause)
            times = times / PER_SECOND[self.unit or "s"]
            cause = "is too large for seconds: write FILE:time_unit=ms, us or ns"
            rows.refuse(np.abs(times) > LATEST_S, self.column, cause)
        self.in_order &= bool(times[0] >= self.last and (times[1:] >= times[:-1]).all())
        self.first, self.last = min(self.first, times.min()), max(self.last, times.max())
        return times

    @property
    def start(self) -> float:
        """Times stay as they are if they count from the start of the trace."""
        longest_wait = max(self.last - self.first, LONGEST_WAIT_S)
        return 0.0 if self.kind == "number" and 0 <= self.first <= longest_wait else self.first

    def shifted(self, times: np.ndarray) -> np.ndarray:
        times = times - self.start
        return times.round(6) if self.start > EPOCH_S else times

    def notes(self) -> list[str]:
        notes = ["times count from the first request"] * bool(self.start)
        return notes + ["the rows are replayed in time order, not as listed"] * (not self.in_order)


def _read(
    table: Table,
    roles: dict[str, str],
    contents: Catalogue,
    clock: Clock | None,
    groups: Catalogue | None,
    kept: list[pl.DataFrame] | None,
) -> tuple[Spool, pl.DataFrame | None]:
    """The requests, and the names from which they come."""
    role = next((role for role in ("node", "client") if role in roles), None)
    origins, lines = Catalogue(roles[role]) if role else None, []
    present = {"time": clock, "content": True, "origin": origins, "size": "size_bytes" in roles}
    present |= {"group": groups, "row": kept is not None}
    spool = Spool([name for name, there in present.items() if there])
    for rows in table.batches:
        if rows.frame.is_empty():
            continue
        columns = {"content": contents.add(rows)[0]}
        if "custodian" in roles:
            rows.ids(roles["custodian"])
        if clock:
            columns["time"] = clock.read(rows)
        if origins:
            columns["origin"], first = origins.add(rows)
            lines += [rows.lines[first]] * (rows.unit == "line")
        if "size_bytes" in roles:
            columns["size"] = rows.counts(roles["size_bytes"])
        if groups:
            columns["group"] = groups.labels(rows)
        if kept is not None:
            kept.append(rows.frame)
            columns["row"] = np.arange(spool.count, spool.count + len(rows.frame))
        spool.append(columns)
        if spool.count > MOST_REQUESTS:
            raise InputError(f"{table.source}: more than the limit of {MOST_REQUESTS:,} requests")
    if not spool.count:
        raise InputError(f"{table.source}: it is empty: there are no requests")
    if not (origins and role):
        return spool, None
    places = {"line": np.concatenate(lines)} if lines else {}
    return spool, pl.DataFrame({role: origins.frame.to_series(), **places})


def _choose(
    table: Table, items: Table | None, features: Sequence[str], roles: dict[str, str]
) -> list[str]:
    columns = [*table.columns, *(items.columns if items else ())]
    columns = [name for name in columns if name != roles["content"]]
    columns = [name for name in columns if name not in ("content", "custodian")]
    chosen = []
    for name in features:
        column = find_column(f"feature_{name}" if name.isdigit() else name, columns)
        if column is None:
            known = listing(columns) or "none"
            raise InputError(f"{table.source}: unknown feature {name!r} (columns: {known})")
        chosen.append(column)
    return list(dict.fromkeys(chosen))


def _column_notes(table: Table, roles: dict[str, str], features: list[str]) -> list[str]:
    notes = [
        f"the column {shorten(column)} is the {role}"
        for role, column in roles.items()
        if column_key(column) != role
    ]
    unused = [c for c in table.columns if c not in (*roles.values(), *features, *table.features)]
    if unused:
        notes.append(f"columns not used: {listing(unused)}")
    if "client" in roles:
        notes.append("a client that is not a router is given one, by a stable hash of its name")
    elif "node" not in roles:
        notes.append("no node or client column, so requests are spread evenly over the clients")
    return notes


def _look_up(
    ids: pl.Series, items: Table, options: TraceOptions, wanted: list[str], notes: list[str]
) -> list[pl.Series]:
    """The `wanted` columns of `items`, in the order of `ids`."""
    named = options.content if options.content and not options.content.isdigit() else ""
    key = TraceOptions(content=find_column(named, items.columns) if named else None)
    catalogue = Catalogue(assign_roles(items.source, items.columns, key)["content"], wanted)
    for rows in items.batches:
        catalogue.add(rows)
    absent = len(ids) - int(ids.is_in(catalogue.frame.to_series().implode()).sum())
    if absent == len(ids):
        raise InputError(
            f"{items.source}: it lists none of the contents, such as {shorten(ids[0])}"
        )
    if absent:
        notes.append(f"contents that the items do not list, so without features: {absent:,}")
    if unused := [name for name in items.columns if name not in (catalogue.key, *wanted)]:
        notes.append(f"columns of the items not used: {listing(unused)}")
    asked = ids.alias(catalogue.key).to_frame()
    found = asked.join(catalogue.frame, on=catalogue.key, how="left", maintain_order="left")
    return [found[name] for name in wanted]
