"""Table II and figures 16 to 23 of Shahriari (2017), ours beside the published values."""

import numpy as np
from matplotlib.figure import Figure

from benchmarks.balancer.tables import COST_HEADINGS, arguments, cost_cells, mean, runs
from benchmarks.common import print_header, print_row

# The key, its heading, its factor and its format.
COLUMNS = (
    ("misses_per_vm_epoch", "Misses per VM and epoch", 1, ".3f"),
    ("downloaded_bytes", "MB down", 1e-6, ".1f"),
    ("uploaded_bytes", "MB up", 1e-6, ".1f"),
    ("mean_sync_ms", "Sync time (ms)", 1, ",.0f"),
)
PUBLISHED = {
    "mb": (2.23, 26.610157, 242.579298, 5244),
    "mb-f": (2.2, 26.333613, 319.332352, 976.1),
    "gol-paper": (0.84, 10.770172, 184.080760, 18502.6),
}
PUBLISHED_ENTITIES = {"en": 8_750_012, "em": 1747, "eh": 51}
OTHERS = (
    "gol",
    "mb-f:rules=safe,sweep_s=6",
    "gol:rules=safe,sweep_s=6,risk_price=1,epsilon=0.002",
    "online-bound",
    "belady",
)
EPOCH, EPOCHS, VMS = 20, 2500, 3


def main():
    given, results = arguments(__doc__), {}
    print_header("Balancer", *(heading for _, heading, _, _ in COLUMNS), *COST_HEADINGS)
    for name in (*PUBLISHED, *OTHERS):
        results[name] = runs("paper", name, given.seeds)
        cells = [format(mean(results[name], key) * by, form) for key, _, by, form in COLUMNS]
        for at, value in enumerate(PUBLISHED.get(name, ())):
            cells[at] += f" ({value:{COLUMNS[at][3] if at else '.2f'}})"
        print_row(f"`{name}`", *cells, *cost_cells(results[name]))
    if given.out:
        totals(results).savefig(given.out / "balancer-table-2.png", dpi=90)
        growth(results).savefig(given.out / "balancer-growth.png", dpi=90)


def totals(results):
    figure, places = Figure((12, 3.4), layout="constrained"), np.arange(len(PUBLISHED))
    for at, (axis, number) in enumerate(zip(figure.subplots(1, 4), (16, 17, 17, 18), strict=True)):
        key, heading, factor, _ = COLUMNS[at]
        ours = [mean(results[name], key) * factor for name in PUBLISHED]
        axis.bar(places - 0.2, [row[at] for row in PUBLISHED.values()], 0.4, color="0.7")
        axis.bar(places + 0.2, ours, 0.4)
        axis.set(xticks=places, xticklabels=list(PUBLISHED), title=f"Fig. {number}: {heading}")
    first = figure.axes[0]
    bound = first.axhline(mean(results["belady"], COLUMNS[0][0]), color="k", linestyle=":")
    labels = ["published", "icnsim", "Belady's bound"]
    figure.legend([*first.containers, bound], labels, loc="outside lower center", ncols=3)
    return figure


def growth(results):
    figure = Figure((12, 6), layout="constrained")
    axes = figure.subplot_mosaic("AAABBB;CCDDEE").values()
    panels = [(name, "misses", PUBLISHED[name][0] * EPOCHS * VMS) for name in ("mb", "gol-paper")]
    panels += [("gol-paper", key, value) for key, value in PUBLISHED_ENTITIES.items()]
    for number, (axis, (name, key, published)) in enumerate(zip(axes, panels, strict=True), 19):
        for result in results[name]:
            (ours,) = axis.plot(result.timeline["events"] / EPOCH, result.timeline[key], "C0")
        (end,) = axis.plot(EPOCHS, published, "o", color="0.4")
        what = key if key == "misses" else f"{key.upper()}s"
        axis.set(title=f"Fig. {number}: {what}, {name}", xlabel="epoch (20 events)")
        axis.set_yscale("log" if key == "en" else "linear")
    labels = ["icnsim, one line a seed", "published total"]
    figure.legend([ours, end], labels, loc="outside lower center", ncols=2)
    return figure


if __name__ == "__main__":
    main()
