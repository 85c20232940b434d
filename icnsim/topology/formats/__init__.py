"""Topology files. A reader returns the graph as written, with its parallel links and loops."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import networkx as nx

from icnsim.names import Options, Registry, validate
from icnsim.textfiles.file import File
from icnsim.textfiles.layout import head
from icnsim.topology.attributes import reading
from icnsim.topology.formats.brite import read_brite
from icnsim.topology.formats.edges import edge_header, read_edges
from icnsim.topology.formats.markup import read_gml, read_graphml
from icnsim.topology.formats.matrix import is_matrix, read_matrix
from icnsim.topology.formats.ndn import read_minindn, read_ndnsim
from icnsim.topology.formats.rocketfuel import read_cch, read_latencies

MOST_BYTES = 250_000_000

READERS = Registry[Callable[[File], nx.Graph]](
    "topology format",
    {
        "matrix": read_matrix,
        "edges": read_edges,
        "graphml": read_graphml,
        "gml": read_gml,
        "rocketfuel-cch": read_cch,
        "rocketfuel-latencies": read_latencies,
        "ndnsim": read_ndnsim,
        "minindn": read_minindn,
        "brite": read_brite,
    },
)
SUFFIXES = {
    ".graphml": "graphml",
    ".xml": "graphml",
    ".gml": "gml",
    ".cch": "rocketfuel-cch",
    ".intra": "rocketfuel-latencies",
    ".conf": "minindn",
    ".brite": "brite",
    ".edges": "edges",
    ".edgelist": "edges",
}


class FileOptions(Options):
    format: str | None = None
    encoding: str = "utf-8"
    delay_ms: str | None = None  # The link attribute or column that holds it.


def read_topology(path: Path, given: Mapping[str, Any]) -> nx.Graph:
    options = validate(FileOptions, given, str(path))
    file = File(path, options.encoding, MOST_BYTES)
    graph = READERS.find(options.format or _format_of(file))(file)
    if name := options.delay_ms:
        if not (delays := nx.get_edge_attributes(graph, name)) and not reading(name):
            raise file.error(f"no link has the attribute {name!r}")
        nx.set_edge_attributes(graph, delays, "delay_ms")
    return graph


def _format_of(file: File) -> str:
    if file.suffix in SUFFIXES:
        return SUFFIXES[file.suffix]
    if any(line.text.strip().lower() == "router" for line in head(file)[:5]):
        return "ndnsim"
    header = edge_header(file) is not None
    named = "network_topology" in file.name and not header
    return "matrix" if named or is_matrix(file, header) else "edges"
