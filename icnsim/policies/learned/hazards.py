"""From the hazard of a content's next request to what its place in a cache is worth."""

import numpy as np

from icnsim.compiled import compiled
from icnsim.compiled.lanes import F, loader, positives, smaller, store
from icnsim.compiled.vectors import lowest_bit, mean_decay, quick_exp
from icnsim.learning.layout import BINS, EDGES

# The last bin is open, and a few more like it fill a vector.
ENDS = np.append(EDGES[1:BINS], np.full(1 + -BINS % 8, 1e12)).astype(F)
MOST_STEADY_BINS = 6  # The networks learn and prices move, so no value stands for longer.
load_bins = loader(len(ENDS))


@compiled
def to_hazards(outputs: np.ndarray, hazards: np.ndarray) -> None:
    store(hazards, 0, quick_exp(smaller(load_bins(outputs, 0), 8)))


@compiled
def bin_of(age: float) -> int:
    return lowest_bit(positives(load_bins(ENDS, 0) - age) | 1 << BINS - 1)


@compiled
def worth(hazards: np.ndarray, age: float, horizon: float) -> float:
    """Hits per unit of time held, if the content is kept for as long as makes that highest.

    This is the Gittins index of waiting for its next request, `age` after the last. Bins that start
    after the `horizon` do not count.
    """
    first = end = bin_of(age)
    for later in range(first + 1, min(bin_of(horizon) + 1, BINS - 1)):
        end = later if hazards[later] > hazards[first] else end  # No other wait can be better.
    best, start, waiting, held, hits = hazards[first], F(age), F(1), F(0), F(0)
    for at in range(first, end + 1 if end > first else first):
        width = max(ENDS[at] - start, F(1e-3))
        time = width * mean_decay(hazards[at] * width)
        held += waiting * time
        hits += waiting * time * hazards[at]
        best = max(best, hits / held)
        waiting, start = waiting * (F(1) - time * hazards[at]), ENDS[at]
        if waiting < 1e-3:
            break
    return best


@compiled
def steady_until(hazards: np.ndarray, age: float, floor: float) -> float:
    """The end of this bin, or of those after it in which the hazard stays above `floor`."""
    at = bin_of(age)
    last = min(at + MOST_STEADY_BINS, BINS) - 1
    while at < last and min(hazards[at], hazards[at + 1]) > floor:
        at += 1
    return min(ENDS[at], max(2 * age, ENDS[BINS - 2]))
