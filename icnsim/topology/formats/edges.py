"""Edge lists: `a b`, `a b delay_ms`, `a b {'delay_ms': 2}`, or a table with a header."""

import ast
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import networkx as nx
import polars as pl

from icnsim.textfiles.file import File, Line
from icnsim.textfiles.layout import (
    Layout,
    column_key,
    fields,
    find_header,
    head,
    is_number,
    without_header,
)
from icnsim.textfiles.rows import Rows
from icnsim.textfiles.split import read_rows
from icnsim.topology.attributes import LINK, reading, with_measures
from icnsim.topology.formats.lines import at, limited
from icnsim.topology.prepare import check_size

ENDS = (
    re.compile(r"(source|src|from)(_?(node|router))?(_?id)?|(node|router)_?[1a]|u"),
    re.compile(r"(target|destination|dest|dst|to)(_?(node|router))?(_?id)?|(node|router)_?[2b]|v"),
)
# Beside words like those, a delay marks a link, and a third router the labels of a matrix.
NOT_A_COLUMN = re.compile(r"\d.*|(node|router)_?[03c]")
NETWORKX_LINE = re.compile(r"(\S+)\s+(\S+)\s+(\{.{0,10000}\})")

Record = tuple[Line, str, str, dict[Any, Any]]


def edge_header(file: File) -> Layout | None:
    """A line such as `router1 router2` is no header if other lines have routers of those names."""

    def score(keys: list[str]) -> int:
        if not _ends(keys) or not keys[-1] or any(map(NOT_A_COLUMN.fullmatch, keys)):
            return 0
        return 2 + sum(bool(_attribute(key)) for key in keys)

    layout = find_header(file, score)
    if layout is None:
        return None
    names = {layout.columns[index] for index in _ends(list(map(column_key, layout.columns)))}
    if layout.columns[-1] not in names or set(map(column_key, names)) == {"source", "target"}:
        return layout
    others = (set(fields(line.text, layout.separator)) for line in head(file))
    return None if any(len(names & row) == 1 for row in others) else layout


def read_edges(file: File) -> nx.Graph:
    """A link may be listed from one end or from both."""
    graph = nx.MultiDiGraph(notes=[])
    if NETWORKX_LINE.fullmatch(head(file)[0].text):
        records = _networkx_records(file)
    else:
        records = _table_records(file, graph.graph["notes"])
    for line, u, v, given in records:
        with at(file, line):
            graph.add_edges_from([(u, v, with_measures(given, LINK))])
    both_ways = any(u != v and graph.has_edge(v, u) for u, v in graph.edges())
    return graph if both_ways else nx.MultiGraph(graph)


def _ends(keys: list[str]) -> list[int]:
    """The positions of a link's two ends among a header's keys, or none."""
    found = [[index for index, key in enumerate(keys) if end.fullmatch(key)] for end in ENDS]
    return [indices[0] for indices in found] if all(found) else []


def _networkx_records(file: File) -> Iterator[Record]:
    for line in limited(file):
        match = NETWORKX_LINE.fullmatch(line.text)
        try:
            # NumPy's numbers are written with their type around them.
            given = match and ast.literal_eval(re.sub(r"\bnp\.\w+\(", "(", match[3]))
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            given = None
        if match is None or not isinstance(given, dict):
            raise file.error("expected two routers and a dictionary of plain values", line.number)
        yield line, match[1], match[2], given


def _table_records(file: File, notes: list[str]) -> Iterator[Record]:
    layout = edge_header(file) or _guessed_layout(file, notes)
    notes += layout.notes
    ends = [layout.columns[i] for i in _ends(list(map(column_key, layout.columns))) or (0, 1)]
    names = [name for name in layout.columns if name not in ends]
    if names and not any(_attribute(name) == "delay_ms" for name in names):
        notes.append("no column is called delay_ms (FILE:delay_ms=COLUMN names another)")
    links = 0
    for rows in read_rows(file, layout):
        links += len(rows.frame)
        check_size(file.path, 0, links // 2)
        columns = [*map(rows.ids, ends), *(_values(rows, name) for name in names)]
        table = pl.DataFrame(columns).iter_rows()
        for number, (u, v, *values) in zip(rows.lines.tolist(), table, strict=True):
            yield Line(number, ""), u, v, dict(zip(names, values, strict=True))


def _attribute(column: str) -> str:
    return found.attribute if (found := reading(column)) else ""


def _values(rows: Rows, column: str) -> pl.Series:
    attribute = _attribute(column)
    if not (attribute and rows.decimal_comma):
        return rows.text(column)
    if attribute in ("rate_bps", "queue"):
        rows.refuse_thousands(column, "[.,]")
    return rows.text(column).str.replace(",", ".", literal=True)


def _guessed_layout(file: File, notes: list[str]) -> Layout:
    """The ends come first. A third column is the delay, unless a heading calls it otherwise."""
    layout = without_header(file)
    width = len(layout.columns)
    heading = fields(layout.titles[-1].text, layout.separator) if layout.titles else []
    if len(heading) == width and any(map(_attribute, heading[:2])):
        raise file.error("call the columns of the two routers source and target", layout.line)
    if len(set(heading)) == len(heading) == width > 2 and (
        width == 3 or any(map(_attribute, heading))
    ):
        return replace(layout, columns=tuple(heading))
    if width not in (2, 3):
        raise file.error(
            "this is neither a row of a matrix nor a link: write two routers and perhaps a delay"
            " in ms, or add a header such as source,target,delay_ms,rate_bps",
            layout.line + 1,
        )
    rows = (fields(line.text, layout.separator) for line in head(file) if line.number > layout.line)
    first, others = next(rows), {name for row in rows for name in row}
    if width == 2 and others and not any(is_number(name) or name in others for name in first):
        notes.append(f"line {layout.line + 1} is read as a link; a header would be source,target")
    notes.append("read as an edge list" + ", with delays in ms in column 3" * (width == 3))
    return replace(layout, columns=("source", "target", "delay_ms")[:width])
