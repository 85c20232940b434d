"""Printing. Users' text is never read as markup, and only results go to standard output."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from typing import Any

from icnsim.text import in_columns, plain


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    print(in_columns([*map(plain, header)], ([*map(show, row)] for row in rows)))


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        print(f"Note: {show(note)}.")


def show(value: Any) -> str:
    if value is None:
        return "-"
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    if isinstance(value, int):
        return f"{value:,}"
    return plain(value)


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yields `update(done, total)`. Meanwhile whatever a plugin prints goes to standard error."""
    if not sys.stderr.isatty():
        with redirect_stdout(sys.stderr):
            yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with redirect_stdout(sys.stderr), Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
