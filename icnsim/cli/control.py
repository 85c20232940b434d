"""`icnsim control`."""

import os
from pathlib import Path
from typing import Annotated, Any

import typer

from icnsim.cli.options import Json
from icnsim.cli.output import print_json, print_table, progress_bar
from icnsim.errors import InputError

PICTURES = (".png", ".svg", ".pdf")


def control(
    task: Annotated[str, typer.Argument(help="pendulum, cart-pole or cart-pole:dynamics=legacy.")],
    plot: Annotated[
        Path | None, typer.Option(help="Draw the learning curve and the swing-up in this file.")
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace that file.")] = False,
    json: Json = False,
    **settings: Any,
) -> None:
    """Learn to swing a pendulum or a cart-pole up."""
    if plot:
        _check_picture(plot, overwrite)
    from icnsim.control import train

    with progress_bar("Training") as progress:
        result = train(task, progress=progress, **settings)
    if json:
        print_json(result.summary)
    else:
        config, ci95 = result["config"], result["end_return_ci95"]
        rows = [
            ("end_return", f"{result['end_return']:.1f}" + (f" ± {ci95:.1f}" if ci95 else "")),
            ("worst seed", f"{min(result['end_returns']):.1f}"),
            ("best seed", f"{max(result['end_returns']):.1f}"),
            *((key, config[key]) for key in ("seeds", "episodes")),
            ("steps_per_cpu_s", result["timing"]["steps_per_cpu_s"]),
        ]
        print_table([f"{task}, {settings.get('agent', config['agent']['name'])}", ""], rows)
    if plot:
        from icnsim.control.plots import save_picture

        save_picture(plot, result)


def _check_picture(path: Path, overwrite: bool) -> None:
    """Before training, which may take minutes."""
    if path.suffix.lower() not in PICTURES:
        raise InputError(f"{path}: a picture's name ends in one of {', '.join(PICTURES)}")
    if path.exists() and not overwrite:
        raise InputError(f"{path} exists: give --overwrite to replace it")
    if path.is_dir() or not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise InputError(f"{path}: cannot write a file there")
