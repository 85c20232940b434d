"""A workload from a table of requests."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import polars as pl

from icnsim.errors import InputError
from icnsim.textfiles.file import shorten
from icnsim.textfiles.layout import column_key
from icnsim.textfiles.rows import Rows, plain_ids
from icnsim.workload.catalogue import Catalogue, as_features
from icnsim.workload.columns import (
    METHODS,
    TraceOptions,
    find_column,
    listing,
    named_like,
    require_column,
)
from icnsim.workload.formats import Table
from icnsim.workload.operations import Reads, repeated
from icnsim.workload.records import Columns, Records, column_notes
from icnsim.workload.stream import Chunk, Workload, labelled

TOTALS = r"(Grand )?Totals?|(GRAND )?TOTALS?|Grand total|Sum|SUM|Summe|Gesamt|Average"


def from_table(
    table: Table,
    options: TraceOptions,
    features: Sequence[str] | None,
    items: Table | None = None,
    group_by: str | None = None,
    keep_rows: bool = False,
) -> Workload:
    """`items` has a row per content, in which features and `group_by` are looked for too."""
    roles = options.roles(table.source, table.columns, table.log)
    columns = [*table.columns, *(items.columns if items else ())]
    chosen = _features(
        table.source, table.features if features is None else features, columns, roles
    )
    grouping = None
    if group_by:
        named = group_by if find_column(group_by, columns) else roles.get(group_by, group_by)
        grouping = require_column(table.source, named, columns)
    wanted = list(dict.fromkeys(filter(None, [*chosen, grouping])))
    if not keep_rows:
        table.unwanted.update(set(table.columns) - {*roles.values(), *wanted})

    reader = _Requests(table, roles, chosen, grouping, keep_rows)
    records, notes = reader.read(options)
    notes += column_notes(table, roles, [*wanted, *table.features]) + _assumed(
        table, roles, options
    )
    described = reader.contents.frame
    if items:
        looked_up = [name for name in wanted if name not in table.columns]
        described = described.hstack(
            _look_up(described.to_series(), items, options, looked_up, notes)
        )
    contents = [described.to_series().alias("content")]
    for name in chosen:
        made, remarks = as_features(table.source, described[name])
        contents += made
        notes += remarks
    names = tuple(column.name for column in contents[1:])
    if "custodian" in roles:
        contents.append(plain_ids(described[roles["custodian"]]).alias("custodian"))
    labels: tuple[str, ...] = ()
    group_of = None
    if grouping:
        labels, group_of = labelled((reader.groups.frame if reader.groups else described)[grouping])
    start_s = records.clock.start if records.clock else 0.0
    return Workload(
        table.source,
        records.count,
        pl.DataFrame(contents),
        partial(_chunks, records, start_s, group_of),
        names,
        reader.origin_names(),
        notes=["times count from the first request"] * bool(start_s) + notes,
        advice=table.advice,
        group_by=group_by,
        groups=labels,
        inputs=None if reader.kept is None else partial(_input_rows, records, reader.kept),
        start_s=start_s,
        tick_s=records.tick_s,
    )


class _Requests:
    """Numbers the contents, origins and groups of a table's requests as they first appear."""

    def __init__(
        self,
        table: Table,
        roles: dict[str, str],
        features: list[str],
        grouping: str | None,
        keep_rows: bool,
    ) -> None:
        self.table, self.roles = table, roles
        own = [name for name in (*features, roles.get("custodian")) if name in table.columns]
        self.contents = Catalogue(roles["content"], list(dict.fromkeys(filter(None, own))))
        self.origin = next((role for role in ("node", "client") if role in roles), "")
        self.origins = Catalogue(roles[self.origin]) if self.origin else None
        self.groups = Catalogue(grouping) if grouping and grouping in table.columns else None
        self.kept: list[pl.DataFrame] | None = [] if keep_rows else None
        self.origin_lines: list[np.ndarray] = []
        self.count, self.totals_line = 0, 0

    def read(self, options: TraceOptions) -> tuple[Records, list[str]]:
        table, roles = self.table, self.roles
        reads = Reads(roles, options.reads, table.log or bool(options.operation), table.bad)
        records = Records(table, options, roles, self._batches(reads), self._check, self._convert)
        if not records.count:
            advice = [f"{note}; FILE:reads=A|B lists the reads" for note in reads.notes()]
            raise InputError("; ".join([f"{table.source}: there are no requests", *advice]))
        if self.totals_line and not options.format:
            raise InputError(
                f"{table.source}, line {self.totals_line}: this looks like a row of totals:"
                " delete it, or if it is a request, write FILE:format=csv"
            )
        if options.content is None and self._numbers_rows():
            raise InputError(
                f"{table.source}: no value of {shorten(roles['content'])} repeats, so it may number"
                f" the rows: write FILE:content=COLUMN (columns: {listing(table.columns)})"
            )
        return records, records.notes + reads.notes()

    def _batches(self, reads: Reads) -> Iterator[Rows]:
        for rows in (reads.of(rows) for rows in self.table.batches if len(rows.frame)):
            if column := self.roles.get("count"):
                rows = self.table.bad.sift(rows, partial(Rows.counts, column=column))
                yield from (copies for copies, _ in repeated(rows, rows.counts(column)))
            else:
                yield rows

    def _check(self, rows: Rows) -> None:
        for role in self.roles.keys() & {"content", "node", "client", "custodian"}:
            rows.ids(self.roles[role])
        if "size_bytes" in self.roles:
            rows.sizes(self.roles["size_bytes"])

    def _convert(self, rows: Rows) -> Columns:
        columns, self.totals_line = {}, 0
        for name, catalogue in {"content": self.contents, "origin": self.origins}.items():
            if catalogue:
                columns[name], first = catalogue.add(rows)
                if name == "origin" and rows.unit == "line":
                    self.origin_lines.append(rows.lines[first])
                if len(rows.frame) - 1 in first[-1:] and self._names_totals(rows, catalogue):
                    self.totals_line = rows.lines[-1]
        if "custodian" in self.roles:
            rows.ids(self.roles["custodian"])
        if "size_bytes" in self.roles:
            columns["size"] = rows.sizes(self.roles["size_bytes"])
        if self.groups:
            columns["group"] = self.groups.labels(rows)
        if self.kept is not None:
            self.kept.append(rows.frame)
            columns["row"] = np.arange(self.count, self.count + len(rows.frame))
        self.count += len(rows.frame)
        return columns

    def _names_totals(self, rows: Rows, catalogue: Catalogue) -> bool:
        is_sheet = rows.unit == "line" and rows.frame.width > 1 and not self.table.log
        return is_sheet and catalogue.frame[catalogue.key][-1:].str.contains(f"^({TOTALS})$")[0]

    def _numbers_rows(self) -> bool:
        """A column with a vague name in which nothing repeats, beside one that is not used."""
        ids, vague = self.contents.frame.to_series(), column_key(self.roles["content"])
        if vague not in ("id", "request") or len(self.table.columns) == len(self.roles):
            return False
        steps = ids[:9].cast(pl.Int64, strict=False).diff()[1:].to_list()
        counts_up = len(steps) > 1 and set(steps) == {1}
        return len(ids) == self.count and (self.count > 9 or counts_up)

    def origin_names(self) -> pl.DataFrame | None:
        if not self.origins:
            return None
        lines = {"line": np.concatenate(self.origin_lines)} if self.origin_lines else {}
        return pl.DataFrame({self.origin: self.origins.frame.to_series(), **lines})


def _chunks(records: Records, start_s: float, group_of: np.ndarray | None) -> Iterator[Chunk]:
    rng = np.random.default_rng(0)
    for times, chunk in records.chunks(start_s):
        has = chunk.dtype.names or ()
        yield Chunk(
            times,
            chunk["content"],
            chunk["origin"] if "origin" in has else rng.integers(2**32, size=len(chunk)),
            chunk["size"] if "size" in has else None,
            None if group_of is None else group_of[chunk["group" if "group" in has else "content"]],
        )


def _input_rows(records: Records, kept: list[pl.DataFrame]) -> pl.DataFrame:
    places = np.empty(records.count, np.int64)
    places[records.spool.column("row")] = np.arange(records.count)
    rows = pl.concat(kept).rename({"request": "request_given"}, strict=False)
    return pl.DataFrame([*map(_typed, rows), pl.Series("request", places)])


def _typed(values: pl.Series) -> pl.Series:
    """Text as numbers, where all of it is and no id such as `007` would change."""
    if values.dtype != pl.String or values.str.contains(r"^0\d|^\d{16,}$").any():
        return values
    numbers = (values.cast(dtype, strict=False) for dtype in (pl.Int64, pl.Float64))
    return next((each for each in numbers if each.null_count() == values.null_count()), values)


def _features(
    source: str, names: Sequence[str], columns: list[str], roles: dict[str, str]
) -> list[str]:
    columns = [name for name in columns if name not in (roles["content"], "content", "custodian")]
    chosen = []
    for name in names:
        column = find_column(f"feature_{name}" if name.isdigit() else name, columns)
        if column is None:
            known = listing(columns) or "none"
            raise InputError(f"{source}: unknown feature {name!r} (columns: {known})")
        chosen.append(column)
    return list(dict.fromkeys(chosen))


def _assumed(table: Table, roles: dict[str, str], options: TraceOptions) -> list[str]:
    notes = []
    if "operation" not in roles and options.operation is None:
        for column in named_like(METHODS, table.columns)[:1]:
            notes.append(f"every row is a request (FILE:operation={column} keeps only the reads)")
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
    catalogue = Catalogue(key.roles(items.source, items.columns)["content"], wanted)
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
