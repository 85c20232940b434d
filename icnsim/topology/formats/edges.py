"""Edge lists: `a b`, `a b delay_ms`, `a b {'delay_ms': 2}`, or a table with a header."""

import ast
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
import polars as pl

from icnsim.textfiles.file import Line, shorten
from icnsim.textfiles.rows import Rows
from icnsim.topology.attributes import LINK, as_delay, reading, with_measures
from icnsim.topology.formats.lines import at, is_number
from icnsim.topology.formats.table import (
    HEAD_LINES,
    MOST_TITLES,
    SEPARATORS,
    THOUSANDS,
    Row,
    Table,
    all_numbers,
    split,
)
from icnsim.units import NUMBER

NODE = "(node|router|as)?(id|name)?"
ENDS = (
    re.compile(rf"(source|src|from){NODE}|(node|router)(1|a|from)|u"),
    re.compile(rf"(target|destination|dest|dst|to){NODE}|(node|router)(2|b|to)|v"),
)
ALWAYS_HEADERS = ({"source", "target"}, {"from", "to"})
NETWORKX_LINE = re.compile(r"(\S+)\s+(\S+)\s+(\{.{0,10000}\})")


class Header(NamedTuple):
    """The links start at `lines[start]`."""

    columns: list[str]
    start: int
    titles: int
    written: bool = True


def find_header(table: Table) -> Header | None:
    """A line that names both ends, which fixes the separator. A comment above the rows counts."""
    lines = table.lines[: MOST_TITLES + 1]
    above = [line for line in table.comments[:1000] if line.number < lines[0].number]
    for line in [*lines, *above[::-1]]:
        for separator in table.separator or SEPARATORS.values():
            columns = _columns(line.text, separator)
            start = lines.index(line) + 1 if line in lines else 0
            if _is_header(table, columns, separator, start):
                table.separator = separator
                return Header(columns, start, max(start - 1, 0))
    return None


def _is_header(table: Table, columns: list[str], separator: str, start: int) -> bool:
    """Routers, too, may be called `node1` and `node2`, and a sentence may hold `from` and `to`."""
    names = {columns[index] for index in _ends(columns)}
    if not names or any(map(NUMBER.match, columns)):
        return False
    rows = [split(line.text, separator) for line in table.lines[:HEAD_LINES]]
    if (separator == " " or not start) and len(rows[start:] and rows[start]) != len(columns):
        return False
    below = {name for row in rows[max(start - 1, 0) :] for name in row}
    first = all(len(row) != 2 or below.isdisjoint(row) for row in rows[: start - 1])
    plain = first and {name.lower() for name in names} in ALWAYS_HEADERS
    if not start or len(columns) > 2 or plain:
        return True
    others = (set(split(line.text, separator)) for line in table.lines)
    return not any(len(names & row) == 1 for row in others)


def read_edges(table: Table, header: Header | None, delay: str | None) -> nx.Graph:
    """`delay` names the column of delays, where the user did."""
    header = header or _unnamed_ends(table)
    columns, file = header.columns, table.file
    ends = _ends(columns) or [0, 1]
    others = {index: name for index, name in enumerate(columns) if index not in ends}
    if len(set(columns)) < len(columns):
        raise file.error("two columns have the same name", table.lines[header.titles].number)
    rows = table.rows(table.lines[header.start :], not header.written or table.separator == " ")
    body = [row for row in rows if row.fields not in ([], header.written and columns)]
    for number, fields in body:
        if len(fields) > len(columns):
            raise file.error(f"{len(fields)} fields, where {len(columns)} are expected", number)
        fields += [""] * (len(columns) - len(fields))
    if not body:
        raise file.error("there are no links below the header")
    _refuse_links_in_comments(table, body[0].number if header.written else 0, len(columns))
    numeric = {name for name in others.values() if reading(name) or name == delay}
    links: dict[tuple[str, ...], dict[str, Any]] = {}  # Many rows have the same values.
    records = []
    for (number, fields), u, v in zip(body, *_ids(table, body, ends), strict=True):
        if (values := tuple(fields[index] for index in others)) not in links:
            link = {
                name: _number(table, name, text, number) if name in numeric else text
                for name, text in zip(others.values(), values, strict=True)
            }
            with at(file, number):
                with_measures(as_delay(link, delay), LINK)
            links[values] = link
        records.append((u, v, links[values]))
    notes = table.title_notes(header.titles)
    if not header.written:
        notes.append("read as an edge list" + "".join(f", column 3 as {n}" for n in columns[2:]))
    elif others and not delay and "delay_ms" not in map(_attribute, columns):
        notes.append("no column is called delay_ms (FILE:delay_ms=COLUMN names another)")
    return _graph(records, notes)


def read_networkx(table: Table) -> nx.Graph:
    records = []
    for number, text in table.lines:
        match = NETWORKX_LINE.fullmatch(text)
        try:
            # NumPy's numbers are written with their type around them.
            given = match and ast.literal_eval(re.sub(r"\bnp\.\w+\(", "(", match[3]))
        except ValueError, SyntaxError, TypeError, RecursionError, MemoryError:
            given = None
        with at(table.file, number):
            if match is None or not isinstance(given, dict):
                raise ValueError("expected two routers and a dictionary of plain values")
            with_measures(given, LINK)
        records.append((match[1], match[2], given))
    _refuse_links_in_comments(table, 0, 0)
    return _graph(records, [])


def _graph(records: list[tuple[str, str, dict[str, Any]]], notes: list[str]) -> nx.Graph:
    """A link may be listed from one end or from both."""
    pairs = {(u, v) for u, v, _ in records}
    both_ways = any(u != v and (v, u) in pairs for u, v in pairs)
    graph = (nx.MultiDiGraph if both_ways else nx.MultiGraph)(notes=notes)
    graph.add_edges_from(records)
    return graph


def _columns(text: str, separator: str) -> list[str]:
    """Between spaces, a unit in brackets belongs to the name before it."""
    text = text.lstrip("#/% ")
    names = split(re.sub(r" +(?=[(\[])", "", text) if separator == " " else text, separator)
    return [name or f"column {at}" for at, name in enumerate(names, 1)]


def _ends(columns: list[str]) -> list[int]:
    """The positions of a link's two ends, or none."""
    keys = [re.sub(r"[\W_]", "", name.casefold()) for name in columns]
    found = [[at for at, key in enumerate(keys) if end.fullmatch(key)] for end in ENDS]
    return [positions[0] for positions in found] if all(found) else []


def _attribute(column: str) -> str:
    return found.attribute if (found := reading(column)) else ""


def _ids(table: Table, body: list[Row], ends: list[int]) -> Iterator[pl.Series]:
    """Routers are named as a trace names them."""
    lines = np.array([row.number for row in body])
    for name, end in zip(("source", "target"), ends, strict=True):
        frame = pl.DataFrame({name: [row.fields[end] or None for row in body]}, {name: pl.String})
        yield Rows(str(table.file.path), frame, lines).ids(name)


def _number(table: Table, column: str, text: str, line: int) -> str:
    """Where semicolons separate, a large amount such as `1.000` could be 1 or 1000."""
    large = _attribute(column) in ("rate_bps", "queue", "length_km")
    if large and table.separator == ";" and THOUSANDS.fullmatch(text):
        raise table.ambiguous(text, line)
    return table.decimal(text, line)


def _refuse_links_in_comments(table: Table, after: int, width: int) -> None:
    """`#a,b` could as well be a link from a router called `#a`."""
    for number, text in table.comments:
        if number < after or not re.match(r"\s*(#|//|%%)\S", text):
            continue
        fields = split(text, table.separator or " ")
        values = number > table.lines[0].number or any(map(NUMBER.match, fields[2:]))
        if NETWORKX_LINE.fullmatch(text) or (len(fields) == width and values):
            raise table.file.error(
                "this could be a comment or a link: start a comment with '# ', or quote the name",
                number,
            )


def _unnamed_ends(table: Table) -> Header:
    """The ends come first. A third column is the delay, unless a heading calls it otherwise."""
    rows = [row.fields for row in table.rows(table.lines[:HEAD_LINES])]
    start = _start(table, rows)
    first = table.lines[start].number
    comments = [line for line in table.comments[:1000] if line.number == first - 1]
    for line in comments or table.lines[max(start - 1, 0) : start]:
        columns = _columns(line.text, table.separator)
        if len(columns) != len(rows[start]) or len(columns) < 3 or any(map(is_number, columns)):
            continue
        sentence = table.separator == " " or comments
        unclear = any(map(_attribute, columns[:2])) or (columns[3:] and not _attribute(columns[2]))
        if unclear and not sentence:
            raise table.file.error(
                "call the columns of the two routers source and target", line.number
            )
        if not sentence or _attribute(columns[2]) or columns[2:] in (["weight"], ["cost"]):
            return Header(columns, start, start - (not comments))
    if (width := len(rows[start])) not in (2, 3):
        raise table.file.error(
            "this is neither a row of a matrix nor a link: write two routers and perhaps a delay"
            " in ms, or add a header such as source,target,delay_ms,rate_bps",
            first,
        )
    columns = ["source", "target", f"delay_{table.delay_unit(first)}"]
    return Header(columns[:width], start, start, written=False)


def _start(table: Table, rows: list[list[str]]) -> int:
    """Titles differ in kind from the links. A first line that could be either is refused."""
    middle = min(len(rows) // 2, MOST_TITLES)
    body = [row for row in rows[middle:] if row]
    start = next((at for at in range(middle) if not _is_title(rows[at:], body)), middle)
    if table.exact or start == len(rows) - 1:
        return start
    first, line = rows[start], table.lines[start]
    counts, apart = _counts_the_rest(table, first, start), False
    if counts and len(first) != len(rows[-1]):
        return start + 1
    if len(first) == 2 and not any(map(is_number, first)):
        names = _names(table, table.lines[start + 1 :])
        apart = names.isdisjoint(first) and len(names) <= len(table.lines) - start
    if counts or apart:
        raise table.file.error(
            f"{shorten(line.text)} could be a link (write FILE:skip={line.number - 1}) or"
            f" {'the counts of nodes and links' if counts else 'a heading'}"
            f" (FILE:skip={line.number})",
            line.number,
        )
    return start


def _is_title(rows: list[list[str]], body: list[list[str]]) -> bool:
    """The first has another width, or words where links have numbers, and none of their routers."""
    row, widths = rows[0], set(map(len, body))
    if not row or all_numbers(row):
        return not row
    if len(row) in widths:
        numeric = [at for at in range(len(row)) if all(_starts_as_number(r, at) for r in body)]
        if not numeric or any(_starts_as_number(row, at) for at in numeric):
            return False
    names = {name for each in rows[1:] if len(each) in widths for name in each[:2]}
    words = (name for name in row[:2] if not is_number(name))
    return names.isdisjoint(words) or any(map(_attribute, row[2:]))


def _starts_as_number(row: list[str], at: int) -> bool:
    """Routers are numbers or not, and a value may have a unit."""
    return at >= len(row) or bool(is_number(row[at]) if at < 2 else NUMBER.match(row[at]))


def _counts_the_rest(table: Table, row: list[str], start: int) -> bool:
    """`nodes`, `links`, `nodes links` in either order, or Matrix Market's `nodes nodes links`."""
    if not all(field.isdecimal() and len(field) < 10 for field in row) or len(row) > 3:
        return False
    counts, rest = list(map(int, row)), table.lines[start + 1 :]
    if len(counts) == 1:
        return counts[0] in (len(rest), len(_names(table, rest)))
    if len(rest) not in counts or len(rest) < 2 or (len(counts) == 3 and counts[0] != counts[1]):
        return False
    return len(_names(table, rest)) <= (counts[0] if counts[-1] == len(rest) else counts[-1])


def _names(table: Table, lines: Iterable[Line]) -> set[str]:
    return {name for row in table.rows(lines) for name in row.fields[:2]}
