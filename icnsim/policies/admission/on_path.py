"""Which of the caches that Data passes may store it."""

from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from icnsim import names
from icnsim.compiled import number, table
from icnsim.engine.policy import CompiledAdmission
from icnsim.engine.state import NONE, State, random
from icnsim.errors import InputError
from icnsim.topology.placement import betweenness

if TYPE_CHECKING:
    from icnsim.engine.network import Network


class Lce(CompiledAdmission):
    """Leave a copy everywhere."""


class Lcd(CompiledAdmission):
    """Leave a copy down: only the first cache after the one that answered stores."""

    def admit(self, net: State, packet: int, pit: int) -> int:
        return net.packets[packet].caches == 0


class Never(CompiledAdmission):
    """Nothing is stored, so a cache keeps what it was preloaded with."""

    def admit(self, net: State, packet: int, pit: int) -> int:
        return 0


class Edge(CompiledAdmission):
    """Only the first cache on an Interest's way looks the content up and stores it."""

    def attach(self, network: "Network", nodes: list[int]) -> None:
        forwarding = network.policies["forwarding"]
        if any(getattr(forwarding[node], "uses_waypoints", False) for node in nodes):
            raise InputError(
                "admission edge looks only in the first cache, so forwarding that heads for"
                " another (nearest-replica, hash, the cooperative ones) would find nothing there"
            )

    def looks_up(self, net: State, packet: int) -> int:
        return net.packets[packet].caches == 0


class Bernoulli(CompiledAdmission):
    """Each cache stores with probability `p`."""

    class Options(names.Options):
        p: float = Field(0.2, ge=0, le=1)

    stochastic = True
    p = number(float)

    def attach(self, network: "Network", nodes: list[int]) -> None:
        self.p = self.options.p

    def admit(self, net: State, packet: int, pit: int) -> int:
        return random(net) < self.p


class Tagging(CompiledAdmission):
    """Keeps what it knows of the path in the packets' `tag`, which has room for one such rule."""

    def attach(self, network: "Network", nodes: list[int]) -> None:
        for other in set(network.policies.get("admission", {}).values()):
            if isinstance(other, Tagging) and type(other) is not type(self):
                raise InputError(
                    "cl4m, prob-cache and random-choice each decide for a whole path,"
                    " so one network can use only one of them"
                )


class RandomChoice(Tagging):
    """One of the caches on the way back, drawn uniformly, stores. Data's tag says if one has."""

    stochastic = True

    def admit(self, net: State, packet: int, pit: int) -> int:
        data = net.packets[packet]
        chosen = data.tag == 0 and random(net) * (net.pits[pit].caches + 1) < 1
        data.tag += chosen
        return chosen


class Cl4m(Tagging):
    """Cache less for more (Chai et al., 2012): the most central cache on the way back stores.

    Centrality is betweenness by hop count, and of equals the one nearest the client stores. An
    Interest's tag is the most central cache so far, and Data's says whether one has stored.
    """

    centrality = table(np.float64)

    def attach(self, network: "Network", nodes: list[int]) -> None:
        super().attach(network, nodes)
        self.centrality = list(map(betweenness(network.graph).get, network.names))

    def looks_up(self, net: State, packet: int) -> int:
        interest = net.packets[packet]
        best = int(interest.tag)
        if best == NONE or self.centrality[interest.node] > self.centrality[best]:
            interest.tag = interest.node
        return 1

    def admit(self, net: State, packet: int, pit: int) -> int:
        data = net.packets[packet]
        chosen = data.tag == 0 and net.pits[pit].tag == data.node
        data.tag += chosen
        return chosen


class ProbCache(Tagging):
    """ProbCache (Psaras, Chai and Pavlou, 2012), in the form that Icarus gives it.

    The x-th cache on the way back, of size s, stores with probability N / (t_tw s) (x / c)^c.
    c counts the caches on the path, an answering one included, and N sums the cache sizes from
    the previous node to the client. An Interest's tag is the sum so far.
    """

    class Options(names.Options):
        t_tw: float = Field(10.0, gt=0)

    stochastic = True
    t_tw = number(float)

    def attach(self, network: "Network", nodes: list[int]) -> None:
        super().attach(network, nodes)
        self.t_tw = self.options.t_tw

    def looks_up(self, net: State, packet: int) -> int:
        interest = net.packets[packet]
        interest.tag = max(interest.tag, 0.0) + net.nodes[interest.node].capacity
        return 1

    def admit(self, net: State, packet: int, pit: int) -> int:
        data, pending = net.packets[packet], net.pits[pit]
        x = data.caches + 1
        c = x + pending.caches + (data.source != data.custodian)
        total = pending.tag + net.nodes[net.faces[data.face].peer].capacity
        return random(net) * self.t_tw * net.nodes[data.node].capacity < total * (x / c) ** c
