"""Trains routers' networks in rounds, as a SimPy process."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
import simpy

from icnsim.engine.state import NONE
from icnsim.learning.layout import SIGNALS
from icnsim.learning.routers import Stack
from icnsim.policies.learned.batches import Batches
from icnsim.policies.learned.predictor import Predictor

if TYPE_CHECKING:
    from icnsim.engine.drivers import Process

GROUP = 4  # The most routers that one round trains.
STEPS = 16  # Gradient steps in a round, which they share.


def train(
    stack: Stack,
    predictor: Predictor,
    routers: int,
    after_requests: Callable[[int], simpy.Event],
    interval: int,
    batch_size: int,
    rng: np.random.Generator,
    listeners: list[Callable[[np.ndarray], None]],
) -> Process:
    """Each round trains the routers that have gone longest with the most new samples."""
    group, made = min(GROUP, routers), 0
    used, waited = np.zeros((2, len(predictor.weights)))
    batches = Batches(predictor, group, STEPS // group, batch_size)
    # Rounds while the requests grow by a factor of e. Fewer routers and inputs have less to learn.
    pace = min(max(routers * (SIGNALS + stack.shape.labels) * 2 // 5, 60), 120)
    while True:
        wait = min(max(made // pace, 250), interval)  # At first there is most to learn.
        yield after_requests(wait)
        made += wait
        waited += 1
        total = predictor.demand.routers["requests"] + predictor.fetches.written
        chosen = np.argsort(-np.minimum(total - used, 4096) * waited, kind="stable")[:group]
        used[chosen], waited[chosen] = total[chosen], 0
        stack.train(chosen, batches.draw(chosen, rng))
        predictor.predicted = NONE
        for listener in listeners:
            listener(chosen)
