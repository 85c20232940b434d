"""From any networkx graph to a checked, simple, undirected one."""

import math
from collections import Counter
from collections.abc import Hashable
from typing import Any

import networkx as nx

from icnsim.errors import InputError
from icnsim.topology.attributes import link_attributes, node_attributes, unsure_names
from icnsim.topology.delays import estimate_delays
from icnsim.topology.prepare import check_size

Link = dict[Any, Any]


def simplify(source: nx.Graph, name: str) -> nx.Graph:
    """Of parallel links the quickest stays. Two directions become one link of their mean delay,
    which keeps the round trip. Self-loops go. Nodes keep their order."""
    if not source:
        raise InputError(f"{name}: the topology has no nodes")
    check_size(name, len(source), source.number_of_edges() // (1 + source.is_directed()))
    notes = source.graph.get("notes")
    graph = nx.Graph(name=name, notes=list(notes) if isinstance(notes, list) else [])
    _add_nodes(graph, source)
    changes: Counter[str] = Counter()
    links: dict[tuple[Hashable, Hashable], Link] = {}
    for u, v, given in source.edges(data=True):
        try:
            link = link_attributes(given, source.graph)
        except ValueError as error:
            raise InputError(f"{name}: link from {u} to {v}: {error}") from None
        for unused in unsure_names(given, link):
            changes[f"links whose {unused!r} has no unit and is not used"] += 1
        if u == v:
            changes["self-loops left out"] += 1
        elif (u, v) in links:
            changes["parallel links merged into the quickest"] += 1
            links[u, v] = min(links[u, v], link, key=_slowness)
        else:
            links[u, v] = link
    for (u, v), link in links.items():
        if graph.has_edge(u, v):
            continue
        back = links.get((v, u))
        if back is not None:
            delays = {each["delay_ms"] for each in (link, back) if "delay_ms" in each}
            link = back | link
            if len(delays) > 1:
                changes["links given the mean delay of their two directions"] += 1
                link["delay_ms"] = sum(delays) / 2
        elif source.is_directed():
            changes["one-way links made two-way"] += 1
        graph.add_edges_from([(u, v, link)])
    graph.graph["notes"] += [f"{change}: {count:,}" for change, count in changes.items()]
    graph.graph["notes"] += estimate_delays(graph)
    return graph


def _add_nodes(graph: nx.Graph, source: nx.Graph) -> None:
    for text, count in Counter(map(str, source)).most_common(1):
        if count > 1:
            raise InputError(
                f"{graph.name}: {count} nodes are called {text!r} when written as text"
            )
    for name, given in source.nodes(data=True):
        try:
            graph.add_nodes_from([(name, node_attributes(given))])
        except ValueError as error:
            raise InputError(f"{graph.name}: node {name}: {error}") from None


def _slowness(link: Link) -> tuple[float, float]:
    return link.get("delay_ms", math.inf), -link.get("rate_bps", 0)
