"""`icnsim sweep`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from icnsim.cli.options import Json, Plugins
from icnsim.cli.output import progress_bar, show
from icnsim.cli.report import Metrics, Overwrite, print_results
from icnsim.plugins import load_plugins


def sweep(
    study: Annotated[Path, typer.Argument(help="A TOML file.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the runs are stored.")],
    workers: Annotated[
        int | None, typer.Option(help="Local processes.  [default: one per core]")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler.")
    ] = None,
    metrics: Metrics = None,
    overwrite: Overwrite = False,
    plugin: Plugins = None,
    json: Json = False,
) -> None:
    """Run a grid of settings and seeds, or what is still missing of it."""
    from icnsim.analysis.runs import grouped
    from icnsim.analysis.tables import describe_failure
    from icnsim.study import sweeping

    with progress_bar("Sweeping") as progress:
        load_plugins(plugin or ())
        results = sweeping.sweep(
            study,
            out,
            workers=workers,
            scheduler=scheduler,
            metrics=metrics,
            overwrite=overwrite,
            progress=progress,
        )
    print_results(results, json)
    if not json:
        stored = len(results.runs) + (len(results.best.runs) if results.best else 0)
        print(f"Runs in {show(out)}: {stored:,}, of which {results.reused:,} were there already.")
    failures = [*results.failures, *(results.best.failures if results.best else ())]
    for error, alike in grouped(failures, lambda failure: failure.error).items():
        more = f" and {len(alike) - 1:,} more" if alike[1:] else ""
        cause = "\n".join(map(show, error.splitlines()))
        print(f"icnsim: run {describe_failure(alike[0])}{more} failed: {cause}", file=sys.stderr)
    if failures:
        raise typer.Exit(1)
