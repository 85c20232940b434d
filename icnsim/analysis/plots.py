"""Matplotlib plots of results. Each draws on the axis given, or on a new one, and returns it.

`labels` gives your own words for schemes, parameters and metrics. For panels side by side, `among`
is the results that they are all part of: a scheme then has one style and one name in all of them.
"""

import textwrap
from collections.abc import Iterator, Sequence
from itertools import cycle
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, LogLocator, MaxNLocator, NullLocator

from icnsim.analysis.curves import LAST_SHARE, curves, delay_shares
from icnsim.analysis.drawing import CUSTODIAN, LINK, Picture, draw
from icnsim.analysis.intervals import Estimate, estimate
from icnsim.analysis.layout import graph_of, links_of
from icnsim.analysis.results import Results
from icnsim.analysis.runs import Row, Run, by_seed, grouped, values_of
from icnsim.analysis.tables import Labels, labelled, name_of, title
from icnsim.errors import InputError
from icnsim.text import plain

MOST_NAMED = 16  # Lines in a legend.
MOST_POINTS = 1000
WIDEST_LINK = 6
SHARES = (0.01, 0.1, 1)  # Of the busiest link's load, in the legend.
MARKERS = "os^Dv<>Pph*"  # With the dashes, they tell lines apart in greyscale.
DASHES = ("-", "--", "-.", (0, (4, 1, 1, 1, 1, 1)), (0, (7, 2)))


class Line(NamedTuple):
    rows: list[Row]
    style: dict[str, Any]  # With its label.


def against(
    results: Results,
    parameter: str,
    axis: Axes | None = None,
    metric: str | None = None,
    *,
    labels: Labels = None,
    among: Results | None = None,
) -> Axes:
    """A metric over a swept parameter, with 95% intervals and a line for each compared value.

    Other swept parameters are averaged over: pick one value of each with `results.where`. A point
    that cannot be ranked is hollow.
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
    values = list(dict.fromkeys(run.setting[parameter] for run in (among or results).runs))
    numeric = all(type(value) in (int, float) for value in values)
    values = sorted(values) if numeric else values
    places = np.array(values if numeric else range(len(values)), float)

    rows = [row for row in rows if series or not row.reference]
    lines = list(_lines(rows, (among or results).rows, series, labels))
    handles = []
    for index, (own, style) in enumerate(lines):
        at = grouped(own, lambda row: row.setting[parameter])
        found = [_averaged(at.get(value, []), cells, metric) for value in values]
        mean, ci95 = np.array(found, float).T
        x = places if numeric else places + 0.5 * ((index + 0.5) / len(lines) - 0.5)
        style |= {} if numeric else {"linestyle": "none"}
        handles += axis.plot(x, mean, **style)
        axis.errorbar(x, mean, ci95, fmt="none", ecolor=style["color"], capsize=2, elinewidth=0.8)
        marked = [any(row.marks for row in at.get(value, ())) for value in values]
        hollow: dict[str, Any] = {"linestyle": "none", "markerfacecolor": "white", "label": None}
        axis.plot(x[marked], mean[marked], **style | hollow)
    if numeric:
        _number_axis(axis, places)
    else:
        of_value = grouped(rows, lambda row: row.setting[parameter])
        own_rows = parameter in results.compared and not series
        prefix = f"{labelled(parameter, labels)}="
        names = [
            name_of(of_value[v], [parameter], labels).removeprefix(prefix)
            if own_rows and v in of_value
            else labelled(v, labels)
            for v in values
        ]
        slanted: dict[str, Any] = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"}
        crowded = len(names) * max(map(len, names)) > 0.8 * _letters_across(axis)
        axis.set_xticks(places, [literal(name, 24) for name in names], **slanted if crowded else {})
        axis.set_xlim(-0.5, len(values) - 0.5)
    averaged = f", averaged over {', '.join(title(n, labels) for n in others)}" if others else ""
    named = series or (numeric and any(row.marks or row.failure_ratio for row in rows))
    _finish(axis, title(parameter, labels) + averaged, title(metric, labels), handles * bool(named))
    return axis


def timeline(
    results: Results,
    axis: Axes | None = None,
    metric: str | None = None,
    *,
    labels: Labels = None,
    among: Results | None = None,
) -> Axes:
    """The learning curve of each setting: the mean over seeds, in a band.

    The band is the 95% interval, or with fewer than five seeds their range.
    """
    rows, axis = _rows_with(results, "timeline"), axis or _new_axis()
    columns = rows[0].runs[0].tables["timeline"].columns
    x, y = columns[0], metric or curve_metric(results, columns)
    if y not in columns:
        raise InputError(f"the timeline has no {y!r} (it has: {', '.join(columns)})")
    handles, warm = [], 0.0
    for index, ((row,), style) in enumerate(_curve_lines(rows, results, among, labels)):
        mean, low, high, end = curves(row, MOST_POINTS)
        every = max(len(mean) // 6, 1)
        handles += axis.plot(
            mean[x], mean[y], markevery=(index * every // len(rows), every), **style
        )
        curves_only = axis.dataLim.frozen()  # A wide band would flatten the curves.
        axis.fill_between(mean[x], low[y], high[y], color=style["color"], alpha=0.15, linewidth=0)
        axis.dataLim.set(curves_only)
        warm = max(warm, end or 0)
    if warm:
        style = {"color": "grey", "linestyle": ":", "linewidth": 1, "label": "end of warm-up"}
        handles.append(axis.axvline(warm, **style))
    _finish(axis, title(x, labels), title(y, labels), handles)
    return axis


def curve_metric(results: Results, columns: Sequence[str]) -> str:
    """The column of a timeline that is shown unless another is asked for."""
    return next(name for name in (*results.metrics, "mean_delay_ms", columns[1]) if name in columns)


def delay_cdf(
    results: Results,
    axis: Axes | None = None,
    *,
    labels: Labels = None,
    among: Results | None = None,
) -> Axes:
    """For each setting, the share of served requests, of all seeds, within a given delay."""
    rows, axis = _rows_with(results, "delays"), axis or _new_axis()
    handles, end_ms = [], 0.0
    for index, ((row,), style) in enumerate(_curve_lines(rows, results, among, labels)):
        delay_ms, share = delay_shares(row)
        # Markers go by share, since most of the bins lie in the tail.
        marked = 1 + share.searchsorted((np.arange(5) + (index + 0.5) / len(rows)) / 5)
        style["markevery"] = [at for at in marked.tolist() if at <= len(share)]
        handles += axis.step([0, *delay_ms], [0, *share], where="post", **style)
        end_ms = max([end_ms, *delay_ms[share >= LAST_SHARE][:1]])
    end_ms = max(1.05 * end_ms, 0 if axis.get_autoscalex_on() else axis.get_xlim()[1]) or 1
    axis.set(xlim=(-0.02 * end_ms, end_ms), ylim=(0, 1.03))
    _finish(axis, title("delay_ms", labels), "share of served requests", handles)
    return axis


def network(
    run: Run, axis: Axes | None = None, like: Sequence[Run] = (), shown: Picture | None = None
) -> Axes:
    """Routers shaded by hit ratio, and links as wide as the square root of their load.

    The scales also cover the runs in `like`, so that pictures of them can be compared.
    """
    if "links" not in run.tables:
        raise InputError("this run has no network to draw")
    graph, axis, runs = graph_of(run), axis or _new_axis(), (run, *like)
    busiest = max(links_of(one)["data"].to_numpy().max() for one in runs) or 1
    widths = [max(WIDEST_LINK * (n / busiest) ** 0.5, 0.2) for *_, n in graph.edges(data="data")]
    ratios = [_hit_ratios(one) for one in runs]
    scale = Normalize(0, max(map(max, ratios)) or 1)
    routers = draw(graph, axis, shown, widths, array=ratios[0], cmap="Blues", norm=scale)
    bar = axis.inset_axes((1.03, 0.1, 0.025, 0.65))
    axis.figure.colorbar(routers, bar, ticks=MaxNLocator(3), format="%g")
    bar.set_title("hits per\nlook-up", fontsize="small", loc="left")
    samples = [Line2D([], [], color=LINK, linewidth=WIDEST_LINK * share**0.5) for share in SHARES]
    samples.append(Line2D([], [], color=CUSTODIAN, marker="s", linestyle="none"))
    names = [*(f"{share * busiest:,.0f}" for share in SHARES), "custodian"]
    names[-2] += " Data packets"
    where: dict[str, Any] = {"loc": "upper center", "bbox_to_anchor": (0.55, 0), "ncols": 2}
    axis.legend(samples, names, frameon=False, fontsize="small", **where)
    return axis


def literal(text: Any, width: int = 1000) -> str:
    """In lines of that many letters. Matplotlib would typeset what stands between dollar signs."""
    return textwrap.fill(plain(text), width, max_lines=4, placeholder="…").replace("$", r"\$")


def _letters_across(axis: Axes) -> int:
    return max(int(72 * axis.bbox.width / axis.figure.dpi / (0.56 * rcParams["font.size"])), 12)


def _hit_ratios(run: Run) -> list[float]:
    routers = run.tables["nodes"].filter(pl.col("role") != "custodian")
    return routers["hit_ratio"].fill_null(0).to_list()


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


def _lines(
    rows: Sequence[Row], all_rows: Sequence[Row], series: Sequence[str], labels: Labels
) -> Iterator[Line]:
    """A line for each value of `series` in `rows`, styled and named as among `all_rows`."""

    def key(row: Row) -> tuple[Any, ...]:
        return row.reference, values_of(row.setting, series)

    own = grouped(rows, key)
    colours = rcParams["axes.prop_cycle"].by_key().get("color", ["black"])
    looks = zip(cycle(colours), cycle(MARKERS), cycle(DASHES))
    for (value, alike), look in zip(grouped(all_rows, key).items(), looks, strict=False):
        style = dict(zip(("color", "marker", "linestyle"), look, strict=True))
        if alike[0].reference:
            style |= {"color": "#666666", "linestyle": ":", "fillstyle": "none", "linewidth": 0.8}
            style["zorder"] = 1.8  # Under the schemes.
        if value in own:
            label = literal(name_of(alike, series, labels), 44)
            yield Line(own[value], style | {"markersize": 4, "label": label})


def _curve_lines(
    rows: list[Row], results: Results, among: Results | None, labels: Labels
) -> Iterator[Line]:
    return _lines(rows, (among or results).rows, results.naming, labels)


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
            subs = (1, 2, 5) if places[-1] <= 300 * places[0] else (1,)
            axis.xaxis.set_major_locator(LogLocator(subs=subs))
    if len(places) <= 8:
        axis.set_xticks(places)
    axis.xaxis.set_major_formatter(EngFormatter(sep="") if places[-1] >= 1e5 else "{x:,g}")


def _finish(axis: Axes, x: str, y: str, handles: list[Any]) -> None:
    """The legend goes beside the axis, where it covers nothing."""
    axis.set(xlabel=literal(x, 50), ylabel=literal(y, 40))
    axis.spines[["top", "right"]].set_visible(False)
    axis.grid(axis="y", alpha=0.3)
    names = [handle.get_label() for handle in handles]
    if named := [pair for pair in zip(handles, names, strict=True) if pair[1][:6] != "_child"]:
        heading = f"first {MOST_NAMED} of {len(named)}" if len(named) > MOST_NAMED else None
        where: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1), "handlelength": 3}
        shown = zip(*named[:MOST_NAMED], strict=True)
        axis.legend(*shown, title=heading, fontsize="small", frameon=False, **where)
