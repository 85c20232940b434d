"""What a network would do with no caches, by Che's approximation, and with clairvoyant placement.

Each is computed, not simulated, and assumes that links have no rate, loss or outage.
"""

import hashlib
import heapq
from typing import TYPE_CHECKING, Any

import networkx as nx
import numpy as np
import scipy  # It imports each subpackage at its first use, which keeps start-up short.

from icnsim.engine.network import Network

if TYPE_CHECKING:
    from icnsim.simulation import Simulation

MOST_CHE_CELLS = 5e7  # Nodes times contents.
MOST_GREEDY_SLOTS = 200_000
MOST_GREEDY_WORK = 2e9  # Slots times nodes squared.

_STEADY: dict[bytes, list[dict[str, Any]]] = {}  # These do not depend on the seed or the scheme.


def references(simulation: Simulation) -> list[dict[str, Any]]:
    """Those that apply, each with `name`, `mean_delay_ms`, `hit_ratio` and `oracle`."""
    network = simulation.network
    net, workload = network.net, network.workload
    has_clients = network.has_own_clients or net.play or net.download
    if (
        net.faces["shaped"].any()
        or net.faces["loss"].any()
        or simulation.settings.outages
        or has_clients
    ):
        return []
    found = [_row("no caching", no_caching_ms(network), 0.0)]
    if workload.popularity is None or net.sized or net.ttl or network.custodians.are_several:
        return found
    if len(net.nodes) * len(workload.contents) > MOST_CHE_CELLS:
        return found
    popularity = np.sort(workload.popularity())[::-1]
    faces = [net.faces[column] for column in ("node", "peer", "delay")]
    inputs = (popularity, net.custodians, net.nodes["capacity"], _client_shares(network), *faces)
    key = hashlib.sha256(b"|".join(array.tobytes() for array in inputs)).digest()
    if key not in _STEADY:
        _STEADY[key] = _steady(network, popularity)
    return found + [dict(row) for row in _STEADY[key]]


def _steady(network: Network, popularity: np.ndarray) -> list[dict[str, Any]]:
    found = [_row("Che's approximation of lru", *che_network(network, popularity))]
    slots = network.net.nodes["slots"].sum()
    if slots <= MOST_GREEDY_SLOTS and slots * len(network.names) ** 2.0 <= MOST_GREEDY_WORK:
        greedy = clairvoyant_greedy(network, popularity)
        found.append(_row("clairvoyant greedy", *greedy, oracle=True))
    return found


def _row(name: str, delay_ms: float, hit_ratio: float, oracle: bool = False) -> dict[str, Any]:
    figures = {"mean_delay_ms": float(delay_ms), "hit_ratio": float(hit_ratio)}
    return {"name": name, **figures, "oracle": oracle}


def no_caching_ms(network: Network) -> float:
    """The mean round trip to the custodian, over the requests after the warm-up."""
    net, total_s, seen = network.net, 0.0, 0
    for chunk in network.workload.placed(network.graph):
        counted = slice(max(network.warmup - seen, 0), None)
        seen += len(chunk.time)
        custodians = net.custodians.take(chunk.content[counted], mode="clip")
        rows = net.route_rows[custodians]
        total_s += net.routes["distance"][rows, chunk.origin[counted]].sum()
    return 2000 * total_s / (net.requests - network.warmup)


def che(rates: np.ndarray, capacity: int) -> np.ndarray:
    """Each content's hit probability in one LRU cache under independent requests.

    It is 1 - exp(-rate * T), where T makes the probabilities add up to the capacity (Che, Tung
    and Wang, 2002).
    """
    if capacity == 0 or np.count_nonzero(rates) <= capacity:
        return (rates > 0) * float(capacity > 0)

    def hits(log_time: float) -> np.ndarray:
        return -np.expm1(-rates * np.exp(log_time))

    least = np.log(capacity / rates.sum()) - 1
    return hits(scipy.optimize.brentq(lambda t: hits(t).sum() - capacity, least, 700, xtol=1e-6))


def che_network(network: Network, popularity: np.ndarray) -> tuple[float, float]:
    """Mean delay in ms and hit ratio of `lru`, taking each cache's misses as independent requests.

    Misses are less bursty than that, so upstream caches hit less than this predicts.
    """
    net = network.net
    routes = net.routes[net.route_rows[net.custodians[0]]]
    arriving = dict(enumerate(np.outer(_client_shares(network), popularity)))
    delay_s = 0.0
    for node in np.argsort(routes["rank"])[:0:-1]:
        rates = arriving.pop(node)
        misses = rates * (1 - che(rates, net.nodes["capacity"][node]))
        link = net.faces[routes["face"][node]]
        delay_s += link["round_trip"] * misses.sum()
        arriving[link["peer"]] += misses
    return 1000 * delay_s, 1 - arriving[net.custodians[0]].sum()


def clairvoyant_greedy(network: Network, popularity: np.ndarray) -> tuple[float, float]:
    """Mean delay in ms and hit ratio when requests go to the nearest replica of a fixed placement.

    It knows the popularities, which are in falling order, and keeps adding the copy that saves
    the most delay. That is a good placement, not a proven bound.
    """
    names, shares = network.names, _client_shares(network)
    clients = np.flatnonzero(shares)
    lengths = (
        nx.single_source_dijkstra_path_length(network.graph, names[client], weight="delay_ms")
        for client in clients
    )
    trips = 2 * np.array([[length[name] for name in names] for length in lengths])
    shares, origin = shares[clients], trips[:, network.net.custodians[0]]
    room = network.net.nodes["slots"].copy()
    cached = popularity[: room.sum()]
    nearest = np.tile(origin, (len(cached), 1))
    queue = [(-share * (shares @ origin), content) for content, share in enumerate(cached)]
    while queue and room.any():
        _, content = heapq.heappop(queue)
        savings = shares @ np.maximum(nearest[content, :, None] - trips, 0) * (room > 0)
        node, saving = savings.argmax(), savings.max() * cached[content]
        if saving <= 0:
            continue
        # Savings only fall, so one that still leads the queue's older figures is the best.
        if not queue or saving >= -queue[0][0]:
            room[node] -= 1
            nearest[content] = np.minimum(nearest[content], trips[:, node])
        heapq.heappush(queue, (-saving, content))
    saved = cached @ ((origin - nearest) @ shares)
    return shares @ origin - saved, cached @ ((nearest < origin) @ shares)


def _client_shares(network: Network) -> np.ndarray:
    has = np.array([has for _, has in network.graph.nodes(data="clients")])
    return has / has.sum()
