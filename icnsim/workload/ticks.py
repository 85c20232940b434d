"""Requests that share a tick of a coarse clock, and the times at which they are replayed."""

from bisect import bisect_right
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

GRID = 10**5  # Steps in a second. A float of Windows' ticks since 1601 holds nothing finer.
FINEST, LONGEST = GRID // 1000, GRID * 86_400
# Plain numbers with fewer ties than both of these are taken as meant.
LEAST_SHARED_TICKS, LEAST_TIES = 10, 1000
RARE = 0.01
ROUND_TICKS_S = (86_400, 3600, 60, 1, 0.1, 0.01, 0.001)
LEAST_SHARE = 0.2  # Of all rows: tied on a round tick, which is then their clock's.


def coarse_tick(chunks: Iterable[np.ndarray], recorded: bool) -> float | None:
    """The longest step, from 1 ms to a day, on which all these sorted times lie.

    None if there is none, or if the ties are not the clock's doing: they are few, and the times
    were not `recorded` by a machine, or they are rare on a clock that is finer than a second.
    """
    tick, count, ties, shared, moved, least = LONGEST, 0, 0, 0, False, LONGEST
    previous = np.empty(0)
    for times in chunks:
        gaps = np.diff(np.concatenate([previous, times]))
        steps = np.rint(gaps[gaps > 0] * GRID).astype(np.int64)
        tick = int(np.gcd.reduce(steps[steps % tick != 0], initial=tick))
        least = int(steps.min(initial=least))
        if least < FINEST:
            return None
        tied = gaps == 0
        count, ties = count + len(times), ties + int(tied.sum())
        shared += int(np.diff(tied.astype(int), prepend=0).clip(0).sum())
        previous, moved = times[-1:], moved or len(steps) > 0
    if not moved:  # Only the one time itself can tell.
        tick = int(np.gcd(tick, round(previous[0] * GRID)))
    if 2 * ties > count and shared >= LEAST_SHARED_TICKS:
        tick = least  # Such as Windows' 15.6 ms, which is printed as 15 or 16.
    many = recorded or shared >= LEAST_SHARED_TICKS or ties >= LEAST_TIES
    if tick < FINEST or not many or ties <= (RARE * count if tick < GRID else 0):
        return None
    return tick / GRID


def common_tick(chunks: Iterable[np.ndarray]) -> float | None:
    """Where clocks are mixed, the longest round tick on which many rows are tied, and few else.

    A finer clock has a tenth of its ties on the next round tick, and a sixtieth on a minute.
    """
    count, ties, shared = 0, np.zeros(len(ROUND_TICKS_S)), np.zeros(len(ROUND_TICKS_S))
    for times in chunks:
        count += len(times)
        if not (tied := times[1:][times[1:] == times[:-1]]).size:
            continue
        values, repeats = np.unique(tied, return_counts=True)
        for place, tick_s in enumerate(ROUND_TICKS_S):
            lies_on = np.abs(values - floored(values, tick_s)) < 1 / GRID
            ties[place] += repeats[lies_on].sum()
            shared[place] += lies_on.sum()
    found = (ties >= LEAST_SHARE * count) & (shared >= LEAST_SHARED_TICKS)
    return ROUND_TICKS_S[found.argmax()] if found.any() else None


def floored(times: np.ndarray, tick_s: float) -> np.ndarray:
    return np.floor((times + 0.5 / GRID) / tick_s) * tick_s


class Spreader:
    """A tick's first request keeps its time, and the others follow as sorted uniform draws.

    That is how a Poisson process fills a tick, so queues and aggregation come out as with fine
    times. The draws are the same in every run.
    """

    def __init__(self, times: np.ndarray, coarsen: Callable[[Any], Any]) -> None:
        """`times` are all of them, sorted, and not yet coarsened. They may lie in a file."""
        self._coarsen = coarsen
        self._times, self._done, self._depth = times, 0, 0.0
        self._rng = np.random.default_rng(1)

    def shares(self, times: np.ndarray) -> np.ndarray:
        """How far into its tick each of the next requests is made, from 0 to under 1."""
        before = self._coarsen(self._times[self._done - 1]) if self._done else np.nan
        first = np.diff(times, prepend=before) != 0
        starts, tick = np.flatnonzero(first), np.cumsum(first)
        end = (
            bisect_right(self._times, times[-1], self._done + len(times), key=self._coarsen)
            - self._done
        )
        left = np.append(starts, end)[tick] - np.arange(len(times))
        # The least of m uniform draws leaves a share exp(-E/m) of the tick, for E exponential.
        depth = np.cumsum(self._rng.standard_exponential(len(times)) / left)
        depth -= np.append(-self._depth, depth[starts])[tick]
        self._done, self._depth = self._done + len(times), depth[-1]
        return -np.expm1(-depth) * (1 - 1e-3)  # Rounding must not carry one into the next tick.
