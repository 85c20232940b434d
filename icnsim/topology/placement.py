"""How much cache each router gets."""

from collections.abc import Hashable, Mapping
from fractions import Fraction

import networkx as nx

from icnsim.errors import InputError
from icnsim.settings import Settings
from icnsim.topology.attributes import NODE

DEFAULT_CACHE_SIZE = 100
BETWEENNESS_SOURCES = 1000


def place_caches(graph: nx.Graph, settings: Settings) -> None:
    """Set each node's `capacity`. Custodians, and routers with an explicit 0, get none."""
    routers = [
        name
        for name, node in graph.nodes(data=True)
        if node["role"] == "router" and (_own_size(node) or not node.keys() & NODE)
    ]
    in_bytes = _in_bytes(graph, routers, settings)
    each = settings.cache_bytes if in_bytes else settings.cache_size
    budget = settings.cache_budget_bytes if in_bytes else settings.cache_budget
    if budget is not None:
        sizes = apportion(budget, _weights(graph, routers, settings.placement))
    elif each is not None:
        sizes = dict.fromkeys(routers, each)
    else:
        sizes = _own_sizes(graph, routers, in_bytes)
    if (budget, each) != (None, None) and any(_own_size(graph.nodes[name]) for name in routers):
        graph.graph["notes"].append("the cache option replaces the topology's own cache sizes")
    nx.set_node_attributes(graph, {name: sizes.get(name, 0) for name in graph}, "capacity")
    graph.graph["cache_unit"] = "bytes" if in_bytes else "objects"


def _own_size(node: Mapping[str, int]) -> int:
    return node.get("cache_bytes") or node.get("cache_size", 0)


def _own_sizes(graph: nx.Graph, routers: list[Hashable], in_bytes: bool) -> dict[Hashable, int]:
    """Beside sizes in bytes, and in a graph of Icarus's, a router without a size has no cache."""
    sizes = {name: _own_size(graph.nodes[name]) for name in routers}
    unsized = [name for name, size in sizes.items() if not size]
    if unsized and (in_bytes or all("stack" in graph.nodes[name] for name in unsized)):
        graph.graph["notes"].append(f"routers without a size, and so a cache: {len(unsized):,}")
    elif unsized:
        graph.graph["notes"].append(f"caches hold {DEFAULT_CACHE_SIZE} objects by default")
        sizes |= dict.fromkeys(unsized, DEFAULT_CACHE_SIZE)
    return sizes


def _in_bytes(graph: nx.Graph, routers: list[Hashable], settings: Settings) -> bool:
    """All caches of a run count in one unit."""
    if settings.cache_bytes is not None or settings.cache_budget_bytes is not None:
        return True
    first = {
        key: f"router {name} has {key}"
        for name in reversed(routers)
        for key in NODE
        if graph.nodes[name].get(key)
    }
    if settings.cache_size is not None or settings.cache_budget is not None:
        if not (settings.cache_size or settings.cache_budget):
            return False
        option = "cache_size" if settings.cache_size else "cache_budget"
        first["cache_size"] = f"the option {option} counts objects"
    if len(first) > 1:
        raise InputError(
            f"{graph.name}: mixed units of cache: {first['cache_bytes']}, but"
            f" {first['cache_size']}. Size all caches in bytes, or all in objects"
        )
    return "cache_bytes" in first


def betweenness(graph: nx.Graph) -> dict[Hashable, float]:
    """Centrality by hop count, rounded so that equal values tie. Sampled on large graphs."""
    sources = BETWEENNESS_SOURCES if len(graph) > BETWEENNESS_SOURCES else None
    centrality = nx.betweenness_centrality(graph, k=sources, seed=0)
    return {name: round(value, 9) for name, value in centrality.items()}


def _weights(graph: nx.Graph, routers: list[Hashable], placement: str) -> dict[Hashable, float]:
    if placement == "betweenness":
        weights = betweenness(graph)
    elif placement == "degree":
        weights = dict(graph.degree)
    else:
        weights = {name: placement == "uniform" or has for name, has in graph.nodes(data="clients")}
    if not any(weights[name] for name in routers):
        raise InputError(f"placement {placement!r} gives no router a share of the cache budget")
    return {name: weights[name] for name in routers}


def apportion(budget: int, weights: Mapping[Hashable, float]) -> dict[Hashable, int]:
    """Whole shares that add up exactly: the largest remainders, then the first, get one more."""
    total = sum(map(Fraction, weights.values()))
    exact = {name: budget * Fraction(weight) / total for name, weight in weights.items()}
    shares = {name: int(share) for name, share in exact.items()}
    by_remainder = sorted(exact, key=lambda name: shares[name] - exact[name])
    for name in by_remainder[: budget - sum(shares.values())]:
        shares[name] += 1
    return shares
