"""The options that verbs share."""

from pathlib import Path
from typing import Annotated

import typer

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]
Plugins = Annotated[
    list[str] | None,
    typer.Option("--plugin", metavar="MODULE", help="Import a module or .py file of policies."),
]
Seeds = Annotated[int, typer.Option(help="How many, counting up from --seed.")]
Out = Annotated[Path | None, typer.Option(metavar="DIR", help="Store the runs and a report.")]
