"""A content's history at a router, as the inputs that `learning/layout.py` describes."""

import numpy as np

from icnsim.compiled import Record, compiled
from icnsim.compiled.vectors import F, mean_decay, quick_log
from icnsim.learning.layout import HALF_LIVES, LAST_FETCH, NOVELTY, SCALES, SPANS

DECAY_RATES = (np.log(2) / HALF_LIVES).astype(F)
SPAN = SPANS.astype(F)


@compiled
def describe(demand: Record, requests: float, last_fetch: float, signals: np.ndarray) -> None:
    """A count becomes a rate by the time that it covers: at least its span, or 1 if it is empty."""
    clock, unseen = F(demand.clock), requests == 0
    for scale in range(SCALES):
        signals[scale] = demand.counts[scale]
    for scale in range(SCALES):
        covered = max(clock * mean_decay(clock * DECAY_RATES[scale]), SPAN[scale])
        rate = (signals[scale] + F(0.1)) / (F(1) if unseen else covered)
        signals[scale] = F(0.5) * quick_log(rate * SPAN[scale])
    signals[NOVELTY], signals[LAST_FETCH] = 1 / (1 + requests), last_fetch
