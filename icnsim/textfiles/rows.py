"""A batch of a table's rows, and its columns as ids, numbers and times."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl

from icnsim.errors import InputError
from icnsim.textfiles.file import CELL_ERROR, shorten

THOUSANDS = r"^[-+]?[1-9]\d{0,2}(%s\d{3})+$"
FORMULA = "[-+=@]"
EXPONENT = r"^-?\d(\.\d+)?[eE]\+\d+$"
MARKED = rf"^-?\d+\.0*$|^'{FORMULA}|{EXPONENT}|^{CELL_ERROR}$"
BATCH = 2**18


def as_text_cells(texts: pl.Series) -> pl.Series:
    """With an apostrophe before what a spreadsheet would run as a formula. `plain_ids` drops it."""
    formula = texts.str.contains(f"^{FORMULA}") & texts.cast(pl.Float64, strict=False).is_null()
    return ("'" + texts).zip_with(formula.fill_null(False), texts).alias(texts.name)


def plain_ids(ids: pl.Series) -> pl.Series:
    """Without the marks of how they were saved: `7.0` is `7`, and `1e+05` is `100000`."""
    if not ids.str.contains(MARKED).any():
        return ids
    ids = ids.str.replace(rf"^(-?(?:0|[1-9]\d*))\.0*$|^'({FORMULA})", "${1}${2}")
    value = ids.cast(pl.Float64, strict=False)
    # From twelve digits on, a spreadsheet writes an exponent and drops digits. NumPy writes 19.
    exact = (
        value.abs()
        < pl.select(pl.when(ids.str.len_bytes() > 20).then(2**53).otherwise(1e11)).to_series()
    )
    whole = (ids.str.contains(EXPONENT) & exact & (value % 1 == 0)).fill_null(False)
    return value.cast(pl.Int64, strict=False).cast(pl.String).zip_with(whole, ids)


@dataclass(frozen=True)
class Rows:
    """Columns hold text, or whatever types a binary file or a user's frame gave them."""

    source: str
    frame: pl.DataFrame
    lines: np.ndarray
    unit: str = "line"
    decimal_comma: bool = False

    def without(self, unwanted: pl.Series) -> Self:
        if not unwanted.any():
            return self
        kept = ~unwanted.fill_null(False)
        return replace(self, frame=self.frame.filter(kept), lines=self.lines[kept.to_numpy()])

    def at(self, positions: np.ndarray, column: str | None = None) -> Self:
        frame = self.frame[[column]] if column else self.frame
        return replace(self, frame=frame[positions], lines=self.lines[positions])

    def refuse(self, bad: pl.Series | np.ndarray, column: str, cause: str) -> None:
        """Raise an InputError for the first row that is `bad`, if any is."""
        if not bad.any():
            return
        row = int((bad := pl.Series(bad)).arg_true()[0])
        value = self.frame[column][row]
        problem = "is missing" if value is None else f"{shorten(value)} {cause}"
        raise BadRows(f"{self.source}, {self.unit} {self.lines[row]}: {column} {problem}", bad)

    def text(self, column: str) -> pl.Series:
        values = self.frame[column]
        if values.dtype.is_float():
            values = values.fill_nan(None)
        try:
            return values.cast(pl.String)
        except pl.exceptions.PolarsError:
            raise InputError(f"{self.source}: {column} holds {values.dtype}, not text") from None

    def ids(self, column: str) -> pl.Series:
        """Text, so `007` is not `7` and long numbers stay exact."""
        ids = self.text(column)
        self.refuse(ids.is_null(), column, "is missing")
        values = self.frame[column]
        if values.dtype.is_float():
            rounded = values.abs() >= (2**53 if values.dtype == pl.Float64 else 2**24)
            self.refuse(rounded, column, "is a rounded float: store ids as integers or text")
        if values.dtype.is_integer() or not ids.str.contains(MARKED).any():
            return ids
        ids = plain_ids(ids)
        rounded = ids.str.contains(EXPONENT) & (ids.cast(pl.Float64, strict=False).abs() >= 1e11)
        self.refuse(rounded, column, "has lost digits: save the column as text")
        self.refuse(
            ids.str.contains(f"^{CELL_ERROR}$"), column, "is a spreadsheet's error, not an id"
        )
        return ids

    def floats(self, column: str) -> pl.Series:
        """Null where a field is not a number."""
        values = self.frame[column]
        if values.dtype.is_numeric():
            return values.cast(pl.Float64)
        text = self.text(column)
        numbers = text.cast(pl.Float64, strict=False)
        if numbers.null_count() > text.null_count():
            if text.str.contains(",", literal=True).any():
                self.refuse_thousands(column, "[.]" if self.decimal_comma else "[.,]")
            numbers = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
        return numbers

    def numbers(self, column: str) -> np.ndarray:
        """Finite floats."""
        numbers = self.floats(column).to_numpy()
        self.refuse(~np.isfinite(numbers), column, "is not a finite number")
        return numbers

    def counts(self, column: str, most: int = 2**50) -> np.ndarray:
        """Whole numbers from 0 to `most`."""
        if self.decimal_comma:
            self.refuse_thousands(column, "[.,]")
        numbers = self.numbers(column)
        bad = (numbers < 0) | (numbers > most) | (numbers != np.floor(numbers))
        self.refuse(bad, column, f"is not a whole number from 0 to {most:,}")
        return numbers.astype(np.int64)

    def sizes(self, column: str) -> np.ndarray:
        """Web servers write `-` for no bytes."""
        values = self.frame[column]
        if values.dtype == pl.String and (none := values == "-").any():
            return replace(self, frame=values.set(none, "0").to_frame()).counts(column)
        return self.counts(column)

    def refuse_thousands(self, column: str, mark: str) -> None:
        bad = self.text(column).str.contains(THOUSANDS % mark)
        self.refuse(bad, column, "is ambiguous: write a decimal point, and no thousands separator")


class BadRows(InputError):
    """Names the first of the rows that are `bad`."""

    def __init__(self, message: str, bad: Any = ()) -> None:
        super().__init__(message)
        self.bad = bad


@dataclass
class BadLines:
    """Refuses them, or with `skip` counts them."""

    skip: bool = False
    count: int = 0
    first: InputError | None = None

    def add(self, error: InputError, count: int = 1) -> None:
        if not self.skip:
            raise error
        self.count, self.first = self.count + count, self.first or error

    def sift(self, rows: Rows, check: Callable[[Rows], object]) -> Rows:
        """If bad lines are skipped, without the rows that `check` refuses."""
        while self.skip and len(rows.frame):
            try:
                check(rows)
                break
            except BadRows as error:
                self.add(error, int(error.bad.sum()))
                rows = rows.without(error.bad)
        return rows

    def notes(self, good: int) -> list[str]:
        """If most lines are bad, the file is misread."""
        if self.count > good:
            raise InputError(f"{self.first}. Most lines are bad, so none is skipped")
        return [f"bad lines skipped: {self.count:,}, such as {self.first}"] * bool(self.count)
