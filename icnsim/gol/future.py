"""The actions that an EH offers: those in the future section that its links lead to.

Each node of a network links to the node in front of it, and to one random neighbour of that. From
the nodes at the end of an EH's present that equal what is seen now, links lead to EMs of output
channels in its last row. In those, links lead in the same way to the ENs of actions.
"""

from collections.abc import Iterable, Iterator
from functools import reduce
from operator import or_

import numpy as np

from icnsim.gol.layer import MEDIUM, Layer
from icnsim.gol.numerals import MASKED

# For each cell of an output channel: the actions, as bits, that an EN there stands for.
Meanings = list[dict[int, int]]


class Network:
    """One entity from the end of its present onward, with its links."""

    def __init__(self, layer: Layer, pool: int, entity: int, rng: np.random.Generator) -> None:
        width = layer.width[pool]
        rows = layer.entities[pool, : layer.rows * width, entity].reshape(-1, width)
        self.now, *self.future = rows[-layer.future - 1 :]
        sideways = rng.choice([-1, 1], (layer.future, width))
        self.links = np.clip(np.arange(width) + sideways, 0, width - 1).tolist()

    def matching(self, row: np.ndarray) -> list[int]:
        return (self.now == row).nonzero()[0].tolist()

    def follow(self, nodes: Iterable[int]) -> Iterator[list[tuple[int, int]]]:
        """For each row of the future, the nodes that are reached and what they hold."""
        reached = set(nodes)
        for row, links in zip(self.future, self.links, strict=True):
            reached |= {links[node] for node in reached}
            yield [(node, int(row[node])) for node in sorted(reached) if row[node] != MASKED]


class Futures:
    """For one pool of EHs over all channels. `meanings` has the pools of output channels."""

    def __init__(
        self, medium: Layer, high: Layer, meanings: dict[int, Meanings], rng: np.random.Generator
    ) -> None:
        self._medium, self._high, self._meanings, self._rng = medium, high, meanings, rng
        self._mediums: dict[tuple[int, int], Network] = {}
        self._highs: list[tuple[Network, list[int]]] = []

    def offered(self) -> int:
        """The actions, as bits, that the EH just picked offers."""
        if len(self._highs) < self._high.count[0]:
            self._add_newest()
        network, offers = self._highs[self._high.best[0]]
        return reduce(or_, (offers[node] for node in network.matching(self._medium.best)), 0)

    def _add_newest(self) -> None:
        """Networks never change, so what each node leads to is worked out once."""
        network = Network(self._high, 0, len(self._highs), self._rng)
        offers = []
        for start in range(len(network.now)):
            *_, last = network.follow([start])
            found = (self._actions_in(node // MEDIUM.picks, entity) for node, entity in last)
            offers.append(reduce(or_, found, 0))
        self._highs.append((network, offers))

    def _actions_in(self, pool: int, entity: int) -> int:
        if pool not in self._meanings:
            return 0
        layer, meanings = self._medium, self._meanings[pool]
        if (pool, entity) not in self._mediums:
            self._mediums[pool, entity] = Network(layer, pool, entity, self._rng)
        network, width = self._mediums[pool, entity], layer.width[pool]
        newest = layer.window[pool, (layer.rows - 1) * width : layer.rows * width]
        rows = network.follow(network.matching(newest))
        return reduce(or_, (meanings[node][code] for row in rows for node, code in row), 0)
