"""`icnsim compare`."""

import tempfile
from pathlib import Path
from typing import Annotated, Any

import typer

from icnsim.cli.options import Json, Plugins, with_settings
from icnsim.cli.output import progress_bar
from icnsim.cli.report import Metrics, Overwrite, print_results
from icnsim.errors import InputError
from icnsim.plugins import load_plugins
from icnsim.study import comparing


@with_settings
def compare(
    topology: Annotated[
        str | None, typer.Argument(help="A file or a name.  [default: topozoo/Geant2012]")
    ] = None,
    workload: Annotated[
        str | None, typer.Argument(help="A file or a name.  [default: churn]")
    ] = None,
    scheme: Annotated[
        list[str] | None,
        typer.Option(
            help="Repeatable; the first is the baseline.  [default: lru, lcd, lfu, mec, deep-q]"
        ),
    ] = None,
    seeds: Annotated[int, typer.Option(help="How many, counting up from --seed.")] = 1,
    metrics: Metrics = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="Store the runs and a report.  [default: for the demo, a temporary folder]",
        ),
    ] = None,
    overwrite: Overwrite = False,
    plugin: Plugins = None,
    json: Json = False,
    **settings: Any,
) -> None:
    """Simulate several schemes on the same requests."""
    if topology and not workload:
        raise InputError("give a workload after the topology, or neither of them")
    if not (topology or out or json):
        out = Path(tempfile.mkdtemp(prefix="icnsim-demo-"))
    try:
        with progress_bar("Comparing") as progress:
            load_plugins(plugin or ())
            results = comparing.compare(
                topology or comparing.TOPOLOGY,
                workload or comparing.WORKLOAD,
                scheme or comparing.SCHEMES,
                seeds=seeds,
                metrics=metrics,
                out=out,
                overwrite=overwrite,
                progress=progress,
                **settings,
            )
    except comparing.NotSaved as error:
        print_results(error.results, json)
        raise
    print_results(results, json, out)
