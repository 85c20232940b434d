"""CPU time and peak memory of whole runs, each in a new process, after compilation."""

import multiprocessing
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor

from tables import print_header, print_row

from icnsim import balancer

RUNS = [
    *((w, b) for b in ("mb", "gol", "gol-paper") for w in ("paper", "paper:events=5e5")),
    *(("city", b) for b in ("mb", "gol", "gol-paper")),
]


def measure(workload, name):
    balancer.run("paper:events=100", name)
    started = time.process_time()
    events = balancer.run(workload, name)["events"]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return events, time.process_time() - started, peak / (1e6 if sys.platform == "darwin" else 1e3)


if __name__ == "__main__":
    print_header("Workload", "Balancer", "Events", "CPU s", "µs per event", "Peak MB")
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        for name in ("gol", "gol-paper"):
            pool.submit(measure, "paper:events=100", name).result()  # Compiling takes memory.
        for workload, name in RUNS:
            events, cpu_s, peak_mb = pool.submit(measure, workload, name).result()
            figures = f"{events:,}", f"{cpu_s:.1f}", f"{1e6 * cpu_s / events:.0f}", f"{peak_mb:.0f}"
            print_row(f"`{workload}`", f"`{name}`", *figures)
