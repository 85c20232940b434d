"""Networks as networkx graphs: generated, named or read from files."""

import os
from typing import TypeAlias

import networkx as nx

from icnsim.names import build
from icnsim.topology.generators import GENERATORS

TopologySource: TypeAlias = str | os.PathLike[str] | nx.Graph


def load_topology(source: TopologySource) -> nx.Graph:
    """A simple undirected graph in which every link has `delay_ms`. Its `notes` say how."""
    if isinstance(source, nx.Graph):
        return source
    if str(source).partition(":")[0] in GENERATORS:
        graph = build(GENERATORS, str(source))
    else:
        graph = nx.read_graphml(source)
    graph.name = str(source)
    return graph
