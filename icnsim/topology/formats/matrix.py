"""An adjacency matrix: 0 means no link, and any other entry is the delay in ms."""

from collections.abc import Hashable, Sequence
from itertools import islice
from typing import NamedTuple

import networkx as nx

from icnsim.textfiles.file import File, Line
from icnsim.textfiles.layout import (
    HEAD_LINES,
    bare,
    fields,
    is_number,
    separator_of,
    title_notes,
)
from icnsim.topology.attributes import measured
from icnsim.topology.formats.lines import at
from icnsim.topology.prepare import check_size

MOST_ROWS = 20_000
HINT = "if this is an edge list, write FILE:format=edges"


class Grid(NamedTuple):
    """The lines that hold the entries, which start in the field `first`."""

    lines: list[Line]
    separator: str
    first: int
    labels: list[str]
    titles: list[Line]

    def entries(self, line: Line) -> list[str]:
        return fields(line.text, self.separator)[self.first :]


def is_matrix(file: File, edge_header: bool) -> bool:
    """An edge list has at most three columns, and a matrix of that size has an empty diagonal.

    What looks like the header of an edge list may be labels, but only above a clear matrix.
    """
    lines = list(islice(file.lines(), HEAD_LINES))
    if not lines or "{" in lines[-1].text:
        return not lines
    grid = _grid(file, lines)
    rows = [grid.entries(line) for line in grid.lines]
    width = max(map(len, rows))
    diagonal = [entry for index, row in enumerate(rows) for entry in row[index : index + 1]]
    empty = all(is_number(entry) and not entry.strip("0.,eE+") for entry in diagonal)
    if edge_header:
        return empty and 2 < len(rows) <= width
    if width + grid.first > 3 and len(rows) < 2 * width:
        return True
    return empty and (len(rows) == width or 1 < len(rows) <= width + 1)


def read_matrix(file: File) -> nx.Graph:
    """Routers count from 0, unless numbers label the rows. Other labels are kept as `label`."""
    lines = list(islice(file.lines(), MOST_ROWS + 1))
    if len(lines) > MOST_ROWS:
        raise file.error(f"a matrix has at most {MOST_ROWS:,} rows ({HINT})")
    grid = _grid(file, lines)
    delays = _delays(file, grid)
    graph = nx.Graph(notes=title_notes(grid.titles))
    names: Sequence[Hashable] = range(len(grid.lines))
    if len(set(grid.labels)) < len(grid.labels):
        raise file.error("two routers have the same label")
    if _numbers(grid.labels) not in ([], list(names)):
        names = grid.labels
        graph.graph["notes"].append("routers are numbered as labelled, not from 0")
    graph.add_nodes_from(names)
    nx.set_node_attributes(graph, dict(zip(names, grid.labels, strict=False)), "label")
    for (row, column), delay_ms in delays.items():
        if (back := delays.get((column, row), 0)) != delay_ms:
            raise file.error(
                f"the matrix is asymmetric: {delay_ms:g} from router {names[row]} to"
                f" {names[column]}, but {back:g} back",
                grid.lines[row].number,
            )
        graph.add_edge(names[row], names[column], delay_ms=delay_ms)
    return graph


def _delays(file: File, grid: Grid) -> dict[tuple[int, int], float]:
    delays, size = {}, len(grid.lines)
    for row, line in enumerate(grid.lines):
        entries = grid.entries(line)
        with at(file, line):
            if len(entries) != size:
                raise ValueError(
                    f"the matrix is ragged or not square: {len(entries)} entries, but {size} rows"
                    f" ({HINT})"
                )
            if "" in entries:
                raise ValueError("an entry is empty: write 0 for no link")
            if grid.separator == ";":
                entries = [entry.replace(",", ".") for entry in entries]
            values = {entry: measured("delay_ms", entry) for entry in dict.fromkeys(entries)}
        delays.update({(row, to): values[e] for to, e in enumerate(entries) if values[e]})
        check_size(file.path, size, len(delays) // 2)
    return delays


def _grid(file: File, lines: list[Line]) -> Grid:
    """Set titles, a row of labels and a column of labels aside."""
    lines = [Line(number, bare(text, brackets=True)) for number, text in lines]
    lines = [line for line in lines if line.text.strip(", \t")]
    if not lines:
        raise file.error("the file is empty, or holds only comments")
    separator = separator_of(lines[:HEAD_LINES])
    last = fields(lines[-1].text, separator)
    ends = [fields(line.text, separator) for line in lines[-2:]]
    labelled = len(last) > 1 and not any(is_number(row[0]) for row in ends if row)
    top = 0
    while top < len(lines) - 1 and _is_heading(fields(lines[top].text, separator), last, labelled):
        top += 1
    titles, lines = lines[:top], lines[top:]
    starts = [[*fields(line.text[:200], separator), ""][0] for line in lines]
    if len(last) > 1 and _is_label_row(fields(lines[0].text, separator), starts[1:], len(last)):
        titles, lines, starts = [*titles, lines[0]], lines[1:], starts[1:]
    above = fields(titles[-1].text, separator)[-len(lines) :] if titles else []
    if labelled or (len(last) == len(lines) + 1 > 2 and (_counts(starts) or starts == above)):
        if sorted(above) == sorted(starts) and above != starts:
            raise file.error("the columns are not in the order of the rows", titles[-1].number)
        labels = starts if any(starts) else []
        return Grid(lines, separator, 1, labels, titles[:-1] if above == starts else titles)
    if len(set(above)) == len(lines) > 1 and len(fields(titles[-1].text, separator)) == len(lines):
        return Grid(
            lines, separator, 0, above if _counts(above) or separator != " " else [], titles
        )
    return Grid(lines, separator, 0, [], titles)


def _is_heading(row: list[str], last: list[str], labelled: bool) -> bool:
    """Words, or the number of routers on a line of its own."""
    if len(row) < 2 or len(last) < 2:
        return row == [str(len(last))] != last or not row or not is_number(row[0])
    if is_number(row[0]):
        return False
    numbers = sum(map(is_number, row[1:]))
    return not numbers or (len(row) != len(last) and (not labelled or 2 * numbers <= len(row)))


def _is_label_row(row: list[str], starts: list[str], width: int) -> bool:
    """Numbers that name the columns: they repeat the rows' labels, or count from 0 or 1."""
    if len(starts) < 2:
        return False
    if width == len(starts):
        return len(row) == width and _counts(row)
    if len(set(starts)) < len(starts):
        return False
    corner = row[: len(row) - len(starts)]
    return sorted(row[len(corner) :]) == sorted(starts) and not any(map(is_number, corner))


def _numbers(labels: list[str]) -> list[int]:
    whole = all(label.isascii() and label.isdigit() and len(label) < 20 for label in labels)
    return list(map(int, labels)) if whole else []


def _counts(labels: list[str]) -> bool:
    return _numbers(labels) in (list(range(len(labels))), list(range(1, len(labels) + 1)))
