"""Shortest paths, and the numbering that keeps adaptive forwarding free of deadlock.

A target is a node or, numbered after the nodes, a set of custodians that serve the same contents.
"""

import numpy as np

from icnsim.compiled import Record, compiled, seldom
from icnsim.engine.heap import push, replace
from icnsim.engine.state import NONE, State
from icnsim.errors import PolicyError

UNREACHED = 2**31 - 1


@compiled
def custodian_of(net: State, content: int) -> int:
    return net.custodians[content if len(net.custodians) > 1 else 0]


@compiled
def route(net: State, node: int, target: int) -> Record:
    """The way from `node` to a target. Its face is NONE at the target, or if there is no way."""
    return net.routes[net.route_rows[target], node]


@compiled
def is_at(net: State, node: int, target: int) -> bool:
    way = route(net, node, target)
    return way.face == NONE and way.rank != UNREACHED


@compiled
def heading(net: State, node: int, waypoint: int, custodian: int) -> int:
    """The waypoint while there is a way on to it, and else the custodian."""
    return waypoint if waypoint != NONE and route(net, node, waypoint).face != NONE else custodian


@compiled
def shortest_q(net: State, face: int, target: int) -> float:
    """The round trip to `target` through `face` and then by the shortest path."""
    link = net.faces[face]
    return link.round_trip + 2 * route(net, link.peer, target).distance if link.up else np.inf


@compiled
def is_detour(net: State, face: int, target: int) -> bool:
    link = net.faces[face]
    return route(net, link.peer, target).rank > route(net, link.node, target).rank


@compiled
def is_eligible(net: State, interest: Record, face: int) -> bool:
    """Whether an Interest for the custodian may leave by `face`. The shortest path always may."""
    if face == route(net, interest.node, interest.custodian).face:
        return True
    if face == interest.face or not net.faces[face].up:
        return False
    return interest.budget > 0 or not is_detour(net, face, interest.custodian)


@compiled
def reach(net: State, node: int) -> None:
    """Make sure that there are routes to a node."""
    if not 0 <= node < len(net.nodes):
        raise PolicyError("a waypoint or receiver must be a node")
    if net.route_rows[node] == NONE:
        if net.route_rows_used == len(net.routes):
            raise PolicyError("routes to more nodes need a policy that sets routes_anywhere")
        net.route_rows[node] = net.route_rows_used
        net.route_rows_used += 1
        find_routes_to(net, node)


def find_routes(net: State) -> bool:
    """Returns whether any route has changed."""
    changed = False
    for target in range(len(net.route_rows)):
        if net.route_rows[target] != NONE:
            before = fingerprint(net, target)
            find_routes_to(net, target)
            changed |= fingerprint(net, target) != before
    return changed


@compiled
def fingerprint(net: State, target: int) -> int:
    total = 0
    for node in range(len(net.nodes)):
        total = (total * 1_000_003 + route(net, node, target).face + 1) % (2**40 - 87)
    return total


@seldom
def find_routes_to(net: State, target: int) -> None:
    """A later tier of a set of custodians serves only the nodes that no earlier one can."""
    row = net.route_rows[target]
    for node in range(len(net.nodes)):
        way = net.routes[row, node]
        way.distance, way.face, way.rank = np.inf, NONE, UNREACHED
    if target < len(net.nodes):
        spread(net, row, start_from(net, row, target, 0), 0)
        return
    size = settled = tier = 0
    for member in net.members:
        if member.target == target:
            if member.tier != tier:
                size, settled, tier = 0, spread(net, row, size, settled), member.tier
            size = start_from(net, row, member.node, size)
    spread(net, row, size, settled)


@seldom
def start_from(net: State, row: int, node: int, size: int) -> int:
    if not net.nodes[node].up or net.routes[row, node].rank != UNREACHED:
        return size
    net.routes[row, node].distance = 0.0
    push(net.frontier, net.frontier_places, size, 0.0, node, node, NONE)
    return size + 1


@seldom
def spread(net: State, row: int, size: int, settled: int) -> int:
    """Dijkstra's algorithm over the links that are up. Returns how many nodes have settled.

    At equal distance the lower-numbered node settles first, and of equally short ways a node
    takes the one through the neighbour that settled first.
    """
    ways = net.routes[row]
    while size > 0:
        node = net.frontier[0].item
        size -= 1
        last = net.frontier[size]
        replace(net.frontier, net.frontier_places, size, 0, last.time, last.order, last.item, NONE)
        if ways[node].rank != UNREACHED:
            continue
        ways[node].rank = settled
        settled += 1
        if row < len(net.route_hops):
            face, hops = ways[node].face, net.route_hops[row]
            hops[node] = 0 if face == NONE else hops[net.faces[face].peer] + 1
        for face in range(net.nodes[node].first_face, net.nodes[node].end_face):
            link = net.faces[face]
            distance, way = ways[node].distance + link.round_trip / 2, ways[link.peer]
            if link.up and distance < way.distance:
                way.distance, way.face = distance, link.reverse
                push(net.frontier, net.frontier_places, size, distance, link.peer, link.peer, NONE)
                size += 1
    return settled
