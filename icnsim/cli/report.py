"""`icnsim report`, and the printing of results that `compare` and `sweep` share with it."""

import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from icnsim.cli.options import Json
from icnsim.cli.output import print_json, show

if TYPE_CHECKING:
    from icnsim.analysis.results import Results

Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Replace other results, or edited files, in the folder.")
]
Metrics = Annotated[
    list[str] | None,
    typer.Option(
        "--metrics",
        metavar="A,B",
        callback=lambda given: given and [n.strip() for n in ",".join(given).split(",")],
        help="The table's columns, the headline first: any numbers of a run's summary.",
    ),
]


def report(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The --out of a sweep or compare.")],
    figures: Annotated[
        Literal["png", "svg", "pdf"], typer.Option(help="The format of the figures' own files.")
    ] = "png",
    label: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=LABEL",
            help="Your own words for a scheme, a parameter, a metric or the title. Repeatable.",
        ),
    ] = None,
    width_in: Annotated[float, typer.Option(help="The figures' width in inches.")] = 3.5,
    metrics: Metrics = None,
    overwrite: Overwrite = False,
    json: Json = False,
) -> None:
    """Write report.html, with its table and figures as files beside it."""
    from icnsim.study import reporting

    results = reporting.report(
        folder,
        figures=figures,
        metrics=metrics,
        labels=label,
        width_in=width_in,
        overwrite=overwrite,
    )
    print_results(results, json, folder)


def print_results(results: Results, json: bool, reported_in: Path | None = None) -> None:
    from icnsim.analysis import tables

    if json:
        print_json(_as_json(results))
        return
    print(tables.as_text(results, shutil.get_terminal_size((200, 0)).columns))
    if reported_in:
        print(f"Saved {show(reported_in / 'report.html')}, with its tables and figures beside it.")


def _as_json(results: Results) -> dict[str, Any]:
    runs = [{"setting": run.setting, "seed": run.seed, **run.summary} for run in results.runs]
    timing = {"reused_runs": results.reused, "runs": [run.pop("timing", None) for run in runs]}
    best = _as_json(results.best) if results.best else None
    return {
        "name": results.name,
        "table": [results.figures(row) for row in results.rows],
        "runs": runs,
        "failures": [failure._asdict() for failure in results.failures],
        "notes": results.notes,
        "best": best,
        "timing": timing | ({"best": best.pop("timing")} if best else {}),
    }
