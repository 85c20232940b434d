"""Latency in the city through a crash and a scale-out."""

from benchmarks.balancer.tables import TIMES, arguments
from benchmarks.common import print_header, print_row
from icnsim import balancer
from icnsim.balancer import plots

BALANCERS = ("round-robin", "consistent-hashing", "least-loaded", "gol")
OPTIONS = TIMES | {
    "outages": [{"vm": 1, "from_s": 300, "until_s": 400}],
    "scaling": [{"vms": 4, "at_s": 700}],
}
COLUMNS = {
    "mean_latency_ms": "Mean ms",
    "p99_latency_ms": "99th percentile",
    "premium_mean_latency_ms": "Premium mean",
    "premium_p99_latency_ms": "Premium 99th",
    "failed": "Failed",
    "lost_updates": "Lost",
}

if __name__ == "__main__":
    given = arguments(__doc__)
    results = balancer.compare("city", BALANCERS, seeds=given.seeds, **OPTIONS)
    print_header("Balancer", *COLUMNS.values())
    for name, result in results.items():
        print_row(f"`{name}`", *(f"{result[k]:,.{int('latency' in k)}f}" for k in COLUMNS))
    if given.out:
        plots.latency(results).savefig(given.out / "balancer-latency.png", dpi=90)
