"""A row's curves over its seeds, for the plots and for the report's page."""

from typing import NamedTuple

import numpy as np
import polars as pl
import polars.selectors as cs
import scipy

from icnsim.analysis.runs import Row

# With fewer, Student's interval is so wide that it would fill the panel.
SEEDS_FOR_INTERVAL = 5
LAST_SHARE = 0.999  # The delay axis ends a little past this quantile.


class Curves(NamedTuple):
    """The timeline's columns: their means over seeds, and the edges of their bands."""

    mean: pl.DataFrame
    low: pl.DataFrame
    high: pl.DataFrame
    warm: float | None  # Where the warm-up ends, on the first column.


def curves(row: Row, most_points: int) -> Curves:
    """Neighbouring points are averaged where there are too many."""
    tables = [run.tables["timeline"] for run in row.runs]
    first, length = tables[0], max(map(len, tables))
    names = first.select(cs.numeric()).columns
    step = max(-(-length // most_points), 1)
    values = np.full((len(tables), length + -length % step, len(names)), np.nan)
    for seed, table in zip(values, tables, strict=True):
        own = [pl.col(name) if name in table else pl.lit(None).alias(name) for name in names]
        seed[: len(table)] = table.select(own).cast(pl.Float64).to_numpy()
    points = np.ma.masked_invalid(values).reshape(len(tables), -1, step, len(names)).mean(axis=2)
    mean, low, high = points.mean(axis=0), points.min(axis=0), points.max(axis=0)
    if len(tables) >= SEEDS_FOR_INTERVAL:
        count = points.count(axis=0).clip(1)
        half = scipy.special.stdtrit(count - 1, 0.975) * points.std(axis=0, ddof=1) / count**0.5
        low, high = mean - half, mean + half
    frames = (pl.DataFrame(one.filled(np.nan), names, orient="row") for one in (mean, low, high))
    warm = first.filter("warmup")[first.columns[0]].last() if "warmup" in first else None
    return Curves(*frames, warm)  # type: ignore[arg-type, call-arg]


def band_of(seeds: int) -> str:
    """What a caption says of a curve."""
    if seeds == 1:
        return "Each line is one run."
    band = "its 95% interval" if seeds >= SEEDS_FOR_INTERVAL else "the range of the seeds"
    return f"Each line is the mean over {seeds} seeds, and its band is {band}."


def delay_shares(row: Row) -> tuple[np.ndarray, np.ndarray]:
    """Delays in ms, and the share of served requests, of all seeds, that took at most each."""
    bins = pl.concat(run.tables["delays"] for run in row.runs).sort("delay_ms")
    shares = bins["requests"].cum_sum() / bins["requests"].sum()
    return bins["delay_ms"].to_numpy(), shares.to_numpy()
