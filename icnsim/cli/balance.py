"""`icnsim balance`."""

from collections.abc import Iterator
from typing import Annotated, Any

import typer

from icnsim.cli.options import Json, Plugins
from icnsim.cli.output import print_json, print_notes, print_table, progress_bar
from icnsim.names import typed
from icnsim.plugins import load_plugins

# The key, its heading, its factor and its format.
COLUMNS = (
    ("miss_ratio", "miss %", 100, ".1f"),
    ("premium_miss_ratio", "premium\nmiss %", 100, ".1f"),
    ("mismatch_ratio", "mis-\nmatch %", 100, ".1f"),
    ("downloaded_bytes", "MB\ndown", 1e-6, ",.1f"),
    ("uploaded_bytes", "MB\nup", 1e-6, ",.1f"),
    ("mean_sync_ms", "sync\ns", 1e-3, ",.1f"),
    ("lost_updates", "lost", 1, ",.0f"),
    ("updates_at_risk", "at\nrisk", 1, ",.0f"),
    ("imbalance", "imbal-\nance", 1, ".2f"),
)


def _value(text: str) -> Any:
    return typer.Option(help=text, metavar="VALUE")


def balance(
    workload: Annotated[
        str, typer.Argument(help="paper, city, city:users=20000, or a CSV file of events.")
    ],
    balancer: Annotated[
        list[str] | None,
        typer.Option(
            help="mb, mb-f, least-loaded, two-choices, consistent-hashing, gol-paper, gol, table,"
            " online-bound or belady, with options: mb:eviction=lru. May be repeated."
            "  [default: gol and its rivals]",
            metavar="NAME",
        ),
    ] = None,
    vms: Annotated[str | None, _value("Number of VMs.  [default: 3]")] = None,
    cache_size: Annotated[str | None, _value("Records per VM.  [default: 700]")] = None,
    record_bytes: Annotated[str | None, _value("Size of a record.  [default: 2048]")] = None,
    eviction: Annotated[
        str | None,
        _value(
            "random-queue, lru, lfu, least-active, least-active-user or own."
            "  [default: own, or random-queue for the thesis's balancers, or lru]"
        ),
    ] = None,
    rules: Annotated[
        str | None, _value("paper, or safe, which loses no update.  [default: by workload]")
    ] = None,
    sweep_s: Annotated[str | None, _value("Time between sweeps for records to upload.")] = None,
    dirty_only: Annotated[bool | None, typer.Option(help="Upload only changed records.")] = None,
    write_back: Annotated[bool | None, typer.Option(help="Upload at eviction.")] = None,
    shrink: Annotated[bool | None, typer.Option(help="Sync sooner toward a tail.")] = None,
    sync_ms: Annotated[str | None, _value("A sync time to replace the balancers'.")] = None,
    seed: Annotated[str | None, _value("Fixes the result.  [default: 0]")] = None,
    plugin: Plugins = None,
    json: Json = False,
) -> None:
    """Compare load balancers for VMs that cache mobile users' records."""
    given = locals().copy()
    from icnsim.balancer import compare
    from icnsim.balancer.settings import Settings

    options = {
        k: typed(v) for k, v in given.items() if k in Settings.model_fields and v is not None
    }
    with progress_bar("Simulating") as progress:
        load_plugins(plugin or ())
        results = compare(workload, balancer, progress=progress, **options)
    summaries = {name: dict(result.summary) for name, result in results.items()}
    if json:
        timing = {name: summary.pop("timing") for name, summary in summaries.items()}
        print_json({"results": summaries, "timing": timing})
        return
    header = ["balancer", "eviction", *(heading for _, heading, _, _ in COLUMNS)]
    print_table(header, [_row(name, summary) for name, summary in summaries.items()])
    print_notes(_notes(summaries))


def _notes(summaries: dict[str, Any]) -> Iterator[str]:
    """One that holds for some of the balancers only names them."""
    for note in dict.fromkeys(note for each in summaries.values() for note in each["notes"]):
        names = [name for name, each in summaries.items() if note in each["notes"]]
        yield note if len(names) == len(summaries) else f"with {' or '.join(names)}: {note}"


def _row(name: str, summary: dict[str, Any]) -> list[str | None]:
    cells = (
        None if summary[key] is None else format(summary[key] * factor, form)
        for key, _, factor, form in COLUMNS
    )
    return [name + " (oracle)" * summary["oracle"], summary["eviction"], *cells]
