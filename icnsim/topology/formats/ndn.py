"""The topology files of ndnSIM and Mini-NDN."""

from collections.abc import Iterator
from typing import Any

import networkx as nx

from icnsim.textfiles.file import File, Line
from icnsim.textfiles.layout import is_number
from icnsim.topology.attributes import measured
from icnsim.topology.formats.lines import add_link, add_node, at, limited, number

# Mininet's link options: our attribute, and the unit of a bare number.
MININET = {
    "delay": ("delay_ms", "us"),
    "bw": ("rate_bps", "Mbps"),
    "max_queue_size": ("queue", ""),
    "loss": ("loss", "%"),
}


def read_ndnsim(file: File) -> nx.Graph:
    """A router is `name [city y x]`; a link is `from to [rate metric delay queue error]`.

    Units are those of ns-3, where a bare delay is in seconds. Routes follow delay, not the metric.
    """
    graph = nx.MultiGraph(notes=[])
    for section, line, words in _sections(file, {"router": "nodes", "link": "links"}):
        with at(file, line):
            if section == "links":
                add_link(graph, words[:2], **_ndnsim_link(words[2:], graph.graph["notes"]))
            else:
                add_node(graph, words[0], **_ndnsim_place(words[1:4]))
    return graph


def _ndnsim_place(words: list[str]) -> dict[str, Any]:
    """Beside a city's name the numbers are degrees. Beside `NA` they only make a sketch."""
    if len(words) < 3 or not all(map(is_number, words[1:])):
        return {}
    y, x = number(words[1], "y"), number(words[2], "x")
    return {"pos": (x, y)} | ({} if words[0] == "NA" else {"latitude": y, "longitude": x})


def _ndnsim_link(words: list[str], notes: list[str]) -> dict[str, float]:
    rate, metric, delay, queue, error = [*words, *[""] * 5][:5]
    given = {"rate_bps": rate, "delay_ms": delay, "queue": queue}
    left_out = []
    if metric and number(metric, "metric") != 1:
        left_out.append("routing metrics are not used: routes follow delay")
    if queue.startswith("ns3::"):
        options = _options(queue.split(","))
        size = options.get("MaxSize", options.get("MaxPackets", ""))
        given["queue"] = size if is_number(size.removesuffix("p")) else ""
        if not given["queue"] or "DropTail" not in queue:
            left_out.append("of an ns-3 queue class, only a limit in packets is used")
    if error:
        options = _options(error.split(","))
        if error.startswith("ns3::RateErrorModel") and "PACKET" in options.get("ErrorUnit", ""):
            given["loss"] = options.get("ErrorRate", "")
        else:
            left_out.append("error models other than a rate per packet are left out")
    notes += [note for note in left_out if note not in notes]
    return {
        name: measured(name, value, "s" if name == "delay_ms" else "")
        for name, value in given.items()
        if value
    }


def read_minindn(file: File) -> nx.Graph:
    """A node is `name: options`, and a link is `a:b options`. A switch has no cache."""
    graph = nx.MultiGraph()
    headings = {f"[{name}]": name for name in ("nodes", "switches", "links", "overlay", "faces")}
    for section, line, words in _sections(file, headings):
        with at(file, line):
            name, options = words[0].partition(":")[0], _options(words[1:])
            if section == "nodes":
                add_node(graph, name)
            elif section == "switches":
                add_node(graph, name, cache_size=0, clients=False)
            elif section == "links":
                link = {
                    attribute: measured(attribute, options[key], unit)
                    for key, (attribute, unit) in MININET.items()
                    if key in options
                }
                add_link(graph, words[0].split(":"), **link)
    return graph


def _sections(file: File, headings: dict[str, str]) -> Iterator[tuple[str, Line, list[str]]]:
    """Each line under a heading, with its section. Text above the first heading is a title."""
    seen: list[str] = []
    for line in limited(file):
        words = line.text.partition(" #")[0].split()
        if len(words) == 1 and words[0].lower() in headings:
            seen.append(headings[words[0].lower()])
        elif seen:
            yield seen[-1], line, words
    for heading, section in headings.items():
        if section in ("nodes", "links") and section not in seen:
            raise file.error(f"the section {heading!r} is missing")


def _options(items: list[str]) -> dict[str, str]:
    return dict(item.replace('"', "").split("=", 1) for item in items if "=" in item)
