"""Pictures of a network."""

from collections.abc import Hashable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import networkx as nx
import numpy as np
from scipy.sparse import csgraph

from icnsim.analysis.tables import plain
from icnsim.errors import InputError

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.collections import PathCollection

MOST_RELAXED = 300
MOST_LABELLED = 60
SKETCHED_LETTERS = 10
PIVOTS = 30
ROUTER, CUSTODIAN, LINK = "#9ecae1", "#e6550d", "#b0b0b0"


def positions(graph: nx.Graph) -> dict[Hashable, tuple[float, float]]:
    """Each node's place, on equal scales with y upward. The same graph gives the same places.

    It is a map if most nodes have `latitude` and `longitude`, or else `pos`. Other graphs are
    laid out by hop distance.
    """
    places = _given_places(graph)
    if 2 * len(places) > len(graph) and 2 * len(set(places.values())) > len(places):
        return _with_the_rest(graph, places)
    parts = sorted(nx.connected_components(graph), key=len, reverse=True)
    order = {name: index for index, name in enumerate(graph)}
    places = {}
    left = top = row_height = 0.0
    for part in parts:  # In rows, each in a square whose area follows its size.
        names, side = sorted(part, key=order.__getitem__), len(part) ** 0.5
        if left + side > 1.5 * len(graph) ** 0.5:
            left, top, row_height = 0.0, top - row_height, 0.0
        points = _by_hops(graph, names)
        points = (points - points.min(axis=0)) / (np.ptp(points, axis=0).max() or 1) * side
        places |= dict(
            zip(names, map(tuple, (points + np.array([left, top - side])).tolist()), strict=True)
        )
        left, row_height = left + side + 1, max(row_height, side + 1)
    return {name: places[name] for name in graph}


def _given_places(graph: nx.Graph) -> dict[Hashable, tuple[float, float]]:
    north = nx.get_node_attributes(graph, "latitude")
    if not north:
        given = nx.get_node_attributes(graph, "pos").items()
        pairs = {name: at for name, at in given if isinstance(at, tuple | list | np.ndarray)}
        return {name: (float(at[0]), float(at[1])) for name, at in pairs.items() if len(at) == 2}
    east = np.array([graph.nodes[name]["longitude"] for name in north])
    east = min(east, east % 360, key=np.ptp)  # A Pacific network stays in one piece.
    east = east * np.cos(np.radians(np.mean(list(north.values()))))
    return {name: (float(x), float(north[name])) for name, x in zip(north, east, strict=True)}


def _with_the_rest(
    graph: nx.Graph, places: dict[Hashable, tuple[float, float]]
) -> dict[Hashable, tuple[float, float]]:
    """A node without a place goes beside its neighbours."""
    points = np.array(list(places.values()))
    step = 0.05 * np.ptp(points, axis=0).max()
    reached = [name for layer in nx.bfs_layers(graph, list(places)) for name in layer]
    for index, name in enumerate(dict.fromkeys([*reached, *graph])):
        if name not in places:
            near = [places[peer] for peer in graph[name] if peer in places] or [points.min(axis=0)]
            x, y = np.mean(near, axis=0)
            angle = 2.4 * index  # The golden angle keeps siblings apart.
            places[name] = (float(x + step * np.cos(angle)), float(y + step * np.sin(angle)))
    return {name: places[name] for name in graph}


def _by_hops(graph: nx.Graph, names: list[Hashable]) -> np.ndarray:
    """Pivot MDS (Brandes and Pich, 2006) of one component; a small one is then relaxed."""
    if len(names) < 3:
        return np.array([[index, 0.0] for index in range(len(names))])
    links = nx.to_scipy_sparse_array(graph, names, weight=None)
    pivots = np.linspace(0, len(names) - 1, min(PIVOTS, len(names))).astype(int)
    squares = csgraph.shortest_path(links, "D", unweighted=True, indices=pivots).T ** 2
    squares -= squares.mean(axis=0)
    squares -= squares.mean(axis=1, keepdims=True)
    vectors, values, _ = np.linalg.svd(squares, full_matrices=False)
    points = vectors[:, :2] * np.sqrt(values[:2])
    # Nodes with the same neighbours would coincide.
    points = points / np.ptp(points) + np.random.default_rng(0).normal(0, 0.005, points.shape)
    if len(names) > MOST_RELAXED:
        return points
    numbered = nx.from_scipy_sparse_array(links)
    return np.array(list(nx.kamada_kawai_layout(numbered, pos=dict(enumerate(points))).values()))


def draw(
    graph: nx.Graph, axis: "Axes", values: Mapping[Hashable, float] | None = None, label: str = ""
) -> None:
    """Draw on a Matplotlib axis. Custodians are squares. `values` colour the routers, with a
    colour bar called `label`."""
    from matplotlib.collections import LineCollection

    places = positions(graph)
    size = float(np.clip(8000 / len(graph), 3, 260))
    segments = [(places[u], places[v]) for u, v in graph.edges]
    axis.add_collection(LineCollection(segments, colors=LINK, linewidths=min(size / 20 + 0.1, 1)))
    custodians = [name for name, role in graph.nodes(data="role") if role == "custodian"]
    routers = [name for name, role in graph.nodes(data="role") if role != "custodian"]

    def scatter(names: list[Hashable], **style: Any) -> "PathCollection":
        x, y = np.array([places[name] for name in names]).reshape(-1, 2).T
        return axis.scatter(x, y, linewidths=0.4, zorder=2, **style)

    if values is None:
        scatter(routers, s=size, color=ROUTER if len(graph) <= MOST_LABELLED else "#3182bd")
    else:
        shades = [values.get(name, values.get(str(name), 0)) for name in routers]
        dots = scatter(routers, s=size, c=shades, cmap="summer_r", edgecolors="grey")
        axis.figure.colorbar(dots, ax=axis, label=label, shrink=0.7)
    scatter(custodians, s=max(size, 30), color=CUSTODIAN, marker="s")
    if len(graph) <= MOST_LABELLED:
        for name, (x, y) in places.items():
            text = plain(graph.nodes[name].get("label", name))[:24]
            axis.text(x, y, text, ha="center", va="center", size=7, parse_math=False)
    axis.set_aspect("equal", adjustable="datalim")
    axis.margins(0.06)
    axis.set_axis_off()


def sketch(graph: nx.Graph, width: int = 78, height: int = 24) -> str:
    """The network in characters, which are taken to be twice as high as wide."""
    points = np.array(list(positions(graph).values())) * [2, -1]
    points -= points.min(axis=0)
    points /= (points.max(axis=0) / [width - 1, height - 1]).max() or 1
    at = dict(zip(graph, points.round().astype(int), strict=True))
    cells = np.full((height, width + SKETCHED_LETTERS), " ")
    for u, v in graph.edges:
        x, y = np.linspace(at[u], at[v], abs(at[u] - at[v]).max() + 1).round().astype(int).T
        cells[y, x] = "."
    for name, (x, y) in at.items():
        text = plain(name) if len(graph) <= MOST_LABELLED else "o"
        letters = list(text[:SKETCHED_LETTERS])
        if set(cells[y, max(x - 1, 0) : x + len(letters) + 1]) <= {" ", "."}:
            cells[y, x : x + len(letters)] = letters
    return "\n".join("".join(row).rstrip() for row in cells).rstrip()


def save_drawing(graph: nx.Graph, path: Path) -> None:
    from matplotlib.figure import Figure

    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"{path}: the name of a drawing must end in .png, .svg or .pdf")
    figure = Figure((10, 7.5), dpi=120, layout="constrained")
    draw(graph, figure.subplots())
    try:
        figure.savefig(path)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None
