"""Why a run's figures cannot be set against another's. Each mark is a word, with its cause."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from icnsim.analysis.result import Result
from icnsim.settings import Outage

MOST_FAILED = 0.1  # Of all requests.
LEAST_DRIFT = 0.02  # Of the figure itself.
DRIFT_ERRORS = 4  # Standard errors.
LEAST_WINDOW = 10  # Requests.


def unsettled(timeline: pl.DataFrame) -> str | None:
    """The figures were still improving, from the first quarter of the measured part to the last.

    Warming is quickest at first, so a good part of the rise must have come by the middle. The noise
    is taken from the second half, about its trend, and widened for correlation between windows.
    """
    measured = timeline.filter(~pl.col("warmup"), pl.col("requests") >= LEAST_WINDOW)
    for column, name, better in (("hit_ratio", "hit ratio", 1), ("mean_delay_ms", "delay", -1)):
        values = measured[column].drop_nulls().to_numpy()
        if (quarter := len(values) // 4) < 4:
            continue
        first, middle, last = map(np.mean, np.split(values, [quarter, -quarter]))
        error = _noise(values[-2 * quarter :]) * (2 / quarter) ** 0.5
        rise = better * (last - first)
        least = max(LEAST_DRIFT * last, DRIFT_ERRORS * error, 1e-9)
        if rise > least and better * (middle - first) > rise / 4:
            return (
                f"{name} went from {first:.4g} to {last:.4g} while it was measured,"
                " so it needs more requests or a longer warm-up"
            )
    return None


def _noise(values: np.ndarray) -> float:
    steps = np.arange(len(values))
    rest = values - np.polyval(np.polyfit(steps, values, 1), steps)
    correlation = np.clip(rest[1:] @ rest[:-1] / (rest @ rest or 1), 0, 0.9)
    return float(rest.std(ddof=2) * ((1 + correlation) / (1 - correlation)) ** 0.5)


def overloaded(links: pl.DataFrame) -> str | None:
    if "offered_load" not in links.columns:
        return None
    for link in links.filter(pl.col("offered_load") > 1).top_k(1, by="offered_load").to_dicts():
        return (
            f"the link from {link['node']} to {link['peer']} is offered"
            f" {link['offered_load']:.0%} of its rate, so its queue grows or overflows"
        )
    return None


def failing(result: Result) -> str | None:
    if result["failed"] <= MOST_FAILED * result["requests"]:
        return None
    return f"{result['failed'] / result['requests']:.1%} of requests failed, and delay omits them"


def missed_outage(outages: Sequence[Outage], from_s: float, until_s: float) -> str | None:
    """Given the span in which requests were measured."""
    for outage in outages:
        early = outage.until_s is not None and outage.until_s <= from_s
        if early or outage.from_s >= until_s:
            return (
                f"the outage from {outage.from_s:g} s"
                f" {'ends within the warm-up' if early else 'begins after the run'}:"
                f" the figures cover {from_s:,.6g} to {until_s:,.6g} s"
            )
    return None
