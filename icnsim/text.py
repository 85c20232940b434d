"""Text that is safe to print, and in columns. It imports little, for the command line's sake."""

import textwrap
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import Any

from tabulate import SEPARATING_LINE, tabulate


def plain(value: Any) -> str:
    """Control characters are spelled out."""
    text = str(value)
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def in_columns(
    header: Sequence[str], rows: Iterable[Any], named: int = 1, form: str = "simple"
) -> str:
    """The first `named` columns are set left, and the others right. No text is read as a number."""
    return tabulate(
        rows,
        header,
        form,
        disable_numparse=True,
        preserve_whitespace=True,
        colglobalalign="right",
        colalign=["left"] * named,
    )


def in_narrow_columns(header: Sequence[str], rows: Sequence[Sequence[str]], named: int) -> str:
    """Each heading is folded to the width of its cells, and stands on the rule."""
    folded = [
        textwrap.wrap(heading, max(map(len, [*heading.split(), *texts, "-"])))[::-1]
        for heading, *texts in zip(header, *rows, strict=True)
    ]
    # As rows, since tabulate would pad headings and align them at the top.
    headings = list(zip_longest(*folded, fillvalue=""))[::-1]
    framed = in_columns((), [*headings, SEPARATING_LINE, *rows], named)
    return "\n".join(framed.splitlines()[1:-1])
