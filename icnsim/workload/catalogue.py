"""The distinct contents of a table, and the columns that describe them."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from icnsim.errors import InputError
from icnsim.textfiles.file import shorten
from icnsim.textfiles.rows import THOUSANDS, Rows, plain_ids
from icnsim.workload.numbering import FREE, Numbering, keys_of

MISSING = ("na", "n/a", "#n/a", "nan", "null", "none", "-")
MOST_IDS = 10**9
MOST_LABELS = 256


class Catalogue:
    """Grows batch by batch. `frame` has a row for each id in the column `key`."""

    def __init__(self, key: str, described: Sequence[str] = ()) -> None:
        self.key, self.described = key, [name for name in described if name != key]
        self.frame = pl.DataFrame(schema=dict.fromkeys([key, *self.described], pl.String))
        self._numbering = Numbering()
        self._hashes = np.zeros(0, np.uint64)  # Of each id's description.

    def add(self, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
        """Each row's place in `frame`, and the positions of the rows that brought new ids."""
        texts = rows.text(self.key)
        numbers = self._numbering.find(keys := keys_of(texts))
        described = [rows.text(name) for name in self.described]
        first = unknown = np.flatnonzero(numbers == FREE)
        if len(unknown):  # Only these can be missing, or written in another way.
            given = rows.at(unknown, self.key)
            same = (ids := given.ids(self.key)).equals(given.text(self.key))
            keys = keys.take(unknown, axis=0) if same else keys_of(ids)
            numbers[unknown], new = self._numbering.number(keys, all_new=same)
            if self._numbering.count > MOST_IDS:
                raise InputError(f"{rows.source}: more than the limit of {MOST_IDS:,} distinct ids")
            first = unknown[new]
            added = pl.DataFrame([ids.gather(new), *(values.gather(first) for values in described)])
            # A copy, since a view of long texts would keep their whole batch in memory.
            self.frame.vstack(added.select(pl.all() + ""), in_place=True)
        if described:
            self._check_constant(rows, described, numbers, first)
        return numbers, first

    def labels(self, rows: Rows) -> np.ndarray:
        """Each row's place in `frame`, where any text will do, or none."""
        texts = rows.text(self.key).fill_null("")
        numbers, new = self._numbering.number(keys_of(texts))
        self.frame.vstack((texts.gather(new) + "").to_frame(), in_place=True)
        return numbers

    def _check_constant(
        self, rows: Rows, described: list[pl.Series], numbers: np.ndarray, first: np.ndarray
    ) -> None:
        hashes = np.sum([v.hash(seed).to_numpy() for seed, v in enumerate(described)], axis=0)
        if len(self._hashes) < len(self.frame):
            self._hashes.resize(2 * len(self.frame), refcheck=False)
        self._hashes[numbers[first]] = hashes[first]
        suspect = np.flatnonzero(self._hashes[numbers] != hashes)
        for values in described if len(suspect) else ():
            known = plain_ids(self.frame[values.name].gather(numbers[suspect]))
            given = plain_ids(values.gather(suspect))
            for index in known.ne_missing(given).arg_true().head(1):
                row = int(suspect[index])
                raise InputError(
                    f"{rows.source}, {rows.unit} {rows.lines[row]}: {values.name} varies within the"
                    f" content {shorten(rows.frame[self.key][row])}: {shorten(given[index] or '')}"
                    f" here, but {shorten(known[index] or '')} before"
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
