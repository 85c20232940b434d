"""What a balancer's runs give."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from statistics import fmean
from typing import Any

import polars as pl

from icnsim.analysis.intervals import estimate


@dataclass(frozen=True)
class Result:
    """`summary` is what `--json` prints for a balancer. `result["miss_ratio"]` reads from it."""

    summary: dict[str, Any]
    timeline: pl.DataFrame = field(repr=False)

    def __getitem__(self, key: str) -> Any:
        return self.summary[key]


def over_seeds(results: Sequence[Result]) -> Result:
    """Each figure's mean, with its interval in `ci95`, and each seed's own summary in `runs`."""
    runs = [{k: v for k, v in result.summary.items() if k != "timing"} for result in results]
    figures = [key for key, value in runs[0].items() if type(value) in (int, float, type(None))]
    found = {key: estimate(run[key] for run in runs if run[key] is not None) for key in figures}
    by_vm = zip_longest(*(run["events_by_vm"] for run in runs), fillvalue=0)
    cpu_s = sum(result["timing"]["cpu_s"] for result in results)
    summary = runs[0] | {key: each.mean for key, each in found.items()}
    summary |= {
        "events_by_vm": list(map(fmean, by_vm)),
        "marks": dict(mark for run in runs for mark in run["marks"].items()),
        "notes": list(dict.fromkeys(note for run in runs for note in run["notes"])),
        "ci95": {key: each.ci95 for key, each in found.items()},
        "runs": runs,
        "timing": timing(sum(run["events"] for run in runs), cpu_s),
    }
    timelines = (r.timeline.with_columns(seed=r["config"]["seed"]) for r in results)
    return Result(summary, pl.concat(timelines, how="diagonal_relaxed"))


def timing(events: int, cpu_s: float) -> dict[str, float | None]:
    return {"cpu_s": cpu_s, "events_per_cpu_s": events / cpu_s if cpu_s else None}
