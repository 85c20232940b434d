"""A comparison in any scenario: each rival on each seed, in this process, and then stored."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import Any, Protocol

from icnsim.analysis.metrics import MetricNames
from icnsim.analysis.results import Results
from icnsim.analysis.runs import Run
from icnsim.errors import InputError
from icnsim.study.definition import MOST_RUNS, label
from icnsim.study.folder import Entry, Folder, Index
from icnsim.study.jobs import Job, as_json, hashes
from icnsim.study.reporting import report
from icnsim.study.scenario import Output, Params, Scenario, columns_for

type Progress = Callable[[int, int], object]


class NotSaved(InputError):
    """A comparison ran, but could not be stored. It is in `results`."""

    results: Results


class Trial(Protocol):
    """One rival's simulation, set up for one seed."""

    @property
    def settings(self) -> Any: ...

    @property
    def stochastic(self) -> bool: ...


class Contest[T: Trial](ABC):
    """`rivals` has each label's options. Making one refuses a bad rival before any is run."""

    def __init__(
        self, scenario: Scenario, name: str, rivals: dict[str, Params], seeds: Any
    ) -> None:
        if not (isinstance(seeds, Integral) and 1 <= int(seeds) <= MOST_RUNS // len(rivals)):
            raise InputError(f"seeds must be from 1 to {MOST_RUNS // len(rivals):,}, not {seeds!r}")
        self.scenario, self.name, self.rivals = scenario, name, rivals
        self.ready = {rival: self.prepare(options) for rival, options in rivals.items()}
        self.repeated = [rival for rival, one in self.ready.items() if one.stochastic]
        first = next(iter(self.ready.values())).settings.seed
        self.seeds = range(first, first + int(seeds))
        self.remarks: list[str] = []
        if len(self.seeds) > 1 and len(self.repeated) < len(rivals):
            self.remarks.append("a replay that no seed changes runs once, and has no interval")

    @abstractmethod
    def prepare(self, options: Params) -> T: ...

    @abstractmethod
    def figures(self, trial: T) -> Collection[str]:
        """The names of the numbers that it will give."""

    @abstractmethod
    def inputs(self, trial: T) -> Iterable[Path]: ...

    @abstractmethod
    def measure(self, rival: str, trial: T, progress: Progress) -> Output: ...

    def runs(self, progress: Progress | None) -> Iterator[Run]:
        """Seed by seed, as they finish."""
        order = [(rival, self.seeds[0]) for rival in self.rivals]
        order += [(rival, seed) for seed in self.seeds[1:] for rival in self.repeated]

        def advance(done: int, made: int, each: int) -> None:
            if progress:
                progress(done * each + min(made, each), len(order) * each)

        for done, (rival, seed) in enumerate(order):
            trial = self.ready.pop(rival, None) or self.prepare(self.rivals[rival] | {"seed": seed})
            output = self.measure(rival, trial, partial(advance, done))
            yield Run({self.parameter: rival}, seed if rival in self.repeated else None, *output)

    def finished(self, progress: Progress | None) -> Sequence[Run]:
        """The runs that count."""
        return list(self.runs(progress))

    @property
    def parameter(self) -> str:
        return next(iter(self.scenario.RIVALS))

    def hold(
        self,
        metrics: MetricNames | None,
        out: str | os.PathLike[str] | None,
        overwrite: bool,
        progress: Progress | None,
    ) -> Results:
        """With `out`, the runs and a report are stored there."""
        columns = columns_for(self.scenario, metrics, [*map(self.figures, self.ready.values())])
        folder, inputs = None if out is None else Folder(out, overwrite), {}
        if folder:
            inputs = hashes(path for one in self.ready.values() for path in self.inputs(one))
            folder.claim("compare", resume=False)
            folder.require_free(["report.html"])
        swept, runs = [self.parameter], self.finished(progress)
        results = Results(self.name, columns, swept, swept, runs, remarks=self.remarks)
        if folder:
            try:
                self._store(results, folder, inputs)
                report(folder.path, overwrite=overwrite)
            except InputError as cause:
                error = NotSaved(str(cause))
                error.results = results
                raise error from None
        return results

    def _store(self, results: Results, folder: Folder, inputs: dict[str, str]) -> None:
        entries = []
        for run in results.runs:
            job = Job(self.scenario.__name__, {}, as_json(run.summary["config"]), inputs, run.seed)
            # A graph or a class in memory has no hash, so the run's own figures name it.
            key = replace(job, config=as_json(run.summary)).key
            folder.store(key, job.record(), (run.summary, dict(run.tables)))
            entries.append(Entry(key=key, setting=run.setting, seed=run.seed))
        layout = {k: getattr(results, k) for k in ("name", "metrics", "parameters", "compared")}
        folder.write_index(
            Index(made_by="compare", runs=entries, remarks=(*self.remarks,), **layout)
        )


def by_label(given: Any, kind: str, options: Params) -> dict[str, Any]:
    """One rival, several, or a mapping that gives them labels. All share the `options`."""
    if kind in options:
        raise InputError(f"name the {kind}s to compare in `{kind}s`")
    if not isinstance(given, Mapping):
        several = isinstance(given, Iterable) and not isinstance(given, str)
        listed = list(given) if several else [given]
        given = {label(one): one for one in listed}
        if len(given) < len(listed):
            raise InputError(f"a {kind} is given twice")
    if not given:
        raise InputError(f"give at least one {kind}")
    return {str(name): one for name, one in given.items()}
