"""CPU time and peak memory of the load balancer's runs, each in a new process."""

import time

from benchmarks.common import in_new_process, peak_mb, print_header, print_row
from icnsim import balancer

RUNS = [
    *((w, b) for b in ("mb", "gol", "gol-paper") for w in ("paper", "paper:events=5e5")),
    *(("city", b) for b in ("mb", "gol", "gol-paper")),
]


def measure(workload, name):
    balancer.run("paper:events=100", name)
    started = time.process_time()
    events = balancer.run(workload, name)["events"]
    cpu_s = time.process_time() - started
    return f"{events:,}", f"{cpu_s:.1f}", f"{1e6 * cpu_s / events:.0f}", f"{peak_mb():.0f}"


def print_balancer(_):
    for name in ("gol", "gol-paper"):
        in_new_process(measure, "paper:events=100", name)  # Compiling takes memory.
    print_header("Workload", "Balancer", "Events", "CPU s", "µs per event", "Peak MB")
    for workload, name in RUNS:
        print_row(f"`{workload}`", f"`{name}`", *in_new_process(measure, workload, name))
