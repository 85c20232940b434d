"""A run of any scenario, and the rows in which runs are compared."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from statistics import fmean
from typing import Any, NamedTuple

import polars as pl

from icnsim.analysis.intervals import BySeed, Estimate, estimate, paired
from icnsim.analysis.metrics import numbers
from icnsim.analysis.result import Result

# Figures cover served requests, so a setting could gain by failing the slow ones. Its share of
# failures may pass another's by this much, and by chance.
FAILURE_MARGIN = 0.001


@dataclass(frozen=True)
class Run:
    """`setting` holds the swept parameters. `seed` is None where no seed changes the result."""

    setting: dict[str, Any]
    seed: int | None
    summary: dict[str, Any] = field(repr=False)
    tables: Mapping[str, pl.DataFrame] = field(default_factory=dict, repr=False)

    @property
    def attempts(self) -> int:
        """What `failed` is a part of."""
        return self.summary.get("requests") or self.summary.get("events") or 0

    @property
    def failure_ratio(self) -> float:
        """Of requests or, if that is more, of viewers who abandoned."""
        summary = self.summary
        failed = (summary.get("failed") or 0) / self.attempts if self.attempts else 0.0
        return max(failed, summary.get("abandoned", 0) / (summary.get("sessions") or 1))


class Failure(NamedTuple):
    setting: dict[str, Any]
    seed: int | None
    error: str


@dataclass(frozen=True)
class Row:
    """The runs of one setting, or a reference that was computed beside them."""

    setting: dict[str, Any]
    runs: Sequence[Run]
    baseline: Sequence[Run] = ()
    reference: bool = False

    @property
    def oracle(self) -> bool:
        return bool(self.runs[0].summary.get("oracle"))

    @property
    def failure_ratio(self) -> float:
        """The mean share of requests that failed."""
        return fmean(run.failure_ratio for run in self.runs)

    @cached_property
    def marks(self) -> dict[str, str]:
        """What keeps these runs from being ranked, with the cause in the first that has it."""
        found = dict(m for run in self.runs[::-1] for m in run.summary.get("marks", {}).items())
        if self.baseline and self.fails_more(baseline := Row({}, self.baseline)):
            found["fails more"] = (
                f"{self.failure_ratio:.2%} failed or gave up, against the baseline's"
                f" {baseline.failure_ratio:.2%}, and delay omits them"
            )
        return found

    @property
    def comparable(self) -> bool:
        return not (self.marks or Row({}, self.baseline).marks)

    def fails_more(self, other: Row) -> bool:
        """By the margin, and by twice the standard error of a difference of Poisson counts."""
        ours, theirs = self.failure_ratio, other.failure_ratio
        if ours <= theirs + FAILURE_MARGIN:
            return False
        attempts = sum(run.attempts for run in self.runs)
        return ours - theirs > 2 * ((ours + theirs) / attempts) ** 0.5

    def estimate(self, metric: str) -> Estimate:
        return estimate(by_seed(self.runs, metric).values())

    def difference(self, metric: str) -> Estimate:
        """From the baseline, seed by seed."""
        return estimate(value - base for value, base in self._pairs(metric))

    def change(self, metric: str) -> Estimate:
        """The difference and its interval, as ratios of the baseline's mean, if both are sound."""
        pairs = self._pairs(metric) if self.comparable else []
        scale = abs(fmean(base for _, base in pairs)) if pairs else 0
        return estimate((value - base) / scale for value, base in pairs if scale)

    def _pairs(self, metric: str) -> list[tuple[float, float]]:
        return paired(by_seed(self.runs, metric), by_seed(self.baseline, metric))


def over_seeds(runs: Sequence[Run]) -> Result:
    """One run as it is. Of several, the means, with intervals in `ci95` and each own in `runs`."""
    first, row = runs[0], Row({}, runs)
    tables = [one.name for one in fields(Result) if all(one.name in run.tables for run in runs)]
    if len(runs) == 1:
        return Result(first.summary, **{name: first.tables[name] for name in tables})
    found = {key: row.estimate(key) for key in numbers(first.summary)}
    summaries = [dict(run.summary) for run in runs]
    summary = {key: one.mean for key, one in found.items()} | {
        "ci95": {key: one.ci95 for key, one in found.items()},
        "oracle": row.oracle,
        "marks": row.marks,
        "runs": summaries,
        "timing": [one.pop("timing", None) for one in summaries],
    }
    each = {name: [run.tables[name].with_columns(seed=run.seed) for run in runs] for name in tables}
    return Result(summary, **{k: pl.concat(v, how="diagonal_relaxed") for k, v in each.items()})


def by_seed(runs: Iterable[Run], metric: str) -> BySeed:
    return {run.seed: value for run in runs if (value := run.summary.get(metric)) is not None}


def grouped[T, Key](items: Iterable[T], key: Callable[[T], Key]) -> dict[Key, list[T]]:
    """In order of first appearance."""
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def values_of(setting: Mapping[str, Any], parameters: Iterable[str]) -> tuple[Any, ...]:
    return tuple(setting[name] for name in parameters)


def compared_rows(runs: Sequence[Run], compared: Sequence[str]) -> list[Row]:
    """Rows for runs that differ only in `compared` and in seed. The first is the baseline."""
    first, *others = grouped(runs, lambda run: values_of(run.setting, compared)).values()
    rows = [Row(first[0].setting, first), *(Row(own[0].setting, own, first) for own in others)]
    if len(compared) != 1 or not _share_references(runs, compared[0]):
        return rows
    references = (
        Run(run.setting | {compared[0]: figures["name"]}, run.seed, figures)
        for run in first
        for figures in run.summary.get("references", ())
    )
    by_name = grouped(references, lambda run: run.summary["name"])
    return rows + [Row(own[0].setting, own, first, reference=True) for own in by_name.values()]


def _share_references(runs: Sequence[Run], compared: str) -> bool:
    """References stand among rivals with names, and only if they hold for all of those."""
    found = {
        (run.seed, repr(run.summary["references"])) for run in runs if "references" in run.summary
    }
    if None in dict(found):  # A run without a seed stands beside the runs of every seed.
        found = {(None, figures) for _, figures in found}
    named = all(isinstance(run.setting[compared], str) for run in runs)
    return named and len(found) == len(dict(found))
