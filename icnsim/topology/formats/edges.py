"""Edge lists: `a b`, `a b delay_ms`, `a b {'delay_ms': 2}`, or a table with a header."""

import ast
import re
from collections.abc import Iterator
from typing import Any

import networkx as nx
import polars as pl

from icnsim.textfiles.file import File, Line, shorten
from icnsim.textfiles.layout import Layout, column_key, find_header, head, without_header
from icnsim.textfiles.split import read_rows
from icnsim.topology.attributes import LINK_NAMES, link_attributes
from icnsim.topology.formats.lines import at, limited
from icnsim.topology.prepare import check_size

ENDS = (
    *(("source", "target"), ("source", "destination"), ("src", "dst"), ("src", "dest")),
    *(("from", "to"), ("u", "v"), ("node1", "node2"), ("node_1", "node_2"), ("node_a", "node_b")),
)
NETWORKX_LINE = re.compile(r"(\S+)\s+(\S+)\s+(\{.{0,10000}\})")

Record = tuple[Line, str, str, dict[Any, Any]]


def edge_header(file: File) -> Layout | None:
    def score(keys: list[str]) -> int:
        return 2 + sum(key in LINK_NAMES for key in keys) if _ends(keys) else 0

    return find_header(file, score)


def read_edges(file: File) -> nx.Graph:
    """A link may be listed from one end or from both."""
    graph = nx.MultiDiGraph(notes=[])
    if NETWORKX_LINE.fullmatch(head(file)[0].text):
        records = _networkx_records(file)
    else:
        records = _table_records(file, graph.graph["notes"])
    for line, u, v, given in records:
        with at(file, line):
            graph.add_edges_from([(u, v, link_attributes(given, {}))])
    both_ways = any(u != v and graph.has_edge(v, u) for u, v in graph.edges())
    return graph if both_ways else nx.MultiGraph(graph)


def _ends(keys: list[str]) -> list[int]:
    pairs = ([keys.index(end) for end in pair] for pair in ENDS if set(pair) <= set(keys))
    return next(pairs, [])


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
    layout = edge_header(file) or without_header(file)
    columns = list(layout.columns)
    if layout.header:
        ends = [columns[index] for index in _ends([column_key(name) for name in columns])]
        names = {name: name for name in columns if name not in ends}
    elif len(columns) in (2, 3):
        ends, names = columns[:2], dict.fromkeys(columns[2:], "delay_ms")
        notes.append("read as an edge list" + ", with delays in ms in column 3" * len(names))
    else:
        first = shorten(next(line.text for line in head(file) if line.number > layout.line))
        raise file.error(
            f"{first} is not a link: write two routers and perhaps a delay in ms, or add a header"
            " such as source,target,delay_ms,rate_bps",
            layout.line + 1,
        )
    notes += layout.notes
    links = 0
    for rows in read_rows(file, layout):
        links += len(rows.frame)
        check_size(file.path, 0, links // 2)
        table = pl.DataFrame([*map(rows.ids, ends), *map(rows.text, names)])
        for number, (u, v, *values) in zip(rows.lines.tolist(), table.iter_rows(), strict=True):
            yield Line(number, ""), u, v, dict(zip(names.values(), values, strict=True))
