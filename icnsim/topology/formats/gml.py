"""GML, through networkx."""

import re

import networkx as nx

from icnsim.textfiles.file import File

# A string or comment, which stays; the graph's start; or a real number that lacks its point.
GML_TOKENS = re.compile(
    r'"[^"]*"|#.*|(?P<graph>\bgraph\s*\[)|(?<![\w.])(?P<real>\d+)(?=[eE][-+]?\d)'
)


def read_gml(file: File) -> nx.Graph:
    """Distinct labels name the nodes. The Topology Zoo's keep their ids, as in its GraphML."""
    text = GML_TOKENS.sub(_for_networkx, "".join(file.blocks(2**20)))
    try:
        graph = nx.parse_gml(text, label=None)
    except Exception as error:  # On a damaged file, networkx raises whatever its code runs into.
        raise file.error(f"not valid GML: {str(error)[:160]}") from None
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
