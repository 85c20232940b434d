"""The networks that come with the topohub package, by name."""

import difflib
from pathlib import Path

import networkx as nx
import topohub

from icnsim.errors import InputError
from icnsim.topology.delays import FIBRE, fibre_delay_ms, is_on_earth

GROUPS = ("backbone", "caida", "gabriel", "sndlib", "topozoo")


def names() -> list[str]:
    data = Path(topohub.__file__).parent / "data"
    return sorted(p.relative_to(data).with_suffix("").as_posix() for p in data.rglob("*.json"))


def read(name: str) -> nx.Graph:
    """Routers are numbered from 0 in topohub's order, and keep their names as `label`."""
    known = {key.lower(): key for key in names()}
    if name.lower() not in known:
        close = ", ".join(known[key] for key in difflib.get_close_matches(name.lower(), known))
        raise InputError(f"unknown topology {name!r}" + (close and f" (similar: {close})"))
    source = topohub.get(known[name.lower()])
    graph = nx.Graph(notes=[f"delays come from the links' lengths, {FIBRE}"])
    numbers = {node["id"]: number for number, node in enumerate(source["nodes"])}
    geographic = all(is_on_earth(*reversed(node["pos"])) for node in source["nodes"])
    geographic &= not name.lower().startswith("gabriel")
    for number, node in enumerate(source["nodes"]):
        x, y = node["pos"]
        place = {"longitude": x, "latitude": y} if geographic else {"pos": (x, y)}
        graph.add_node(number, **place, **({"label": node["name"]} if "name" in node else {}))
    for link in source["edges"]:
        ends = numbers[link["source"]], numbers[link["target"]]
        graph.add_edge(*ends, delay_ms=fibre_delay_ms(link["dist"]))
    return graph
