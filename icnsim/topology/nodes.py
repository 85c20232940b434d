"""What a node is: its role, cache, clients, prefixes and place, in our words or in Icarus's."""

import ast
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from contextlib import suppress
from typing import Any

import networkx as nx

from icnsim.errors import InputError
from icnsim.textfiles.file import shorten
from icnsim.topology.attributes import NODE, with_measures
from icnsim.topology.delays import is_on_earth
from icnsim.units import quantity

Node = dict[Any, Any]

NAMES = {name: name for name in ("role", "clients", "prefixes", "stack", "latitude", "longitude")}
NAMES |= {"lat": "latitude", "lon": "longitude", "lng": "longitude", "long": "longitude"}
ROLES = ("router", "custodian")
TRUTHS = {"true": True, "yes": True, "1": True, "1.0": True}
TRUTHS |= {"false": False, "no": False, "0": False, "0.0": False}
STACKS: dict[str, Node] = {
    "receiver": {"clients": True},
    "router": {},
    "source": {"role": "custodian"},
}
PLANAR = ("brite", "inet", "waxman_1", "waxman_2")  # FNSS calls their x and y degrees too.


def add_nodes(graph: nx.Graph, source: nx.Graph) -> None:
    for text, count in Counter(map(str, source)).most_common(1):
        if count > 1:
            raise InputError(
                f"{graph.name}: {count} nodes are called {text!r} when written as text"
            )
    for name, given in source.nodes(data=True):
        try:
            graph.add_nodes_from([(name, _node(given))])
        except ValueError as error:
            raise InputError(f"{graph.name}: node {name}: {error}") from None
    _keep_only_degrees(graph, planar=str(source.graph.get("type")) in PLANAR)
    _limit_icarus_caches(graph, source.graph.get("icr_candidates"))


def prefixes(value: Any) -> tuple[str, ...]:
    """From `"/video,/news"` or a list."""
    items = value.split(",") if isinstance(value, str) else value
    if not isinstance(items, list | tuple | set | frozenset) or not all(
        isinstance(item, str) for item in items
    ):
        raise ValueError(f"prefixes {shorten(value)} is neither text nor a list of texts")
    return tuple(sorted({item.strip() for item in items} - {""}))


def _node(given: Mapping[Any, Any]) -> Node:
    named = {NAMES.get(str(name).strip().lower(), name): value for name, value in given.items()}
    node = with_measures(named, NODE)
    if "stack" in node:
        node = _from_stack(node["stack"], sized=any(key in node for key in NODE)) | {
            name: value for name, value in node.items() if name != "stack"
        }
    if "role" in node:
        node["role"] = str(node["role"]).strip().lower()
        if node["role"] not in ROLES:
            raise ValueError(f"role {shorten(named['role'])} is neither router nor custodian")
    if prefixes(node.get("prefixes", ())):
        node["role"] = "custodian"
    if "clients" in node:
        if (text := str(node["clients"]).strip().lower()) not in TRUTHS:
            raise ValueError(f"clients {shorten(node['clients'])} is neither true nor false")
        node["clients"] = TRUTHS[text]
    place = {name: node.pop(name, None) for name in ("latitude", "longitude")}
    with suppress(ValueError):  # Maps write "None" and the like for a place that nobody knows.
        node |= {name: quantity(value) for name, value in place.items()}
    return node


def _from_stack(stack: Any, sized: bool) -> Node:
    """Icarus's `(kind, properties)`, which files hold as text. The kind stays, as `stack`."""
    parts = stack
    if isinstance(stack, str) and stack.lstrip().startswith(("(", "[")):
        try:
            parts = ast.literal_eval(stack.strip())
        except ValueError, SyntaxError, TypeError, RecursionError, MemoryError:
            raise ValueError(f"stack {shorten(stack)} is not a name with plain values") from None
    kind, properties, *_ = [*parts, None, None] if isinstance(parts, list | tuple) else [parts, {}]
    if not isinstance(kind, str) or kind not in STACKS:
        return {"protocol_stack": stack}
    node = STACKS[kind] | {"stack": kind}
    if isinstance(properties, Mapping):
        own = with_measures(properties, NODE)
        keys = {"router": () if sized else tuple(NODE), "source": ("contents",)}.get(kind, ())
        node |= {key: own[key] for key in keys if key in own}
    return node


def _limit_icarus_caches(graph: nx.Graph, candidates: Any) -> None:
    """Only routers with a size cache. Before any has one, the candidates may be given one."""
    sized = {name for name, node in graph.nodes(data=True) if any(map(node.get, NODE))}
    allowed: set[Hashable] = sized
    if not sized:
        allowed = {name for name, kind in graph.nodes(data="stack") if kind == "router"}
        if isinstance(candidates, Iterable):  # In a file, the set is text.
            texts = candidates.split(",") if isinstance(candidates, str) else map(str, candidates)
            listed = {text.strip("{}[]()'\" ") for text in texts}
            allowed = {name for name in allowed if str(name) in listed}
    for name, node in graph.nodes(data=True):
        if node.get("stack") in ("receiver", "router") and name not in allowed:
            node.setdefault("cache_size", 0)


def _keep_only_degrees(graph: nx.Graph, planar: bool) -> None:
    """If one place is not on Earth, all are pixels or the like, though some may look right."""
    placed = [node for _, node in graph.nodes(data=True) if "latitude" in node]
    if placed and (planar or not all(is_on_earth(n["latitude"], n["longitude"]) for n in placed)):
        graph.graph["notes"].append("the nodes' positions are not degrees, so they give no delays")
        for node in placed:
            node["pos"] = node.pop("longitude"), node.pop("latitude")


def called(graph: nx.Graph, node: Hashable) -> str:
    """For a sentence: the label that maps show, and the name that options take, as `DE (4)`."""
    label = str(graph.nodes[node].get("label", node))
    return label if label == str(node) else f"{label} ({node})"
