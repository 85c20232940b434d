"""What the readers of one record per line share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import networkx as nx

from icnsim.errors import InputError
from icnsim.textfiles.file import File, Line, shorten
from icnsim.topology.prepare import check_size
from icnsim.units import NUMBER, quantity


@contextmanager
def at(file: File, line: int | None) -> Iterator[None]:
    """Turns a ValueError into an InputError that names the line."""
    try:
        yield
    except InputError:
        raise
    except ValueError as error:
        raise file.error(str(error), line) from None


def limited(file: File, comments: bool = False) -> Iterator[Line]:
    """The lines, of which there may be two for each link."""
    for count, line in enumerate(file.lines(comments)):
        check_size(file.path, 0, count // 2)
        yield line


def is_number(text: str) -> bool:
    return NUMBER.fullmatch(text) is not None


def number(text: str, what: str) -> float:
    try:
        return quantity(text)
    except ValueError as error:
        raise ValueError(f"{what} {shorten(text)} {error}") from None


def add_node(graph: nx.Graph, name: str, attributes: dict[str, Any]) -> None:
    if name in graph:
        raise ValueError(f"router {shorten(name)} is declared twice")
    graph.add_nodes_from([(name, attributes)])


def add_link(graph: nx.Graph, ends: list[str], attributes: dict[str, Any]) -> None:
    """Add a link between two nodes that have been declared."""
    if len(ends) != 2:
        raise ValueError("a link needs two routers")
    for end in ends:
        if end not in graph:
            raise ValueError(f"unknown router {shorten(end)}")
    graph.add_edges_from([(*ends, attributes)])
