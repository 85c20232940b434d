"""What the page knows of each row: its figures, its curves, its network and how it learned."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from math import isfinite
from operator import itemgetter
from typing import Any

import numpy as np
import polars as pl

from icnsim.analysis import drawing, tables
from icnsim.analysis.curves import LAST_SHARE, band_of, curves, delay_shares
from icnsim.analysis.intervals import Estimate, estimate
from icnsim.analysis.layout import MOST_DRAWN, can_draw, graph_of, links_of
from icnsim.analysis.metrics import numbers
from icnsim.analysis.plots import curve_metric
from icnsim.analysis.report.commands import command
from icnsim.analysis.report.terms import settings
from icnsim.analysis.results import Results
from icnsim.analysis.runs import Row, Run, grouped
from icnsim.analysis.tables import Labels, labelled, title
from icnsim.text import plain

MOST_POINTS = 150
MOST_GROUPS = 100
MOST_MAPS = 12  # Different networks. Laying one out can take a second.
NAME_SIZES = {"wide": 11.5 / 660, "narrow": 11 / 350}  # Pixels, over the map's width in them.
SHARES = np.append(np.linspace(0, 0.99, 199), np.linspace(0.991, LAST_SHARE, 9))
GROUP_FIGURES = ("requests", "failed", "hit_ratio", "byte_hit_ratio", "mean_delay_ms", "bytes")
ROUTER_COLUMNS = ("capacity", "lookups", "hits", "hit_ratio", "requests", "failed", "mean_delay_ms")
LINK_COLUMNS = ("delay_ms", "interest", "data", "bytes", "dropped", "utilisation", "offered_load")


@dataclass
class Details:
    """Each method gives one kind of a row's data, in values that JSON can hold."""

    results: Results
    labels: Labels
    maps: dict[Any, int] = field(default_factory=dict)  # The number of each network seen.

    def row(self, row: Row) -> dict[str, Any]:
        results, labels = self.results, self.labels
        figures = {key: _figure(row.estimate(key)) for key in figure_names(row.runs)}
        unmarked = Row(row.setting, [Run({}, None, {"oracle": row.oracle})], (), row.reference)
        shown = {
            "name": tables.name_of([row], results.compared, labels)
            or labelled(results.name, labels),
            "plain": tables.name_of([unmarked], results.compared, labels) or " ",
            "setting": {name: labelled(row.setting[name], labels) for name in results.parameters},
            "values": {name: row.setting[name] for name in results.conditions},
            "rival": tables.describe({name: row.setting[name] for name in results.compared}),
            "figures": {key: figure for key, figure in figures.items() if figure[0] is not None},
            "reference": row.reference,
            "marks": [plain(f"{mark}: {cause}") for mark, cause in row.marks.items()],
            "seeds": [run.seed for run in row.runs],
        }
        if row.reference:
            return shown
        config = row.runs[0].summary.get("config") or row.setting
        return shown | {"command": command(row)._asdict(), "settings": settings(config)}

    def groups(self, row: Row) -> dict[str, Any]:
        """The largest, each with its figures over seeds."""
        by_seed = [run.summary.get("groups", {}) for run in row.runs]
        found = {name: group for groups in by_seed for name, group in groups.items()}
        largest = sorted(found, key=lambda name: -found[name]["requests"])[:MOST_GROUPS]

        def figure(name: str, key: str) -> list[Any]:
            values = (groups.get(name, {}).get(key) for groups in by_seed)
            return _figure(estimate(value for value in values if value is not None))

        return {
            "by": title(row.runs[0].summary.get("config", {}).get("group_by") or "group"),
            "all": len(found),
            "titles": [title(key, self.labels) for key in GROUP_FIGURES],
            "rows": [[plain(n), *(figure(n, key) for key in GROUP_FIGURES)] for n in largest],
        }

    def timeline(self, row: Row) -> dict[str, Any]:
        mean, low, high, warm = curves(row, MOST_POINTS)
        edges = (mean,) if len(row.runs) == 1 else (mean, low, high)
        names = [one.name for one in mean.get_columns()[1:] if np.isfinite(one.to_numpy()).any()]
        return {
            "x": _rounded(mean.to_series(), 6),
            "along": title(mean.columns[0], self.labels),
            "usual": curve_metric(self.results, mean.columns) if names else None,
            "titles": {name: title(name, self.labels) for name in names},
            "curves": {name: [_rounded(edge[name]) for edge in edges] for name in names},
            "warm": warm,
            "caption": band_of(len(row.runs)),
        }

    def delays(self, row: Row) -> dict[str, Any]:
        delay_ms, share = delay_shares(row)
        kept = np.unique(share.searchsorted(SHARES))[: len(share)]
        return {"x": [0, *_rounded(delay_ms[kept])], "y": [0, *_rounded(share[kept])]}

    def network(self, row: Row) -> dict[str, Any]:
        """Of the first seed, by column. A large one keeps its busiest routers and links."""
        run = _with_network(row.runs[0])
        nodes, links = run.tables["nodes"], links_of(run)
        drawn = self.maps.get(self._shape(run)) if can_draw(run) else None
        names = {node: plain(label) for node, label in nodes.select("node", "label").rows()}
        counts = {"nodes": len(nodes), "links": len(links)}
        if drawn is None:
            tops = [nodes.top_k(MOST_DRAWN // 2, by=key) for key in ("lookups", "hit_ratio")]
            nodes = pl.concat(tops).unique("node", maintain_order=True)
            links = links.top_k(MOST_DRAWN, by="data")
        ends = links.select("node", "peer").rows()
        return {
            "map": drawn,
            "counts": counts,
            "nodes": {
                "name": [names[node] for node in nodes["node"]],
                "id": list(map(plain, nodes["node"])),
                "role": nodes["role"].to_list(),
                **_columns(nodes, ROUTER_COLUMNS),
            },
            "links": {
                "name": [f"{names[node]} \N{EN DASH} {names[peer]}" for node, peer in ends],
                **_columns(links, LINK_COLUMNS),
            },
        }

    def routing(self, row: Row) -> dict[str, Any]:
        """Nodes are numbered. A frame has each router's `[node, peer, Q in ms, cached]`."""
        run = row.runs[0]
        places = {name: number for number, name in enumerate(run.tables["nodes"]["node"])}
        routing = run.tables["routing"].with_columns(
            pl.col("node", "peer").replace_strict(places),
            pl.col("cached").cast(pl.Int8),
            q_ms=pl.when(pl.col("q_ms").is_finite()).then(pl.col("q_ms").round(1)),
        )
        return {
            "steps": routing.select("requests_so_far", "time_s").unique(maintain_order=True).rows(),
            "contents": [
                {
                    "name": f"{plain(one['content'][0])} (rank {one['rank'][0]} at the start)",
                    "frames": _frames(one),
                }
                for one in routing.partition_by("rank")
            ],
        }

    def drawn(self, rows: Sequence[Row]) -> Iterator[tuple[int, dict[str, Any]]]:
        """A map of each different network. `network` refers to those that were taken."""
        runs = (_with_network(row.runs[0]) for row in rows if "links" in row.runs[0].tables)
        for run in filter(can_draw, runs):
            if len(self.maps) == MOST_MAPS:
                return
            if (shape := self._shape(run)) in self.maps:
                continue
            graph = graph_of(run)
            shown, places = drawing.picture(graph), {name: at for at, name in enumerate(graph)}
            texts = [plain(label) for _, label in graph.nodes(data="label")]
            sizes = NAME_SIZES if len(graph) <= drawing.MOST_RELAXED else {}
            ends = links_of(run).select("node", "peer").rows()
            yield (
                len(self.maps),
                {
                    **shown._asdict(),
                    "points": shown.points.round(4).tolist(),
                    "links": [[places[node], places[peer]] for node, peer in ends],
                    "names": {
                        kind: [size, shown.names(texts, size)] for kind, size in sizes.items()
                    },
                },
            )
            self.maps[shape] = len(self.maps)

    def kinds(self) -> Iterator[tuple[str, str, Callable[[Row], Any], Callable[[Run], bool]]]:
        """Most wanted first: a name, words for it, its maker, and whether a run has it."""
        yield "groups", "groups", self.groups, lambda run: bool(run.summary.get("groups"))
        for kind, words, table in (
            ("network", "routers and links", "links"),
            ("timeline", "curves over time", "timeline"),
            ("delays", "distributions of delay", "delays"),
            ("routing", "routing as it is learned", "routing"),
        ):
            yield kind, words, getattr(self, kind), lambda run, table=table: table in run.tables  # type: ignore[misc]

    def _shape(self, run: Run) -> Any:
        nodes = run.tables["nodes"].select(pl.selectors.matches("^(node|label|x|y)$"))
        return tuple(nodes.rows()), tuple(run.tables["links"].select("node", "peer").rows())


def _with_network(run: Run) -> Run:
    """A stored table is read each time that it is asked for, and these are asked for often."""
    return replace(run, tables={name: run.tables[name] for name in ("nodes", "links")})


def _frames(routing: pl.DataFrame) -> list[list[Any]]:
    rows = routing.select("requests_so_far", "node", "peer", "q_ms", "cached").rows()
    return [[row[1:] for row in frame] for frame in grouped(rows, itemgetter(0)).values()]


def figure_names(runs: Sequence[Run]) -> list[str]:
    """The keys that hold a number in some run."""
    found = (key for run in runs for key, v in numbers(run.summary).items() if _is_number(v))
    return list(dict.fromkeys(found))


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)


def _figure(value: Estimate) -> list[Any]:
    """Its mean, its interval, and both as text."""
    if value.mean is None or not isfinite(value.mean):
        return [None, None, "-"]
    return [*_rounded([value.mean, value.ci95], 7), tables.number(value)]


def _rounded(values: Any, digits: int = 4) -> list[float | None]:
    """To so many digits, or to a whole number if it has more."""

    def rounded(value: float) -> float:
        return round(value) if abs(value) >= 10**digits else float(f"{value:.{digits}g}")

    return [rounded(float(v)) if v is not None and isfinite(v) else None for v in values]


def _columns(table: pl.DataFrame, names: Sequence[str]) -> dict[str, list[Any]]:
    """Those that have a value. Counts stay exact."""
    columns = (table[name] for name in names if name in table and table[name].is_not_null().any())
    return {c.name: _rounded(c, 5) if c.dtype.is_float() else c.to_list() for c in columns}
