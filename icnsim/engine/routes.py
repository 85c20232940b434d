"""Shortest paths, and the numbering that keeps adaptive forwarding free of deadlock."""

import numpy as np

from icnsim.compiled import Record, compiled
from icnsim.engine.calendar import pop, push
from icnsim.engine.state import NONE, State

UNREACHED = 2**31 - 1


@compiled
def custodian_of(net: State, content: int) -> int:
    return net.custodians[content if len(net.custodians) > 1 else 0]


@compiled
def route(net: State, node: int, target: int) -> Record:
    """The way from `node` to a custodian or waypoint. Its face is NONE if there is no way."""
    return net.routes[net.nodes[target].route_row, node]


@compiled
def shortest_q(net: State, face: int, target: int) -> float:
    """The round trip to `target` through `face` and then by the shortest path."""
    link = net.faces[face]
    return 2 * (link.delay + route(net, link.peer, target).distance) if link.up else np.inf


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


def find_routes(net: State) -> None:
    """Run Dijkstra's algorithm from each target over the links that are up.

    At equal distance the lower-numbered node settles first, and of equally short ways a node
    takes the one through the neighbour that settled first.
    """
    for target in range(len(net.nodes)):
        if net.nodes[target].route_row == NONE:
            continue
        ways = net.routes[net.nodes[target].route_row]
        for node in range(len(ways)):
            ways[node].distance, ways[node].face, ways[node].rank = np.inf, NONE, UNREACHED
        ways[target].distance = 0.0
        push(net.frontier, 0, 0.0, target, target)
        size, settled = 1, 0
        while size > 0:
            node = pop(net.frontier, size)
            size -= 1
            if ways[node].rank != UNREACHED:
                continue
            ways[node].rank = settled
            settled += 1
            for face in range(net.nodes[node].first_face, net.nodes[node].end_face):
                link = net.faces[face]
                distance, way = ways[node].distance + link.delay, ways[link.peer]
                if link.up and distance < way.distance:
                    way.distance, way.face = distance, link.reverse
                    push(net.frontier, size, distance, link.peer, link.peer)
                    size += 1
