"""A forward pass of one router's network, in the packet loop."""

import numpy as np

from icnsim.compiled import Tables, compiled, seldom, table
from icnsim.compiled.vectors import LANES, F, add_product, lowest_bit
from icnsim.learning.features import WORD_BITS
from icnsim.learning.layout import SIGNALS, Shape

ONE = np.ones(1, F)


class Layers(Tables):
    """The sizes of the networks' matrices, and room for what each hidden layer gives."""

    sizes = table(np.int64, ndim=2)
    activations = table(F, ndim=2)

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.sizes = shape.sizes
        self.activations = np.zeros((len(shape.layers), max(shape.layers) + LANES))


@seldom
def evaluate(
    layers: Layers, weights: np.ndarray, signals: np.ndarray, labels: np.ndarray, out: np.ndarray
) -> None:
    """`weights` and `out` need room for `LANES` more numbers."""
    inputs, start, last = signals[:SIGNALS], 0, len(layers.sizes) - 1
    for layer in range(last + 1):
        rows, width = layers.sizes[layer, 0], layers.sizes[layer, 1]
        values = out[:] if layer == last else layers.activations[layer][:]
        for first in range(0, width, LANES):
            sums, matrix = values[first:], weights[start + first :]
            for lane in range(LANES):
                sums[lane] = 0
            add_product(sums, ONE, matrix, width)
            add_product(sums, inputs, matrix[width:], width)
            rest = matrix[(1 + len(inputs)) * width :]
            if layer == last:
                add_product(sums, signals[:SIGNALS], rest, width)
                continue
            if layer == 0:
                add_rows(sums, labels, rest, width)
            for lane in range(LANES):
                sums[lane] = max(sums[lane], F(0))
        inputs, start = values[:width], start + rows * width


@compiled
def add_rows(sums: np.ndarray, labels: np.ndarray, matrix: np.ndarray, width: int) -> None:
    """Add the row for each bit that is set."""
    for word in range(len(labels)):
        bits = np.int64(labels[word])
        while bits:
            add_product(sums, ONE, matrix[(WORD_BITS * word + lowest_bit(bits)) * width :], width)
            bits &= bits - 1
