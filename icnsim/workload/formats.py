"""Trace files and frames, each opened as a table of requests."""

import io
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from icnsim.errors import InputError
from icnsim.names import Registry
from icnsim.textfiles.file import File
from icnsim.textfiles.layout import (
    WHOLE_LINE,
    Layout,
    column_key,
    fields,
    find_header,
    head,
    is_number,
    separator_of,
    without_header,
)
from icnsim.textfiles.rows import Rows
from icnsim.textfiles.split import read_rows
from icnsim.workload.columns import KNOWN, TraceOptions, no_content

BATCH = 2**18
DELIMITED, PARQUET = (".csv", ".tsv", ".tab"), (".parquet", ".pq")
ORACLE_GENERAL = np.dtype([("time", "<u4"), ("content", "<u8"), ("size_bytes", "<u4"), ("", "V8")])
INT32 = np.dtype([("content", ">i4")])


@dataclass
class Table:
    """Its batches can be read once, and may add to its notes."""

    source: str
    columns: list[str]
    batches: Iterator[Rows]
    notes: list[str] = field(default_factory=list)
    features: tuple[str, ...] = ()  # The columns that are features unless others are asked for.
    advice: str = "to spread such names over the routers, write FILE:client=COLUMN"


Reader = Callable[[File, TraceOptions], Table]


def open_trace(file: File, options: TraceOptions, format: str | None) -> Table:
    return (FORMATS.find(format) if format else _reader_for(file, options))(file, options)


def open_items(file: File, options: TraceOptions) -> Table:
    return (_parquet if file.suffix in PARQUET else _csv)(file, options)


def _reader_for(file: File, options: TraceOptions) -> Reader:
    """The name decides, but a header makes a table. In an event list, it has to say `content`."""
    if "oraclegeneral" in file.name:
        return FORMATS["oracleGeneral"]
    if file.suffix in PARQUET:
        return _parquet
    if file.suffix == ".trace" and _counts_up_in_int32(file):
        return FORMATS["int32-big-endian"]
    header = find_header(file, options.header_score)
    if header and "event_list" in file.name and "content" not in map(column_key, header.columns):
        header = None
    if header and len(header.columns) == 1:
        return _id_per_line
    if header or options.content:
        return _csv
    layout = without_header(file)
    width = len(layout.columns)
    if width > 1 and ("event_list" in file.name or file.suffix == ".txt"):
        return _event_list
    if file.suffix in DELIMITED and not is_number(head(file)[0].text.strip()):
        return _csv
    if width == 1:
        return partial(_id_per_line, separator=layout.separator)
    if width == 3 and file.suffix in (".trace", ".tr"):
        return _time_id_size
    raise file.error(f"its name does not tell its format: give --format ({', '.join(FORMATS)})")


def _counts_up_in_int32(file: File) -> bool:
    """The web traces of cache2k number their ids from 0 as they first appear."""
    with file.binary() as stream:
        data = stream.read(256)
    ids = np.frombuffer(data, ">i4", len(data) // 4).tolist()
    could_be_int64 = not any(ids[::2])
    return not could_be_int64 and list(dict.fromkeys(ids)) == list(range(len(set(ids))))


def _text_table(file: File, layout: Layout) -> Table:
    return Table(str(file.path), list(layout.columns), read_rows(file, layout), layout.notes)


def _csv(file: File, options: TraceOptions) -> Table:
    layout = find_header(file, options.header_score)
    if layout is None and (options.content or "").isdigit():
        layout = without_header(file)
    if layout is None:
        top = max((fields(line.text, separator_of([line])) for line in head(file)), key=len)
        raise InputError(no_content(str(file.path), top))
    return _text_table(file, layout)


def _id_per_line(file: File, options: TraceOptions, separator: str = WHOLE_LINE) -> Table:
    """A line with only `*` marks a phase in the LIRS traces."""
    layout = find_header(file, options.header_score)
    if layout is None or len(layout.columns) > 1:
        layout = replace(without_header(file, separator), columns=("content",))
    return _leave_out(_text_table(file, layout), pl.first() == "*", "lines with only '*'")


def _time_id_size(file: File, options: TraceOptions) -> Table:
    layout = without_header(file)
    if len(layout.columns) < 3:
        raise file.error("expected a time, an id and a size", layout.line + 1)
    columns = ("time", "content", "size_bytes", *layout.columns[3:])
    return _text_table(file, replace(layout, columns=columns))


def _event_list(file: File, options: TraceOptions) -> Table:
    layout = without_header(file, brackets=True)
    if len(layout.columns) < 2:
        raise file.error("expected a content's feature numbers, then a router", layout.line + 1)
    width = len(layout.columns)
    heading = fields(layout.titles[-1].text, layout.separator) if layout.titles else []
    keys = list(map(column_key, heading)) if len(heading) == width else []
    if {"node", "time"} & set(map(KNOWN.get, keys[:-1])):
        raise file.error(
            "an event list has feature numbers, then the router last (--format csv reads a table)",
            layout.titles[-1].number,
        )
    index = ("row number",) * (keys[:1] == [""] and width > 2)  # pandas and R leave it unnamed.
    features = tuple(f"feature_{number}" for number in range(1, width - len(index)))
    table = _text_table(file, replace(layout, columns=(*index, *features, "node")))
    if "event_list" not in file.name:
        table.notes.append("read as an event list, with the router last; --format names another")
    if head(file)[0].text == ",".join(map(str, range(width))):
        table.notes.append(
            "the first line is read as a request; if it is a header, put # before it"
        )

    def with_content(rows: Rows) -> Rows:
        numbers = [_plain_number(rows, feature) for feature in features]
        content = pl.concat_str(numbers, separator=" ").alias("content")
        return replace(rows, frame=rows.frame.with_columns(*numbers, content))

    return replace(
        table,
        columns=["content", *table.columns],
        batches=map(with_content, table.batches),
        features=features,
        advice="the file was read as an event list, with the router last; --format names another",
    )


def _plain_number(rows: Rows, column: str) -> pl.Series:
    """One spelling for each number. Digits alone stay as written, like any id."""
    text = rows.text(column)
    if not text.cast(pl.Int64, strict=False).has_nulls() and not text.str.starts_with("+").any():
        return text
    spelled = pl.Series(rows.numbers(column)).cast(pl.String).str.strip_suffix(".0")
    text = rows.ids(column)
    return text.zip_with(text.str.contains(r"^-?\d+$"), spelled)


def _binary(record: np.dtype, file: File, options: TraceOptions) -> Table:
    columns = [name for name in record.names or () if name in KNOWN]

    def frames() -> Iterator[pl.DataFrame]:
        with file.binary() as stream:
            while data := stream.read(BATCH * record.itemsize):
                if len(data) % record.itemsize:
                    raise file.error(f"cut short, or not made of {record.itemsize}-byte records")
                records = np.frombuffer(data, record)
                yield pl.DataFrame(
                    {c: records[c].astype(record[c].newbyteorder("=")) for c in columns}
                )

    return Table(str(file.path), columns, _numbered(str(file.path), frames()))


def _oracle_general(file: File, options: TraceOptions) -> Table:
    """libCacheSim skips the records of size 0."""
    table = _binary(ORACLE_GENERAL, file, options)
    return _leave_out(table, pl.col("size_bytes") == 0, "records of size 0")


def _leave_out(table: Table, unwanted: pl.Expr, what: str) -> Table:
    def batches() -> Iterator[Rows]:
        count = 0
        for rows in table.batches:
            kept = rows.without(rows.frame.select(unwanted).to_series())
            count += len(rows.frame) - len(kept.frame)
            yield kept
        if count:
            table.notes.append(f"{what} left out: {count:,}")

    return replace(table, batches=batches())


def _parquet(file: File, options: TraceOptions) -> Table:
    source = io.BytesIO(file.read_bytes()) if file.compressed else file.path.absolute()
    lazy = pl.scan_parquet(source, glob=False, hive_partitioning=False)
    return _lazy_table(str(file.path), lazy, "not a readable Parquet file")


def frame_table(frame: Any) -> Table:
    """From a frame of Polars or pandas, or a dictionary of columns."""
    try:
        lazy = frame if isinstance(frame, pl.LazyFrame) else pl.DataFrame(frame).lazy()
    except (TypeError, ValueError, pl.exceptions.PolarsError) as error:
        raise InputError(f"a workload is a name, a path or a frame ({error})") from None
    return _lazy_table("table", lazy, "cannot be read")


def _lazy_table(source: str, lazy: pl.LazyFrame, problem: str) -> Table:
    def frames() -> Iterator[pl.DataFrame]:
        try:
            yield pl.DataFrame(schema=lazy.collect_schema())
            yield from lazy.collect_batches(chunk_size=BATCH)
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            raise InputError(f"{source}: {problem}: {str(error).splitlines()[0][:160]}") from None

    batches = frames()
    return Table(source, next(batches).columns, _numbered(source, batches))


def _numbered(source: str, frames: Iterable[pl.DataFrame]) -> Iterator[Rows]:
    done = 0
    for frame in frames:
        yield Rows(source, frame, np.arange(done + 1, done + 1 + len(frame)), "row")
        done += len(frame)


FORMATS = Registry[Reader](
    "format",
    {
        "csv": _csv,
        "tsv": _csv,
        "parquet": _parquet,
        "event-list": _event_list,
        "id-per-line": _id_per_line,
        "time-id-size": _time_id_size,
        "oracleGeneral": _oracle_general,
        "int32-big-endian": partial(_binary, INT32),
    },
)
