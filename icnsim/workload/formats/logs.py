"""The logs of web servers, proxies and CDNs, in which each line stands for itself."""

import json
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from icnsim.textfiles.file import File, shorten
from icnsim.textfiles.layout import MOST_COLUMNS, column_names
from icnsim.textfiles.rows import BadLines, Rows
from icnsim.workload.columns import TableOptions
from icnsim.workload.formats.base import Table

# No pattern of the first choice has two ways to match, which lets Polars run it in one pass.
QUOTED = r'(?:[^"\\]|\\.)*'
HOST = r'(?P<host>[^ ,"\t:]+):[0-9]+ '
COMMON = (
    r'(?P<client>[^ ,"\t]+),? [^\[]*\[(?P<time>[^\]]+)\] "(?:%s)"'
    r" (?P<status>[0-9]{3}|-) (?P<bytes>[0-9]+|-)(?:%s[ \t]|$)"
)
# The usual request line, then any other, then one from a server that does not escape quotes.
REQUESTS = (
    r'(?P<method>[A-Z]+) (?P<url>[^ "]+) HTTP/[0-9.]+',
    *(rf"(?P<method>[A-Z]+) +(?P<url>{x}?) *(?: HTTP/[0-9.]+)?|{x}?" for x in (QUOTED, ".*")),
)
COMBINED = rf'(?: "(?P<referer>{QUOTED})" "(?P<agent>{QUOTED})")|'
SQUID = (
    r"^(?P<time>[0-9]+\.[0-9]+) +(?P<elapsed_ms>-?[0-9]+) (?P<client>[^ ]+) (?P<result>[A-Z_]+)"
    r"/(?P<status>[0-9]+) (?P<bytes>[0-9]+) (?P<method>[^ ]+) (?P<url>[^ ]+)"
    r" +(?P<login>[^ ]+) (?P<peer>[^ ]+) (?P<type>.+)"
)
SIGNATURES = {
    "access-log": COMMON % (".*", ""),
    "squid": SQUID,
    "jsonl": r'\s*\{\s*".*\}\s*$',
}
BLOCK = 2**23  # Lines are long, and each batch has a cost of its own.
HEAD_LINES = 1000
STEM, QUERY = "cs-uri-stem", "cs-uri-query"

# From lines to their fields, and whether each line is sound.
Parser = Callable[[pl.Series, Collection[str]], tuple[pl.DataFrame, pl.Series]]


def log_format(file: File) -> str | None:
    lines = _first_lines(file)[:10]
    if any(line.startswith("#Fields:") for line in lines):
        return "w3c"
    lines = [line for line in lines if not line.startswith("#")]
    for name, signature in SIGNATURES.items():
        if lines and 2 * sum(bool(re.match(signature, line)) for line in lines) >= len(lines):
            return name
    return None


def _first_lines(file: File) -> list[str]:
    with file.text("backslashreplace") as text:
        lines = text.read(2**18).replace("\ufeff", "").replace("\0", "").split("\n", HEAD_LINES)
    return [line[: 2**16] for line in lines[:HEAD_LINES] if line.strip()]


def _matching(*patterns: str) -> Parser:
    """Each pattern takes the lines that those before it did not match."""

    def parse(lines: pl.Series, unwanted: Collection[str]) -> tuple[pl.DataFrame, pl.Series]:
        frame = lines.str.extract_groups(patterns[0]).struct.unnest()
        for pattern in patterns[1:]:
            if len(rest := frame.to_series().is_null().arg_true()):
                more = lines.gather(rest).str.extract_groups(pattern).struct.unnest()
                frame = pl.DataFrame([frame[new.name].scatter(rest, new) for new in more])
        return frame, frame.to_series().is_not_null()

    return parse


def read_access_log(file: File, options: TableOptions) -> Table:
    """Apache's and nginx's common and combined formats, perhaps after a virtual host."""
    sample = _first_lines(file)[:10]
    host = HOST * any(re.match(HOST + r"\S+ \S+ \S+ \[", line) for line in sample)
    extra = ["referer", "agent"] * any(line.count('"') >= 6 for line in sample)

    def parse(lines: pl.Series, unwanted: Collection[str]) -> tuple[pl.DataFrame, pl.Series]:
        tail = COMBINED * any(name not in unwanted for name in extra)
        patterns = ("^" + host + COMMON % (request, tail) for request in REQUESTS)
        frame, sound = _matching(*patterns)(lines, unwanted)
        return frame.with_columns(url=frame["host"] + frame["url"]) if host else frame, sound

    columns = ["host"] * bool(host) + ["client", "time", "method", "url", "status", "bytes", *extra]
    ending = f' "{QUOTED}" "{QUOTED}"' * bool(extra)
    return _log(file, options, "an access log", columns, parse, ending)


def read_squid(file: File, options: TableOptions) -> Table:
    return _log(file, options, "Squid's log", list(re.compile(SQUID).groupindex), _matching(SQUID))


def read_w3c(file: File, options: TableOptions) -> Table:
    """A line `#Fields:` names the fields of those below it. A server may change them midway."""
    named = next((line for line in _first_lines(file) if line.startswith("#Fields:")), None)
    if named is None:
        raise file.error("no line starts with #Fields:")
    names = current = list(column_names(file, named.lower().split()[1:], 1))

    def parse_part(lines: pl.Series) -> pl.DataFrame:
        nonlocal current
        if lines[0].startswith("#Fields:"):
            current = lines[0].lower().split()[1 : MOST_COLUMNS + 1]
        tabs = lines.str.contains("\t", literal=True).any()
        field, between = (r"([^\t]*)", r"\t") if tabs else (r'("[^"]*"|[^ "][^ ]*)', " +")
        found = lines.str.extract_groups("^" + between.join([field] * len(current)) + "$")
        columns = dict(zip(current, found.struct.unnest(), strict=False))
        absent = pl.repeat("-", len(lines), eager=True)
        sound = found.struct[0].is_not_null()
        return pl.DataFrame({name: columns.get(name, absent) for name in names} | {"": sound})

    def parse(lines: pl.Series, unwanted: Collection[str]) -> tuple[pl.DataFrame, pl.Series]:
        cuts = sorted({0, *lines.str.starts_with("#Fields:").arg_true(), len(lines)})
        frame = pl.concat(parse_part(lines[start:end]) for start, end in pairwise(cuts))
        if joined:
            query = pl.when(~pl.col(QUERY).is_in(["-", ""])).then(QUERY)
            url = pl.concat_str(STEM, query, separator="?", ignore_nulls=True)
            frame = frame.with_columns(url=url)
        return frame.drop(""), frame[""]

    joined = STEM in names and QUERY in names and "url" not in names
    return _log(file, options, "the #Fields above it", names + ["url"] * joined, parse)


def read_json_lines(file: File, options: TableOptions) -> Table:
    """Columns are the keys of the first objects. Those of an inner object are called `a.b`."""
    paths: dict[str, tuple[str, ...]] = {}
    for line in _first_lines(file):
        paths |= {".".join(path): path for path in _leaves(_decoded(line) or {})}
    if not paths:
        raise file.error("the file is empty, or its lines are no JSON objects")
    if len(paths) > MOST_COLUMNS:
        raise file.error(f"more than the limit of {MOST_COLUMNS:,} columns")

    def parse(lines: pl.Series, unwanted: Collection[str]) -> tuple[pl.DataFrame, pl.Series]:
        wanted = {name: path for name, path in paths.items() if name not in unwanted}
        sound = lines.str.contains(r"^\s*\{") & lines.str.ends_with("}")
        with suppress(pl.exceptions.PolarsError):
            objects = lines if sound.all() else lines.set(~sound, "{}")
            found = objects.str.json_decode(_schema([*wanted.values()]))
            field = lambda values, key: values.struct.field(key)  # noqa: E731
            if len(found) == len(lines):  # Polars makes two rows of `{...},{...}`.
                return pl.DataFrame({n: reduce(field, p, found) for n, p in wanted.items()}), sound
        decoded = list(map(_decoded, lines))
        rows = [_leaves(each or {}) for each in decoded]
        columns = {name: [row.get(path) for row in rows] for name, path in wanted.items()}
        sound = pl.Series([each is not None for each in decoded])
        return pl.DataFrame(columns, dict.fromkeys(wanted, pl.String)), sound

    return _log(file, options, "a JSON object", list(paths), parse)


def _decoded(line: str) -> dict[str, Any] | None:
    """Numbers stay text, and so exact."""
    with suppress(ValueError, RecursionError):
        found = json.loads(line, parse_int=str, parse_float=str, parse_constant=str)
        return found if isinstance(found, dict) else None
    return None


def _leaves(record: dict[str, Any], above: tuple[str, ...] = ()) -> dict[tuple[str, ...], Any]:
    leaves: dict[tuple[str, ...], Any] = {}
    for key, value in record.items():
        if isinstance(value, dict) and len(above) < 5:
            leaves |= _leaves(value, (*above, key))
        elif isinstance(value, str | bool):
            leaves[*above, key] = json.dumps(value) if isinstance(value, bool) else value
    return leaves


def _schema(paths: Sequence[tuple[str, ...]]) -> Any:
    if () in paths:
        return pl.String
    keys = dict.fromkeys(path[0] for path in paths)
    return pl.Struct({key: _schema([path[1:] for path in paths if path[0] == key]) for key in keys})


def _log(
    file: File,
    options: TableOptions,
    form: str,
    columns: list[str],
    parse: Parser,
    ending: str = "",
) -> Table:
    """A log that is being written ends within a line, perhaps before the `ending` of others."""
    table = Table(
        str(file.path), columns, iter(()), BadLines(options.bad_lines == "skip"), log=True
    )

    def batches() -> Iterator[Rows]:
        done = 0
        for block in file.pieces(BLOCK, "backslashreplace"):
            if "\0" in block:  # Rotating a log can leave a run of them.
                block = block.replace("\0", "")
            lines = pl.read_lines(block.encode() or b"\n").to_series()
            if lines.str.ends_with(" ").any():
                lines = lines.str.strip_chars_end(" ")
            frame, sound = parse(lines, table.unwanted)
            numbers, done = np.arange(done + 1, done + 1 + len(lines)), done + len(lines)
            empty = (lines == "") | lines.str.starts_with("#")
            wrong = (~sound & ~empty).to_numpy(writable=True)
            is_open = not block.endswith("\n") and not empty[-1]
            if is_open and (wrong[-1] or not lines[-1:].str.contains(ending)[0]):
                table.notes.append(f"line {done:,}, the last, is cut off and left out")
                wrong[-1], empty[-1] = False, True
            for at in np.flatnonzero(wrong)[:1].tolist():
                cause = f"{shorten(lines[at])} does not fit {form}"
                advice = "FILE:bad_lines=skip leaves such lines out"
                table.bad.add(file.error(f"{cause} ({advice})", numbers[at]), int(wrong.sum()))
            yield Rows(table.source, frame, numbers).without(empty | ~sound)

    return replace(table, batches=batches())
