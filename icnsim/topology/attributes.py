"""The attributes of nodes and links: other tools' names for them, their units and their ranges.

A bad value raises ValueError, and the caller says where it stands.
"""

import math
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from icnsim.textfiles.file import shorten
from icnsim.textfiles.layout import NUMBER, column_key
from icnsim.topology.delays import is_on_earth

MILLISECONDS = {"min": 6e4, "s": 1e3, "ms": 1, "us": 1e-3, "µs": 1e-3, "ns": 1e-6, "ps": 1e-9}
PREFIXES = {"": 1, "k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9, "T": 1e12}
PREFIXES |= {"Ki": 2**10, "Mi": 2**20, "Gi": 2**30}
BITS = {"bps": 1, "b/s": 1, "bit/s": 1, "Bps": 8, "B/s": 8}
BITS_PER_S = {p + unit: size * bits for p, size in PREFIXES.items() for unit, bits in BITS.items()}
UNITS: dict[str, Mapping[str, float]] = {
    "delay_ms": MILLISECONDS,
    "rate_bps": BITS_PER_S,
    "queue": {"p": 1},
    "loss": {"%": 0.01},
}
RANGES = {"delay_ms": (0, 1e12), "rate_bps": (1e-3, 1e18), "queue": (0, 2**31 - 1), "loss": (0, 1)}

# By column key: the attribute, and the unit of a bare number. Our own names win over the others.
LINK_NAMES = {name: (name, "") for name in UNITS}
LINK_NAMES |= {
    f"{word}_{unit}".rstrip("_"): ("delay_ms", unit)
    for word in ("delay", "latency")
    for unit in ("ms", "s", "us", "")
}
LINK_NAMES |= {
    f"{word}_{unit.lower()}": ("rate_bps", unit)
    for word in ("rate", "bandwidth", "capacity")
    for unit in ("bps", "kbps", "Mbps", "Gbps")
}
LINK_NAMES["ms"] = ("delay_ms", "")
LINK_NAMES["link_speed_raw"] = ("rate_bps", "")  # The Topology Zoo's.
UNITLESS_RATES = ("rate", "bandwidth", "capacity")
NODE_NAMES = {name: name for name in ("role", "cache_size", "clients", "latitude", "longitude")}
NODE_NAMES |= {"lat": "latitude", "lon": "longitude", "lng": "longitude", "long": "longitude"}
ROLES = ("router", "custodian")
TRUTHS = {"true": True, "yes": True, "1": True, "1.0": True}
TRUTHS |= {"false": False, "no": False, "0": False, "0.0": False}

_key = lru_cache(4096)(lambda name: column_key(str(name)))


def quantity(value: Any, what: str, units: Mapping[str, float] = {}, unit: str = "") -> float:
    """A finite number, perhaps as text with one of `units`. Without one it is in `unit`."""
    if isinstance(value, str):
        number = NUMBER.match(text := value.strip())
        written = text[number.end() :].strip() if number else ""
        if number is None or (written and written not in units):
            raise ValueError(
                f"{what} {shorten(value)} is not a number"
                + " in a known unit" * bool(number and units)
            )
        if re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", number[0]):
            raise ValueError(f"{what} {shorten(value)} is ambiguous: write a decimal point only")
        value, unit = number[0].replace(",", "."), written or unit
    if unit and unit not in units:
        raise ValueError(f"{what} has the unknown unit {shorten(unit)}")
    try:
        result = float(value) * units.get(unit, 1)
    except (TypeError, ValueError, OverflowError):
        result = math.nan
    if not math.isfinite(result):
        raise ValueError(f"{what} {shorten(value)} is not a finite number")
    return result


def link_value(attribute: str, value: Any, unit: str = "") -> float:
    number = quantity(value, attribute, UNITS[attribute], unit)
    least, most = RANGES[attribute]
    if number < 0:
        raise ValueError(f"{attribute} {number:g} is negative")
    if not least <= number <= most:
        raise ValueError(f"{attribute} {number:g} is not between {least:g} and {most:g}")
    return _whole(number, attribute) if attribute == "queue" else number


def link_attributes(given: Mapping[Any, Any], graph: Mapping[str, Any]) -> dict[Any, Any]:
    """`graph` may give the units of `delay` and `capacity`, as the graphs of FNSS and Icarus do."""
    link = {name: value for name, value in given.items() if name not in UNITS}
    for name, value in sorted(given.items(), key=lambda item: _key(item[0]) in UNITS):
        key = _key(name)
        if _is_empty(value) or (key == "link_speed_raw" and not value):
            continue
        stated = str(graph.get(f"{key}_unit", ""))
        if key in LINK_NAMES:
            attribute, unit = LINK_NAMES[key]
            link[attribute] = link_value(attribute, value, stated or unit)
        elif key in UNITLESS_RATES and (stated or str(value).endswith(tuple(BITS))):
            link["rate_bps"] = link_value("rate_bps", value, stated)
    return link


def unsure_names(given: Mapping[Any, Any], link: Mapping[Any, Any]) -> list[str]:
    """Attributes that may have been meant as a delay or a rate, but were not read as one."""
    doubtful = ("weight",) * ("delay_ms" not in link) + UNITLESS_RATES * ("rate_bps" not in link)
    return [str(name) for name in given if _key(name) in doubtful]


def node_attributes(given: Mapping[Any, Any]) -> dict[Any, Any]:
    node = {name: value for name, value in given.items() if _key(name) not in NODE_NAMES}
    known = {NODE_NAMES.get(_key(n)): value for n, value in given.items() if not _is_empty(value)}
    if "role" in known:
        node["role"] = str(known["role"]).strip().lower()
        if node["role"] not in ROLES:
            raise ValueError(f"role {shorten(known['role'])} is neither router nor custodian")
    if "cache_size" in known:
        node["cache_size"] = _whole(quantity(known["cache_size"], "cache_size"), "cache_size")
    if "clients" in known:
        if (text := str(known["clients"]).strip().lower()) not in TRUTHS:
            raise ValueError(f"clients {shorten(known['clients'])} is neither true nor false")
        node["clients"] = TRUTHS[text]
    try:
        place = {name: quantity(known.get(name), name) for name in ("latitude", "longitude")}
    except ValueError:  # Maps write "None" and the like for a place that nobody knows.
        return node
    return node | place if is_on_earth(**place) else node


def _is_empty(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def _whole(number: float, what: str) -> int:
    if not number.is_integer() or not 0 <= number <= 2**60:
        raise ValueError(f"{what} {number:g} is not a whole number from 0 to 2**60")
    return int(number)
