"""Dates written as text, as seconds since 1970. Without a zone they are in UTC."""

from contextlib import suppress
from datetime import UTC, datetime

import numpy as np
import polars as pl

ISO = ("%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%d %H:%M", "%Y-%m-%d")
ZONE = r":\d\d(\.\d+)? ?(Z|UTC|[-+]\d\d(:?\d\d)?)$"
WEB = "%d/%b/%Y:%H:%M:%S%.f %z"
KINDS = {
    "zoned date": rf"^\d{{4}}[-/]\d.*{ZONE}",
    "date": r"^\d{4}[-/]\d",
    "web server's date": r"^\d\d/[A-Za-z]{3}/\d{4}:",
}


def kind_of(texts: pl.Series) -> str:
    """One of KINDS, or `number`, going by most of the first texts."""
    sample = texts.head(101).drop_nulls()
    fitting = (k for k, form in KINDS.items() if 2 * sample.str.contains(form).sum() >= len(sample))
    return next(fitting, "number")


def dates_of_kind(texts: pl.Series, kind: str) -> np.ndarray:
    """NaN where a text is no such date."""
    if kind not in ("date", "zoned date"):
        return _parsed(texts, (WEB,))
    formats = ISO if kind == "date" else tuple(form + "%#z" for form in ISO[:2])
    seconds = _parsed(
        texts, (formats[0].replace(" ", "T") if "T" in str(texts[0]) else formats[0],)
    )
    if np.isnan(seconds).any():
        texts = texts.str.replace_all("/", "-").str.replace(" ?UTC$", "Z").str.replace(",", ".")
        seconds = _parsed(texts.str.replace("T", " ", literal=True), formats)
    return seconds


def dates_in_format(texts: pl.Series, form: str) -> np.ndarray:
    """By strptime's codes. Polars has nearly the same, and is taken where it is seen to agree."""
    with suppress(pl.exceptions.PolarsError):
        seconds = _parsed(texts, (form.replace(".%f", "%.f").replace("%f", "%6f"),))
        ends = [strptime(text, form) for text in texts[[0, -1]]]
        if not np.isnan(seconds).any() and np.allclose(seconds[[0, -1]], ends, 0, 1e-6):
            return seconds
    distinct = texts.unique()
    seconds = np.array([strptime(text, form) for text in distinct])
    return texts.replace_strict(distinct, pl.Series(seconds)).to_numpy()


def strptime(text: str | None, form: str) -> float:
    """NaN if the text does not fit. Without a year it is in a leap year."""
    if not any(code in form for code in ("%Y", "%y", "%G", "%c", "%x")):
        text, form = f"2000 {text}", f"%Y {form}"
    try:
        date = datetime.strptime(str(text), form)
    except ValueError:
        return np.nan
    return date.replace(tzinfo=date.tzinfo or UTC).timestamp()


def _parsed(texts: pl.Series, formats: tuple[str, ...]) -> np.ndarray:
    tries = (texts.str.to_datetime(form, time_unit="us", strict=False) for form in formats)
    return pl.select(pl.coalesce(tries)).to_series().dt.epoch("us").to_numpy() / 1e6
