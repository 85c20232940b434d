"""Delays for links that have none."""

import math
import statistics
from collections import Counter
from collections.abc import Mapping
from typing import Any

import networkx as nx

EARTH_RADIUS_KM = 6371.0088
FIBRE_KM_PER_MS = 200
LEAST_DELAY_MS = 0.1
DEFAULT_DELAY_MS = 2.0
FIBRE = f"at {FIBRE_KM_PER_MS} km per ms and at least {LEAST_DELAY_MS} ms"


def is_on_earth(latitude: float, longitude: float) -> bool:
    return abs(latitude) <= 90 and abs(longitude) <= 360


def great_circle_km(a: Mapping[str, Any], b: Mapping[str, Any]) -> float:
    """The haversine formula, for two nodes with `latitude` and `longitude` in degrees."""
    north_a, north_b = math.radians(a["latitude"]), math.radians(b["latitude"])
    east = math.radians(b["longitude"] - a["longitude"])
    haversine = math.sin((north_b - north_a) / 2) ** 2
    haversine += math.cos(north_a) * math.cos(north_b) * math.sin(east / 2) ** 2
    return 2 * EARTH_RADIUS_KM * math.asin(min(math.sqrt(haversine), 1))


def fibre_delay_ms(km: float) -> float:
    return max(km / FIBRE_KM_PER_MS, LEAST_DELAY_MS)


def estimate_delays(graph: nx.Graph) -> list[str]:
    """From the length or the ends' places, else the median of the rest. Returns notes."""
    unknown = []
    measured: Counter[str] = Counter()
    for u, v, link in graph.edges(data=True):
        if "delay_ms" in link:
            continue
        if "length_km" in link:
            link["delay_ms"] = fibre_delay_ms(link["length_km"])
            measured["their length"] += 1
        elif "latitude" in graph.nodes[u] and "latitude" in graph.nodes[v]:
            link["delay_ms"] = fibre_delay_ms(great_circle_km(graph.nodes[u], graph.nodes[v]))
            measured["great-circle distance"] += 1
        else:
            unknown.append(link)
    notes = [f"links with a delay from {what}, {FIBRE}: {n:,}" for what, n in measured.items()]
    if unknown:
        known = list(nx.get_edge_attributes(graph, "delay_ms").values())
        delay_ms = statistics.median(known) if known else DEFAULT_DELAY_MS
        for link in unknown:
            link["delay_ms"] = delay_ms
        rule = "the median of the others" if known else "the default"
        notes.append(
            f"links with neither delay nor coordinates, given {delay_ms:.3g} ms ({rule}):"
            f" {len(unknown):,}"
        )
    return notes
