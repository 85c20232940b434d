"""Networks of format 1, as networks of today.

Their header has `layers` instead of `shape`. Their signals were taken at the moment of asking: half
the log of the requests per 10 units at five of today's half-lives; half the log of 1 + 1000 / 512
times the age; then today's last two. The last kernel was transposed, and saw no signals. Its first
output corrected the log of the second rate to that of the requests in the next 10 units.

Hidden layers and Q carry over exactly. A predicted rate is a hazard, so each bin's output is fitted
by least squares, on made-up histories, to what the old network says of a content of that age.
"""

from itertools import pairwise

import numpy as np

from icnsim.learning.features import Encoding
from icnsim.learning.fitting import CONTENTS, MadeUp, hidden
from icnsim.learning.layout import BINS, MIDDLES, NOVELTY, SIGNALS, SPANS, Shape, matrices

RATES = slice(2, 7)  # Of today's signals, those that it had.
SHIFT = 0.5 * np.log(10 / SPANS[RATES])
OLD_SIGNALS = 8


def from_format_1(shape: Shape, encoding: Encoding, weights: np.ndarray) -> np.ndarray:
    widths = (OLD_SIGNALS + shape.labels, *shape.layers, 1 + shape.ways)
    sizes = [(1 + inputs, outputs) for inputs, outputs in pairwise(widths)]
    if weights.shape[1] != sum(a * b for a, b in sizes):
        raise ValueError
    contents = MadeUp.draw(encoding, shape.labels)
    aged = np.stack([_old_inputs(contents, age) for age in MIDDLES]).astype(np.float32)
    migrated = np.zeros((len(weights), shape.parameters), np.float32)
    for old_row, row in zip(weights, migrated, strict=True):
        (*below, last), new = matrices(sizes, old_row), matrices(shape.sizes, row)
        bias, kernel = last[0], last[1:].reshape(len(last[0]), -1).T
        new[0][0] = below[0][0] + SHIFT @ below[0][1:6]
        new[0][1:][RATES], new[0][1 + NOVELTY :] = below[0][1:6], below[0][7:]
        for matrix, layer in zip(new[1:-1], below[1:], strict=True):
            matrix[:] = layer
        new[-1][:-SIGNALS, BINS:] = np.vstack([bias, kernel])[:, 1:]
        log_demands = hidden(below, aged) @ kernel[:, 0] + bias[0] + 2 * aged[..., 1]
        contents.fit(shape, row, log_demands.T - np.log(10))
    return migrated


def _old_inputs(contents: MadeUp, age: float) -> np.ndarray:
    idle = np.full(CONTENTS, 0.5 * np.log1p(1000 / 512 * age))
    return np.column_stack([contents.rates(age)[:, RATES] + SHIFT, idle, contents.rest])
