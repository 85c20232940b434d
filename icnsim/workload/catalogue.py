"""The distinct contents of a table, and the columns that describe them."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from icnsim.errors import InputError
from icnsim.textfiles.file import shorten
from icnsim.textfiles.rows import THOUSANDS, Rows, plain_ids
from icnsim.workload.numbering import Numbering

MISSING = ("na", "n/a", "#n/a", "nan", "null", "none", "-")
MOST_LABELS = 256


class Catalogue:
    """Grows batch by batch. `frame` has a row for each id in the column `key`."""

    def __init__(self, key: str, described: Sequence[str] = ()) -> None:
        self.key, self.described = key, [name for name in described if name != key]
        self.frame = pl.DataFrame(schema=dict.fromkeys([key, *self.described], pl.String))
        self._numbering = Numbering()

    def add(self, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
        """Each row's place in `frame`, and the positions of the rows that brought new ids."""
        batch = pl.DataFrame([rows.ids(self.key), *map(rows.text, self.described)])
        numbers, first = self._numbering.number(batch[self.key])
        if len(first):
            # A copy, since a view of long texts would keep their whole batch in memory.
            self.frame.vstack(batch[first].select(pl.all() + ""), in_place=True)
        for name in self.described:
            known = self.frame[name].gather(numbers)
            if known.ne_missing(batch[name]).any():
                self._refuse_change(rows, plain_ids(known), plain_ids(batch[name]))
        return numbers, first

    def _refuse_change(self, rows: Rows, known: pl.Series, given: pl.Series) -> None:
        for row in known.ne_missing(given).arg_true().head(1):
            raise InputError(
                f"{rows.source}, {rows.unit} {rows.lines[row]}: {given.name} varies within the"
                f" content {shorten(rows.frame[self.key][row])}: {shorten(given[row] or '')} here,"
                f" {shorten(known[row] or '')} before. It must have one value for each content"
            )


def as_features(source: str, values: pl.Series) -> tuple[list[pl.Series], list[str]]:
    """Numbers if all are; a 0/1 feature per label if cells list labels as `A|B`; else text.

    Also returns notes.
    """
    name, values = values.name, plain_ids(values)
    distinct = values.drop_nulls().unique()
    distinct = distinct.filter(~distinct.str.to_lowercase().is_in(MISSING))
    if distinct.is_empty():
        raise InputError(f"{source}: the feature {shorten(name)} has no values")
    words = distinct.filter(_numbers(distinct).is_null())
    if words.is_empty() and not distinct.str.contains(r"^0\d").any():
        return [_numbers(values)], []
    if not distinct.str.contains("|", literal=True).any():
        nearly_numeric = 0 < 2 * len(words) < len(distinct)
        note = f"the feature {shorten(name)} is categorical, since it holds {shorten(words.min())}"
        return [values], [note] * nearly_numeric
    lists = values.fill_null("").str.split("|").list.eval(pl.element().str.strip_chars())
    labels = [label for label in lists.explode().unique().sort() if label]
    if len(labels) > MOST_LABELS:
        raise InputError(f"{source}: {shorten(name)} lists over {MOST_LABELS} different labels")
    flags = [lists.list.contains(x).cast(pl.Float64).alias(f"{name}={x}") for x in labels]
    return flags, [f"{shorten(name)} lists labels, so each of its {len(labels)} is a 0/1 feature"]


def _numbers(values: pl.Series) -> pl.Series:
    """A comma is a decimal mark, unless each could as well separate thousands."""
    commas = values.filter(values.str.contains(",", literal=True))
    if not commas.str.contains(THOUSANDS % ",").all():
        values = values.str.replace(",", ".", literal=True)
    numbers = values.cast(pl.Float64, strict=False)
    return numbers.set(~numbers.is_finite().fill_null(True), None)
