"""Numbers with units, such as `100GB`, `1.5 MiB`, `1Gbps`, `250us` and `2%`.

Prefixes are decimal, and binary with an `i`. A bad value raises ValueError.
"""

import math
import re
from collections.abc import Callable
from decimal import Decimal
from functools import lru_cache
from typing import Annotated, Any, NamedTuple

from pydantic import BeforeValidator, Field

NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|\.\d+)([eE][-+]?\d{1,4})?", re.ASCII)
PREFIXES = {"": 1} | {letter: 1000**power for power, letter in enumerate("kmgtp", 1)}
PREFIXES |= {f"{letter}i": 1024**power for power, letter in enumerate("kmgtp", 1)}
PREFIX = "(?i:([kmgtp]i?)?)"
MILLISECONDS: dict[str, float] = {
    name: ms
    for names, ms in {
        "min minute minutes": 6e4,
        "s sec secs second seconds": 1e3,
        "ms msec millis millisec millisecond milliseconds": 1,
        "us μs usec micros microsec microsecond microseconds": 1e-3,
        "ns nsec nanosec nanosecond nanoseconds": 1e-6,
        "ps": 1e-9,
    }.items()
    for name in names.split()
}


class Kind(NamedTuple):
    """`scale` gives the worth of a unit, or None if it is no unit of this kind."""

    example: str
    scale: Callable[[str], float | None]


def named(example: str, units: dict[str, float]) -> Kind:
    return Kind(example, lambda unit: units.get(unit.casefold()))


@lru_cache(256)
def _bytes(unit: str) -> float | None:
    """`gb` is careless for `GB`, but `Gb` may well mean bits."""
    found = re.fullmatch(rf"{PREFIX}(B|(?i:bytes?))?", unit.upper() if unit.islower() else unit)
    return found and PREFIXES[(found[1] or "").lower()]


@lru_cache(256)
def _bits_per_s(unit: str) -> float | None:
    """A capital `B` is a byte, except in `BPS`. Only bits may go without their `/s`."""
    per_s = r"(?i:ps|[/_ ](?:per[_ ])?s(?:ec|econd)?)"
    bits, octets = rf"BPS|(?:b|(?i:bits?)){per_s}?", rf"(?:B|(?i:bytes?)){per_s}"
    found = re.fullmatch(rf"{PREFIX}(?:{bits}|({octets}))?", unit)
    return found and PREFIXES[(found[1] or "").lower()] * (8 if found[2] else 1)


PLAIN = named("a number", {})
SIZE = Kind("a size such as 100GB", _bytes)
RATE = Kind("a rate such as 1Gbps", _bits_per_s)
TIME_MS = named("a time such as 2ms", MILLISECONDS)


def quantity(value: Any, kind: Kind = PLAIN, unit: str = "") -> float:
    """A finite number, or text that may end in a unit. Without one it is in `unit`."""
    if isinstance(value, str):
        number = NUMBER.match(text := value.strip())
        written = text[number.end() :].strip() if number else ""
        if number is None or (written and kind.scale(written) is None):
            raise ValueError("is not a number" if number is None else f"is not {kind.example}")
        if "," in text and re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", number[0]):
            raise ValueError("is ambiguous: write a decimal point, and no thousands separator")
        value, unit = number[0].replace(",", "."), written or unit
    scale = kind.scale(unit) if unit else 1
    if scale is None:
        raise ValueError(f"is in {unit!r}, which does not give {kind.example}")
    try:  # In decimal, so that 8.2 MB is a whole number of bytes.
        result = float(value if scale == 1 else Decimal(str(value)) * Decimal(str(scale)))
    except TypeError, ValueError, ArithmeticError:
        result = math.nan
    if not math.isfinite(result):
        raise ValueError("is not a finite number")
    return result


def size_bytes(value: Any, unit: str = "") -> float:
    """Whole numbers stay exact, and `0.1 KiB` is rounded to a byte."""
    if not unit and isinstance(value, int | str) and str(value).isdecimal():
        return int(value)
    size = quantity(value, SIZE, unit)
    scaled = unit or (isinstance(value, str) and value.strip()[-1].isalpha())
    return round(size) if size.is_integer() or (scaled and size > 1) else size


Bytes = Annotated[int, Field(ge=0, le=2**60), BeforeValidator(lambda value: size_bytes(value))]
Rate = Annotated[float, Field(gt=0, le=1e18), BeforeValidator(lambda value: quantity(value, RATE))]


def ratio(part: Any, whole: Any) -> float | None:
    """A figure that would divide by zero is null."""
    return float(part / whole) if whole > 0 else None
