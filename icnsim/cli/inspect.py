"""`icnsim inspect`."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from icnsim.cli.options import Json
from icnsim.cli.output import print_json, print_notes, print_table, show
from icnsim.errors import InputError

MOST_SKETCHED = 150  # Nodes and links. More are a blur of dots.

Features = Annotated[str | None, typer.Option(help="Columns that describe a content: A,B.")]
Format = Annotated[str | None, typer.Option(help="The file's format (default: from its name).")]
Seed = Annotated[int, typer.Option(help="Of a generated workload.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace the file, if it exists.")]


def inspect(
    kind: Annotated[Literal["topology", "workload"], typer.Argument(metavar="topology|workload")],
    source: Annotated[str, typer.Argument(help="A file or a name.")],
    features: Features = None,
    format: Format = None,
    seed: Seed = 0,
    draw: Annotated[
        Path | None, typer.Option(help="Save a drawing of the topology: .png, .svg or .pdf.")
    ] = None,
    overwrite: Overwrite = False,
    json: Json = False,
) -> None:
    """Show what is understood of a topology or a workload."""
    from icnsim.analysis import drawing, inspection
    from icnsim.topology import load_topology
    from icnsim.workload import load_workload

    if kind == "topology":
        if features:
            raise InputError("--features is for a workload")
        if draw and draw.exists() and not overwrite:
            raise InputError(f"{draw}: it exists already: choose another name, or give --overwrite")
        graph = load_topology(source, format=format)
        summary = inspection.describe_topology(graph)
        if draw:
            drawing.save_drawing(graph, draw)
            summary["drawing"] = str(draw)
    elif draw:
        raise InputError("--draw is for a topology")
    else:
        workload = load_workload(source, seed=seed, features=features, format=format)
        summary = inspection.describe_workload(workload)
    if json:
        print_json(summary)
        return
    name, notes = summary.pop(kind), summary.pop("notes")
    first = summary.pop("first_requests", [])
    for feature, about in summary.pop("features", {}).items():
        summary[f"feature {feature}"] = "{kind}, {values:,} values, {missing:,} missing".format(
            **about
        )
    rows = [(key, _brief(value)) for key, value in summary.items() if value not in (None, [])]
    print(show(name))
    if kind == "topology" and summary["nodes"] + summary["links"] <= MOST_SKETCHED:
        print(f"\n{drawing.sketch(graph)}\n")
    print_table([kind, ""], rows)
    if first:
        print("\nThe first requests, as they are replayed:")
        print_table(list(first[0]), ([*map(_exact, request.values())] for request in first))
    print_notes(notes + ["--draw FILE.png saves a drawing"] * (kind == "topology" and not draw))


def _exact(value: Any) -> Any:
    return f"{value:.15g}" if isinstance(value, float) else value


def _brief(value: Any) -> Any:
    if isinstance(value, dict):
        return ", ".join(f"{key} {show(item)}" for key, item in value.items())
    return ", ".join(value[:10]) + ", ..." * (len(value) > 10) if isinstance(value, list) else value
