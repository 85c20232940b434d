"""Trains routers' networks in rounds, as a SimPy process."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
import simpy

from icnsim.engine.state import NONE
from icnsim.learning.routers import Batch, Stack
from icnsim.policies.learned.predictor import Predictor

if TYPE_CHECKING:
    from icnsim.engine.drivers import Process

GROUP = 8  # The most routers that one round trains.
STEPS = 32  # Gradient steps in a round, which they share.
FEWEST = 64  # A router does not learn fewer samples by heart.


def train(
    stack: Stack,
    predictor: Predictor,
    routers: int,
    after_requests: Callable[[int], simpy.Event],
    interval: int,
    batch_size: int,
    rng: np.random.Generator,
    listeners: list[Callable[[np.ndarray], None]],
) -> "Process":
    """Each round trains the routers that have gone longest with the most new samples."""
    group, made = min(GROUP, routers), 0
    used, waited = np.zeros((2, len(predictor.weights)))
    while True:
        wait = min(max(made // 50, 250), interval)  # At first there is most to learn.
        yield after_requests(wait)
        made += wait
        waited += 1
        total = predictor.demand.routers["requests"] + predictor.fetches.written
        chosen = np.argsort(-np.minimum(total - used, 4096) * waited, kind="stable")[:group]
        used[chosen], waited[chosen] = total[chosen], 0
        shares = rng.random((2, group, STEPS // group, batch_size))
        stack.train(chosen, draw(predictor, chosen, shares))
        predictor.predicted = NONE
        for listener in listeners:
            listener(chosen)


def draw(predictor: Predictor, routers: np.ndarray, shares: np.ndarray) -> Batch:
    """Requests and fetches side by side. Recent requests are drawn more often than old ones."""
    requests = predictor.requests.draw(routers, shares[0] ** 1.5)
    fetches = predictor.fetches.draw(routers, shares[1])
    signals, contents = (
        np.concatenate([requests[name], fetches[name]], axis=2) for name in ("signals", "content")
    )
    routers, ended = routers[:, None, None], requests["outcome"] > 0
    so_far = predictor.demand.routers["clock"][routers] - requests["clock"]
    waits = np.where(ended, requests["outcome"], so_far.astype(np.float32))
    waits *= predictor.requests.written[routers] >= FEWEST
    ways = np.where(predictor.fetches.written[routers] >= FEWEST, fetches["way"], NONE)
    labels = predictor.labels.take(contents, axis=0)
    return Batch(signals, labels, waits, ended, ways, fetches["outcome"])
