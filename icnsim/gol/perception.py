"""From a row of numbers to a state: through the three layers, or through a plain table."""

from itertools import accumulate, pairwise

import numpy as np

from icnsim.compiled import Tables, native, part
from icnsim.gol.future import Futures, Meanings
from icnsim.gol.layer import HIGH, MEDIUM, Layer
from icnsim.gol.numerals import Numerals
from icnsim.gol.settings import Settings

# For each cell of an output channel: the number that each action, by its bit, shows as.
Shown = list[dict[int, float]]


class Hierarchy(Tables):
    """ENs, a pool of EMs for each channel, and EHs. A state is the best EH of each pool of EHs."""

    numerals = part(Numerals)
    medium = part(Layer)
    high = part(Layer)

    def __init__(
        self, inputs: list[int], outputs: list[Shown], settings: Settings, rng: np.random.Generator
    ) -> None:
        super().__init__()
        shared = not settings.pool_per_channel
        self.sees_actions = shared  # An EH of a single input channel holds no output channel.
        widths = inputs + [len(channel) for channel in outputs if shared]
        self.numerals = Numerals(sum(widths), settings)
        self.medium = Layer(MEDIUM, _ranges(widths), settings)
        picks = [MEDIUM.picks] * len(widths)
        self.high = Layer(HIGH, _ranges([sum(picks)] if shared else picks), settings)
        self.pools = len(self.high.count)
        self._rng = rng
        self._random = not (settings.exact_matching and settings.create_on_novelty)
        self._perceive = native(Hierarchy.perceive, Hierarchy)
        self._futures = None
        if shared and not settings.newest_only:
            meanings = dict(enumerate(map(self._meanings, outputs), len(inputs)))
            self._futures = Futures(self.medium, self.high, meanings, rng)

    def perceive(self) -> bool:
        self.numerals.encode()
        crude = self.high.count[0] == 0
        picked = self.medium.perceive(self.numerals.codes, crude)
        return picked and self.high.perceive(self.medium.best, crude)

    def state(self, row: list[float]) -> list[int] | None:
        """None while the system is crude, which is until it has an EH."""
        self.numerals.raw[:] = row
        if self._random:
            self._rng.random(out=self.medium.draws)
            self._rng.random(out=self.high.draws)
        return self.high.best.tolist() if self._perceive(self) else None

    def offered(self) -> int:
        """The actions, as bits, that the state's future section offers, if it has one."""
        return self._futures.offered() if self._futures else 0

    def entities(self) -> dict[str, int]:
        medium, high = (int(layer.count.sum()) for layer in (self.medium, self.high))
        return {"en": self.numerals.distinct, "em": medium, "eh": high}

    def _meanings(self, channel: Shown) -> Meanings:
        meanings: Meanings = [{} for _ in channel]
        for cell, shown in zip(meanings, channel, strict=True):
            for bit, value in shown.items():
                code = self.numerals.code_of(value)
                cell[code] = cell.get(code, 0) | 1 << bit
        return meanings


class Lookup:
    """Each distinct observation is a state. Those that come too late for the table share one."""

    sees_actions = False
    pools = 1

    def __init__(self, inputs: list[int], settings: Settings) -> None:
        self._numerals = Numerals(sum(inputs), settings)
        self._encode = native(Numerals.encode, Numerals)
        self._states: dict[bytes, int] = {}
        self._last = settings.pool_size - 1

    def state(self, row: list[float]) -> list[int]:
        self._numerals.raw[:] = row
        self._encode(self._numerals)
        key = self._numerals.codes.tobytes()
        if len(self._states) < self._last:
            self._states.setdefault(key, len(self._states))
        return [self._states.get(key, self._last)]

    def offered(self) -> int:
        return 0

    def entities(self) -> dict[str, int]:
        return {"en": self._numerals.distinct, "em": 0, "eh": len(self._states)}


def _ranges(widths: list[int]) -> list[list[int]]:
    return [list(range(*ends)) for ends in pairwise(accumulate(widths, initial=0))]
