"""Text with a separator between fields: tables, and the formats whose columns are fixed."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import polars as pl

from icnsim.textfiles.file import File
from icnsim.textfiles.layout import (
    SEPARATORS,
    WHOLE_LINE,
    Layout,
    column_key,
    column_names,
    fields,
    find_header,
    head,
    is_number,
    without_header,
)
from icnsim.textfiles.rows import BadLines, Rows
from icnsim.textfiles.split import read_rows
from icnsim.workload.columns import KNOWN, TableOptions
from icnsim.workload.formats.base import Table, leaving_out
from icnsim.workload.operations import READS, WRITES, repeated

TWITTER = ("time", "content", "key_size", "size_bytes", "client", "operation", "ttl")
SORTED_LINES = 5000  # A clock that stands still for longer is not seen to be one.


def text_format(file: File, options: TableOptions) -> str:
    """A header makes a table. Without one, a file is taken only if a single format fits it."""
    header, is_events = _header(file, options), "event_list" in file.name
    if header and not (is_events and "content" not in map(column_key, header.columns)):
        return "id-per-line" if len(header.columns) == 1 else "csv"
    layout = without_header(file, options.separator, brackets=is_events or file.suffix == ".txt")
    width = len(layout.columns)
    ends_in_router = layout.heading and KNOWN.get(column_key(layout.heading[-1])) == "node"
    if width > 1 and (is_events or (ends_in_router and file.suffix == ".txt")):
        return "csv" if options.key_column else "event-list"
    lines = (line for line in head(file, count=SORTED_LINES) if line.number > layout.line)
    columns = list(zip(*(fields(line.text, layout.separator) for line in lines), strict=False))
    if (
        len(columns) == len(TWITTER)
        and pl.Series(columns[5]).str.contains(f"{READS}|{WRITES}").all()
    ):
        return "twitter"
    if options.key_column:
        return "csv"
    if width == 4 and (file.suffix == ".lis" or _numbers_runs(columns)):
        return "arc"
    if width == 3 and file.suffix in (".trace", ".tr"):
        return "time-id-size"
    if width > 1 and file.suffix == ".txt":
        if not (columns and _could_be_times(columns[0])):
            return "event-list"
        raise file.error(
            "its first column could be a time: FILE:format=event-list reads features, then a"
            " router; FILE:format=time-id-size reads a time, an id and a size;"
            " FILE:time=1,content=2 names the columns by number"
        )
    is_table = file.suffix in (".csv", ".tsv", ".tab") and not is_number(head(file)[0].text.strip())
    return "id-per-line" if width == 1 and not is_table else "csv"


def _numbers_runs(columns: list[tuple[str, ...]]) -> bool:
    """ARC's traces have a column of zeros, and then number their lines from 0."""
    numbers = tuple(map(str, range(len(columns[-1])))) if len(columns) == 4 else ()
    return len(numbers) > 4 and columns[3] == numbers and set(columns[2]) == {"0"}


def _could_be_times(texts: tuple[str, ...]) -> bool:
    times = [float(text.replace(",", ".")) for text in texts if is_number(text)]
    return len(set(times)) > 1 and sum(a > b for a, b in pairwise(times)) <= len(times) // 20


def _header(file: File, options: TableOptions) -> Layout | None:
    return find_header(file, options.header_score, options.separator)


def _table(file: File, layout: Layout, options: TableOptions) -> Table:
    bad = BadLines(options.bad_lines == "skip")
    batches = read_rows(file, layout, bad)
    return Table(str(file.path), list(layout.columns), batches, bad, layout.notes)


def read_csv(file: File, options: TableOptions) -> Table:
    """Without a known name in a header, the options have to give columns by number."""
    if layout := _header(file, options):
        return _table(file, layout, options)
    layout = without_header(file, options.separator)
    if not (options.key_column or "").isdigit():
        top = layout.titles[-1].text if layout.heading else head(file)[0].text
        raise options.missing(str(file.path), options.KEY, fields(top, layout.separator))
    if layout.heading:
        names = column_names(file, layout.heading, layout.titles[-1].number)
        layout = replace(layout, columns=names, header=True, titles=layout.titles[:-1])
    return _table(file, layout, options)


def read_tsv(file: File, options: TableOptions) -> Table:
    """A header may still show another separator."""
    separator = options.separator or (None if _header(file, options) else SEPARATORS["tab"])
    return read_csv(file, options.model_copy(update={"separator": separator}))


def read_id_per_line(file: File, options: TableOptions) -> Table:
    """A line with only `*` marks a phase in the LIRS traces."""
    layout = _header(file, options)
    if layout is None or len(layout.columns) > 1:
        separator = WHOLE_LINE if options.format else options.separator
        layout = replace(without_header(file, separator), columns=("content",))
    return leaving_out(_table(file, layout, options), pl.first() == "*", "lines with only '*'")


def _fixed(file: File, options: TableOptions, *names: str) -> Table:
    """More columns may follow those named."""
    layout = without_header(file, options.separator)
    if len(layout.columns) < len(names):
        raise file.error(f"expected the columns {', '.join(names)}", layout.line + 1)
    return _table(file, replace(layout, columns=(*names, *layout.columns[len(names) :])), options)


def read_time_id_size(file: File, options: TableOptions) -> Table:
    return _fixed(file, options, "time", "content", "size_bytes")


def read_twitter(file: File, options: TableOptions) -> Table:
    return replace(_fixed(file, options, *TWITTER), log=True)


def read_arc(file: File, options: TableOptions) -> Table:
    """A line is a run: its first block, and how many follow on. Each block is a request."""
    table = _fixed(file, options, "content", "blocks")

    def batches() -> Iterator[Rows]:
        for rows in table.batches:
            rows = table.bad.sift(rows, lambda r: (r.counts("content"), r.counts("blocks")))
            for run, places in repeated(rows, rows.counts("blocks")):
                yield replace(run, frame=pl.DataFrame({"content": run.counts("content") + places}))

    return replace(table, columns=["content"], batches=batches())


def read_event_list(file: File, options: TableOptions) -> Table:
    layout = without_header(file, options.separator, brackets=True)
    width, keys = len(layout.columns), list(map(column_key, layout.heading))
    if width < 2:
        raise file.error("expected a content's feature numbers, then a router", layout.line + 1)
    if {"node", "time"} & set(map(KNOWN.get, keys[:-1])):
        raise file.error(
            "an event list has feature numbers, then the router last (--format csv reads a table)",
            layout.titles[-1].number,
        )
    index = ("row number",) * (keys[:1] == [""] and width > 2)  # pandas and R leave it unnamed.
    features = tuple(f"feature_{number}" for number in range(1, width - len(index)))
    table = _table(file, replace(layout, columns=(*index, *features, "node")), options)
    if "event_list" not in file.name and not options.format:
        table.notes.append("read as an event list, with the router last; --format names another")
    if head(file)[0].text == ",".join(map(str, range(width))) and not options.format:
        raise file.error(
            "this could be a header, as pandas writes one: delete it, or if it is a request, write"
            " FILE:format=event-list",
            head(file)[0].number,
        )

    def with_content(rows: Rows) -> Rows:
        numbers = [_plain_number(rows, feature) for feature in features]
        content = pl.concat_str(numbers, separator=" ").alias("content")
        return replace(rows, frame=rows.frame.with_columns(*numbers, content))

    return replace(
        table,
        columns=["content", *table.columns],
        batches=(with_content(table.bad.sift(rows, with_content)) for rows in table.batches),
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
