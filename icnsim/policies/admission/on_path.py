"""Which of the caches that Data passes may store it."""

from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from icnsim import names
from icnsim.compiled import header, number, table
from icnsim.engine.policy import CompiledAdmission
from icnsim.engine.state import State, random
from icnsim.errors import InputError
from icnsim.topology.placement import betweenness

if TYPE_CHECKING:
    from icnsim.engine.network import Network


class OnPath(CompiledAdmission):
    measures = False


class Lce(OnPath):
    """Leave a copy everywhere."""


class Lcd(OnPath):
    """Leave a copy down: only the first cache after the one that answered stores."""

    def admit(self, net: State, packet: int, pit: int) -> int:
        return net.packets[packet].caches == 0


class Never(OnPath):
    """Nothing is stored, so a cache keeps what it was preloaded with."""

    def admit(self, net: State, packet: int, pit: int) -> int:
        return 0


class Edge(OnPath):
    """Only the first cache on an Interest's way looks the content up and stores it."""

    def attach(self, network: Network, nodes: list[int]) -> None:
        forwarding = network.policies["forwarding"]
        if any(getattr(forwarding[node], "uses_waypoints", False) for node in nodes):
            raise InputError(
                "admission edge looks only in the first cache, so forwarding that heads for"
                " another (nearest-replica, hash, the cooperative ones) would find nothing there"
            )

    def looks_up(self, net: State, packet: int) -> int:
        return net.packets[packet].caches == 0


class Bernoulli(OnPath):
    """Each cache stores with probability `p`."""

    class Options(names.Options):
        p: float = Field(0.2, ge=0, le=1)

    stochastic = True
    p = number(float)

    def attach(self, network: Network, nodes: list[int]) -> None:
        self.p = self.options.p

    def admit(self, net: State, packet: int, pit: int) -> int:
        return random(net) < self.p


class RandomChoice(OnPath):
    """One of the caches on the way back, drawn uniformly, stores."""

    stochastic = True
    is_stored = header(int)

    def admit(self, net: State, packet: int, pit: int) -> int:
        chosen = not self.is_stored[packet] and random(net) * (net.pits[pit].caches + 1) < 1
        self.is_stored[packet] |= chosen
        return chosen


class Cl4m(OnPath):
    """Cache less for more (Chai et al., 2012): the most central cache on the way back stores.

    Centrality is betweenness by hop count, and of equals the one nearest the client stores.
    """

    centrality = table(np.float64)
    best = header(int)  # The most central cache that an Interest has met, counted from 1.
    is_stored = header(int)

    def attach(self, network: Network, nodes: list[int]) -> None:
        self.centrality = [-1, *map(betweenness(network.graph).get, network.names)]

    def looks_up(self, net: State, packet: int) -> int:
        here = 1 + net.packets[packet].node
        if self.centrality[here] > self.centrality[self.best[packet]]:
            self.best[packet] = here
        return 1

    def admit(self, net: State, packet: int, pit: int) -> int:
        """It asks the Interest that waits here, since the Data's best may be the one that hit."""
        is_best = self.best[net.pits[pit].last] == 1 + net.packets[packet].node
        chosen = is_best and not self.is_stored[packet]
        self.is_stored[packet] |= chosen
        return chosen


class ProbCache(OnPath):
    """ProbCache (Psaras, Chai and Pavlou), in the form of 2014, as Icarus has it.

    The x-th cache on the way back, of size s, stores with probability N / (t_tw s) (x / c)^c.
    c counts the caches on the path, an answering one included, and N sums the cache sizes from
    the previous node to the client.
    """

    class Options(names.Options):
        t_tw: float = Field(10.0, gt=0)

    stochastic = True
    t_tw = number(float)
    capacity = header(float)  # Of the caches that an Interest has met.

    def attach(self, network: Network, nodes: list[int]) -> None:
        self.t_tw = self.options.t_tw

    def looks_up(self, net: State, packet: int) -> int:
        self.capacity[packet] += net.nodes[net.packets[packet].node].capacity
        return 1

    def admit(self, net: State, packet: int, pit: int) -> int:
        data, waiter = net.packets[packet], net.pits[pit].last
        x = data.caches + 1
        c = x + net.packets[waiter].caches + (not data.from_custodian)
        behind = net.nodes[net.faces[data.face].peer].capacity if data.hops else 0
        total = self.capacity[waiter] + behind
        return random(net) * self.t_tw * net.nodes[data.node].capacity < total * (x / c) ** c
