"""From any networkx graph to a checked, simple, undirected one."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import Any

import networkx as nx

from icnsim.errors import InputError
from icnsim.topology.attributes import CARRIED, LINK, NODE, reading, stated_units, with_measures
from icnsim.topology.delays import estimate_delays
from icnsim.topology.nodes import NAMES, add_nodes
from icnsim.topology.prepare import check_size

Link = dict[Any, Any]

DESCRIPTIVE = {"id", "key", "label", "name", "pos"}
DESCRIPTIVE |= {"LinkLabel", "LinkSpeed", "LinkSpeedUnits"}  # The Zoo's LinkSpeedRaw, in words.
MOST_LISTED = 12


def simplify(source: nx.Graph, name: str) -> nx.Graph:
    """Of parallel links the quickest stays, and self-loops go. Nodes keep their order."""
    if not source:
        raise InputError(f"{name}: the topology has no nodes")
    check_size(name, len(source), source.number_of_edges() // (1 + source.is_directed()))
    notes = source.graph.get("notes")
    graph = nx.Graph(name=name, notes=list(notes) if isinstance(notes, list) else [])
    add_nodes(graph, source)
    changes: Counter[str] = Counter()
    links: dict[tuple[Hashable, Hashable], Link] = {}
    for u, v, link in _links(source, name):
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
        if (v, u) in links:
            link = _both_ways({u: link, v: links[v, u]})
        elif source.is_directed():
            changes["one-way links made two-way"] += 1
        if "directions" in link:
            changes["links whose two directions differ"] += 1
        graph.add_edges_from([(u, v, link)])
    notes = graph.graph["notes"]
    notes += [f"{change}: {count:,}" for change, count in changes.items()]
    notes += _unused("link", links.values(), {*LINK, "directions"})
    notes += _unused("node", graph.nodes.values(), {*NODE, *NAMES, "contents"})
    graph.graph["notes"] = list(dict.fromkeys(notes + estimate_delays(graph)))
    return graph


def _links(source: nx.Graph, name: str) -> Iterator[tuple[Hashable, Hashable, Link]]:
    units = stated_units(source.graph)
    for u, v, given in source.edges(data=True):
        try:
            link = with_measures(given, LINK, units)
            if "directions" in link and u != v:
                link = _both_ways(_each_way(link, (u, v)))
        except ValueError as error:
            raise InputError(f"{name}: link from {u} to {v}: {error}") from None
        yield u, v, link


def _both_ways(ways: dict[Hashable, Link]) -> Link:
    """One link from what leaves each end. Values that differ go into `directions`, by sender.

    Its own `delay_ms` is the mean, so that the shortest paths are those of the least round trip.
    """
    there, back = ways.values()
    link = back | there
    link.pop("directions", None)
    differing = [key for key in CARRIED if there.get(key) != back.get(key)]
    if "delay_ms" not in there or "delay_ms" not in back:
        differing = [key for key in differing if key != "delay_ms"]
    if differing:
        link = {key: value for key, value in link.items() if key not in differing}
        link["directions"] = {
            end: {key: way[key] for key in differing if key in way} for end, way in ways.items()
        }
    if "delay_ms" in differing:
        link["delay_ms"] = (there["delay_ms"] + back["delay_ms"]) / 2
    return link


def _each_way(link: Link, ends: tuple[Hashable, Hashable]) -> dict[Hashable, Link]:
    """Undoes `_both_ways`. A value that was since set on the link itself holds both ways."""
    given = link["directions"]
    if not isinstance(given, Mapping) or not all(isinstance(given.get(e), Mapping) for e in ends):
        raise ValueError("its directions must hold a dictionary for each of its two ends")
    ways = {end: with_measures(given[end], LINK) for end in ends}
    if sum(way.get("delay_ms", math.nan) for way in ways.values()) / 2 == link.get("delay_ms"):
        del link["delay_ms"]
    return {end: way | link for end, way in ways.items()}


def _slowness(link: Link) -> tuple[float, float]:
    return link.get("delay_ms", math.inf), -link.get("rate_bps", 0)


def _unused(owner: str, items: Iterable[Link], used: set[str]) -> list[str]:
    names = {name: None for item in items for name in item}
    unused = [name for name in names if name not in used and name not in DESCRIPTIVE]
    listed = [
        repr(name) + " (no unit)" * bool((found := reading(name)) and found.vague)
        for name in unused[:MOST_LISTED]
    ] + ["..."] * (len(unused) > MOST_LISTED)
    return [f"{owner} attributes that are not used: {', '.join(listed)}"] if unused else []
