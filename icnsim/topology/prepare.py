"""From a graph as read to one that can be simulated: custodians, clients, caches and links."""

from collections.abc import Hashable, Iterator, Mapping
from typing import Any

import networkx as nx

from icnsim.errors import InputError
from icnsim.settings import Settings
from icnsim.topology.nodes import called, prefixes
from icnsim.topology.placement import place_caches

MOST_NODES = 1_000_000
MOST_LINKS = 5_000_000
CUSTODIAN_DELAY_MS = 20.0


def check_size(name: object, nodes: int, links: int = 0) -> None:
    if nodes > MOST_NODES or links > MOST_LINKS:
        raise InputError(
            f"{name}: a topology has at most {MOST_NODES:,} nodes and {MOST_LINKS:,} links"
        )


def add_custodian(graph: nx.Graph, gateway: Hashable) -> nx.Graph:
    name, taken = "custodian", set(map(str, graph))
    while name in taken:
        name += "'"
    graph.add_node(name, role="custodian")
    graph.add_edge(gateway, name, delay_ms=CUSTODIAN_DELAY_MS)
    return graph


def prepare(loaded: nx.Graph, settings: Settings) -> nx.Graph:
    """A copy in which every node has `role`, `clients` and `capacity`.

    A custodian may have `prefixes`, as a tuple that is never empty.
    The graph's `notes` name each default that was used, and its `cache_unit` is that of `capacity`.
    """
    graph = loaded.copy()
    notes = graph.graph["notes"] = list(graph.graph.get("notes", ()))
    for _, attributes in graph.nodes(data=True):
        attributes.setdefault("role", "router")
        if served := prefixes(attributes.pop("prefixes", ())):
            attributes["prefixes"] = served
    custodians = [name for name, role in graph.nodes(data="role") if role == "custodian"]
    if custodians:
        _check_reachable(graph, custodians[0])
    else:
        kept = max(nx.connected_components(graph), key=len)
        if len(kept) < len(graph):
            notes.append(f"{len(graph) - len(kept)} nodes outside the largest component left out")
            graph.remove_nodes_from(set(graph) - kept)
        gateway = max(graph, key=graph.degree)
        add_custodian(graph, gateway)
        router = called(graph, gateway)
        notes.append(f"custodian added {CUSTODIAN_DELAY_MS:g} ms behind router {router}")
    _mark_clients(graph)
    place_caches(graph, settings)
    for key in ("rate_bps", "queue", "loss"):
        if (value := getattr(settings, key)) is not None:
            for *_, link in graph.edges(data=True):
                _give_default(link, key, value)
    if settings.queue is not None and not any("rate_bps" in way for way in directions(graph)):
        raise InputError("a queue forms only on a link with a rate: give rate_bps too")
    return graph


def direction(graph: nx.Graph, node: Hashable, peer: Hashable) -> Mapping[str, Any]:
    """The `delay_ms`, and any `rate_bps`, `queue` and `loss`, of a link from `node` to `peer`."""
    link = graph[node][peer]
    return link | link["directions"][node] if "directions" in link else link


def directions(graph: nx.Graph) -> Iterator[Mapping[str, Any]]:
    """Each link once, or once each way if the two differ."""
    for u, v, link in graph.edges(data=True):
        yield direction(graph, u, v)
        if "directions" in link:
            yield direction(graph, v, u)


def _give_default(link: dict[str, Any], key: str, value: float) -> None:
    ways = link.get("directions", {})
    if any(key in way for way in ways.values()):
        link["directions"] = {end: {key: value} | way for end, way in ways.items()}
    else:
        link.setdefault(key, value)


def _check_reachable(graph: nx.Graph, custodian: Hashable) -> None:
    reached = nx.node_connected_component(graph, custodian)
    for name in graph:
        if name not in reached:
            raise InputError(f"{graph.name}: custodian {custodian} is unreachable from {name}")


def _mark_clients(graph: nx.Graph) -> None:
    """Where no router is marked as having clients, all have, unless marked as having none."""
    marked = any(has for _, has in graph.nodes(data="clients"))
    for _, node in graph.nodes(data=True):
        node["clients"] = bool(node.get("clients", not marked and node["role"] == "router"))
    if not any(has for _, has in graph.nodes(data="clients")):
        raise InputError(f"{graph.name}: no router has clients")
