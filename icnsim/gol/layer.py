"""Pools of generic entities, and the paper's Algorithm 2, which finds those that match best.

An entity is a copy of a window of rows, oldest first, split into past, present and future. To
match it, the end of its present is laid on the newest row, and equal cells score their weight.
"""

from typing import NamedTuple

import numpy as np

from icnsim.compiled import Tables, number, table
from icnsim.errors import require_memory
from icnsim.gol.numerals import MASKED
from icnsim.gol.settings import Settings

UNMATCHED = 2**15 - 1  # No cell holds this.


class Kind(NamedTuple):
    """What sets medium entities (EMs) apart from high ones (EHs)."""

    rows: int
    future: int
    weights: tuple[int, ...]  # Of a row's cells, repeated along it.
    picks: int
    creation: float


MEDIUM = Kind(rows=15 + 30 + 5, future=5, weights=(1,), picks=4, creation=0.005)
HIGH = Kind(rows=6 + 12 + 2, future=2, weights=(8, 4, 2, 1), picks=1, creation=0.0005)


class Layer(Tables):
    """Several pools. Each reads its own cells of the layer below, and puts its picks in `best`."""

    sources = table(np.int64, 2)  # By pool: where each cell of a row lies in the layer below.
    width = table(np.int64)
    count = table(np.int64)
    window = table(np.int16, 2)
    entities = table(np.int16, 3)  # By pool, cell and entity, so that many are scored at once.
    best = table(np.int16)  # `picks` entities for each pool, the best first.
    draws = table(np.float64, 2)  # Random numbers for this step: one per pick, one for creation.
    weights = table(np.int16)
    probe = table(np.int16)
    scores = table(np.int32)
    rows = number(int)
    future = number(int)
    picks = number(int)
    filled = number(int)
    creation = number(float)
    noise = number(float)
    on_novelty = number(bool)

    def __init__(self, kind: Kind, sources: list[list[int]], settings: Settings) -> None:
        super().__init__()
        self.rows, self.future = (1, 0) if settings.newest_only else (kind.rows, kind.future)
        self.picks, self.creation = kind.picks, kind.creation
        self.noise = 0.0 if settings.exact_matching else settings.epsilon
        self.on_novelty = settings.create_on_novelty
        pools, widest = len(sources), max(map(len, sources))
        cells = self.rows * widest
        require_memory(2 * pools * settings.pool_size * cells, "gol: the pools of entities")
        self.sources = [row + [0] * (widest - len(row)) for row in sources]
        self.width, self.count = list(map(len, sources)), np.zeros(pools)
        self.window = np.zeros((pools, cells))
        self.entities = np.zeros((pools, cells, settings.pool_size), np.int16)
        self.best, self.draws = np.zeros(pools * kind.picks), np.ones((pools, kind.picks + 1))
        self.weights, self.probe = np.resize(kind.weights, cells), np.zeros(cells)
        self.scores = np.zeros(settings.pool_size)

    def perceive(self, below: np.ndarray, crude: bool) -> bool:
        """Take in one row for each pool. Until the windows are full there are no picks."""
        self.filled = min(self.filled + 1, self.rows)
        for pool in range(len(self.count)):
            self.push(pool, below)
            if self.filled == self.rows:
                cells = self.aim(pool)
                if self.count[pool] < len(self.scores) and self.wants_entity(pool, cells, crude):
                    self.create(pool)
                self.score(pool, cells)
                self.pick(pool)
        return self.filled == self.rows

    def push(self, pool: int, below: np.ndarray) -> None:
        window, width = self.window[pool], self.width[pool]
        kept = (self.rows - 1) * width
        for cell in range(kept):
            window[cell] = window[cell + width]
        for cell in range(width):
            window[kept + cell] = below[self.sources[pool, cell]]

    def aim(self, pool: int) -> int:
        """Put in `probe` the cells to compare with past and present, and give their number.

        A masked cell matches nothing, unless entities are made for new patterns: then it is part
        of the pattern, and what is learned without an input stays apart from the rest.
        """
        skipped = self.future * self.width[pool]
        cells = self.rows * self.width[pool] - skipped
        for cell in range(cells):
            code = self.window[pool, skipped + cell]
            self.probe[cell] = code if code != MASKED or self.on_novelty else UNMATCHED
        return cells

    def wants_entity(self, pool: int, cells: int, crude: bool) -> bool:
        """The paper creates one by chance, and while the system is crude also if none matches."""
        if not self.on_novelty:
            lucky = self.draws[pool, self.picks] < self.creation
            if lucky or not crude:
                return lucky
        for entity in range(self.count[pool]):
            if self.shares_heaviest_cells(self.entities[pool, :, entity], cells):
                return False
        return True

    def shares_heaviest_cells(self, entity: np.ndarray, cells: int) -> bool:
        for cell in range(cells):
            compared = self.weights[cell] == self.weights[0] and self.probe[cell] != UNMATCHED
            if compared and entity[cell] != self.probe[cell]:
                return False
        return True

    def create(self, pool: int) -> None:
        for cell in range(self.rows * self.width[pool]):
            self.entities[pool, cell, self.count[pool]] = self.window[pool, cell]
        self.count[pool] += 1

    def score(self, pool: int, cells: int) -> None:
        scores, count = self.scores, self.count[pool]
        scores[:count] = 0
        for cell in range(cells):
            code, weight, codes = self.probe[cell], self.weights[cell], self.entities[pool, cell]
            if code != UNMATCHED:
                for entity in range(count):
                    scores[entity] += weight if codes[entity] == code else 0

    def pick(self, pool: int) -> None:
        """The oldest entity wins a tie, and a pick is random with probability `noise`."""
        scores = self.scores[: self.count[pool]]
        for rank in range(self.picks):
            draw, best = self.draws[pool, rank], 0
            if draw < self.noise:
                best = int(draw / self.noise * len(scores))
            else:
                best = int(scores.argmax())
            scores[best] = -1
            self.best[pool * self.picks + rank] = best if rank < len(scores) else MASKED
