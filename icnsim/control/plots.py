"""Pictures of a training run. Each draws on the Matplotlib axis that it is given."""

from pathlib import Path

import numpy as np
import polars as pl
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from icnsim.analysis.result import Result
from icnsim.control.tasks import wrap

POSES = 40  # Steps of the swing-up that are drawn.


def learning_curve(result: Result, axis: Axes) -> None:
    """The mean test return over seeds, in its 95% interval."""
    episode, mean, ci95 = result.timeline.to_numpy().T
    (line,) = axis.plot(episode, mean, linewidth=1.2, label=result["config"]["agent"]["name"])
    axis.fill_between(episode, mean - ci95, mean + ci95, color=line.get_color(), alpha=0.2, lw=0)
    axis.set(xlabel="learning episodes", ylabel="test return")
    axis.legend(loc="lower right", frameon=False)


def swing_up(result: Result, axis: Axes) -> None:
    """The pole, drawn 1 m long, at each early step of the first seed's last test: light to dark."""
    steps = _first_seed(result).head(POSES + 1)
    angle = steps["angle_rad"].to_numpy()
    pivot = np.asarray(steps.get_column("position_m", default=np.zeros(len(steps))))
    colours = colormaps["viridis_r"](np.linspace(0, 1, len(steps)))
    for x, tip_x, tip_y, colour in zip(
        pivot, pivot + np.sin(angle), np.cos(angle), colours, strict=True
    ):
        axis.plot([x, tip_x], [0, tip_y], "o-", color=colour, linewidth=1, markersize=3)
    axis.axhline(0, color="grey", linewidth=0.5, zorder=0)
    axis.set_aspect("equal", adjustable="datalim")
    axis.set_title(f"the first {steps['time_s'][-1]:g} s, light to dark", size="medium")
    axis.set_axis_off()


def trajectory(result: Result, axis: Axes) -> None:
    """The angle from upright in the first seed's last test, and the direction of each push."""
    steps = _first_seed(result)
    time_s, push = steps["time_s"], steps["push"].sign().to_numpy()
    axis.fill_between(time_s, push / 2, step="post", color="grey", alpha=0.4, lw=0, label="push")
    axis.plot(time_s, wrap(steps["angle_rad"].to_numpy()), ".", markersize=3, label="angle (rad)")
    axis.set(xlabel="time (s)", ylim=(-3.3, 3.3))
    axis.legend(loc="lower right", frameon=False)


def save_picture(path: str | Path, result: Result, *rivals: Result) -> None:
    """All three side by side, with the learning curves of `rivals` too."""
    figure = Figure(figsize=(12, 3.5), layout="constrained")
    curves, poses, angles = figure.subplots(1, 3)
    for one in (result, *rivals):
        learning_curve(one, curves)
    swing_up(result, poses)
    trajectory(result, angles)
    figure.savefig(path)


def _first_seed(result: Result) -> pl.DataFrame:
    return result.swing_up.filter(seed=result["config"]["seed"])
