"""Fits a network's hazards to those of others, by least squares on made-up contents."""

from typing import NamedTuple

import numpy as np

from icnsim.learning.features import Encoding, random_inputs
from icnsim.learning.layout import BINS, HALF_LIVES, SIGNALS, SPANS, Shape, matrices

CONTENTS = 1000
AGE = 2000  # Of the router that has seen them, in units.


class MadeUp(NamedTuple):
    """Contents of many rates, lifetimes and features, each just after a request."""

    counts: np.ndarray
    rest: np.ndarray  # Their inputs after the rates.

    @classmethod
    def draw(cls, encoding: Encoding, labels: int) -> MadeUp:
        rng = np.random.default_rng(0)
        mean_gaps = np.exp(rng.uniform(np.log(0.1), np.log(100), (CONTENTS, 1)))
        lifetimes = np.exp(rng.uniform(0, np.log(AGE), (CONTENTS, 1)))
        ages = np.cumsum(rng.exponential(mean_gaps, (CONTENTS, 200)), axis=1)
        seen = ages < lifetimes
        counts = 1 + (seen[..., None] * np.exp2(-ages[..., None] / HALF_LIVES)).sum(1)
        last_fetches = np.minimum(rng.uniform(-1, 1, CONTENTS), 0)
        features = random_inputs(encoding, CONTENTS, labels, rng)
        return cls(counts, np.column_stack([1 / (2 + seen.sum(1)), last_fetches, features]))

    def rates(self, age: float = 0.0) -> np.ndarray:
        """Their first signals, if those were taken so long after the request."""
        covered = HALF_LIVES / np.log(2) * (1 - np.exp2(-AGE / HALF_LIVES))
        return 0.5 * np.log((self.counts * np.exp2(-age / HALF_LIVES) + 0.1) * SPANS / covered)

    def last_inputs(self, shape: Shape, weights: np.ndarray) -> np.ndarray:
        """What the rows of a network's last matrix are multiplied by."""
        inputs = np.hstack([self.rates(), self.rest])
        values = hidden(matrices(shape.sizes, weights)[:-1], inputs)
        return np.column_stack([np.ones(CONTENTS), values, inputs[:, :SIGNALS]])

    def fit(self, shape: Shape, weights: np.ndarray, log_hazards: np.ndarray) -> None:
        """Change the last layer of a row of weights, so that it gives these as nearly as it can."""
        known = self.last_inputs(shape, weights)
        ridge = known.T @ known + 0.1 * np.eye(known.shape[1])
        matrices(shape.sizes, weights)[-1][:, :BINS] = np.linalg.solve(ridge, known.T @ log_hazards)


def hidden(layers: list[np.ndarray], inputs: np.ndarray) -> np.ndarray:
    for layer in layers:
        inputs = np.maximum(inputs @ layer[1:] + layer[0], 0)
    return inputs


def consensus(shape: Shape, encoding: Encoding, weights: np.ndarray) -> np.ndarray:
    """One row of weights that predicts the mean of these routers' log hazards."""
    contents, row = MadeUp.draw(encoding, shape.labels), weights.mean(0)
    total = sum(
        contents.last_inputs(shape, own) @ matrices(shape.sizes, own)[-1][:, :BINS]
        for own in weights
    )
    contents.fit(shape, row, np.divide(total, len(weights)))
    return row
