"""The command line: argument parsing and printing only.

A verb imports what it runs once it is called, so that `--help` and other verbs do not pay for it.
"""

import os
import pkgutil
import sys
from typing import Any

import typer
from typer.core import TyperGroup

from icnsim.cli import balance, compare, control, export, inspect, report, run, sweep
from icnsim.errors import InputError, PolicyError
from icnsim.memory import collect_seldom

VERBS: dict[str, Any] = {
    verb.__name__: verb
    for verb in (
        *(run.run, compare.compare, inspect.inspect, export.export, sweep.sweep, report.report),
        *(balance.balance, control.control),
    )
}
SETTINGS = {
    "run": "icnsim.settings:Settings",
    "compare": "icnsim.settings:Settings",
    "balance": "icnsim.balancer.settings:Settings",
    "control": "icnsim.control.settings:Settings",
}
PLAIN: dict[str, Any] = {"add_completion": False, "rich_markup_mode": None}


class Verbs(TyperGroup):
    """It lists the verbs by name, and builds only the one that is called."""

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        from icnsim.cli.settings import with_settings

        name, _, rest = super().resolve_command(ctx, args)
        verb, alone = VERBS[str(name)], typer.Typer(**PLAIN)
        if name in SETTINGS:
            verb = with_settings(verb, pkgutil.resolve_name(SETTINGS[name]))
        alone.command()(verb)
        return name, typer.main.get_command(alone), rest


app = typer.Typer(
    cls=Verbs,
    help="Simulate cache networks packet by packet.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    **PLAIN,
)
for name, verb in VERBS.items():
    app.command(name, help=verb.__doc__)(lambda: None)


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
