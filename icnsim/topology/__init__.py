"""Networks as networkx graphs: generated, named or read from files."""

import os
from pathlib import Path

import networkx as nx

from icnsim.errors import InputError
from icnsim.names import build
from icnsim.textfiles.file import split_source
from icnsim.topology import hub
from icnsim.topology.formats import read_topology
from icnsim.topology.generators import GENERATORS
from icnsim.topology.simplify import simplify

type TopologySource = str | os.PathLike[str] | nx.Graph


def load_topology(source: TopologySource, *, format: str | None = None) -> nx.Graph:
    """A new simple undirected graph in which every link has `delay_ms`. Its `notes` say how."""
    if isinstance(source, nx.Graph):
        return simplify(source, str(source.name or "graph"))
    if GENERATORS.is_named_by(source):
        graph: nx.Graph = build(GENERATORS, str(source))
        graph.graph.update(name=source, notes=[])
        return graph
    path, options = _file(source)
    options |= {"format": format} if format else {}
    graph = read_topology(path, options) if path else hub.read(str(source))
    return simplify(graph, str(source))


def topology_files(source: TopologySource) -> list[Path]:
    """The user's files that loading `source` reads."""
    if isinstance(source, nx.Graph) or GENERATORS.is_named_by(source):
        return []
    path, _ = _file(source)
    return [path] if path else []


def _file(source: TopologySource) -> tuple[Path | None, dict[str, str]]:
    """The file and its options, or None for a name of topohub's."""
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"a topology is a name, a path or a graph, not a {type(source).__name__}")
    path, options = split_source(source)
    if os.path.exists(path):  # noqa: PTH110
        return path, options
    if str(source).partition("/")[0].lower() in hub.GROUPS:
        return None, {}
    raise InputError(
        f"{source}: no such file, and unknown topology"
        f" (choose from: {', '.join(GENERATORS)}, or a name such as topozoo/Geant2012)"
    )
