"""Matplotlib plots of results. Each draws on the axis given, or on a new one, and returns it."""

from collections.abc import Sequence
from itertools import cycle, product
from statistics import fmean
from typing import Any

import numpy as np
import polars as pl
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.ticker import NullLocator

from icnsim.analysis.drawing import LINK, draw
from icnsim.analysis.intervals import Estimate, estimate
from icnsim.analysis.layout import graph_of
from icnsim.analysis.results import Results
from icnsim.analysis.runs import Row, Run, by_seed, grouped, values_of
from icnsim.analysis.tables import name_of, plain, title
from icnsim.errors import InputError

MOST_NAMED = 16  # Lines in a legend.
WIDEST_LINK = 10
SHARES = (0.01, 0.1, 1)  # Of the busiest link's load, in the legend.
LAST_SHARE = 0.999  # The delay axis ends a little past this quantile.


def against(
    results: Results, parameter: str, axis: Axes | None = None, metric: str | None = None
) -> Axes:
    """A metric over a swept parameter, with 95% intervals and a line for each compared value.

    Other swept parameters are averaged over: pick one value of each with `results.where`.
    """
    results.require(parameter)
    metric = metric or results.headline
    rows = [row for row in results.rows if by_seed(row.runs, metric)]
    if not rows:
        raise InputError(f"no run has a figure for {metric!r}")
    axis = axis or _new_axis()
    series = [name for name in results.compared if name != parameter]
    others = results.varying([name for name in results.conditions if name != parameter])
    cells = len({values_of(run.setting, others) for run in results.runs})
    values = list(dict.fromkeys(run.setting[parameter] for run in results.runs))
    numeric = all(type(value) in (int, float) for value in values)
    values = sorted(values) if numeric else values
    places = np.array(values if numeric else range(len(values)), float)

    rows = [row for row in rows if series or not row.reference]
    lines = grouped(rows, lambda row: (row.reference, values_of(row.setting, series)))
    handles = []
    for index, (own, style) in enumerate(zip(lines.values(), _styles(), strict=False)):
        at = grouped(own, lambda row: row.setting[parameter])
        found = [_averaged(at.get(value, []), cells, metric) for value in values]
        mean, ci95 = np.array(found, float).T
        style |= {"marker": "o", "markersize": 4}
        if own[0].reference:
            style |= {"linestyle": ":", "marker": "x"}
        shift = 0 if numeric else 0.4 * ((index + 0.5) / len(lines) - 0.5)
        style |= {} if numeric else {"linestyle": "none"}
        handles.append(axis.errorbar(places + shift, mean, ci95, capsize=3, **style).lines[0])
    if numeric:
        _number_axis(axis, places)
    else:
        of_value = grouped(rows, lambda row: row.setting[parameter])
        own_rows = parameter in results.compared and not series
        names = [
            name_of(of_value[v], [parameter]) if own_rows and v in of_value else v for v in values
        ]
        slanted: dict[str, Any] = {"rotation": 25, "ha": "right", "rotation_mode": "anchor"}
        crowded = sum(len(str(name)) for name in names) > 40
        axis.set_xticks(places, map(literal, names), **(slanted if crowded else {}))
        axis.set_xlim(-0.5, len(values) - 0.5)
    averaged = f", averaged over {', '.join(map(title, others))}" if others else ""
    _finish(axis, title(parameter) + averaged, title(metric))
    if series or (numeric and any(row.marks or row.failure_ratio for row in rows)):
        _legend(axis, handles, [name_of(own, series) for own in lines.values()])
    return axis


def timeline(results: Results, axis: Axes | None = None, metric: str | None = None) -> Axes:
    """The learning curve of each setting: the mean over seeds, in its 95% interval."""
    rows, axis = _rows_with(results, "timeline"), axis or _new_axis()
    first = rows[0].runs[0].tables["timeline"]
    x = first.columns[0]
    y = metric or next(
        m for m in (*results.metrics, "mean_delay_ms", first.columns[1]) if m in first.columns
    )
    if y not in first.columns:
        raise InputError(f"the timeline has no {y!r} (it has: {', '.join(first.columns)})")
    handles = []
    for row, style in zip(rows, _styles(), strict=False):
        curves = [
            run.tables["timeline"].select(x=pl.col(x), y=pl.col(y)).cast(pl.Float64)
            for run in row.runs
        ]
        points = pl.concat(curve.with_row_index() for curve in curves)
        points = points.group_by("index", maintain_order=True).agg(
            pl.col("x").mean(), pl.col("y").fill_nan(None).drop_nulls()
        )
        mean, ci95 = np.array([estimate(ys) for ys in points["y"]], float).reshape(-1, 2).T
        handles += axis.plot(points["x"], mean, linewidth=1.4, **style)
        band = {"color": style["color"], "alpha": 0.15, "linewidth": 0}
        curves_only = axis.dataLim.frozen()  # The wide band of few seeds would flatten the curves.
        axis.fill_between(points["x"], mean - ci95, mean + ci95, **band)
        axis.dataLim.set(curves_only)
    names = [name_of([row], results.naming) for row in rows]
    if "warmup" in first.columns and first["warmup"].any():
        end = first.filter("warmup")[x][-1]
        handles.append(axis.axvline(end, color="grey", linestyle=":", linewidth=1))
        names.append("end of warm-up")
    _finish(axis, title(x), title(y))
    _legend(axis, handles, names)
    return axis


def delay_cdf(results: Results, axis: Axes | None = None) -> Axes:
    """For each setting, the share of served requests, of all seeds, within a given delay."""
    rows, axis = _rows_with(results, "delays"), axis or _new_axis()
    handles, end_ms = [], 0.0
    for row, style in zip(rows, _styles(), strict=False):
        bins = pl.concat(run.tables["delays"] for run in row.runs).sort("delay_ms")
        delay_ms, share = bins["delay_ms"], bins["requests"].cum_sum() / bins["requests"].sum()
        handles += axis.step([0, *delay_ms], [0, *share], where="post", linewidth=1.4, **style)
        end_ms = max([end_ms, *delay_ms.filter(share >= LAST_SHARE).head(1)])
    end_ms = end_ms or 1
    axis.set(xlim=(-0.02 * end_ms, 1.05 * end_ms), ylim=(0, 1.02))
    _finish(axis, "delay (ms)", "share of served requests")
    _legend(axis, handles, [name_of([row], results.naming) for row in rows])
    return axis


def network(run: Run, axis: Axes | None = None, like: Sequence[Run] = ()) -> Axes:
    """Routers coloured by hit ratio, and links as wide as the square root of their load.

    The scales also cover the runs in `like`, so that pictures of them can be compared.
    """
    if "links" not in run.tables:
        raise InputError("this run has no network to draw")
    graph, axis = graph_of(run), axis or _new_axis()
    busiest = max(map(_busiest_link, (run, *like))) or 1
    places = graph.nodes(data="pos")
    segments = [(places[node], places[peer]) for node, peer in graph.edges]
    widths = [WIDEST_LINK * (data / busiest) ** 0.5 for *_, data in graph.edges(data="data")]
    axis.add_collection(LineCollection(segments, colors=LINK, linewidths=widths, zorder=1))
    ratios = {name: ratio or 0 for name, ratio in graph.nodes(data="hit_ratio")}
    draw(graph, axis, ratios, "hits per look-up")
    highest = (
        pl.concat(one.tables["nodes"].select("hit_ratio") for one in (run, *like)).max().item()
    )
    for collection in axis.collections:
        if collection.get_array() is not None:
            collection.set_clim(0, highest or 1)
    samples = [Line2D([], [], color=LINK, linewidth=WIDEST_LINK * share**0.5) for share in SHARES]
    names = [f"{share * busiest:,.0f}" for share in SHARES]
    where: dict[str, Any] = {"loc": "upper center", "bbox_to_anchor": (0.5, 0)}
    axis.legend(samples, names, title="Data packets", ncols=3, frameon=False, **where)
    return axis


def literal(text: Any) -> str:
    """Matplotlib would typeset what stands between dollar signs."""
    return plain(text).replace("$", r"\$")


def _busiest_link(run: Run) -> int:
    ends = pl.concat_list("node", "peer").list.sort()
    return (
        run.tables["links"].group_by(ends).agg(pl.col("data").sum()).select(pl.max("data")).item()
    )


def _averaged(rows: list[Row], cells: int, metric: str) -> Estimate:
    """Over the rows, seed by seed. Missing runs would bias that, so only whole seeds count."""
    if len(rows) < cells:
        return Estimate()
    figures = [by_seed(row.runs, metric) for row in rows]
    seeded = [set(own) for own in figures if None not in own] or [{None}]
    return estimate(
        fmean(own[seed if seed in own else None] for own in figures)
        for seed in set.intersection(*seeded)
    )


def _rows_with(results: Results, table: str) -> list[Row]:
    rows = [row for row in results.rows if all(table in run.tables for run in row.runs)]
    if not rows:
        raise InputError(f"these results have no {table} table")
    return rows


def _styles() -> Any:
    colours = rcParams["axes.prop_cycle"].by_key().get("color", ["black"])
    pairs = cycle(product(("-", "--", "-."), colours))
    return ({"linestyle": dashes, "color": colour} for dashes, colour in pairs)


def _new_axis() -> Axes:
    from matplotlib import pyplot

    return pyplot.figure(layout="constrained").add_subplot()


def _number_axis(axis: Axes, places: np.ndarray) -> None:
    """Logarithmic if the values lie nearer to a geometric series than to an arithmetic one."""
    if len(places) > 2 and places[0] > 0 and places[-1] >= 8 * places[0]:
        steps, ratios = np.diff(places), np.diff(np.log(places))
        if ratios.std() / ratios.mean() < steps.std() / steps.mean():
            axis.set_xscale("log")
            axis.xaxis.set_minor_locator(NullLocator())
    if len(places) <= 8:
        axis.set_xticks(places, [f"{place:,g}" for place in places])


def _finish(axis: Axes, x: str, y: str) -> None:
    axis.set(xlabel=literal(x), ylabel=literal(y))
    axis.spines[["top", "right"]].set_visible(False)
    axis.grid(axis="y", alpha=0.3)


def _legend(axis: Axes, handles: list[Any], names: list[str]) -> None:
    heading = f"first {MOST_NAMED} of {len(names)}" if len(names) > MOST_NAMED else None
    if any(names):
        labels = map(literal, names[:MOST_NAMED])
        axis.legend(handles[:MOST_NAMED], labels, title=heading, fontsize="small", framealpha=0.7)
