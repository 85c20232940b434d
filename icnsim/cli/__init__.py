"""The command line: argument parsing and printing only.

A verb imports what it runs once it is called, so that `--help` and other verbs do not pay for it.
"""

import os
import sys

import typer

from icnsim.cli import balance, compare, control, export, inspect, report, run, sweep
from icnsim.errors import InputError, PolicyError
from icnsim.memory import collect_seldom

app = typer.Typer(
    help="Simulate cache networks packet by packet.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for verb in (
    *(run.run, compare.compare, inspect.inspect, export.export, sweep.sweep, report.report),
    *(balance.balance, control.control),
):
    app.command()(verb)


def main() -> None:
    # Each copy of OpenBLAS would else spin its idle threads for a tenth of a second as it loads.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    collect_seldom()
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app()
    except (InputError, PolicyError) as error:
        print(f"icnsim: {error}", file=sys.stderr)
        sys.exit(2)
