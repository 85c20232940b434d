"""The topology files of ndnSIM and Mini-NDN, read as those tools read them."""

import re
from collections.abc import Iterator
from typing import Any

import networkx as nx

from icnsim.textfiles.file import File
from icnsim.topology.attributes import measured, reading
from icnsim.topology.formats.lines import add_link, add_node, at, is_number, limited, number

# Mininet's link options: our attribute, and the unit of a bare number.
MININET = {
    "delay": ("delay_ms", "us"),
    "bw": ("rate_bps", "Mbps"),
    "max_queue_size": ("queue", ""),
    "loss": ("loss", "%"),
}


def read_ndnsim(file: File) -> nx.Graph:
    """A router is `name [city y x]`; a link is `from to [rate metric delay queue error]`.

    A link without a delay or a queue has that of the link before. Of `a b` and `b a`, the first
    counts. Bare numbers are in the units of ns-3, unless a comment names the columns' own.
    """
    graph = nx.MultiGraph(notes=(notes := []))
    units, sketch = {"delay_ms": "s", "rate_bps": "bps"}, False
    listed: set[tuple[str, ...]] = set()
    carried: dict[str, float] = {}
    for section, line, words in _sections(file, "(router|link)", ("router", "link")):
        with at(file, line):
            if words[0].startswith(("#", "//")):
                sketch |= "yPos" in words
                names = re.findall(r"\w+ ?[(\[][^\s)\]]+[)\]]|\w+", " ".join(words))
                units |= _stated_units(names) if section == "link" and not listed else {}
            elif section == "router":
                add_node(graph, words[0], _ndnsim_place(words[1:4], sketch))
            elif tuple(words[1::-1]) in listed:
                notes.append("of a link that is listed from both ends, the first counts")
            else:
                link = _ndnsim_link(words[2:], units, carried, notes)
                carried = {key: link[key] for key in ("delay_ms", "queue") if key in link}
                add_link(graph, words[:2], link)
                listed.add(tuple(words[:2]))
    return graph


def _stated_units(names: list[str]) -> dict[str, str]:
    """From a heading such as `capacity(kbps)`, but not from a remark such as `10 Mbps`."""
    found = (reading(name) for name in names if not name.isalpha())
    return {each.attribute: each.unit for each in found if each and each.unit}


def _ndnsim_place(words: list[str], sketch: bool) -> dict[str, Any]:
    """Beside a city's name the numbers are degrees. Beside `NA` they only make a sketch."""
    if len(words) < 3 or not all(map(is_number, words[1:])):
        return {}
    y, x = number(words[1], "y"), number(words[2], "x")
    return {"pos": (x, y)} | ({} if sketch or words[0] == "NA" else {"latitude": y, "longitude": x})


def _ndnsim_link(
    words: list[str], units: dict[str, str], carried: dict[str, float], notes: list[str]
) -> dict[str, float]:
    rate, metric, delay, queue, error = [*words, *[""] * 5][:5]
    given, link = {"rate_bps": rate, "delay_ms": delay, "queue": queue}, dict(carried)
    if metric and number(metric, "metric") != 1:
        notes.append("routing metrics are not used: routes follow delay")
    if any(not given[key] for key in carried):
        notes.append("a link without a delay or a queue has that of the link before, as in ndnSIM")
    if queue.startswith("ns3::"):
        options = _options(queue.split(","))
        size = options.get("MaxSize", options.get("MaxPackets", ""))
        given["queue"] = size if is_number(size.removesuffix("p")) else ""
        link.pop("queue", None)
        if not given["queue"] or "DropTail" not in queue:
            notes.append("of an ns-3 queue class, only a limit in packets is used")
    if error:
        options = _options(error.split(","))
        given["loss"] = options.get("ErrorRate", "")
        if "RateErrorModel" not in error or "PACKET" not in options.get("ErrorUnit", ""):
            raise ValueError(
                "only a loss per packet can be simulated: write"
                " ns3::RateErrorModel,ErrorUnit=ERROR_UNIT_PACKET,ErrorRate=0.01"
            )
    for name in ("rate_bps", "delay_ms"):
        if is_number(given[name]):
            notes.append(f"{name.partition('_')[0]}s without a unit are read in {units[name]}")
    return link | {
        name: measured(name, value, units.get(name, "")) for name, value in given.items() if value
    }


def read_minindn(file: File) -> nx.Graph:
    """A node is `name: options`, and a link is `a:b options`. A switch has no cache.

    It is an INI file, so `;` starts a comment and the case of a name does not count.
    """
    graph = nx.MultiGraph(notes=(notes := []))
    spelled: dict[str, str] = {}
    for section, line, words in _sections(file, r"\[(.+)\]", ("nodes", "links")):
        if words[0].startswith(("#", ";", "//")):
            continue
        with at(file, line):
            names, options = words[0].split(":"), _options(words[1:])
            if section in ("nodes", "switches"):
                name = spelled.setdefault(names[0].lower(), names[0])
                switch = {"cache_size": 0, "clients": False}
                add_node(graph, name, switch if section == "switches" else {})
                notes += ["the nodes' option 'cache' is not used"] * ("cache" in options)
            elif section == "links":
                if is_number(options.get("delay", "")):
                    notes.append("delays without a unit are read in microseconds, as by Mininet")
                link: dict[str, Any] = {k: v for k, v in options.items() if k not in MININET}
                for key, (attribute, unit) in MININET.items():
                    if key in options:
                        link[attribute] = measured(attribute, options[key], unit)
                add_link(graph, [spelled.get(name.lower(), name) for name in names], link)
    return graph


def _sections(
    file: File, heading: str, needed: tuple[str, ...]
) -> Iterator[tuple[str, int, list[str]]]:
    """The words of each line under a heading. Text above the first heading is a title."""
    seen: list[str] = []
    for line in limited(file, comments=True):
        words = re.split(r"\s#", line.text.strip())[0].split()
        if len(words) == 1 and (found := re.fullmatch(heading, words[0].lower())):
            seen.append(found[1])
        elif seen:
            yield seen[-1], line.number, words
    for section in needed:
        if section not in seen:
            raise file.error(f"the section {section!r} is missing")


def _options(items: list[str]) -> dict[str, str]:
    return dict(item.replace('"', "").split("=", 1) for item in items if "=" in item)
