"""Writes the report of a study's folder into it."""

import os

from icnsim.analysis.metrics import MetricNames
from icnsim.analysis.results import Results
from icnsim.study.folder import Folder, load_results


def report(
    folder: str | os.PathLike[str],
    *,
    figures: str = "png",
    metrics: MetricNames | None = None,
    overwrite: bool = False,
) -> Results:
    """Write `report.html`, two CSV tables, and the figures as `png`, `svg` or `pdf` files."""
    from icnsim.analysis.report import report_files  # Matplotlib takes half a second to import.

    results = load_results(folder)
    if metrics is not None:
        results = results.with_metrics(metrics)
    Folder(folder, overwrite).publish(report_files(results, figures))
    return results
