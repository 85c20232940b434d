"""`icnsim export`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from icnsim.cli.inspect import Features, Format, Overwrite, Seed
from icnsim.cli.output import show


def export(
    topology: Annotated[str, typer.Argument(help="Its routers are the requests' nodes.")],
    workload: Annotated[str, typer.Argument(help="A file, or a name such as zipf:alpha=0.9.")],
    out: Annotated[Path, typer.Argument(help="A new .csv file, or .csv.gz, .csv.xz, .csv.zst.")],
    features: Features = None,
    format: Format = None,
    seed: Seed = 0,
    overwrite: Overwrite = False,
) -> None:
    """Write a workload as CSV."""
    from icnsim.workload import load_workload, write_workload

    loaded = load_workload(workload, seed=seed, features=features, format=format)
    write_workload(loaded, topology, out, overwrite=overwrite)
    replay = ["icnsim", "run", topology, str(out), "--seed", str(seed)]
    if loaded.generated:
        replay += ["--warmup", str(loaded.requests // 2)]
    if loaded.features:
        replay += ["--features", ",".join(loaded.features)]
    print(f"Wrote {loaded.requests:,} requests. To replay them:\n{show(shlex.join(replay))}")
