"""Runs the four sensitivity studies beside this file, prints their table and draws their curves.

    python -m benchmarks.control.sensitivity FOLDER

Runs that are already in the folder are not made again. The picture is FOLDER/sensitivity.png.
"""

import argparse
from pathlib import Path

from matplotlib.figure import Figure

import icnsim
from icnsim.analysis import plots

STUDIES = ("network", "epsilon", "batch", "interval")
LOWEST_SHOWN = {"pendulum": -3000, "cart-pole:dynamics=legacy": -2000}


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--workers", type=int)
    given = parser.parse_args()
    figure = Figure(figsize=(14, 6.5), dpi=80, layout="constrained")
    for name, axes in zip(STUDIES, figure.subplots(2, len(STUDIES), sharey="row").T, strict=True):
        study = Path(__file__).with_name(f"{name}.toml")
        results = icnsim.sweep(study, given.folder / name, workers=given.workers)
        print(results, end="\n\n", flush=True)
        for (task, lowest), axis in zip(LOWEST_SHOWN.items(), axes, strict=True):
            plots.timeline(results.where(task=task), axis)
            axis.set(title=f"{task.partition(':')[0]}: {name}", ylim=(lowest, 0))
    figure.savefig(given.folder / "sensitivity.png", dpi="figure")


if __name__ == "__main__":
    main()
