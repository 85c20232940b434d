"""Runs a study: every setting of its grid on every seed, and only what is not stored yet."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from icnsim.analysis.results import Results
from icnsim.analysis.runs import by_seed, grouped, values_of
from icnsim.analysis.tables import describe, title
from icnsim.errors import InputError
from icnsim.study.definition import Best, Study, StudySource, label, read_study
from icnsim.study.folder import Entry, Folder, Index
from icnsim.study.jobs import Job, checked_job
from icnsim.study.workers import Runner, runner

# Figures cover served requests, so a setting could win by failing the slow ones. Its share of
# failures may pass the lowest by this much, which leaves room for chance.
FAILURE_MARGIN = 0.001


class Planned(NamedTuple):
    entry: Entry
    job: Job


def sweep(
    study: StudySource,
    out: str | os.PathLike[str],
    *,
    workers: int | None = None,
    scheduler: Any = None,
    overwrite: bool = False,
    progress: Callable[[int, int], object] | None = None,
) -> Results:
    """Run a study, from a TOML file or a dict of the same shape, and store each run under `out`.

    It uses `workers` processes (default: one per core), or the Dask `scheduler`, an address or a
    cluster. A run that fails is listed in the results' `failures`, and stops no other.
    """
    work = Sweep(*read_study(study), Folder(out, overwrite), progress)
    with runner(workers, scheduler) as run:
        return work.complete(run)


class Sweep:
    def __init__(
        self,
        study: Study,
        source: str,
        base: Path,
        folder: Folder,
        progress: Callable[[int, int], object] | None,
    ) -> None:
        self.study, self.source, self.base, self.folder = study, source, base, folder
        self.progress = progress or (lambda done, total: None)
        self.errors: dict[str, str] = {}
        self.made: set[str] = set()
        self.found: set[str] = set()

    def complete(self, run: Runner) -> Results:
        study, folder = self.study, self.folder
        seeds = range(study.first_seed, study.first_seed + study.seeds)
        plan = self.plan(study.points(), seeds)
        index = self.index(plan)
        folder.claim(index.made_by, resume=True)
        folder.write_index(index)
        self.carry_out(plan, run)
        index = self.index(plan)
        results = folder.results(index)
        if study.best and not results.failures:
            index = index.model_copy(update={"best": self.judge(results, study.best, run)})
            results = folder.results(index)
        folder.write_index(index)
        return replace(results, reused=len(self.found - self.made))

    def plan(self, points: Iterable[dict[str, Any]], seeds: Sequence[int]) -> list[Planned]:
        """Check every run. A setting that no seed can change gets one."""
        plan = []
        for point in points:
            setting = _setting(point)
            for seed in seeds:
                try:
                    job = checked_job(self.study.module, self.study.params(point, seed), self.base)
                except InputError as error:
                    place = [self.source, describe(setting), str(error)]
                    raise InputError(": ".join(filter(None, place))) from None
                plan.append(Planned(Entry(key=job.key, setting=setting, seed=job.seed), job))
                if job.seed is None:
                    break
        return plan

    def index(self, plan: Sequence[Planned]) -> Index:
        study = self.study
        return Index(
            made_by=f"sweep of {study.module.__name__}",
            name=study.name,
            metrics=study.module.METRICS,
            parameters=list(study.grid),
            compared=study.compared,
            runs=[e.model_copy(update={"error": self.errors.get(e.key)}) for e, _ in plan],
        )

    def carry_out(self, plan: Sequence[Planned], run: Runner) -> None:
        """Seed by seed, so that an unfinished study already covers its grid."""
        jobs = {entry.key: job for entry, job in sorted(plan, key=lambda p: p.entry.seed or 0)}
        missing = {key: job for key, job in jobs.items() if not self.folder.has(key)}
        self.found |= jobs.keys() - missing.keys()
        done = len(jobs) - len(missing)
        self.progress(done, len(jobs))
        for job, outcome in run(missing.values()):
            if isinstance(outcome, str):
                self.errors[job.key] = outcome
            else:
                try:
                    self.folder.store(job.key, job.record(), outcome)
                    self.made.add(job.key)
                except InputError as error:
                    self.errors[job.key] = str(error)
            done += 1
            self.progress(done, len(jobs))

    def judge(self, results: Results, best: Best, run: Runner) -> Index:
        """Run each winner, and the first setting as its baseline, on seeds that follow the grid's.

        The winner's own figure flatters it, since it was chosen for being the best of many.
        """
        study, metric = self.study, best.metric or results.headline
        sign = -1 if results.metrics[metric] else 1
        points = {values_of(_setting(point), study.grid): point for point in study.points()}
        rows = [r for r in results.rows if not r.reference and by_seed(r.runs, metric)]
        chosen, remarks = {}, []
        for group in grouped(rows, lambda row: values_of(row.setting, best.for_each)).values():
            rivals = [row for row in group if not row.oracle] or group
            allowed = min(row.failure_ratio for row in rivals) + FAILURE_MARGIN
            reliable = [row for row in rivals if row.failure_ratio <= allowed]
            winner = min(reliable, key=lambda row: sign * (row.estimate(metric).mean or 0))
            remarks.append(f"best by {title(metric)}: {describe(winner.setting)}")
            if passed := len(rivals) - len(reliable):
                remarks[-1] += f" (passing over {passed} that failed more requests)"
            for row in (group[0], winner):
                values = values_of(row.setting, study.grid)
                chosen[values] = points[values]
        first = study.first_seed + study.seeds
        seeds = range(first, first + best.seeds)
        plan = self.plan(chosen.values(), seeds)
        self.carry_out(plan, run)
        remarks.append(f"judged on seeds {first} to {seeds[-1]}, which had no part in the choice")
        if any(entry.seed is None for entry, _ in plan):
            remarks.append("no seed changes a deterministic replay, so its figure is no new test")
        compared = [name for name in study.grid if name not in best.for_each]
        metrics = {metric: results.metrics[metric], **results.metrics}
        changes = {
            "name": f"{study.name}: the best setting, on new seeds",
            "compared": compared,
            "remarks": tuple(remarks),
            "metrics": metrics,
        }
        return self.index(plan).model_copy(update=changes)


def _setting(point: dict[str, Any]) -> dict[str, Any]:
    return {name: label(value) for name, value in point.items()}
