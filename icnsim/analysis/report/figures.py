"""Which figures a report has. Their number is bounded, however large the study."""

import io
import re
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from math import ceil
from typing import Any, NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from icnsim.analysis import plots
from icnsim.analysis.layout import can_draw
from icnsim.analysis.results import Results
from icnsim.analysis.runs import by_seed, grouped
from icnsim.analysis.tables import describe, name_of, title

MOST_PANELS = 6
MOST_NETWORKS = 9
UNDATED: dict[str, Any] = {"png": None, "svg": {"Date": None}, "pdf": {"CreationDate": None}}


class Section(NamedTuple):
    title: str
    text: str
    figures: list[tuple[str, str, Figure]]  # Each with its file's name and its caption.


def sections(results: Results) -> Iterator[Section]:
    if not results.runs:
        return
    if figures := list(_against(results)):
        text = "Bars are 95% intervals over seeds, where there are several."
        yield Section(title(results.headline).capitalize(), text, figures)
    parts = _split(results, results.conditions)
    some = {name: _first_rows(part) for name, part in list(parts.items())[:MOST_PANELS]}
    shown, settings = sum(map(_settings, some.values())), _settings(results)
    cut = f" These are {shown:,} of the {settings:,} settings." if shown < settings else ""
    for table, name, heading, plot, text in (
        ("timeline", "over-time", "Learning curves", plots.timeline, "Means, with 95% intervals."),
        ("delays", "delay-cdf", "Delay distribution", plots.delay_cdf, "All seeds together."),
    ):
        having = {k: part for k, part in some.items() if any(table in r.tables for r in part.runs)}
        if having:
            yield Section(heading, text + cut, [(name, heading, _panels(having, plot))])
    condition, first = next(iter(parts.items()))
    if figures := list(_networks(first)):
        text = "Each on its first seed. The square is a custodian."
        yield Section("The network", f"{text} Here {condition}." if condition else text, figures)


def picture(figure: Figure, format: str) -> bytes:
    """The same figure gives the same bytes."""
    settings: Any = {"svg.fonttype": "none", "svg.hashsalt": "icnsim", "pdf.fonttype": 42}
    with matplotlib.rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure.savefig(buffer := io.BytesIO(), format=format, dpi=130, metadata=UNDATED[format])
    figure.set_layout_engine("none")  # It is laid out now, and doing so is most of the cost.
    return buffer.getvalue()


def _against(results: Results) -> Iterator[tuple[str, str, Figure]]:
    conditions = results.varying(results.conditions)
    for parameter in results.varying(results.parameters):
        is_text = any(isinstance(run.setting[parameter], str) for run in results.runs)
        if parameter in results.compared and is_text and conditions:
            continue  # Its values are the lines of the other figures.
        parts = _split(results, [name for name in conditions if name != parameter])
        parts = parts if len(parts) <= MOST_PANELS else {"": results}
        parts = {name: part for name, part in parts.items() if by_seed(part.runs, part.headline)}
        if parts:
            figure = _panels(parts, partial(_plot_against, parameter))
            name = re.sub(r"[\W_]", "-", parameter)
            yield f"by-{name}", f"{title(results.headline)} by {title(parameter)}", figure


def _plot_against(parameter: str, results: Results, axis: Axes) -> Axes:
    return plots.against(results, parameter, axis)


def _networks(results: Results) -> Iterator[tuple[str, str, Figure]]:
    rows = [row for row in results.rows if can_draw(row.runs[0])][:MOST_NETWORKS]
    for number, row in enumerate(rows, 1):
        figure, caption = Figure((6.4, 5.4), layout="constrained"), name_of([row], results.compared)
        axis = plots.network(row.runs[0], figure.add_subplot(), [other.runs[0] for other in rows])
        axis.set_title(plots.literal(caption))
        yield f"network-{number}", caption or "The network", figure


def _split(results: Results, parameters: list[str]) -> dict[str, Results]:
    varying = results.varying(parameters)
    parts = grouped(results.runs, lambda run: describe({n: run.setting[n] for n in varying}))
    return {name: replace(results, runs=runs) for name, runs in parts.items()}


def _settings(results: Results) -> int:
    return sum(not row.reference for row in results.rows)


def _first_rows(results: Results) -> Results:
    rows = [row for row in results.rows if not row.reference][: plots.MOST_NAMED]
    return replace(results, runs=[run for row in rows for run in row.runs])


def _panels(parts: dict[str, Results], plot: Callable[[Results, Axes], Axes]) -> Figure:
    columns = 2 if len(parts) == 4 else min(len(parts), 3)
    rows = ceil(len(parts) / columns)
    size = (7.5, 4.2) if len(parts) == 1 else (4.2 * columns, 3.5 * rows)
    figure = Figure(size, layout="constrained")
    for index, (name, part) in enumerate(parts.items(), 1):
        axis = plot(part, figure.add_subplot(rows, columns, index))
        axis.set_title(plots.literal(name), fontsize="medium")
    return figure
