"""XML: GraphML, and the topology files of FNSS. The root element tells which."""

import codecs
from collections.abc import Callable
from typing import Any
from xml.etree.ElementTree import Element, ParseError, fromstring

import networkx as nx

from icnsim.textfiles.file import File
from icnsim.topology.attributes import LINK, reading
from icnsim.topology.formats.lines import add_node, at

TYPES: dict[str, Callable[[str], Any]] = {
    **dict.fromkeys(("int", "integer", "long"), int),
    **dict.fromkeys(("float", "double"), float),
    "boolean": lambda text: {"true": True, "1": True, "false": False, "0": False}[text.lower()],
}


def read_xml(file: File) -> nx.Graph:
    data = file.read_bytes().removeprefix(codecs.BOM_UTF8).lstrip()
    if not data:
        raise file.error("the file is empty")
    try:
        root = fromstring(data)
    except (ParseError, LookupError, ValueError) as error:
        raise file.error(f"not valid GraphML or XML: {error}") from None
    if "sndlib" in root.tag:
        raise file.error("SNDlib's networks come with icnsim: give a name such as sndlib/polska")
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    if root.tag not in ("graphml", "topology"):
        raise file.error(f"<{root.tag}> is the root of neither GraphML nor a topology of FNSS")
    with at(file, None):
        return _graphml(root) if root.tag == "graphml" else _fnss(root)


def _graphml(root: Element) -> nx.Graph:
    """Nested graphs are flattened. A key without `for` is for all, as the specification says."""
    keys = {_needed(key, "id"): key for key in root.findall("key")}
    names = {id: key.get("attr.name") or id for id, key in keys.items()}
    if (top := root.find("graph")) is None or root.find(".//hyperedge") is not None:
        raise ValueError("GraphML needs one graph, without hyperedges")

    def defaults(domain: str) -> dict[Any, Any]:
        return {
            names[id]: _typed(text, key.get("attr.type"))
            for id, key in keys.items()
            if key.get("for", "all") in (domain, "all") and (text := key.findtext("default"))
        }

    def values(element: Element) -> dict[Any, Any]:
        found = {}
        for data in element.findall("data"):
            if (id := _needed(data, "key")) not in keys:
                raise ValueError(f"the key {id!r} is not declared")
            if len(data) and (label := data.findtext(".//NodeLabel", "").strip()):  # yEd's.
                found["label"] = label
            elif not len(data) and data.text and data.text.strip():
                found[names[id]] = _typed(data.text, keys[id].get("attr.type"))
        return found

    default = "true" if top.get("edgedefault") == "directed" else "false"
    edges = [(edge, edge.get("directed", default) in ("true", "1")) for edge in top.iter("edge")]
    graph = nx.MultiDiGraph() if any(directed for _, directed in edges) else nx.MultiGraph()
    graph.graph.update(defaults("graph") | values(top))
    for_nodes = {
        name: value
        for name, value in defaults("node").items()
        if not ((found := reading(name)) and found.attribute in LINK)
    }
    for node in top.iter("node"):
        if node.find("graph") is None:
            add_node(graph, _needed(node, "id"), for_nodes | values(node))
    for_edges = defaults("edge")
    for edge, directed in edges:
        u, v, link = _needed(edge, "source"), _needed(edge, "target"), for_edges | values(edge)
        back = [(v, u, link)] * (graph.is_directed() and not directed)
        graph.add_edges_from([(u, v, link), *back])
    return graph


def _fnss(root: Element) -> nx.Graph:
    graph = nx.MultiDiGraph() if root.get("linkdefault") == "directed" else nx.MultiGraph()
    graph.graph.update(_properties(root))
    for node in root.findall("node"):
        attributes = _properties(node)
        if (stack := node.find("stack")) is not None:
            attributes["stack"] = _needed(stack, "name"), _properties(stack)
        add_node(graph, _needed(node, "id"), attributes)
    for link in root.findall("link"):
        u, v = link.findtext("from"), link.findtext("to")
        if u not in graph or v not in graph:
            raise ValueError(f"the link from {u} to {v} has an end that is not declared")
        graph.add_edges_from([(u, v, _properties(link))])
    return graph


def _properties(element: Element) -> dict[str, Any]:
    return {
        _needed(each, "name"): _typed(each.text or "", each.get("type"))
        for each in element.findall("property")
    }


def _typed(text: str, kind: str | None) -> Any:
    """What does not have its declared type stays text, and is checked where it is used."""
    try:
        return TYPES[kind or ""](text.strip())
    except KeyError, ValueError:
        return text


def _needed(element: Element, attribute: str) -> str:
    if (value := element.get(attribute)) is None:
        raise ValueError(f"a <{element.tag}> has no {attribute}")
    return value
