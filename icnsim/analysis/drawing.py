"""Pictures of a network."""

from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple
from unicodedata import east_asian_width

import networkx as nx
import numpy as np
from scipy.sparse import csgraph
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from icnsim.errors import InputError
from icnsim.text import plain

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.collections import PatchCollection

MOST_RELAXED = 300
MOST_LABELLED = 60  # In characters.
SKETCHED_LETTERS = 13
PIVOTS = 30
LONGEST_NAME = 24
LETTER = 0.62  # A letter's width over its height.
SIDES = ((0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (-1, 1), (1, -1), (-1, -1))
ROUTER, CUSTODIAN, LINK = "#9ecae1", "#d55e00", "#a0a0a0"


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
            near = [places[peer] for peer in graph[name] if peer in places]
            x, y = np.mean(near, axis=0) if near else points.min(axis=0)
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


class Picture(NamedTuple):
    """Nodes' places in a box of width 1, with y upward, and the radius of their markers."""

    points: np.ndarray
    links: np.ndarray  # Pairs of the points' numbers.
    radius: float
    height: float

    def names(self, texts: Sequence[str], size: float) -> list[tuple[float, float, str]]:
        """The centres of those names, `size` high, that cover no marker and no earlier name.

        Each takes the side of its node that is farthest from other nodes and from its links.
        """
        points, radius, sides = self.points, self.radius, np.array(SIDES)
        taken = np.hstack([points, np.full(points.shape, 0.85 * radius)])
        ends, placed = np.vstack([self.links, self.links[:, ::-1]]), []
        for node, (point, text) in enumerate(zip(points, texts, strict=True)):
            text = text if len(text) <= LONGEST_NAME else f"{text[: LONGEST_NAME - 1]}…"
            letters = sum(1 + (east_asian_width(letter) in "WF") for letter in text)
            half = np.array([LETTER * letters + 0.4, 1.1]) * size / 2
            places = point + sides * (half + radius * np.where(sides.all(1), 0.8, 1.05)[:, None])
            ways = points[ends[ends[:, 0] == node, 1]] - point
            on_links = point + ways / np.hypot(*ways.T)[:, None] * (radius + size)
            others = cdist(places, np.delete(points, node, 0)).min(1, initial=4 * radius + size)
            room = others + 0.6 * cdist(places, on_links).min(1, initial=radius + size)
            for at in places[np.argsort(0.3 * size * sides.all(1) - room, kind="stable")]:
                inside = (half <= at).all() and (at + half <= [1, self.height]).all()
                if inside and (abs(taken[:, :2] - at) >= taken[:, 2:] + half).any(axis=1).all():
                    taken = np.vstack([taken, [*at, *half]])
                    placed.append((float(at[0]), float(at[1]), text))
                    break
        return placed


def picture(graph: nx.Graph) -> Picture:
    """`positions`, with crowded nodes nudged apart so that the links between them show."""
    points = np.array(list(positions(graph).values()))
    radius = min(0.105 / len(points) ** 0.5, 0.02)
    margin = np.array([0.07, 0.06])
    points -= points.min(axis=0)
    points *= (1 - 2 * margin[0]) / (points.max() or 1)
    height = max(points[:, 1].max() + 2 * margin[1], 0.3)
    points += ([1, height] - points.max(axis=0)) / 2
    points += np.random.default_rng(0).normal(0, radius / 1000, points.shape)
    gap = 5 * radius
    for _ in range(100 if len(points) <= MOST_RELAXED else 10):
        one, other = KDTree(points).query_pairs(gap, output_type="ndarray").T
        apart = points[one] - points[other]
        push = 0.3 * apart * (gap / np.hypot(*apart.T).clip(1e-9) - 1)[:, None]
        np.add.at(points, one, push)
        np.add.at(points, other, -push)
        points = points.clip(margin / 2, [1, height] - margin / 2)
    numbers = {name: number for number, name in enumerate(graph)}
    links = np.array([(numbers[u], numbers[v]) for u, v in graph.edges], int).reshape(-1, 2)
    return Picture(points, links, radius, float(height))


def draw(
    graph: nx.Graph,
    axis: Axes,
    shown: Picture | None = None,
    widths: Sequence[float] | None = None,
    **colours: Any,
) -> PatchCollection:
    """Draw on a Matplotlib axis, and give the routers' markers, which take the `colours`.

    Custodians are squares. `widths` are the links', in points. Names that have no room are left
    out.
    """
    from matplotlib import rcParams
    from matplotlib.collections import LineCollection, PatchCollection
    from matplotlib.patches import Circle, Rectangle

    points, links, radius, height = shown = shown or picture(graph)
    places = dict(zip(graph, points, strict=True))
    segments = list(points[links])
    thin = min(60 * radius, 1)
    axis.add_collection(LineCollection(segments, colors=LINK, linewidths=widths or thin, zorder=1))
    circles = []
    for name, role in graph.nodes(data="role"):
        if role == "custodian":
            half = max(radius, 0.01)
            axis.add_patch(
                Rectangle(places[name] - half, 2 * half, 2 * half, fc=CUSTODIAN, zorder=3)
            )
        else:
            circles.append(Circle(places[name], radius))
    colours = colours or {"facecolors": ROUTER}
    routers = PatchCollection(circles, edgecolors="#333", linewidths=thin / 2, zorder=2, **colours)
    axis.add_collection(routers)
    axis.set(xlim=(0, 1), ylim=(0, height), aspect="equal")
    axis.set_axis_off()
    axis.apply_aspect()
    size = 0.8 * rcParams["font.size"]
    width = 72 * axis.bbox.width / axis.figure.dpi
    names = [plain(node.get("label", name)) for name, node in graph.nodes(data=True)]
    halo = {"facecolor": "white", "alpha": 0.7, "pad": 0, "linewidth": 0}
    for x, y, text in shown.names(names, size / width) if len(graph) <= MOST_RELAXED else ():
        axis.text(x, y, text, ha="center", va="center", size=size, parse_math=False, bbox=halo)
    return routers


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
        text = plain(graph.nodes[name].get("label", name)) if len(graph) <= MOST_LABELLED else "o"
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
