"""Topologies by name."""

from collections.abc import Callable
from typing import Annotated

import networkx as nx
from pydantic import Field, NonNegativeInt

from icnsim.errors import InputError
from icnsim.names import Registry
from icnsim.topology.attributes import LINK
from icnsim.topology.delays import DEFAULT_DELAY_MS
from icnsim.topology.prepare import MOST_NODES, add_custodian, check_size

Count = Annotated[int, Field(ge=1, le=MOST_NODES)]
Delay = Annotated[float, Field(ge=0, le=LINK["delay_ms"].most)]


def path(routers: Count = 5, delay_ms: Delay = DEFAULT_DELAY_MS) -> nx.Graph:
    """Routers in a line, with the custodian behind router 0."""
    return add_custodian(_with_delay(nx.path_graph(routers), delay_ms), 0)


def tree(
    depth: Annotated[int, Field(ge=0, le=64)] = 3,
    branching: Count = 2,
    delay_ms: Delay = DEFAULT_DELAY_MS,
) -> nx.Graph:
    """Clients at the leaves, and the custodian behind the root."""
    check_size("tree", sum(branching**level for level in range(depth + 1)))
    graph = _with_delay(nx.balanced_tree(branching, depth), delay_ms)
    nx.set_node_attributes(
        graph, dict.fromkeys(list(graph)[-(branching**depth) :], True), "clients"
    )
    return add_custodian(graph, 0)


def ring(routers: Count = 8, delay_ms: Delay = DEFAULT_DELAY_MS) -> nx.Graph:
    return _with_delay(nx.cycle_graph(routers) if routers > 1 else nx.path_graph(1), delay_ms)


def grid(rows: Count = 4, columns: Count = 4, delay_ms: Delay = DEFAULT_DELAY_MS) -> nx.Graph:
    """Routers numbered row by row."""
    check_size("grid", rows * columns)
    graph = nx.convert_node_labels_to_integers(nx.grid_2d_graph(rows, columns))
    return _with_delay(graph, delay_ms)


def random(
    routers: Count = 30,
    links: Count = 2,
    seed: NonNegativeInt = 0,
    delay_ms: Delay = DEFAULT_DELAY_MS,
) -> nx.Graph:
    """A connected Barabasi-Albert graph: each new router brings `links` links."""
    if links >= routers:
        raise InputError("random: links must be fewer than routers")
    check_size("random", routers, routers * links)
    return _with_delay(nx.barabasi_albert_graph(routers, links, seed), delay_ms)


def thesis() -> nx.Graph:
    """Seven routers and a custodian, as in the Deep Q-Caching thesis. The links are our own."""
    graph = nx.empty_graph(7)
    delays = {(0, 1): 2, (0, 2): 3, (1, 2): 2, (1, 3): 2, (1, 4): 4, (2, 4): 2, (2, 5): 3}
    delays |= {(3, 6): 4, (4, 6): 2, (5, 6): 3}
    graph.add_weighted_edges_from(((*link, float(ms)) for link, ms in delays.items()), "delay_ms")
    return add_custodian(graph, 0)


def _with_delay(graph: nx.Graph, delay_ms: float) -> nx.Graph:
    nx.set_edge_attributes(graph, delay_ms, "delay_ms")
    return graph


GENERATORS = Registry[Callable[..., nx.Graph]](
    "topology", {make.__name__: make for make in (path, tree, ring, grid, random, thesis)}
)
