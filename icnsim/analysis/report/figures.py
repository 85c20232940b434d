"""A report's figures, made for a paper. Their number is bounded, however large the study."""

import io
import re
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from math import ceil
from typing import Any, NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from icnsim.analysis import plots
from icnsim.analysis.curves import band_of
from icnsim.analysis.drawing import picture
from icnsim.analysis.layout import can_draw, graph_of
from icnsim.analysis.results import Results
from icnsim.analysis.runs import by_seed, grouped
from icnsim.analysis.tables import Labels, labelled, name_of, title

MOST_PANELS = 6
MOST_NETWORKS = 9
UNDATED: dict[str, Any] = {"png": None, "svg": {"Date": None}, "pdf": {"CreationDate": None}}
# Okabe and Ito's, which readers with any colour vision tell apart, but for their yellow.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#000000", "#d55e00", "#56b4e9")
STYLE: Any = {
    "font.size": 8,
    "axes.titlesize": 8,
    "lines.linewidth": 1.1,
    "axes.prop_cycle": cycler("color", COLOURS),
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "icnsim",
    "pdf.fonttype": 42,
}


class Saved(NamedTuple):
    name: str
    caption: str
    files: dict[str, bytes]  # By format.


@dataclass(frozen=True)
class Figures:
    results: Results
    labels: Labels
    width_in: float

    def saved(self, formats: set[str]) -> list[Saved]:
        """The same results give the same bytes."""
        with matplotlib.rc_context(STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing from")
            return [
                Saved(name, caption, {format: _save(figure, format) for format in sorted(formats)})
                for name, caption, figure in self.drawn()
            ]

    def drawn(self) -> Iterator[tuple[str, str, Figure]]:
        """Each with its file's name and its caption."""
        if self.results.runs:
            yield from self._against()
            yield from self._curves()
            yield from self._networks()

    def _against(self) -> Iterator[tuple[str, str, Figure]]:
        results = self.results
        conditions = results.varying(results.conditions)
        remark = " Bars are 95% intervals over seeds." * (self._seeds() > 1)
        remark += " Hollow points are marked." * any(row.marks for row in results.rows)
        for parameter in results.varying(results.parameters):
            is_text = any(isinstance(run.setting[parameter], str) for run in results.runs)
            if parameter in results.compared and is_text and conditions:
                continue  # Its values are the lines of the other figures.
            parts = self._split([name for name in conditions if name != parameter])
            parts = parts if len(parts) <= MOST_PANELS else {"": results}
            parts = {name: one for name, one in parts.items() if by_seed(one.runs, one.headline)}
            if parts:
                figure = self._panels(parts, partial(plots.against, parameter=parameter))
                what = " by ".join(title(key, self.labels) for key in (results.headline, parameter))
                name = re.sub(r"[\W_]", "-", parameter)
                yield f"by-{name}", f"{what[0].upper()}{what[1:]}.{remark}", figure

    def _curves(self) -> Iterator[tuple[str, str, Figure]]:
        parts = list(self._split(self.results.conditions).items())[:MOST_PANELS]
        some = {name: _first_rows(part) for name, part in parts}
        cut = _cut(sum(map(_settings, some.values())), _settings(self.results))
        for table, name, caption, plot in (
            ("timeline", "over-time", f"Over time. {band_of(self._seeds())}", plots.timeline),
            ("delays", "delay-cdf", "The distribution of delay.", plots.delay_cdf),
        ):
            having = {k: one for k, one in some.items() if any(table in r.tables for r in one.runs)}
            if having:
                yield name, caption + cut, self._panels(having, plot)

    def _networks(self) -> Iterator[tuple[str, str, Figure]]:
        results = self.results
        first = next(iter(self._split(results.conditions).values()))
        rows = [row for row in first.rows if can_draw(row.runs[0])][:MOST_NETWORKS]
        for number, row in enumerate(rows, 1):
            run, name = row.runs[0], name_of([row], results.naming, self.labels)
            shown = picture(graph_of(run))
            heading = plots.literal(name, round(13 * self.width_in))
            drawn_in = 0.8 * self.width_in * shown.height
            height_in = 0.4 + drawn_in + 0.2 + 0.14 * heading.count("\n")  # Legend, map and title.
            figure = Figure((self.width_in, height_in))
            axis = figure.add_axes((0.01, 0.4 / height_in, 0.8, drawn_in / height_in))
            plots.network(run, axis, [other.runs[0] for other in rows], shown)
            axis.set_title(heading, pad=2)
            seed = "" if run.seed is None else f", on seed {run.seed}"
            yield f"network-{number}", f"The network{name and f' with {name}'}{seed}.", figure

    def _seeds(self) -> int:
        return max(len(row.runs) for row in self.results.rows)

    def _split(self, parameters: list[str]) -> dict[str, Results]:
        varying, labels = self.results.varying(parameters), self.labels
        parts = grouped(
            self.results.runs,
            lambda run: ", ".join(
                f"{title(name, labels)} {labelled(run.setting[name], labels)}" for name in varying
            ),
        )
        return {name: replace(self.results, runs=runs) for name, runs in parts.items()}

    def _panels(self, parts: dict[str, Results], plot: Callable[..., Axes]) -> Figure:
        """On the same scales, under one legend."""
        columns = min(len(parts), max(int(self.width_in / 2.2), ceil(len(parts) / 3)))
        columns = ceil(len(parts) / (rows := ceil(len(parts) / columns)))
        figure = Figure((self.width_in, 1), layout="constrained")
        axes = figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).ravel()
        among = replace(self.results, runs=[run for part in parts.values() for run in part.runs])
        legend, heading = dict[str, Any](), ""
        for index, (axis, (name, part)) in enumerate(zip(axes, parts.items(), strict=False)):
            plot(part, axis=axis, labels=self.labels, among=among)
            axis.set_title(plots.literal(name, round(16 * (self.width_in - 0.5) / columns)))
            if own := axis.get_legend():
                texts = (text.get_text() for text in own.get_texts())
                legend |= dict(zip(texts, own.legend_handles, strict=True))
                heading = own.get_title().get_text()
                own.remove()
            axis.tick_params(labelbottom=index + columns >= len(parts))
        if len(parts) > 1:
            figure.supxlabel(axes[0].get_xlabel(), size="medium")
            figure.supylabel(axes[0].get_ylabel(), size="medium")
            for axis in axes:
                axis.set(xlabel="", ylabel="")
        for axis in axes[len(parts) :]:
            axis.remove()
        ticks = axes[len(parts) - 1].get_xticklabels()
        slant = max((len(tick.get_text()[:24]) for tick in ticks if tick.get_rotation()), default=0)
        height = min(0.55 * self.width_in / columns, 2.6) if rows == 1 else 1.4
        height = rows * max(height, 1.4) + 0.45 + slant / 30
        figure.set_figheight(height + _legend(figure, legend, heading))
        return figure


def _legend(figure: Figure, handles: dict[str, Any], heading: str) -> float:
    """Above the panels, in as many columns as fit. Gives its height in inches."""
    style: dict[str, Any] = {"frameon": False, "handlelength": 2.8, "columnspacing": 1}
    for columns in range(min(len(handles), 6), 0, -1):
        legend = figure.legend(
            handles.values(), handles, loc="outside upper center", ncols=columns, **style
        )
        legend.set_title(heading)
        box = legend.get_window_extent()
        if box.width <= figure.bbox.width or columns == 1:
            return box.height / figure.dpi
        legend.remove()
    return 0


def _save(figure: Figure, format: str) -> bytes:
    figure.savefig(buffer := io.BytesIO(), format=format, dpi=300, metadata=UNDATED[format])
    figure.set_layout_engine("none")  # It is laid out now, and doing so is most of the cost.
    return buffer.getvalue()


def _cut(shown: int, settings: int) -> str:
    return f" These are the first {shown:,} of the {settings:,} settings." * (shown < settings)


def _settings(results: Results) -> int:
    return sum(not row.reference for row in results.rows)


def _first_rows(results: Results) -> Results:
    rows = [row for row in results.rows if not row.reference][: plots.MOST_NAMED - 1]
    return replace(results, runs=[run for row in rows for run in row.runs])
