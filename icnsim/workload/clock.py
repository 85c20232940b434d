"""A table's times, as seconds."""

from datetime import UTC, datetime

import numpy as np
import polars as pl

from icnsim.errors import InputError
from icnsim.textfiles import dates
from icnsim.textfiles.layout import column_key
from icnsim.textfiles.rows import THOUSANDS, Rows
from icnsim.workload.columns import TableOptions, per_second
from icnsim.workload.stream import EPOCH_S

LATEST_S = 1e11  # The year 5138. Later times are in a smaller unit.
LONGEST_WAIT_S = 3600
COMPACT = {8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S", 17: "%Y%m%d%H%M%S%f"}
# Units that count from a known date, with that date's distance from 1970.
EPOCHS = [("ms", 0), ("us", 0), ("ns", 0), ("100ns", 11_644_473_600), ("100ns", 62_135_596_800)]
LIKELY_S = (6.3e8, 2.5e9)  # From 1990 to 2049.


class Clock:
    """Reads the times, and learns their range and order. All are of the first batch's `kind`."""

    def __init__(self, roles: dict[str, str], options: TableOptions) -> None:
        self.roles, self.column, self.form = roles, roles["time"], options.time_format
        ending = column_key(self.column).rpartition("_")[2]
        self.unit = options.time_unit or (ending if ending in ("s", "ms", "us", "ns") else None)
        self.named_date, self.kind = bool(options.date), ""
        self.first, self.last, self.in_order = np.inf, -np.inf, True

    def read(self, rows: Rows) -> np.ndarray:
        if not self.kind:
            self._drop_idle_date(rows)
        if "date" in self.roles:
            text = rows.text(self.roles["date"]) + " " + rows.text(self.column)
            rows = Rows(rows.source, text.alias(self.column).to_frame(), rows.lines, rows.unit)
        values = rows.frame[self.column]
        self.kind = self.kind or self._kind(rows)
        if self.kind == "number":
            return self._numbers(rows)
        if values.dtype in (pl.Duration, pl.Time):
            times = values.cast(pl.Duration("us")).to_physical().to_numpy() / 1e6
        elif values.dtype.is_temporal():
            times = values.dt.epoch("us").to_numpy() / 1e6
        elif self.form:
            times = dates.dates_in_format(rows.text(self.column), self.form)
        else:
            times = dates.dates_of_kind(rows.text(self.column), self.kind)
        cause = (
            f"does not fit {self.form}" if self.form else f"is not a {self.kind} like the others"
        )
        rows.refuse(np.isnan(times), self.column, cause)
        return times

    def _drop_idle_date(self, rows: Rows) -> None:
        """A column of dates belongs to a column that gives only the time of day."""
        if "date" in self.roles and not self.named_date:
            times, date = rows.text(self.column).head(101), self.roles["date"]
            if times.str.contains(r"^\d{1,6}(\.\d*)?$").all():
                raise InputError(
                    f"{rows.source}: {self.column} could be the time of day: join it to the date,"
                    f" as in FILE:date={date},time_format=%Y%m%d %H%M%S, or go without: FILE:date="
                )
            if not times.str.contains(r"^\d\d?:\d\d").any():
                del self.roles["date"]

    def _kind(self, rows: Rows) -> str:
        dtype = rows.frame[self.column].dtype
        if self.form or dtype.is_temporal():
            return "date"
        return "number" if dtype.is_numeric() else dates.kind_of(rows.text(self.column))

    def _numbers(self, rows: Rows) -> np.ndarray:
        times = rows.floats(self.column).to_numpy()
        wrong = ~np.isfinite(times)
        cause = "is not a number like the others"
        if wrong.all():
            cause = (
                "is neither a number of seconds nor an ISO date such as 2024-01-31T23:59:00: give"
                " its form in strptime's codes, as in FILE:time_format=%d/%m/%Y %H:%M"
            )
        rows.refuse(wrong, self.column, cause)
        if not self.unit and self.first == np.inf:
            self._refuse_doubtful(rows, times)
        times = times / per_second(self.unit or "s")
        if (late := np.abs(times) > LATEST_S).any():
            rows.refuse(late, self.column, _too_large(times[late][0], self.unit))
        return times

    def _refuse_doubtful(self, rows: Rows, times: np.ndarray) -> None:
        """Numbers such as 20240131, the days that a spreadsheet counts, and 5.000 among `;`."""
        if rows.decimal_comma:
            grouped = rows.text(self.column).str.contains(THOUSANDS % "[.]")
            if (grouped | rows.text(self.column).str.contains(r"^\d+$")).all():
                cause = "write no thousands separator, or if it is a fraction, FILE:time_unit=s"
                rows.refuse(grouped, self.column, f"is ambiguous: {cause}")
        texts = rows.text(self.column)[[0, len(times) // 2, -1]].str.extract(r"^(\d+)")
        form = COMPACT.get(len(texts[0] or ""))
        if form and all(LIKELY_S[0] < dates.strptime(text, form) < LIKELY_S[1] for text in texts):
            form += ".%f" * bool((times % 1).any())
            cause = f"write FILE:time_format={form}, or if it is a number, FILE:time_unit=s"
            rows.refuse(np.isfinite(times), self.column, f"could be a calendar date: {cause}")
        if column_key(self.column).startswith("date"):
            cause = "write FILE:time_unit=d if it counts days, as spreadsheets do, or time_unit=s"
            rows.refuse(times < EPOCH_S, self.column, f"could be a calendar date: {cause}")

    def include(self, times: np.ndarray) -> None:
        self.in_order &= bool(times[0] >= self.last and (times[1:] >= times[:-1]).all())
        self.first, self.last = min(self.first, times.min()), max(self.last, times.max())

    @property
    def is_calendar(self) -> bool:
        return self.kind != "number" or self.first > EPOCH_S

    @property
    def start(self) -> float:
        """Times stay as they are if they count from the start of the trace."""
        longest_wait = max(self.last - self.first, LONGEST_WAIT_S)
        return 0.0 if self.kind == "number" and 0 <= self.first <= longest_wait else self.first


def _too_large(time: float, unit: str | None) -> str:
    """With the units in which it is a likely date."""
    readings = [
        f"FILE:time_unit={name} makes it {datetime.fromtimestamp(seconds, UTC):%Y-%m-%d}"
        for name, before_s in EPOCHS
        if not unit and LIKELY_S[0] < (seconds := time / per_second(name) - before_s) < LIKELY_S[1]
    ]
    advice = "; ".join(readings) or "name its unit, as in FILE:time_unit=us"
    return f"is too large for {unit or 'seconds'}: {advice}"
