"""`icnsim balance`."""

from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from icnsim.cli.compare import comparison
from icnsim.cli.options import Json, Out, Plugins, Seeds
from icnsim.cli.output import print_json
from icnsim.cli.report import Metrics, Overwrite, print_results

if TYPE_CHECKING:
    from icnsim.analysis.results import Results


def balance(
    workload: Annotated[
        str, typer.Argument(help="paper, city, city:users=20000, or a CSV file of events.")
    ],
    balancer: Annotated[
        list[str] | None,
        typer.Option(
            help="mb, mb-f, round-robin, least-loaded, two-choices, consistent-hashing, gol-paper,"
            " gol, table, online-bound or belady, with options: mb:eviction=lru. Repeatable; the"
            " first is the baseline.  [default: gol and its rivals]",
            metavar="NAME",
        ),
    ] = None,
    seeds: Seeds = 1,
    metrics: Metrics = None,
    out: Out = None,
    plots: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save latency.png and uploads.png there.")
    ] = None,
    overwrite: Overwrite = False,
    plugin: Plugins = None,
    json: Json = False,
    **settings: Any,
) -> None:
    """Compare load balancers for VMs that cache mobile users' records."""
    from icnsim.balancer.comparing import compare
    from icnsim.study.folder import Folder

    if folder := plots and Folder(plots, overwrite):
        folder.claim("balance", resume=False)
        folder.require_free(["latency.png", "uploads.png"])
    settings |= {"seeds": seeds, "metrics": metrics, "out": out, "overwrite": overwrite}
    show = _print_json if json else lambda results: print_results(results, json)
    with comparison(plugin, show) as progress:
        results = compare(workload, balancer, progress=progress, **settings)
    if json:
        _print_json(results)
    else:
        print_results(results, json, out)
    if folder:
        folder.publish(_pictures(results))


def _print_json(results: Results) -> None:
    summaries = {name: dict(result.summary) for name, result in results.items()}
    timing = {name: summary.pop("timing") for name, summary in summaries.items()}
    print_json({"results": summaries, "timing": timing})


def _pictures(results: Results) -> dict[str, bytes]:
    from icnsim.balancer import plots

    files = {}
    for draw in (plots.latency, plots.uploads):
        draw(results).savefig(picture := BytesIO(), format="png", dpi=120)
        files[f"{draw.__name__}.png"] = picture.getvalue()
    return files
