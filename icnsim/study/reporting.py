"""Writes the report of a study's folder into it."""

import os
from collections.abc import Iterable, Mapping

from icnsim.analysis.metrics import MetricNames
from icnsim.analysis.results import Results
from icnsim.study.folder import Folder, load_results


def report(
    folder: str | os.PathLike[str],
    *,
    figures: str = "png",
    metrics: MetricNames | None = None,
    labels: Mapping[str, str] | Iterable[str] | None = None,
    width_in: float = 3.5,
    overwrite: bool = False,
) -> Results:
    """Write `report.html`, the table as CSV, LaTeX and Markdown, and figures for a paper.

    `figures` is their format, `png`, `svg` or `pdf`, and `width_in` their width in inches. `labels`
    gives your own words for schemes and other swept values, parameters, metrics and the `title`,
    as in `{"lru": "LRU", "mean_delay_ms": "Latency (ms)"}`.
    """
    from icnsim.analysis.report import report_files  # Matplotlib takes half a second to import.

    results = load_results(folder)
    if metrics is not None:
        results = results.with_metrics(metrics)
    Folder(folder, overwrite).publish(report_files(results, figures, labels, width_in))
    return results
