"""The command line: argument parsing and printing only."""

import importlib.util
import sys

import typer

from icnsim.errors import InputError, PolicyError

app = typer.Typer(
    help="Simulate cache networks packet by packet.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.callback()
def _verbs() -> None:
    pass


for verb in ("run", "compare", "inspect", "export", "sweep", "report", "balance", "control"):
    if importlib.util.find_spec(f"icnsim.cli.{verb}"):
        app.command()(getattr(importlib.import_module(f"icnsim.cli.{verb}"), verb))


def main() -> None:
    try:
        app()
    except (InputError, PolicyError) as error:
        print(f"icnsim: {error}", file=sys.stderr)
        sys.exit(2)
