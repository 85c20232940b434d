"""What a comparison or a sweep gives."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import polars as pl

from icnsim.analysis import tables
from icnsim.analysis.metrics import MetricNames, chosen_metrics, numbers
from icnsim.analysis.result import Result
from icnsim.analysis.runs import (
    Failure,
    Row,
    Run,
    by_seed,
    compared_rows,
    grouped,
    over_seeds,
    values_of,
)
from icnsim.errors import InputError


@dataclass(frozen=True, repr=False)
class Results(Mapping[Any, Result]):
    """Runs over a grid of settings and seeds. It prints, and shows in a notebook, as a table.

    `metrics` names the summary keys to tabulate, the headline first, with True where higher is
    better. Settings that differ only in the `compared` parameters are set against the first of
    them. `best` holds the runs of a study's best settings, on seeds that did not choose them.

    As a mapping it gives each setting's result over its seeds: `results["lru"]`, or with several
    parameters `results["lru", 100]`.
    """

    name: str
    metrics: Mapping[str, bool]
    parameters: Sequence[str]
    compared: Sequence[str]
    runs: Sequence[Run]
    failures: Sequence[Failure] = ()
    best: Results | None = None
    remarks: Sequence[str] = ()
    reused: int = 0  # Runs that were found in the folder, and not made again.

    @property
    def headline(self) -> str:
        return next(iter(self.metrics))

    @property
    def conditions(self) -> list[str]:
        """The swept parameters that are not compared."""
        return [name for name in self.parameters if name not in self.compared]

    @cached_property
    def naming(self) -> list[str]:
        """The parameters that tell the rows apart."""
        return [*self.compared, *self.varying(self.conditions)]

    @cached_property
    def rows(self) -> list[Row]:
        """A reference that has none of the metrics is left out."""
        groups = grouped(self.runs, lambda run: values_of(run.setting, self.conditions))
        rows = (row for runs in groups.values() for row in compared_rows(runs, self.compared))
        return [
            row
            for row in rows
            if not row.reference or any(by_seed(row.runs, metric) for metric in self.metrics)
        ]

    @property
    def notes(self) -> list[str]:
        """The runs' notes, each with the values for which it holds unless that is all of them."""
        holders = defaultdict(list)
        for run in self.runs:
            for note in run.summary.get("notes", ()):
                holders[note].append(run)
        swept = {name: _values(self.runs, name) for name in self.parameters}
        notes = []
        for note, runs in holders.items():
            own = {name: _values(runs, name) for name in swept}
            scope = {name: " or ".join(own[name]) for name in swept if own[name] != swept[name]}
            notes.append(f"with {tables.describe(scope)}: {note}" if scope else note)
        return [*notes, *self.remarks]

    @property
    def table(self) -> pl.DataFrame:
        """A row per setting: means, 95% intervals, and the headline's paired difference."""
        return _frame([self.figures(row) for row in self.rows])

    @property
    def by_run(self) -> pl.DataFrame:
        """A row per run, with every figure of its summary that is a single number."""
        return _frame(
            [
                run.setting
                | {"seed": run.seed, "marks": _joined(run.summary.get("marks", {}))}
                | {
                    key: value
                    for key, value in numbers(run.summary).items()
                    if key not in run.setting
                }
                for run in self.runs
            ]
        )

    def figures(self, row: Row) -> dict[str, Any]:
        """One row of `table`."""
        estimates = {metric: row.estimate(metric) for metric in self.metrics}
        estimates["difference"] = row.difference(self.headline)
        estimates["change_ratio"] = row.change(self.headline)
        figures = {"runs": len(row.runs), "oracle": row.oracle, "reference": row.reference}
        for name, (mean, ci95) in estimates.items():
            figures |= {name: mean, f"{name}_ci95": ci95}  # type: ignore[dict-item]
        return row.setting | figures | {"comparable": row.comparable, "marks": _joined(row.marks)}

    def with_metrics(self, metrics: MetricNames) -> Results:
        """With these keys of the runs' summaries as the table's columns, the headline first."""
        known = dict.fromkeys(key for run in self.runs for key in numbers(run.summary))
        chosen = chosen_metrics(metrics, self.metrics, known or None)
        return replace(self, metrics=chosen, best=self.best and self.best.with_metrics(chosen))

    def where(self, values: Mapping[str, Any] | None = None, /, **more: Any) -> Results:
        """The runs with these values: `where(cache_size=100)`, `where({"workload.alpha": 1})`."""
        wanted = {**(values or {}), **more}
        for name in wanted:
            self.require(name)
        runs = [run for run in self.runs if wanted.items() <= run.setting.items()]
        if not runs:
            raise InputError(f"no run has {tables.describe(wanted)}")
        return replace(self, runs=runs, failures=(), best=None)

    def require(self, parameter: str) -> None:
        if parameter not in self.parameters:
            raise InputError(f"{parameter!r} was not swept (swept: {', '.join(self.parameters)})")

    def varying(self, parameters: Sequence[str]) -> list[str]:
        return [name for name in parameters if len({run.setting[name] for run in self.runs}) > 1]

    @cached_property
    def _settings(self) -> dict[Any, list[Run]]:
        groups = grouped(self.runs, lambda run: values_of(run.setting, self.parameters))
        return {key[0] if len(key) == 1 else key: runs for key, runs in groups.items()}

    def __getitem__(self, setting: Any) -> Result:
        return over_seeds(self._settings[setting])

    def __iter__(self) -> Iterator[Any]:
        return iter(self._settings)

    def __len__(self) -> int:
        return len(self._settings)

    def __bool__(self) -> bool:
        """Also where no run has finished."""
        return True

    def __repr__(self) -> str:
        return tables.as_text(self)

    def _repr_html_(self) -> str:
        return tables.as_html(self)


def _values(runs: Sequence[Run], parameter: str) -> dict[str, None]:
    """An ordered set."""
    return dict.fromkeys(str(run.setting[parameter]) for run in runs)


def _joined(marks: Mapping[str, str]) -> str | None:
    return "; ".join(map(": ".join, marks.items())) or None


def _frame(rows: list[dict[str, Any]]) -> pl.DataFrame:
    return pl.DataFrame(rows, infer_schema_length=None, strict=False)
