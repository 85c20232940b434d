"""Means over seeds, with 95% intervals."""

from collections.abc import Iterable, Mapping
from math import sqrt
from statistics import fmean, stdev
from typing import NamedTuple

import scipy

# A figure for each seed. A run that no seed can change has the one key None.
type BySeed = Mapping[int | None, float]


class Estimate(NamedTuple):
    """The interval is `mean ± ci95`. One value has no interval, and no value no mean."""

    mean: float | None = None
    ci95: float | None = None


def estimate(values: Iterable[float]) -> Estimate:
    """Student's interval, t(0.975, n - 1) s / sqrt(n), for n independent values."""
    sample = list(values)
    count = len(sample)
    if count < 2:
        return Estimate(*sample)
    return Estimate(
        fmean(sample), float(scipy.special.stdtrit(count - 1, 0.975)) * stdev(sample) / sqrt(count)
    )


def paired(values: BySeed, baseline: BySeed) -> list[tuple[float, float]]:
    """The two figures of each seed that both have. A figure without a seed pairs with any."""
    if None in values:
        return [(values[None], base) for base in baseline.values()]
    if None in baseline:
        return [(value, baseline[None]) for value in values.values()]
    return [(value, baseline[seed]) for seed, value in values.items() if seed in baseline]
