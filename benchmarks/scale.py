"""Time and peak memory of large runs with caches of 1,000, each in a new process."""

import time

import numpy as np

import icnsim
from benchmarks.common import in_new_process, peak_mb, print_header, print_row
from icnsim.engine.drivers import LONG_RUN

LARGE, TREE = "random:routers=1000", "zipf:catalogue=1e5,requests="
CASES = [
    (LARGE, "zipf:catalogue=1e7,requests=1e8", "lru"),
    (LARGE, "zipf:catalogue=1e7,requests=1e7", "lru"),
    (LARGE, "zipf:catalogue=1e7,requests=1e7", "mec"),
    (LARGE, "zipf:catalogue=1e7,requests=1e7", "deep-q"),
    (LARGE, "zipf:catalogue=1e7,requests=1e7", "deep-q-coop"),
    ("tree", TREE + "1e6", "deep-q"),
    ("tree", TREE + "1e7", "deep-q"),
    ("random:routers=10000", "zipf:requests=1e6", "lru"),
]


def measure(topology, workload, scheme):
    started = time.perf_counter()
    sim = icnsim.Simulation(topology, workload, scheme=scheme, cache_size=1000)
    ready_s = time.perf_counter() - started
    result = sim.run()
    assert result["failed"] == 0
    assert "deep" not in scheme or np.isfinite(sim.networks.predictor.weights).all()
    return (
        f"{ready_s:.1f}",
        f"{time.perf_counter() - started:.0f}",
        f"{result['timing']['requests_per_cpu_s'] / 1e3:,.0f} k",
        f"{peak_mb():,.0f}",
        f"{result['mean_delay_ms']:.1f}",
    )


def print_scale(_):
    figures = ("Ready, s", "In all, s", "Requests per CPU s", "Peak MB", "Delay, ms")
    print_header("Topology", "Workload", "Scheme", *figures)
    for case in CASES:
        in_new_process(measure, "tree", f"{TREE}{LONG_RUN}", case[2])  # Compiles, if need be.
        print_row(*(f"`{name}`" for name in case), *in_new_process(measure, *case))
