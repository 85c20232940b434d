"""Symmetric hash routing (Saino, Psaras and Pavlou, 2013): each content has one home cache."""

from collections.abc import Hashable
from typing import TYPE_CHECKING

import numpy as np

from icnsim import names
from icnsim.compiled import Tables, part, table
from icnsim.engine.policy import CompiledAdmission, CompiledForwarding
from icnsim.engine.state import LOCAL, NONE, State
from icnsim.errors import InputError, PolicyError
from icnsim.policies.catalogue import HOMES

if TYPE_CHECKING:
    from icnsim.engine.network import Network


class Homes(Tables):
    nodes = table(np.int32)  # Per content.


class HashRouting(CompiledForwarding):
    """An Interest visits the content's home, then the custodian. Data comes back the same way.

    Contents are spread evenly over the caches by a hash of their ids, unless `home` names a
    registered function `home(content, caches)` that returns one of the caches.
    """

    class Options(names.Options):
        home: str | None = None

    uses_waypoints = True
    homes = part(Homes)

    def attach(self, network: "Network", nodes: list[int]) -> None:
        self.homes = network.shared(Homes, Homes)
        if len(self.homes.nodes):
            raise InputError("hash: all routers must use the same home function")
        caches = np.intersect1d(nodes, network.caches)
        if not len(caches):
            self.homes.nodes = np.full(len(network.workload.contents), NONE)
        elif self.options.home is None:
            # The remainder, because the leading bits of the same hash choose the custodian.
            self.homes.nodes = caches[network.workload.hashes() % len(caches)]
        else:
            self.homes.nodes = _own_homes(self.options.home, network, caches)

    def choose_waypoint(self, net: State, entry: int, packet: int) -> int:
        interest = net.packets[packet]
        return self.homes.nodes[interest.content] if interest.face == LOCAL else NONE


def _own_homes(name: str, network: "Network", caches: np.ndarray) -> list[int]:
    function, numbers = HOMES.find(name), {network.names[node]: node for node in caches}
    choices, homes = tuple(numbers), []
    for content in network.workload.ids:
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

    homes = part(Homes)

    def attach(self, network: "Network", nodes: list[int]) -> None:
        self.homes = network.shared(Homes, Homes)
        if not len(self.homes.nodes):
            raise InputError("admission home needs forwarding hash, which gives out the homes")

    def looks_up(self, net: State, packet: int) -> int:
        interest = net.packets[packet]
        return self.homes.nodes[interest.content] == interest.node
