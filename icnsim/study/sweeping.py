"""Runs a study: every setting of its grid on every seed, and only what is not stored yet."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from icnsim.analysis.metrics import MetricNames
from icnsim.analysis.results import Results
from icnsim.analysis.runs import Row, by_seed, grouped, values_of
from icnsim.analysis.tables import describe, title
from icnsim.errors import InputError
from icnsim.names import validate
from icnsim.study.definition import Best, Study, StudySource, label, read_study
from icnsim.study.folder import Entry, Folder, Index
from icnsim.study.jobs import Job, checked_job
from icnsim.study.scenario import columns_for
from icnsim.study.workers import Runner, runner


class Planned(NamedTuple):
    entry: Entry
    job: Job
    given: dict[str, Any]  # The parameters, as the study has them.


def sweep(
    study: StudySource,
    out: str | os.PathLike[str],
    *,
    workers: int | None = None,
    scheduler: Any = None,
    metrics: MetricNames | None = None,
    overwrite: bool = False,
    progress: Callable[[int, int], object] | None = None,
) -> Results:
    """Run a study, from a TOML file or a dict of the same shape, and store each run under `out`.

    It uses `workers` processes (default: one per core), or the Dask `scheduler`, an address, a
    cluster or a client. A run that fails is listed in the results' `failures`, and stops no other.
    """
    given, source, base = read_study(study)
    if metrics is not None:
        given = validate(Study, dict(given) | {"metrics": metrics}, source)
    work = Sweep(given, source, base, Folder(out, overwrite), progress)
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
        self.metrics: dict[str, bool] = {}
        self.errors: dict[str, str] = {}
        self.made: set[str] = set()

    def complete(self, run: Runner) -> Results:
        study, folder = self.study, self.folder
        seeds = range(study.first_seed, study.first_seed + study.seeds)
        plan = self.plan(study.points(), seeds)
        self.choose_metrics(plan)
        index = self.index(plan)
        folder.claim(index.made_by, resume=True)
        folder.write_index(index)
        index = self.index(self.finish(plan, run))
        results = replace(folder.results(index), metrics=study.module.METRICS)
        results = results.with_metrics(self.metrics)
        if study.best and not results.failures:
            index = index.model_copy(update=self.judge(results, study.best, run))
            results = folder.results(index)
        folder.write_index(index)
        keys = {entry.key for entry in [*index.runs, *(index.best.runs if index.best else ())]}
        return replace(results, reused=len(keys - self.made - self.errors.keys()))

    def choose_metrics(self, plan: list[Planned]) -> None:
        study, module = self.study, self.study.module
        figures = [module.figures(one.job.params) for one in plan]
        self.metrics = columns_for(module, study.metrics, figures)
        known = {**module.METRICS, **self.metrics}
        if study.best and study.best.metric not in (None, *known):
            raise InputError(f"{self.source}: best.metric: choose from {', '.join(known)}")

    def plan(self, points: Iterable[dict[str, Any]], seeds: Sequence[int]) -> list[Planned]:
        """Check every run. A setting that no seed can change gets one."""
        plan = []
        for point in points:
            setting = _setting(point)
            for seed in seeds:
                try:
                    plan.append(self.planned(setting, self.study.params(point, seed)))
                except InputError as error:
                    place = [self.source, describe(setting), str(error)]
                    raise InputError(": ".join(filter(None, place))) from None
                if plan[-1].job.seed is None:
                    break
        return plan

    def planned(self, setting: dict[str, Any], given: dict[str, Any], **more: Any) -> Planned:
        job = checked_job(self.study.module, given | more, self.base)
        return Planned(Entry(key=job.key, setting=setting, seed=job.seed), job, given)

    def finish(self, plan: list[Planned], run: Runner) -> list[Planned]:
        """Carry a plan out, and then its revisions. Gives the runs that count."""
        while True:
            self.carry_out(plan, run)
            revised = self.revise(plan)
            if [one.entry for one in revised] == [one.entry for one in plan]:
                return plan
            plan = revised

    def revise(self, plan: list[Planned]) -> list[Planned]:
        """The scenario may have all rivals of a condition run again, with other parameters."""
        module, revised = self.study.module, list(plan)
        conditions = [name for name in self.study.grid if name not in module.RIVALS]
        groups = grouped(range(len(plan)), lambda at: values_of(plan[at].entry.setting, conditions))
        for places in groups.values():
            keys = (plan[at].entry.key for at in places)
            summaries = [self.folder.fetch(key)[0] for key in keys if key not in self.errors]
            changes = module.again(plan[places[0]].given, summaries)
            for at in places:
                entry, job, given = plan[at]
                if own := {key: value for key, value in changes.items() if job.config.get(key)}:
                    revised[at] = self.planned(entry.setting, given, **own)
        return revised

    def index(self, plan: Sequence[Planned]) -> Index:
        study = self.study
        return Index(
            made_by=f"sweep of {study.module.__name__}",
            name=study.name,
            metrics=self.metrics,
            parameters=list(study.grid),
            compared=study.compared,
            runs=[e.model_copy(update={"error": self.errors.get(e.key)}) for e, *_ in plan],
        )

    def carry_out(self, plan: Sequence[Planned], run: Runner) -> None:
        """Seed by seed, so that an unfinished study already covers its grid."""
        jobs = {p.entry.key: p.job for p in sorted(plan, key=lambda p: p.entry.seed or 0)}
        absent = {key: job for key, job in jobs.items() if not self.folder.has(key)}
        missing = {key: job for key, job in absent.items() if key not in self.errors}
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

    def judge(self, results: Results, best: Best, run: Runner) -> dict[str, Any]:
        """Run each winner, and the first setting as its baseline, on seeds that follow the grid's.

        The winner's own figure flatters it, since it was chosen for being the best of many.
        Gives what that adds to the index.
        """
        study, metric = self.study, best.metric or results.headline
        higher = {**study.module.METRICS, **self.metrics}[metric]
        points = {values_of(_setting(point), study.grid): point for point in study.points()}
        rows = [r for r in results.rows if not r.reference and by_seed(r.runs, metric)]
        chosen, remarks = {}, []
        for group in grouped(rows, lambda row: values_of(row.setting, best.for_each)).values():
            winner, passed = _winner(group, metric, higher)
            if not winner:
                where = describe({name: group[0].setting[name] for name in best.for_each})
                remarks.append(f"no setting is best{where and f' with {where}'}: all are marked")
                continue
            remarks.append(f"best by {title(metric)}: {describe(winner.setting)}{passed}")
            for row in (group[0], winner):
                values = values_of(row.setting, study.grid)
                chosen[values] = points[values]
        if not chosen:
            return {"remarks": tuple(remarks)}
        first = study.first_seed + study.seeds
        seeds = range(first, first + best.seeds)
        plan = self.finish(self.plan(chosen.values(), seeds), run)
        remarks.append(f"judged on seeds {first} to {seeds[-1]}, which had no part in the choice")
        if any(entry.seed is None for entry, *_ in plan):
            remarks.append("no seed changes a deterministic replay, so its figure is no new test")
        compared = [name for name in study.grid if name not in best.for_each]
        metrics = {metric: higher, **results.metrics}
        changes = {
            "name": f"{study.name}: the best setting, on new seeds",
            "compared": compared,
            "remarks": tuple(remarks),
            "metrics": metrics,
        }
        return {"best": self.index(plan).model_copy(update=changes)}


def _winner(rows: list[Row], metric: str, higher: bool) -> tuple[Row | None, str]:
    """The best that is neither marked nor less reliable than another, and what was passed over."""
    rivals = [row for row in rows if not row.oracle] or rows
    surest = min(rivals, key=lambda row: row.failure_ratio)
    reliable = [row for row in rivals if not row.fails_more(surest)]
    sound = [row for row in reliable if not row.marks]
    counts = {
        "that failed more requests": len(rivals) - len(reliable),
        "with a mark": len(reliable) - len(sound),
    }
    passed = " and ".join(f"{count} {why}" for why, count in counts.items() if count)
    winner = (max if higher else min)(
        sound, key=lambda row: row.estimate(metric).mean or 0, default=None
    )
    return winner, passed and f" (passing over {passed})"


def _setting(point: dict[str, Any]) -> dict[str, Any]:
    return {name: label(value) for name, value in point.items()}
