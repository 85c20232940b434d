"""What the readers of one record per line share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import networkx as nx

from icnsim.textfiles.file import File, Line, shorten
from icnsim.topology.prepare import check_size
from icnsim.units import quantity


@contextmanager
def at(file: File, line: Line) -> Iterator[None]:
    """Turns a ValueError into an InputError that names the line."""
    try:
        yield
    except ValueError as error:
        raise file.error(str(error), line.number) from None


def limited(file: File) -> Iterator[Line]:
    """The lines, of which there may be two for each link."""
    for count, line in enumerate(file.lines()):
        check_size(file.path, 0, count // 2)
        yield line


def number(text: str, what: str) -> float:
    try:
        return quantity(text)
    except ValueError as error:
        raise ValueError(f"{what} {shorten(text)} {error}") from None


def add_node(graph: nx.Graph, name: str, **attributes: Any) -> None:
    if name in graph:
        raise ValueError(f"router {shorten(name)} is declared twice")
    graph.add_node(name, **attributes)


def add_link(graph: nx.Graph, ends: list[str], **attributes: Any) -> None:
    """Add a link between two nodes that have been declared."""
    if len(ends) != 2:
        raise ValueError("a link needs two routers")
    for end in ends:
        if end not in graph:
            raise ValueError(f"unknown router {shorten(end)}")
    graph.add_edge(*ends, **attributes)
