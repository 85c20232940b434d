"""Hash routing (Saino, Psaras and Pavlou, 2013): each content has one home cache."""

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any, Literal

import networkx as nx
import numpy as np
from pydantic import Field

from icnsim import names
from icnsim.compiled import Tables, header, number, part, table
from icnsim.engine.actions import push_copy, reply_directly
from icnsim.engine.entries import acquire, release
from icnsim.engine.policy import CompiledAdmission, CompiledForwarding, Policy
from icnsim.engine.routes import route
from icnsim.engine.state import LOCAL, NONE, PUSH, State
from icnsim.engine.store import keep
from icnsim.errors import InputError, PolicyError
from icnsim.policies.catalogue import HOMES

if TYPE_CHECKING:
    from icnsim.engine.contents import Batch
    from icnsim.engine.network import Network


class Homes(Tables):
    nodes = table(np.int32, per="content")
    given = number(bool)


class HashRouting(CompiledForwarding):
    """An Interest visits the content's home, then the custodian. Data comes back the same way.

    Contents are spread evenly over the caches by a hash of their ids, unless `home` names a
    registered function `home(content, caches)` that returns one of the caches.
    """

    class Options(names.Options):
        home: str | None = None
        mode: Literal["symmetric", "asymmetric", "multicast", "hybrid"] = "symmetric"
        max_stretch: float = Field(0.2, ge=0)

    measures, uses_waypoints = False, True
    homes = part(Homes)

    @classmethod
    def create(cls, options: Any) -> Policy:
        return (HashRouting if options.mode == "symmetric" else DirectHashRouting)(options)

    def attach(self, network: Network, nodes: list[int]) -> None:
        self.homes = network.shared(Homes, Homes)
        if self.homes.given:
            raise InputError("hash: all routers must use the same home function and mode")
        self.homes.given, self.caches = True, np.intersect1d(nodes, network.caches)

    def add_contents(self, network: Network, batch: Batch) -> None:
        caches, homes = self.caches, self.homes.nodes
        if not len(caches):
            homes[batch.rows] = NONE
        elif self.options.home is None:
            # The remainder, because the leading bits of the same hash choose the custodian.
            homes[batch.rows] = caches[batch.hashes() % len(caches)]
        else:
            homes[batch.rows] = _own_homes(self.options.home, network, caches, batch.ids())

    def choose_waypoint(self, net: State, entry: int, packet: int) -> int:
        interest = net.packets[packet]
        return self.homes.nodes[interest.content] if interest.face == LOCAL else NONE


class DirectHashRouting(HashRouting):
    """Data takes the shortest path to the client, and a home on that path stores it.

    Any other home gets a copy from where their ways part: never (asymmetric), always (multicast),
    or if that is under `max_stretch` times the network's diameter in hops (hybrid).
    """

    routes_anywhere = True
    longest_branch = number(float)
    has_parted = header(int)

    def attach(self, network: Network, nodes: list[int]) -> None:
        super().attach(network, nodes)
        self.longest_branch = np.inf if self.options.mode == "multicast" else 0
        if self.options.mode == "hybrid":
            diameter = nx.diameter(network.graph, usebounds=True)
            self.longest_branch = self.options.max_stretch * diameter

    def choose_waypoint(self, net: State, entry: int, packet: int) -> int:
        interest = net.packets[packet]
        reply_directly(net, packet)
        return self.homes.nodes[interest.content] if interest.face == LOCAL else NONE

    def on_data(self, net: State, packet: int, pit: int) -> None:
        data = net.packets[packet]
        home = self.homes.nodes[data.content]
        if pit != NONE or home == NONE or data.purpose == PUSH or not data.from_custodian:
            return
        if data.node == home:
            self.has_parted[packet] = 1
            if home != data.receiver:  # There the PIT entry will store it.
                entry = acquire(net, home, data.content)
                keep(net, entry, packet)
                release(net, entry)
        elif not self.has_parted[packet] and self.parts_here(net, packet, home):
            self.has_parted[packet] = 1
            if self.hops(net, data.node, home) < self.longest_branch:
                push_copy(net, packet, home)

    def parts_here(self, net: State, packet: int, home: int) -> bool:
        data = net.packets[packet]
        return route(net, data.node, home).face != route(net, data.node, data.receiver).face

    def hops(self, net: State, node: int, home: int) -> float:
        hops = 0.0
        while route(net, node, home).face != NONE:
            node, hops = net.faces[route(net, node, home).face].peer, hops + 1
        return hops if node == home else np.inf


def _own_homes(name: str, network: Network, caches: np.ndarray, ids: list[str]) -> list[int]:
    function, numbers = HOMES.find(name), {network.names[node]: node for node in caches}
    choices, homes = tuple(numbers), []
    for content in ids:
        home = function(content, choices)
        if not isinstance(home, Hashable) or home not in numbers:
            raise PolicyError(
                f"home {name} returned {home!r} for content {content!r}:"
                " it must return one of the caches that it is given"
            )
        homes.append(numbers[home])
    return homes


class Home(CompiledAdmission):
    """Only a content's home looks it up and stores it."""

    measures = False
    homes = part(Homes)

    def attach(self, network: Network, nodes: list[int]) -> None:
        self.homes = network.shared(Homes, Homes)
        if not self.homes.given:
            raise InputError("admission home needs forwarding hash, which gives out the homes")

    def looks_up(self, net: State, packet: int) -> int:
        interest = net.packets[packet]
        return self.homes.nodes[interest.content] == interest.node
