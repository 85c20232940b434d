"""A forward pass of one router's network, in the packet loop."""

from typing import Any

import numpy as np

from icnsim.compiled import Tables, compiled, seldom, table
from icnsim.compiled.lanes import F, larger, loader, positives, store
from icnsim.compiled.vectors import lowest_bit
from icnsim.learning.features import WORD_BITS
from icnsim.learning.layout import SIGNALS, Shape

LANES = WORD_BITS  # Outputs that are summed at once.
load_lanes = loader(LANES)


class Layers(Tables):
    """The sizes of the networks' matrices, and room for what each hidden layer gives."""

    sizes = table(np.int64, ndim=2)
    activations = table(F, ndim=2)
    active = table(np.uint32, ndim=2)  # A bit for each activation that is not zero.

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        words = -(-max(shape.layers) // LANES)
        self.sizes, self.active = shape.sizes, np.zeros((len(shape.layers), words))
        self.activations = np.zeros((len(shape.layers), words * LANES))


@seldom
def evaluate(
    layers: Layers, weights: np.ndarray, signals: np.ndarray, labels: np.ndarray, out: np.ndarray
) -> None:
    """`weights` and `out` need room for `LANES` more numbers."""
    start, last = 0, len(layers.sizes) - 1
    for layer in range(last + 1):
        rows, width = layers.sizes[layer, 0], layers.sizes[layer, 1]
        for first in range(0, width, LANES):
            sums, row = load_lanes(weights, start + first), start + first + width
            if layer == 0:
                sums = add_signals(sums, signals, weights, row, width)
                sums = add_rows(sums, labels, None, weights, row + SIGNALS * width, width)
            else:
                if layer == last:
                    sums = add_signals(
                        sums, signals, weights, row + (rows - 1 - SIGNALS) * width, width
                    )
                below = layers.activations[layer - 1]
                sums = add_rows(sums, layers.active[layer - 1], below, weights, row, width)
            if layer == last:
                store(out, first, sums)
            else:
                store(layers.activations[layer], first, larger(sums, 0))
                own = (1 << min(width - first, LANES)) - 1
                layers.active[layer, first // LANES] = positives(sums) & own
        start += rows * width


@compiled
def add_signals(sums: Any, signals: np.ndarray, weights: np.ndarray, row: int, width: int) -> Any:
    for signal in range(SIGNALS):
        sums = sums + signals[signal] * load_lanes(weights, row + signal * width)
    return sums


@compiled
def add_rows(
    sums: Any, words: np.ndarray, factors: Any, weights: np.ndarray, row: int, width: int
) -> Any:
    """Add the row for each bit that is set, times its factor if there are any."""
    for word in range(len(words)):
        bits = np.int64(words[word])
        while bits:
            place = WORD_BITS * word + lowest_bit(bits)
            term = load_lanes(weights, row + place * width)
            sums = sums + (term if factors is None else factors[place] * term)
            bits &= bits - 1
    return sums
