"""An adjacency matrix: 0 means no link, and any other entry is the delay in ms."""

import re
from collections.abc import Hashable, Sequence
from itertools import chain
from typing import NamedTuple

import networkx as nx

from icnsim.textfiles.file import Line
from icnsim.topology.attributes import measured
from icnsim.topology.formats.lines import at, is_number
from icnsim.topology.formats.table import HEAD_LINES, MOST_TITLES, Table, all_numbers
from icnsim.topology.prepare import check_size

MOST_ROWS = 20_000
HINT = "if this is an edge list, write FILE:format=edges"
BAD_ENTRY = re.compile(r"[-+.]?\d|#\w|(nan|n/?a|null|none|-?inf(inity)?|-)$", re.IGNORECASE)
BRACKETS = str.maketrans("[]", "  ")


class Grid(NamedTuple):
    """The entries start at `lines[top]`, in the field `left`."""

    lines: list[Line]
    top: int
    left: int
    above: list[str]
    beside: list[str]


def is_matrix(table: Table, has_header: bool) -> bool:
    """An edge list without a header has two or three columns, and is no square with zeros on its
    diagonal. What looks like its header may be labels, but only above such a square."""
    lines, top, left, above, _ = _grid(table, HEAD_LINES)
    rows = [row.fields[left:] for row in table.rows(lines[top:])]
    width = max(map(len, rows))
    diagonal = [entry for index, row in enumerate(rows) for entry in row[index : index + 1]]
    square = len(rows) == width and all(is_number(e) and not e.strip("0.,eE+") for e in diagonal)
    square |= len(rows) == width and bool(left and above)
    if has_header:
        return square and width > 2
    return square or (width + left > 3 and len(rows) < 2 * width and all_numbers(rows[-1][1:2]))


def read_matrix(table: Table) -> nx.Graph:
    """Routers count from 0, unless numbers label the rows. Other labels are kept as `label`."""
    file = table.file
    if len(table.lines) > MOST_ROWS:
        raise file.error(f"a matrix has at most {MOST_ROWS:,} rows ({HINT})")
    grid = _grid(table, MOST_ROWS)
    labels = grid.beside or grid.above
    if len(set(labels)) < len(labels):
        raise file.error("two routers have the same label")
    if grid.above != labels and sorted(grid.above) == sorted(labels):
        raise file.error(
            "the columns are not in the order of the rows", grid.lines[grid.top - 1].number
        )
    graph = nx.Graph(notes=table.title_notes(grid.top - bool(grid.above)))
    names: Sequence[Hashable] = range(len(grid.lines) - grid.top)
    if _numbers(labels) not in ([], list(names)):
        names = labels
        graph.graph["notes"].append("routers are numbered as labelled, not from 0")
    graph.add_nodes_from(names)
    nx.set_node_attributes(graph, dict(zip(names, labels, strict=False)), "label")
    delays = _delays(table, grid)
    for (row, column), delay_ms in delays.items():
        if (back := delays.get((column, row), 0)) != delay_ms:
            raise file.error(
                f"the matrix is asymmetric: {delay_ms:g} from router {names[row]} to"
                f" {names[column]}, but {back:g} back. An edge list can hold both, and {HINT}",
                grid.lines[grid.top + row].number,
            )
        graph.add_edge(names[row], names[column], delay_ms=delay_ms)
    return graph


def _delays(table: Table, grid: Grid) -> dict[tuple[int, int], float]:
    delays, lines = {}, grid.lines[grid.top :]
    unit = table.delay_unit(lines[0].number)
    for row, (number, fields) in enumerate(table.rows(lines)):
        entries = fields[grid.left :]
        with at(table.file, number):
            if len(entries) != len(lines):
                raise ValueError(
                    f"the matrix is ragged or not square: {len(entries)} entries, but"
                    f" {len(lines)} rows ({HINT})"
                )
            if "" in entries:
                raise ValueError("an entry is empty: write 0 for no link")
            values = {
                entry: measured("delay_ms", table.decimal(entry, number), unit)
                for entry in dict.fromkeys(entries)
            }
        delays.update({(row, to): values[e] for to, e in enumerate(entries) if values[e]})
        check_size(table.file.path, len(lines), len(delays) // 2)
    return delays


def _grid(table: Table, most: int) -> Grid:
    """Set titles, a row of labels and a column of labels aside."""
    lines = [Line(number, text.translate(BRACKETS)) for number, text in table.lines[:most]]
    lines = [line for line in lines if line.text.strip(", \t")] or table.lines[:1]
    last, *head = (row.fields for row in table.rows(chain(lines[-1:], lines[: MOST_TITLES + 2])))
    top = next((at for at, row in enumerate(head) if _holds_entries(row, len(last))), 0)
    starts = table.rows(Line(number, text[:200]) for number, text in lines[top:])
    beside = [[*row.fields, ""][0] for row in starts]
    if _numbers_the_columns(head[top], beside[1:], len(last)):
        top, beside = top + 1, beside[1:]
    size, heading = len(beside), head[top - 1] if top else []
    above = heading[-size:] if size > 1 and len(heading) - size in (0, 1) else []
    words = not any(map(is_number, beside))
    if len(last) == size + 1 > 2 and (words or _counts(beside) or sorted(above) == sorted(beside)):
        return Grid(lines, top, 1, above * (set(above) == set(beside)), beside * any(beside))
    sentence = len(heading) != size or (table.separator == " " and not _counts(above))
    return Grid(lines, top, 0, [] if sentence or len(set(above)) < size else above, [])


def _holds_entries(row: list[str], width: int) -> bool:
    """A title has words, and the number of routers stands alone."""
    if len(row) < 2 or width < 2:
        return len(row) == width and all_numbers(row)
    return is_number(row[0]) or (len(row) == width and any(map(is_number, row[1:])))


def _numbers_the_columns(row: list[str], beside: list[str], width: int) -> bool:
    """It counts from 0 or 1, or repeats the rows' labels after a corner that is no entry.

    The first row of any matrix repeats its first column, so a damaged corner must not pass.
    """
    if len(beside) < 2 or len(beside) == width:
        return len(row) == len(beside) > 1 and _counts(row)
    corner = row[: len(row) - len(beside)]
    if any(map(BAD_ENTRY.match, corner)) or (all_numbers(beside) and not _numbers(beside)):
        return False
    return sorted(row[len(corner) :]) == sorted(set(beside))


def _numbers(labels: list[str]) -> list[int]:
    whole = all(label.isascii() and label.isdigit() and len(label) < 20 for label in labels)
    return list(map(int, labels)) if whole else []


def _counts(labels: list[str]) -> bool:
    return _numbers(labels) in (list(range(len(labels))), list(range(1, len(labels) + 1)))
