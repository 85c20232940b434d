"""GraphML and GML, through networkx."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import networkx as nx

from icnsim.textfiles.file import File

# A string or comment, which stays; the graph's start; or a real number that lacks its point.
GML_TOKENS = re.compile(
    r'"[^"]*"|#.*|(?P<graph>\bgraph\s*\[)|(?<![\w.])(?P<real>\d+)(?=[eE][-+]?\d)'
)


def read_graphml(file: File) -> nx.Graph:
    data = file.read_bytes().lstrip()
    if not data:
        raise file.error("the file is empty")
    with _parsing(file, "GraphML"):
        graph = nx.read_graphml(io.BytesIO(data), force_multigraph=True)
        # networkx leaves the defaults that the file declares for its user to apply.
        for items, key in ((graph.nodes, "node_default"), (graph.edges, "edge_default")):
            for attributes in items.values():
                attributes.update(graph.graph.get(key, {}) | attributes)
    return graph


def read_gml(file: File) -> nx.Graph:
    """Distinct labels name the nodes. The Topology Zoo's keep their ids, as in its GraphML."""
    text = GML_TOKENS.sub(_for_networkx, "".join(file.blocks(2**20)))
    with _parsing(file, "GML"):
        graph = nx.parse_gml(text, label=None)
    labels = {node: str(label) for node, label in nx.get_node_attributes(graph, "label").items()}
    zoo = "Topology Zoo" in str(graph.graph.get("Creator"))
    if zoo or len(set(labels.values())) < len(graph):
        labels = {node: str(node) for node in graph}
    if len(set(labels.values())) < len(graph):
        raise file.error("two nodes have the same id")
    return nx.relabel_nodes(graph, labels)


def _for_networkx(token: re.Match[str]) -> str:
    """It refuses parallel links that are not announced, and reads `1e-3` as 1."""
    return token[0] + {"graph": " multigraph 1 ", "real": ".0"}.get(token.lastgroup or "", "")


@contextmanager
def _parsing(file: File, kind: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except Exception as error:  # On a damaged file, networkx raises whatever its code runs into.
        raise file.error(f"not valid {kind}: {str(error)[:160]}") from None
