"""A router as Python sees it: for looking at a run, and for policies written in Python."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from math import isnan
from typing import TYPE_CHECKING, Any

import numpy as np

from icnsim.compiled import native
from icnsim.engine.entries import acquire, find, release
from icnsim.engine.state import LOCAL, NONE
from icnsim.engine.store import holds

if TYPE_CHECKING:
    from icnsim.engine.network import Network


class Router:
    """Read-only. Contents are their ids as text, and neighbours are nodes of the graph."""

    def __init__(self, network: Network, node: int) -> None:
        self._network, self._net, self._node = network, network.net, node
        self._contents = network.contents
        self.name: Hashable = network.names[node]
        self.capacity = int(self._net.nodes["capacity"][node])
        peers = self._net.faces["peer"]
        self._faces = {network.names[peers[face]]: face for face in network.faces_of(node)}
        self.neighbours: list[Hashable] = list(self._faces)
        self._holds = native(holds)

    @property
    def now_s(self) -> float:
        """The simulated time."""
        return self._network.env.now

    @property
    def used(self) -> int:
        """How much of the capacity is taken."""
        return int(self._net.nodes["used"][self._node])

    @property
    def is_custodian(self) -> bool:
        """Whether its role is to hold contents for good."""
        return self._network.graph.nodes[self.name]["role"] == "custodian"

    @property
    def caches(self) -> list[Hashable]:
        """The network's nodes that have a cache, in the graph's order."""
        return [self._network.names[node] for node in self._network.caches]

    def hash(self, content: Hashable) -> int:
        """An evenly spread number below 2**32, the same at every router and in every run."""
        return self._contents.hash(content)

    def holds(self, content: Hashable) -> bool:
        """Whether the content is cached, at constant cost."""
        row = self._contents.find(content)
        return row != NONE and self._holds(self._net, self._node, row)

    def link_delay_ms(self, neighbour: Hashable) -> float:
        """One way, without queues."""
        return 1000 * float(self._net.faces["delay"][self._network.face(self.name, neighbour)])

    @property
    def cache(self) -> list[str]:
        """The cached contents, sorted by id."""
        entries, ids = self._net.entries, self._contents.ids
        cached = entries["content"][entries["cached"] & (entries["node"] == self._node)]
        return sorted(ids[content] for content in cached)

    @property
    def pit(self) -> dict[str, list[Hashable]]:
        """For each pending content, who waits: neighbours, and this router for each client."""
        net, waiting = self._net, dict[str, list[Hashable]]()
        pits = np.asarray(net.pits)[self._network.open_pits()]
        for pit in pits[net.entries["node"][pits["entry"]] == self._node]:
            waiter = pit["first"]
            while waiter != NONE:
                content, face = net.packets["content"][waiter], net.packets["face"][waiter]
                waiter = net.ins["next"][waiter]
                who = self.name if face == LOCAL else self._network.names[net.faces["peer"][face]]
                waiting.setdefault(self._contents.ids[content], []).append(who)
        return waiting

    def features(self, content: Hashable) -> dict[str, Any]:
        """By name. A content that the workload does not name has None for each."""
        return self._contents.features(self._contents.row(content))

    def size_bytes(self, content: Hashable) -> int:
        """Of the copy that is cached, or else as last requested."""
        with self._entry(content) as entry:
            return int(self._net.entries["size"][entry])

    def q_values(self, content: Hashable) -> dict[Hashable, float]:
        """The estimated time in ms to fetch the content through each neighbour."""
        policy: Any = self._network.policies["forwarding"][self._node]
        q_value = native(type(policy).q_value, type(policy))
        with self._entry(content) as entry:
            faces = self._faces.items()
            return {name: 1000 * q_value(policy, self._net, entry, face) for name, face in faces}

    def delay_ms(self, content: Hashable) -> float | None:
        """How long the last fetch took, if the router remembers one.

        Delays are measured when some policy learns, or is written in Python.
        """
        entry = native(find)(self._net, self._node, self._contents.row(content))
        if entry == NONE or not self._net.measures:
            return None
        delay = float(self._net.costs["delay"][entry])
        return None if isnan(delay) else 1000 * delay

    @contextmanager
    def _entry(self, content: Hashable) -> Iterator[int]:
        entry = native(acquire)(self._net, self._node, self._contents.row(content))
        try:
            yield entry
        finally:
            native(release)(self._net, entry)
