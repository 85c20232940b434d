"""The networks that come with the topohub package, by name."""

import difflib
from pathlib import Path

import networkx as nx
import topohub

from icnsim.errors import InputError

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
    numbers = {node["id"]: number for number, node in enumerate(source["nodes"])}
    # Some of SNDlib's networks are drawn on a grid of pixels, which topohub measures as degrees.
    # Gabriel graphs lie in a plane, but their lengths are meant as kilometres.
    drawn = all(value % 1 == 0 for node in source["nodes"] for value in node["pos"])
    planar = drawn or name.lower().startswith("gabriel")
    graph = nx.Graph(notes=["its positions are those of a drawing, so they give no delays"] * drawn)
    for number, node in enumerate(source["nodes"]):
        x, y = node["pos"]
        place = {"pos": (x, y)} if planar else {"longitude": x, "latitude": y}
        graph.add_node(number, **place, **({"label": node["name"]} if "name" in node else {}))
    for link in source["edges"]:
        ends = numbers[link["source"]], numbers[link["target"]]
        graph.add_edge(*ends, **({} if drawn else {"length_km": link["dist"]}))
    return graph
