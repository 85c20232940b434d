"""What a router's network takes and gives, for the packet loop, the trainer and saved files.

Time is a router's requests, in units of its cache's size.

The inputs are signals and then features. The signals are as the content's last request left them:
for each half-life, half the log of its requests per `SPANS` units; 1 / (1 + its requests); and
its last fetch's delay as a share of the shortest path's round trip, less 1.

The last layer sees the signals again, after the layer below. For each bin of the time since that
request it gives the log hazard of the next. Then for each interface, from the nearest neighbour
on, it gives Q less the shortest path's, in round trips to the custodian.
"""

from typing import NamedTuple

import numpy as np

SCALES = 8
HALF_LIVES = 4.0 ** np.arange(SCALES) / 8
SPANS = np.minimum(HALF_LIVES / np.log(2), 32)
NOVELTY, LAST_FETCH, SIGNALS = range(SCALES, SCALES + 3)

BINS = 20
EDGES = (1.7 ** np.arange(BINS + 1) - 1) / (0.7 * 16)  # The first bin is a sixteenth of a unit.
MIDDLES = (EDGES[1:] + EDGES[:-1]) / 2
WAYS = 12  # The nearest neighbours that a router considers. Any others share the last one's output.


class Shape(NamedTuple):
    labels: int  # Inputs that features set to 1.
    layers: tuple[int, ...]
    ways: int

    @property
    def sizes(self) -> list[tuple[int, int]]:
        """Of each layer's matrix, whose first row is its bias."""
        inputs = [SIGNALS + self.labels, *self.layers[:-1], self.layers[-1] + SIGNALS]
        return [(1 + a, b) for a, b in zip(inputs, (*self.layers, BINS + self.ways), strict=True)]

    @property
    def parameters(self) -> int:
        return sum(rows * columns for rows, columns in self.sizes)


def matrices(sizes: list[tuple[int, int]], weights: np.ndarray) -> list[np.ndarray]:
    """The layers in one router's row of parameters. For a NumPy row, they are views."""
    ends = np.cumsum([rows * columns for rows, columns in sizes])
    return [
        weights[end - a * b : end].reshape(a, b) for end, (a, b) in zip(ends, sizes, strict=True)
    ]


def prior(shape: Shape) -> np.ndarray:
    """The last layer before training: shortest paths, and a hazard that follows the recent rate.

    The hazard falls with age, and is lower for a content that has had few requests.
    """
    matrix, scale = np.zeros(shape.sizes[-1], np.float32), 4
    matrix[0, :BINS] = 0.5 - np.log(SPANS[scale]) - np.log1p(MIDDLES / 8)
    matrix[scale - SIGNALS, :BINS] = 2
    matrix[NOVELTY - SIGNALS, :BINS] = -4
    return matrix
