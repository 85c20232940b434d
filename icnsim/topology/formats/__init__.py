"""Topology files. A reader returns the graph as written, with its parallel links and loops."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import networkx as nx
from pydantic import NonNegativeInt

from icnsim.names import Options, Registry, validate
from icnsim.textfiles.file import File
from icnsim.topology.attributes import as_delay
from icnsim.topology.formats.brite import read_brite
from icnsim.topology.formats.caida import is_caida, read_caida
from icnsim.topology.formats.edges import NETWORKX_LINE, find_header, read_edges, read_networkx
from icnsim.topology.formats.gml import read_gml
from icnsim.topology.formats.lines import at
from icnsim.topology.formats.markup import read_xml
from icnsim.topology.formats.matrix import is_matrix, read_matrix
from icnsim.topology.formats.ndn import read_minindn, read_ndnsim
from icnsim.topology.formats.rocketfuel import read_cch, read_latencies
from icnsim.topology.formats.table import Table, separator_named

MOST_BYTES = 250_000_000


class FileOptions(Options):
    format: str | None = None
    encoding: str = "utf-8"
    delay_ms: str | None = None  # The link attribute or column that holds it.
    separator: str | None = None
    skip: NonNegativeInt | None = None  # The lines above an edge list or a matrix.


# Edge lists and matrices have no reader of their own: they start as one table.
READERS = Registry[Callable[[File], nx.Graph] | None](
    "topology format",
    {
        "matrix": None,
        "edges": None,
        "graphml": read_xml,
        "fnss": read_xml,
        "gml": read_gml,
        "caida": read_caida,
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
SIGNATURES = {
    "graphml": r"\A\s*<(\?xml|graphml|topology|!--)",
    "gml": r"^[ \t]*graph\s*\[",
    "brite": r"^Topology:[ \t]*\(",
    "minindn": r"^[ \t]*\[nodes\]",
    "ndnsim": r"\A(.*\n){0,20}?[ \t]*router[ \t\r]*$",
    "rocketfuel-cch": r"\A\d+ @.*->.*=.* r\d+\s*$",
}


def read_topology(path: Path, given: Mapping[str, Any]) -> nx.Graph:
    options = validate(FileOptions, given, str(path))
    file = File(path, options.encoding, MOST_BYTES)
    format = options.format or SUFFIXES.get(file.suffix) or _signed_format(file)
    reader = READERS.find(format) if format else None
    graph = reader(file) if reader else _read_table(file, format, options)
    if name := options.delay_ms:
        links = [link for *_, link in graph.edges(data=True)]
        if not any(name in link for link in links):
            raise file.error(f"no link has the attribute {name!r}")
        with at(file, None):
            for link in links:
                renamed = dict(as_delay(link, name))
                link.clear()
                link.update(renamed)
    return graph


def _signed_format(file: File) -> str | None:
    with file.binary() as stream:
        start = stream.read(2**18).decode(file.encoding, "replace").lstrip("\ufeff")
    text = "\n".join(line for line in start.splitlines() if line.strip()[:1] not in ("", "#"))
    for format, signature in SIGNATURES.items():
        if re.search(signature, text[:5000], re.MULTILINE | re.IGNORECASE):
            return format
    return "caida" if is_caida(file.name, start) else None


def _read_table(file: File, format: str | None, options: FileOptions) -> nx.Graph:
    table = Table(file, separator_named(file, options.separator), options.skip)
    if format != "matrix" and NETWORKX_LINE.fullmatch(table.lines[-1].text):
        return read_networkx(table)
    header = None if format == "matrix" else find_header(table)
    if header is None:
        table.find_separator()
    named = "network_topology" in file.name and header is None
    if format == "matrix" or (format is None and (named or is_matrix(table, header is not None))):
        return read_matrix(table)
    return read_edges(table, header, options.delay_ms)
