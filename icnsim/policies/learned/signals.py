"""A content's history at a router, as the inputs that `learning/layout.py` describes."""

import numpy as np

from icnsim.compiled import Record, compiled
from icnsim.compiled.lanes import F, larger, store
from icnsim.compiled.vectors import mean_decay, quick_log
from icnsim.learning.layout import LAST_FETCH, NOVELTY, SPANS
from icnsim.policies.learned.demand import DECAY_RATES, load_scales

SPAN = SPANS.astype(F)


@compiled
def describe(demand: Record, requests: float, last_fetch: float, signals: np.ndarray) -> None:
    """A count becomes a rate by the time that it covers: at least its span, or 1 if it is empty."""
    clock, spans = F(demand.clock), load_scales(SPAN, 0)
    counts = (load_scales(demand.counts, 0) + 0.1) * spans
    if requests > 0:
        counts = counts / larger(clock * mean_decay(clock * load_scales(DECAY_RATES, 0)), spans)
    store(signals, 0, 0.5 * quick_log(counts))
    signals[NOVELTY], signals[LAST_FETCH] = 1 / (1 + requests), last_fetch
