"""The numbers on nodes and links: other tools' names for them, their units and their ranges.

A bad value raises ValueError, and the caller says where it stands.
"""

import re
from collections.abc import Hashable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from icnsim.textfiles.file import shorten
from icnsim.units import RATE, SIZE, TIME_MS, Kind, named, quantity, size_bytes

PACKETS = named(
    "a number of packets", dict.fromkeys(("p", "pkt", "pkts", "packet", "packets"), 1.0)
)
OBJECTS = named(
    "a number of objects (cache_bytes takes a size)",
    dict.fromkeys(("objects", "contents", "items"), 1.0),
)
SHARE = named(
    "a share such as 0.01 or 1%",
    dict.fromkeys(("%", "pct", "percent", "percentage"), 0.01) | {"fraction": 1, "0-1": 1},
)
LENGTH = named("a length such as 80km", {"km": 1, "m": 1e-3, "mi": 1.609344, "miles": 1.609344})


class Measure(NamedTuple):
    """Other tools' `names` for it may be followed by a unit. Those that are `vague` need one."""

    kind: Kind
    least: float
    most: float
    names: str
    vague: str = "(?!)"


LINK = {
    "delay_ms": Measure(TIME_MS, 0, 1e12, "(link_|one_way_|prop_|propagation_)?(delay|latency)|ms"),
    "rate_bps": Measure(
        RATE,
        1e-3,
        1e18,
        "link_speed_raw",
        "(link_|data_|bit_)?(rate|bandwidth|capacity|speed|bw)|",
    ),
    "queue": Measure(
        PACKETS,
        0,
        2**31 - 1,
        "(max_)?queue(_size|_length|_len|_limit)?|max_packets",
        "buffer(_size)?",
    ),
    "loss": Measure(SHARE, 0, 1, "(link_|packet_)?loss(_rate|_ratio|_probability|_prob)?"),
    "length_km": Measure(LENGTH, 0, 1e12, "length_km", "(link_)?(length|distance|dist)"),
}
NODE = {
    "cache_size": Measure(OBJECTS, 0, 2**60, "cache_size", "cache(_capacity)?"),
    "cache_bytes": Measure(SIZE, 0, 2**60, "cache_bytes", "cache(_size|_capacity)?"),
}
MEASURES = LINK | NODE
WHOLE = ("queue", "cache_size", "cache_bytes")
CARRIED = ("delay_ms", "rate_bps", "queue", "loss")  # What a direction of a link may have.


class Reading(NamedTuple):
    attribute: str
    unit: str
    vague: bool


@lru_cache(4096)
def reading(name: Hashable) -> Reading | None:
    """`Rate (MBps)`, `rate [MB/s]`, `rate_MBps` and `rateMBps` all give `rate_bps` in MBps."""
    found = []
    for attribute, measure in MEASURES.items():
        for vague, names in enumerate((measure.names, measure.vague)):
            stem = re.match(rf"(?:{names.replace('_', '[-_ ]?')})", str(name).strip(), re.I)
            if stem is None:
                continue
            rest = str(name).strip()[stem.end() :]
            unit = re.sub(r"^in[_ ]", "", rest.strip("()[]{}<>（）-_/,: "))  # noqa: RUF001
            known = bool(unit) and measure.kind.scale(unit) is not None
            bracketed = re.match(r"[_ ]*[(\[{<]", rest)
            if stem[0] and (known or not unit or (bracketed and not vague)):
                found.append((not known, Reading(attribute, unit, bool(vague) and not unit)))
            elif known and len(unit) > 3:  # A column that is just called `Mbps`.
                found.append((True, Reading(attribute, unit, False)))
    return min(found, key=lambda each: each[0])[1] if found else None


def measured(attribute: str, value: Any, unit: str = "") -> float:
    """The value in the attribute's own unit, and within its range."""
    kind, least, most, *_ = MEASURES[attribute]
    try:
        number = size_bytes(value, unit) if kind is SIZE else quantity(value, kind, unit)
    except ValueError as error:
        raise ValueError(f"{attribute} {shorten(value)} {error}") from None
    if number < 0:
        raise ValueError(f"{attribute} {number:g} is negative")
    if not least <= number <= most:
        raise ValueError(f"{attribute} {number:g} is not between {least:g} and {most:g}")
    if attribute in WHOLE and number % 1:
        raise ValueError(f"{attribute} {number:g} is not a whole number")
    return int(number) if attribute in WHOLE else number


def with_measures(
    given: Mapping[Any, Any], wanted: Mapping[str, Measure], units: Mapping[str, str] = {}
) -> dict[Any, Any]:
    """`given`, with the `wanted` measures under our names and in our units, and nothing empty.

    Our own name wins over another tool's. `units` are those of bare numbers, by name.
    """
    result: dict[Any, Any] = {}
    sources: dict[str, Any] = {}
    for name, value in given.items():
        if is_empty(value):
            continue
        found = reading(name)
        if found is None or found.attribute not in wanted:
            result[name] = value
            continue
        attribute, unit = found.attribute, found.unit or units.get(name, "")
        outranked = name != attribute and not is_empty(given.get(attribute))
        if found.vague and not unit:
            outranked |= not _has_unit(value, wanted[attribute].kind)
        if name == "LinkSpeedRaw":  # The Topology Zoo's, which FNSS keeps beside its own.
            outranked |= not value or ("capacity" in given and "capacity" in units)
        if outranked:
            result[name] = value
            continue
        number = measured(attribute, value, unit)
        if result.setdefault(attribute, number) != number:
            raise ValueError(f"{sources[attribute]!r} and {name!r} give different {attribute}")
        sources[attribute] = name
    return result


def as_delay(link: Mapping[str, Any], name: str | None) -> Mapping[str, Any]:
    """`link` with the attribute `name` as its delay, in any unit of time that ends that name."""
    if name is None or is_empty(link.get(name)):
        return link
    unit = re.split(r"[\W_]+", name.rstrip(")]}> "))[-1]
    delay_ms = measured("delay_ms", link[name], unit if TIME_MS.scale(unit) else "")
    return {key: value for key, value in link.items() if key != name} | {"delay_ms": delay_ms}


def stated_units(graph: Mapping[str, Any]) -> dict[str, str]:
    """The units that the graphs of FNSS and Icarus give for their links' attributes."""
    keys = {"delay": "delay", "capacity": "capacity", "length": "distance", "buffer": "buffer"}
    units = {
        name: str(graph[f"{key}_unit"]) for name, key in keys.items() if f"{key}_unit" in graph
    }
    if units.get("capacity", "").endswith("B"):
        units["capacity"] += "/s"
    if units.get("delay") == "m":
        units["delay"] = "min"
    if units.get("buffer") != "packets":
        units.pop("buffer", None)
    return units


def is_empty(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def _has_unit(value: Any, kind: Kind) -> bool:
    unit = re.sub(r"^[-+.,\d\s]+([eE][-+]?\d+)?", "", str(value)).strip()
    return bool(unit) and unit != str(value).strip() and kind.scale(unit) is not None
