"""CPU time and peak memory of the load balancer's runs.

Run as a module with the path of another checkout, it sets every balancer against that one's.
"""

import argparse
import json
import subprocess
import sys
import time

from benchmarks.balancer.tables import TIMES
from benchmarks.common import in_new_process, peak_mb, print_header, print_row
from icnsim import balancer
from icnsim.balancer.catalogue import BALANCERS

RUNS = [
    *((w, b) for b in ("mb", "gol", "gol-paper") for w in ("paper", "paper:events=5e5")),
    *(("city", b) for b in ("mb", "gol", "gol-paper")),
]
WORKLOADS = ("paper:events=2e4", "city:users=3000,duration_s=400")
FEATURES = TIMES | {
    "outages": [{"vm": 1, "from_s": 60, "until_s": 90}],
    "scaling": [{"vms": 4, "at_s": 120}],
}
# For `python -c`, which imports the icnsim of its working directory. Each line is a run.
TIMER = """
import json, sys
from icnsim import balancer
for line in sys.stdin:
    print(balancer.run(**json.loads(line))["timing"]["cpu_s"], flush=True)
"""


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


def timer(checkout):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    process = subprocess.Popen([sys.executable, "-c", TIMER], cwd=checkout, **pipes)

    def cpu_s(**run):
        print(json.dumps(run), file=process.stdin, flush=True)
        return float(process.stdout.readline())

    return cpu_s


def print_ratios(checkout):
    """The best of three turns, with the same eviction rule on both sides."""
    ours, theirs = timer("."), timer(checkout)
    print_header("Workload", "Balancer", "Time over the other's", "With times, a crash and scaling")
    for workload in WORKLOADS:
        for name in (name for name in BALANCERS if name != "round-robin"):
            rule = balancer.Simulation(workload, name).plan.settings.eviction
            run = {"workload": workload, "balancer": name, "eviction": rule, "cache_size": 175}
            turns = [(theirs(**run), ours(**run), ours(**run, **FEATURES)) for _ in range(3)]
            other, *times = map(min, zip(*turns, strict=True))
            print_row(f"`{workload}`", f"`{name}`", *(f"{each / other:.2f}" for each in times))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout")
    print_ratios(parser.parse_args().checkout)
