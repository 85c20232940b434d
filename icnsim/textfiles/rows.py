"""A batch of a table's rows, and its columns as ids, numbers and times."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from icnsim.errors import InputError
from icnsim.textfiles.file import CELL_ERROR, shorten

THOUSANDS = r"^[-+]?[1-9]\d{0,2}(%s\d{3})+$"
FORMULA = "[-+=@]"
EXPONENT = r"^-?\d(\.\d+)?[eE]\+\d+$"
MARKED = rf"^-?\d+\.0*$|^'{FORMULA}|{EXPONENT}|^{CELL_ERROR}$"
DATES = ("%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%d %H:%M", "%Y-%m-%d")
ZONE = r":\d\d(\.\d+)? ?(Z|UTC|[-+]\d\d(:?\d\d)?)$"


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

    def at(self, positions: np.ndarray, column: str) -> Self:
        return replace(self, frame=self.frame[positions, [column]], lines=self.lines[positions])

    def refuse(self, bad: pl.Series | np.ndarray, column: str, cause: str) -> None:
        """Raise an InputError for the first row that is `bad`, if any is."""
        if not bad.any():
            return
        row = int(pl.Series(bad).arg_true()[0])
        value = self.frame[column][row]
        problem = "is missing" if value is None else f"{shorten(value)} {cause}"
        raise InputError(f"{self.source}, {self.unit} {self.lines[row]}: {column} {problem}")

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

    def time_kind(self, column: str) -> str:
        """`number`, `date` or `zoned date`, going by the first row."""
        values = self.frame[column]
        if values.dtype.is_numeric():
            return "number"
        if values.dtype.is_temporal():
            return "date"
        first = self.text(column).head(1)
        if not first.str.contains(r"^\d{4}[-/]\d").any():
            return "number"
        return "zoned date" if first.str.contains(ZONE).any() else "date"

    def seconds(self, column: str, kind: str | None = None) -> np.ndarray:
        """Numbers as they are, or ISO dates as seconds since 1970. Without a zone, in UTC.

        A file's batches should all be read as the `kind` of its first.
        """
        values, kind = self.frame[column], kind or self.time_kind(column)
        if kind == "number":
            seconds = self.floats(column).to_numpy()
        elif values.dtype in (pl.Duration, pl.Time):
            seconds = values.cast(pl.Duration("us")).to_physical().to_numpy() / 1e6
        else:
            dates = values if values.dtype.is_temporal() else _dates(self.text(column), kind)
            seconds = dates.dt.epoch("us").to_numpy() / 1e6
        cause = f"is not a {kind} like the first time in the file"
        if not np.isfinite(seconds[0]):
            cause = "is neither a number of seconds nor an ISO date such as 2024-01-31T23:59:00"
        self.refuse(~np.isfinite(seconds), column, cause)
        return seconds

    def refuse_thousands(self, column: str, mark: str) -> None:
        bad = self.text(column).str.contains(THOUSANDS % mark)
        self.refuse(bad, column, "is ambiguous: write a decimal point, and no thousands separator")


def _dates(text: pl.Series, kind: str) -> pl.Series:
    formats: tuple[str, ...] = DATES
    if kind == "zoned date":
        formats = tuple(form + "%#z" for form in DATES[:2])
    dates = _parsed(text, (formats[0].replace(" ", "T") if "T" in str(text[0]) else formats[0],))
    if dates.has_nulls():
        text = text.str.replace_all("/", "-").str.replace(" ?UTC$", "Z").str.replace(",", ".")
        dates = _parsed(text.str.replace("T", " ", literal=True), formats)
    return dates


def _parsed(text: pl.Series, formats: tuple[str, ...]) -> pl.Series:
    tries = (text.str.to_datetime(form, time_unit="us", strict=False) for form in formats)
    return pl.select(pl.coalesce(tries)).to_series()
