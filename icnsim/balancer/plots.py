"""Pictures of what `compare` returns. Each function gives a Matplotlib figure."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import polars as pl
from matplotlib.figure import Figure

from icnsim.analysis.plots import literal
from icnsim.analysis.result import Result

LATENCIES = {"mean_latency_ms": "mean latency (ms)", "p99_latency_ms": "99th percentile (ms)"}


def latency(results: Mapping[str, Result]) -> Figure:
    """Latency over time, averaged over seeds, with the number of VMs that are up beneath."""
    figure = Figure((10, 6), layout="constrained")
    axes = figure.subplots(3, sharex=True, height_ratios=(3, 3, 1))
    for name, result in results.items():
        step = pl.int_range(pl.len()).over("seed" if "seed" in result.timeline else pl.lit(0))
        table = result.timeline.group_by(step.alias("step"), maintain_order=True).mean()
        for axis, key in zip(axes, LATENCIES, strict=False):
            axis.plot(table["time_s"], table[key], linewidth=1.2, label=_label(name, result))
        axes[2].step(table["time_s"], table["vms_up"], where="post")
    for axis, label in zip(axes, [*LATENCIES.values(), "VMs up"], strict=True):
        axis.set_ylabel(label)
        axis.grid(alpha=0.3)
    for axis in axes[:2]:
        low, high = axis.dataLim.intervaly
        if 0 < 20 * low < high:
            axis.set_yscale("log")
        else:
            axis.set_ylim(bottom=0)
    axes[2].set(xlabel="time (s)", ylim=(0, axes[2].dataLim.y1 + 1))
    axes[2].yaxis.get_major_locator().set_params(integer=True)
    figure.legend(axes[0].lines, _labels(axes[0].lines), loc="outside right upper")
    return figure


def uploads(results: Mapping[str, Result | Sequence[Result]]) -> Figure:
    """Uploads against updates at risk. Several results under one name make a curve."""
    figure = Figure((9, 4.5), layout="constrained")
    axis = figure.subplots()
    for (name, given), marker in zip(results.items(), cycle("osD^vP*"), strict=False):
        runs = [given] if isinstance(given, Result) else given
        points = [(r["updates_at_risk"] or 0, r["uploaded_bytes"] / 1e6) for r in runs]
        label = _label(name, max(runs, key=lambda run: run["lost_updates"]))
        axis.plot(*zip(*sorted(points), strict=True), marker=marker, fillstyle="none", label=label)
    axis.update_datalim([(0, 0)])
    axis.autoscale_view()
    axis.set(xlabel="updates at risk", ylabel="uploaded (MB)", xlim=(0, None), ylim=(0, None))
    axis.grid(alpha=0.3)
    figure.legend(axis.lines, _labels(axis.lines), loc="outside right upper")
    return figure


def _label(name: str, result: Result) -> str:
    """With what the plot would hide: a balancer can gain in either by losing work."""
    counts = {"lost": result["lost_updates"], "failed": result["failed"]}
    marks = ["oracle"] * result["oracle"] + list(result["marks"])
    marks += [f"{count:,.0f} {what}" for what, count in counts.items() if count]
    return literal(name) + f" ({', '.join(marks)})" * bool(marks)


def _labels(lines: Sequence[Any]) -> list[str]:
    return [line.get_label() for line in lines]
