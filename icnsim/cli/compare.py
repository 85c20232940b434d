"""`icnsim compare`."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from icnsim.cli.options import Json, Out, Plugins, Seeds
from icnsim.cli.output import progress_bar
from icnsim.cli.report import Metrics, Overwrite, print_results
from icnsim.errors import InputError
from icnsim.plugins import load_plugins

if TYPE_CHECKING:
    from icnsim.analysis.results import Results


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
    seeds: Seeds = 1,
    metrics: Metrics = None,
    out: Out = None,
    overwrite: Overwrite = False,
    plugin: Plugins = None,
    json: Json = False,
    **settings: Any,
) -> None:
    """Simulate several schemes on the same requests.

    With no topology it is a demo, whose report goes to a temporary folder by default.
    """
    from icnsim.study import comparing

    if topology and not workload:
        raise InputError("give a workload after the topology, or neither of them")
    if not (topology or out or json):
        out = Path(tempfile.mkdtemp(prefix="icnsim-demo-"))
    settings |= {"seeds": seeds, "metrics": metrics, "out": out, "overwrite": overwrite}
    with comparison(plugin, lambda results: print_results(results, json)) as progress:
        results = comparing.compare(
            topology or comparing.TOPOLOGY,
            workload or comparing.WORKLOAD,
            scheme or comparing.SCHEMES,
            progress=progress,
            **settings,
        )
    print_results(results, json, out)


@contextmanager
def comparison(
    plugins: list[str] | None, show: Callable[[Results], None]
) -> Iterator[Callable[[int, int], None]]:
    """Yields the progress bar's update. Results that could not be stored are still shown."""
    from icnsim.study.contest import NotSaved

    try:
        with progress_bar("Comparing") as progress:
            load_plugins(plugins or ())
            yield progress
    except NotSaved as error:
        show(error.results)
        raise
