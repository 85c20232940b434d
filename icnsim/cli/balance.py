"""`icnsim balance`."""

from collections.abc import Iterator, Sequence
from io import BytesIO
from pathlib import Path
from typing import Annotated, Any

import typer

from icnsim.cli.options import Json, Plugins
from icnsim.cli.output import print_json, print_notes, print_table, progress_bar
from icnsim.cli.report import Overwrite
from icnsim.names import parse, typed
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
# Shown only where some row has them.
OPTIONAL_COLUMNS = (
    ("mean_latency_ms", "mean\nms", 1, ",.1f"),
    ("p99_latency_ms", "p99\nms", 1, ",.1f"),
    ("premium_mean_latency_ms", "premium\nmean ms", 1, ",.1f"),
    ("premium_p99_latency_ms", "premium\np99 ms", 1, ",.1f"),
    ("failed", "failed", 1, ",.0f"),
)
Columns = Sequence[tuple[str, str, float, str]]


def _value(text: str) -> Any:
    return typer.Option(help=text, metavar="VALUE")


def balance(
    workload: Annotated[
        str, typer.Argument(help="paper, city, city:users=20000, or a CSV file of events.")
    ],
    balancer: Annotated[
        list[str] | None,
        typer.Option(
            help="mb, mb-f, round-robin, least-loaded, two-choices, consistent-hashing, gol-paper,"
            " gol, table, online-bound or belady, with options: mb:eviction=lru. May be repeated."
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
    link_ms: Annotated[str | None, _value("One way, from balancer to VM.  [default: 0]")] = None,
    service_ms: Annotated[str | None, _value("A VM's time for an event.  [default: 0]")] = None,
    cloud_ms: Annotated[str | None, _value("Round trip of a fetch.  [default: 0]")] = None,
    move_ms: Annotated[str | None, _value("A record's move.  [default: two links]")] = None,
    outage: Annotated[
        list[str] | None, _value("vm=N,from_s=T[,until_s=T]: a crash. May be repeated.")
    ] = None,
    scale: Annotated[
        list[str] | None, _value("vms=N,at_s=T: add or drain VMs. May be repeated.")
    ] = None,
    seed: Annotated[str | None, _value("Fixes the result.  [default: 0]")] = None,
    seeds: Annotated[int, typer.Option(help="How many, counting up from --seed.")] = 1,
    plots: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save latency.png and uploads.png there.")
    ] = None,
    overwrite: Overwrite = False,
    plugin: Plugins = None,
    json: Json = False,
) -> None:
    """Compare load balancers for VMs that cache mobile users' records."""
    given = locals().copy()
    from icnsim.balancer import compare
    from icnsim.balancer.settings import Settings
    from icnsim.study.folder import Folder

    options = {
        k: typed(v) for k, v in given.items() if k in Settings.model_fields and v is not None
    }
    for key, flag in (("outages", "outage"), ("scaling", "scale")):
        options[key] = [parse(f"{flag}:{item}")[1] for item in given[flag] or ()]
    if folder := plots and Folder(plots, overwrite):
        folder.claim("balance", resume=False)
        folder.require_free(["latency.png", "uploads.png"])
    with progress_bar("Simulating") as progress:
        load_plugins(plugin or ())
        results = compare(workload, balancer, seeds=seeds, progress=progress, **options)
    summaries = {name: dict(result.summary) for name, result in results.items()}
    if json:
        timing = {name: summary.pop("timing") for name, summary in summaries.items()}
        print_json({"results": summaries, "timing": timing})
    else:
        _print_tables(summaries)
        marks = dict(mark for each in summaries.values() for mark in each["marks"].items())
        print_notes([*map(": ".join, marks.items()), *_notes(summaries)])
        print_notes(["± gives the 95% interval over seeds"] * (seeds > 1))
    if folder:
        folder.publish(_pictures(results))


def _print_tables(summaries: dict[str, Any]) -> None:
    """Latency has a table of its own, so that each fits a terminal."""
    used = [c for c in OPTIONAL_COLUMNS if any(each[c[0]] for each in summaries.values())]
    for columns in filter(None, (COLUMNS, used)):
        header = ["balancer", "eviction", *(heading for _, heading, _, _ in columns)]
        print("\n" * (columns is used), end="")
        print_table(header, [_row(name, each, columns) for name, each in summaries.items()])


def _pictures(results: dict[str, Any]) -> dict[str, bytes]:
    from icnsim.balancer import plots

    files = {}
    for draw in (plots.latency, plots.uploads):
        draw(results).savefig(picture := BytesIO(), format="png", dpi=120)
        files[f"{draw.__name__}.png"] = picture.getvalue()
    return files


def _notes(summaries: dict[str, Any]) -> Iterator[str]:
    """One that holds for some of the balancers only names them."""
    for note in dict.fromkeys(note for each in summaries.values() for note in each["notes"]):
        names = [name for name, each in summaries.items() if note in each["notes"]]
        yield note if len(names) == len(summaries) else f"with {' or '.join(names)}: {note}"


def _row(name: str, summary: dict[str, Any], columns: Columns) -> list[str | None]:
    def cell(key: str, factor: float, form: str) -> str | None:
        values = summary[key], summary.get("ci95", {}).get(key) or None
        return " ±".join(format(v * factor, form) for v in values if v is not None) or None

    marks = "".join(f" ({mark})" for mark in ["oracle"] * summary["oracle"] + [*summary["marks"]])
    return [name + marks, summary["eviction"], *(cell(k, by, form) for k, _, by, form in columns)]
