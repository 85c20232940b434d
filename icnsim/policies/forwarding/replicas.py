"""Forwarding that does not learn."""

from math import isqrt
from typing import TYPE_CHECKING

import numpy as np

from icnsim.compiled import record, table
from icnsim.engine.entries import find
from icnsim.engine.policy import CompiledForwarding
from icnsim.engine.routes import route
from icnsim.engine.state import LOCAL, NONE, State

if TYPE_CHECKING:
    from icnsim.engine.contents import Batch
    from icnsim.engine.network import Network

COPIES = record(first="i4", count="i4")


class ShortestPath(CompiledForwarding):
    """The least total delay to the custodian."""

    measures = False


class NearestReplica(CompiledForwarding):
    """Heads for the copy at the least delay from the client's router, found at no cost.

    At equal delay a cache comes before the custodian, and an earlier node before a later. If the
    copy has gone when the Interest arrives, the Interest goes on to the custodian.

    A rare content's few copies are compared. A popular one is sought in the nearest caches first,
    so a search takes about the square root of the number of caches in steps.
    """

    oracle = uses_waypoints = True
    measures = False
    copies = table(COPIES, per="content")  # A list of its cached entries.
    links = table(record(before="i4", after="i4"), per="entry")
    nearby = table(np.int32, ndim=2)  # Per node, the nearest caches in order.

    def attach(self, network: Network, nodes: list[int]) -> None:
        net, caches = network.net, np.intersect1d(nodes, network.caches)
        count = min(len(caches), 2 * isqrt(len(caches)))
        self.nearby = np.zeros((len(net.nodes), count))
        rows = net.route_rows[caches]

        def sort_caches() -> None:
            for node in nodes:
                distances = net.routes["distance"][rows, node]
                self.nearby[node] = caches[distances.argsort(kind="stable")[:count]]

        sort_caches()
        network.on_reroute.append(sort_caches)

    def add_contents(self, network: Network, batch: Batch) -> None:
        self.copies["first"][batch.rows] = NONE

    def on_change(self, net: State, entry: int) -> None:
        copies, link = self.copies[net.entries[entry].content], self.links[entry]
        if net.entries[entry].cached:
            link.before, link.after, copies.first = NONE, copies.first, entry
            copies.count += 1
            before = entry
        else:
            before = link.before
            copies.count -= 1
            if before == NONE:
                copies.first = link.after
            else:
                self.links[before].after = link.after
        if link.after != NONE:
            self.links[link.after].before = before

    def choose_waypoint(self, net: State, entry: int, packet: int) -> int:
        interest = net.packets[packet]
        if interest.face != LOCAL:
            return NONE
        node, copies = interest.node, self.copies[interest.content]
        least = route(net, node, interest.custodian).distance
        if copies.count > self.nearby.shape[1] // 2:
            for index in range(self.nearby.shape[1]):
                cache = self.nearby[node, index]
                if route(net, node, cache).distance > least:
                    return NONE
                copy = find(net, cache, interest.content)
                if copy != NONE and net.entries[copy].cached:
                    return cache
        nearest, copy = NONE, copies.first
        while copy != NONE:
            cache = net.entries[copy].node
            distance = route(net, node, cache).distance
            if distance < least or (distance == least and (nearest == NONE or cache < nearest)):
                nearest, least = cache, distance
            copy = self.links[copy].after
        return nearest
