"""Draws batches for the trainer from routers' replays."""

import numpy as np

from icnsim.compiled import Record, Tables, native, part, table
from icnsim.engine.state import NONE
from icnsim.learning.layout import SIGNALS
from icnsim.learning.routers import Batch
from icnsim.policies.learned.predictor import Predictor

FEWEST = 64  # A router does not learn fewer samples by heart.
AHEAD = 16  # Samples that are loaded before their turn.


class Batches(Tables):
    """For each router and step, some requests and as many fetches, by turns."""

    predictor = part(Predictor)
    numbers = table(np.int64)  # Of one router's samples.
    chances = table(np.float32, ndim=2)
    signals = table(np.float32, ndim=3)
    labels = table(np.uint32, ndim=3)
    waits = table(np.float32, ndim=2)
    ended = table(np.bool_, ndim=2)
    ways = table(np.int32, ndim=2)
    excesses = table(np.float32, ndim=2)

    def __init__(self, predictor: Predictor, routers: int, steps: int, size: int) -> None:
        super().__init__()
        self.predictor, rows = predictor, (routers, steps * 2 * size)
        self.numbers = np.zeros(rows[1])
        self.chances, self.waits, self.ended, self.ways, self.excesses = np.zeros((5, *rows))
        self.signals = np.zeros((*rows, SIGNALS))
        self.labels = np.zeros((*rows, predictor.labels.shape[1]))
        arrays = (getattr(self, name) for name in Batch._fields)
        self._batch = Batch(*(a.reshape(routers, steps, 2 * size, *a.shape[2:]) for a in arrays))
        self._fill = native(Batches.fill, Batches)

    def draw(self, routers: np.ndarray, rng: np.random.Generator) -> Batch:
        """The arrays are written again by the next draw."""
        rng.random(out=self.chances, dtype=np.float32)
        for row, node in enumerate(routers.tolist()):
            self._fill(self, row, node)
        return self._batch

    def fill(self, row: int, node: int) -> None:
        """Recent requests are drawn more often than old ones."""
        requests, fetches, numbers = self.predictor.requests, self.predictor.fetches, self.numbers
        for at in range(0, len(numbers), 2):
            numbers[at] = requests.number_at(
                node, self.chances[row, at] * np.sqrt(self.chances[row, at])
            )
            numbers[at + 1] = fetches.number_at(node, self.chances[row, at + 1])
        clock = self.predictor.demand.routers[node].clock
        for at in range(0, len(numbers), 2):
            if at + AHEAD < len(numbers):
                requests.expect(node, numbers[at + AHEAD])
                fetches.expect(node, numbers[at + AHEAD + 1])
            request, fetch = requests.at(node, numbers[at]), fetches.at(node, numbers[at + 1])
            self.copy_inputs(request, row, at)
            self.copy_inputs(fetch, row, at + 1)
            wait = request.outcome if request.outcome > 0 else clock - request.clock
            self.waits[row, at] = wait * (requests.written[node] >= FEWEST)
            self.ended[row, at], self.ways[row, at] = request.outcome > 0, NONE
            self.ways[row, at + 1] = fetch.way if fetches.written[node] >= FEWEST else NONE
            self.excesses[row, at + 1] = fetch.outcome

    def copy_inputs(self, sample: Record, row: int, at: int) -> None:
        for signal in range(SIGNALS):
            self.signals[row, at, signal] = sample.signals[signal]
        for word in range(self.labels.shape[2]):
            self.labels[row, at, word] = self.predictor.labels[sample.content, word]
