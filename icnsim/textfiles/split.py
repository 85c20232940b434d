"""Delimited text into batches of rows, each row with its line number.

Polars splits a block in which every line is a plain row. Its behaviour on anything else is
undefined, so the standard library takes blocks with comments, loose quotes or ragged rows.
"""

import csv
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from operator import methodcaller

import numpy as np
import polars as pl

from icnsim.textfiles.file import COMMENT, File, Line
from icnsim.textfiles.layout import SPACE, WHOLE_LINE, Layout, bare, fields, trimmed
from icnsim.textfiles.rows import BadLines, Rows

BLOCK = 2**22


def read_rows(file: File, layout: Layout, bad: BadLines) -> Iterator[Rows]:
    """Fields are stripped text, or null where empty. Empty rows and repeated headers are gone."""
    blocks = map(partial(_tidy, layout=layout), file.blocks(BLOCK))
    if not layout.separator.isascii() or len(layout.separator) > 1:  # Polars takes one byte.
        blocks = map(methodcaller("replace", layout.separator, WHOLE_LINE), blocks)
        layout = replace(layout, separator=WHOLE_LINE)
    done = 0  # Lines before the block.
    for block in blocks:
        if done < layout.line:
            *above, block = block.split("\n", layout.line - done)
            done += len(above)
        if not block:
            continue
        frame = _split_plain(block, layout)
        if frame is None:
            frame, lines, done = _split_any(file, layout, block, blocks, done, bad)
        else:
            lines, done = np.arange(done + 1, done + 1 + len(frame)), done + len(frame)
        rows = Rows(str(file.path), frame, lines, decimal_comma=layout.separator == ";")
        unwanted = pl.all_horizontal(pl.all().is_null())
        if layout.header:
            unwanted |= pl.all_horizontal(
                pl.nth(at).eq_missing(name) | (name == f"column {at + 1}")
                for at, name in enumerate(layout.columns)
            )
        rows = rows.without(frame.select(unwanted).to_series())
        if len(rows.frame):
            yield rows


def _tidy(block: str, layout: Layout) -> str:
    if not layout.header:
        block = bare(block, layout.brackets)
    if layout.separator != SPACE:
        return block
    text = pl.Series([block])
    if not block.isascii() or text.str.contains_any(["  ", "\t", "\n "]).item():
        text = text.str.replace_all(r"[^\S\n]{2,}|[^\S\n ]", " ")
        block = text.str.replace_all("\n ", "\n", literal=True).item()
    return block.lstrip(" ")


def _nulled(column: pl.Series) -> pl.Series:
    empty = column == ""
    return column.set(empty, None) if empty.any() else column


def _split_plain(block: str, layout: Layout) -> pl.DataFrame | None:
    quoted = '"' in block and layout.separator != WHOLE_LINE
    mark = f"\\x{ord(layout.separator):02x}"
    plain = rf'\A(?:(?:(?:"[^"\n]*")+|[^"\n{mark}]*)[\n{mark}])*\z'
    if quoted and not pl.Series([block]).str.contains(plain).item():
        return None
    width = len(layout.columns)
    try:
        frame = pl.read_csv(
            (layout.separator * width + "\n" + block).encode(),  # Room for a trailing separator.
            has_header=False,
            separator=layout.separator,
            quote_char='"' if quoted else None,
            infer_schema=False,
        )[1:]
    except pl.exceptions.PolarsError:
        return None
    if frame.to_series(width).null_count() < len(frame):
        return None
    columns = frame.get_columns()[:width]
    padding = {" ", "\t"} - {layout.separator}
    if quoted or not block.isascii() or any(space in block for space in padding):
        columns = [_nulled(column.str.strip_chars()) for column in columns]
    if any(columns[0].str.starts_with(mark).any() for mark in ("#", "//")):
        return None
    return pl.DataFrame(dict(zip(layout.columns, columns, strict=True)))


def _split_any(
    file: File, layout: Layout, block: str, later: Iterator[str], done: int, bad: BadLines
) -> tuple[pl.DataFrame, np.ndarray, int]:
    """Reads on into `later` blocks if a quoted field runs past the end of this one."""
    waiting = block[:-1].split("\n")[::-1]

    def following() -> Iterator[str]:
        nonlocal done
        while True:
            if not waiting:
                if (more := next(later, None)) is None:
                    return
                waiting.extend(more[:-1].split("\n")[::-1])
            done += 1
            yield waiting.pop() + "\n"

    width, rows, lines = len(layout.columns), [], []
    while waiting:
        done += 1
        line = Line(done, waiting.pop())
        if _is_comment(file, layout, line):
            continue
        if '"' in line.text and layout.separator != WHOLE_LINE:
            row = _quoted_row(file, layout, line, following())
        else:
            row = fields(line.text, layout.separator)
        if len(row) > width:
            bad.add(file.error(f"{len(row)} fields, where {width} are expected", line.number))
            continue
        rows.append([field or None for field in row] + [None] * (width - len(row)))
        lines.append(line.number)
    schema = dict.fromkeys(layout.columns, pl.String)
    return pl.DataFrame(rows, schema, orient="row"), np.array(lines, np.int64), done


def _quoted_row(file: File, layout: Layout, line: Line, following: Iterator[str]) -> list[str]:
    lines = chain([line.text.rstrip() + "\n"], following)
    try:
        row = next(
            csv.reader(lines, delimiter=layout.separator, skipinitialspace=True, strict=True)
        )
    except csv.Error as error:
        raise file.error(
            f"a quoted field does not end as it should ({error})", line.number
        ) from None
    return trimmed([field.strip() for field in row])


def _is_comment(file: File, layout: Layout, line: Line) -> bool:
    """`#tag,3` could as well be a row whose first field is an id."""
    text = line.text.lstrip()
    if not COMMENT.match(text):
        return False
    if re.match(r"(#|//)\w", text) and len(fields(text, layout.separator)) == len(layout.columns):
        raise file.error(
            "this could be a comment or a row: start a comment with '# ', or quote the first field",
            line.number,
        )
    return True
