"""Numerical entities (ENs): numbers cut to their first digits, as 16-bit codes."""

import math

import numpy as np

from icnsim.compiled import Tables, native, number, table
from icnsim.gol.settings import Settings

MASKED = -(2**15)
DECADES = 15  # Sizes below 1e-15 count as 0, and those from 1e15 up as one.
CATEGORIES = 28_000  # Their codes start here, above those of numbers cut to three digits.


class Numerals(Tables):
    """Turns the numbers in `raw` into `codes`, and counts the distinct codes so far."""

    raw = table(np.float64)
    codes = table(np.int16)
    seen = table(np.bool_)
    distinct = number(int)
    digits = number(int)
    categories = number(int)
    missing = number(float)

    def __init__(self, width: int, settings: Settings) -> None:
        super().__init__()
        self.raw, self.codes, self.seen = np.zeros(width), np.zeros(width), np.zeros(2**16)
        self.digits = settings.digits
        self.categories = settings.pool_size if settings.categories else 0
        self.missing = math.nan if settings.missing is None else settings.missing

    def code(self, value: float) -> int:
        if not math.isfinite(value) or value == self.missing:
            return MASKED
        if 10**self.digits < abs(value) < self.categories and value == int(value):
            return int(value) + (CATEGORIES if value > 0 else -CATEGORIES)
        size = min(abs(value), 10.0**DECADES) * (1 + 1e-12)  # 0.3 is stored just below 0.3.
        if size < 10.0**-DECADES:
            return 0
        decade, unit = math.floor(math.log10(size)), 10 ** (self.digits - 1)
        code = (decade + DECADES) * 9 * unit + int(size / 10.0**decade * unit) - unit + 1
        return code if value > 0 else -code

    def encode(self) -> None:
        for cell in range(len(self.raw)):
            code = self.codes[cell] = self.code(self.raw[cell])
            if code != MASKED and not self.seen[code - MASKED]:
                self.seen[code - MASKED] = True
                self.distinct += 1

    def code_of(self, value: float) -> int:
        return native(Numerals.code, Numerals)(self, value)
