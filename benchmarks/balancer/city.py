"""GOL beside its rivals on the city workload. With five seeds it takes some five minutes."""

import numpy as np
from matplotlib.figure import Figure

from benchmarks.balancer.tables import COST_HEADINGS, arguments, cost_cells, mean, runs
from benchmarks.common import print_header, print_row
from icnsim.balancer import plots

PLOTTED = ("mb", "gol:eviction=random-queue", "least-loaded", "gol", "online-bound")
ALL_SEEDS = (*PLOTTED, "table", "mb:eviction=least-active-user")
ONE_SEED = (
    *("round-robin", "two-choices", "consistent-hashing", "gol-paper", "mb:eviction=lfu"),
    *("mb:eviction=least-active", "gol:eviction=random-queue,load_penalty=5", "belady"),
)
CURVES = {  # From careful to careless.
    "least-loaded, one sync time": [f"least-loaded:sync_ms={s}000" for s in (1, 4, 8, 15, 30)],
    "gol, one sync time": [f"gol:sync_ms={s}000" for s in (1, 4, 8, 15, 30)],
    "gol, by risk_price": [f"gol:risk_price={price}" for price in (1, 0.1, 0.05, 0.025, 0.01)],
}


def main():
    given, results = arguments(__doc__), {}
    headings = ("Seeds", "Miss % (range)", "Premium miss %", "MB down", "MB up")
    print_header("Balancer", *headings, *COST_HEADINGS)
    for name in (*ALL_SEEDS, *ONE_SEED):
        each = results[name] = runs("city", name, given.seeds if name in ALL_SEEDS else 1)
        misses = [100 * result["miss_ratio"] for result in each]
        spread = f" ({min(misses):.2f}-{max(misses):.2f})" * (len(each) > 1)
        print_row(
            f"`{name}`",
            len(each),
            f"{np.mean(misses):.2f}{spread}",
            f"{100 * mean(each, 'premium_miss_ratio'):.1f}",
            *(f"{mean(each, key) / 1e6:.0f}" for key in ("downloaded_bytes", "uploaded_bytes")),
            *cost_cells(each),
        )
    if given.out:
        over_time(results).savefig(given.out / "balancer-city.png", dpi=90)
        curves = {k: [runs("city", name, 1)[0] for name in names] for k, names in CURVES.items()}
        plots.uploads(curves).savefig(given.out / "balancer-uploads.png", dpi=90)


def over_time(results):
    figure = Figure((9, 4), layout="constrained")
    axis = figure.subplots()
    for name in PLOTTED:
        misses = 100 * np.mean([result.timeline["miss_ratio"] for result in results[name]], axis=0)
        style = "-" if name.startswith("gol") else "--"
        axis.plot(results[name][0].timeline["time_s"], misses, style, label=name)
    axis.set(xlabel="time (s)", ylabel="misses (%)", xlim=(0, 900), ylim=(0, 60))
    axis.set_xticks([0, 300, 600, 900])
    axis.grid(alpha=0.3)
    figure.legend(loc="outside right upper")
    return figure


if __name__ == "__main__":
    main()
