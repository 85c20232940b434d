"""Real traces in one cache and on GEANT, beside published policies.

python -m benchmarks.traces FILE... [--tables cache bytes network speed] [--peers PYTHON]
"""

import argparse
from pathlib import Path
from statistics import harmonic_mean

import numpy as np

import icnsim
from benchmarks import peers
from benchmarks.common import print_header, print_row, thousands, times

ONE = "path:routers=1"
EVICTIONS = ("arc", "s3-fifo", "sieve", "lhd", "w-tinylfu", "mec", "deep-q")
PEERS = ("LIRS", "LeCaR", "Cacheus", "Hyperbolic", "ThreeLCache", "LRB")
SCHEMES = (
    "lcd",
    "lcd:eviction=s3-fifo",
    "mec",
    "deep-q",
    "deep-q:share=true",
    "mec-coop",
    "deep-q-coop",
    "deep-q-coop:share=true",
)


def one_cache(workload, share, eviction):
    size = round(share * len(workload.contents))
    scheme = eviction if eviction in ("mec", "deep-q") else f"lru:eviction={eviction}"
    options = {"scheme": scheme, "cache_size": size, "sequential": True, "warmup": 0}
    return icnsim.Simulation(ONE, workload, **options)


def print_percentages(label, shares):
    print_row(label, *(f"{100 * share:.1f}" for share in (*shares, np.mean(shares))))


def print_cache(workloads, python):
    for share in (0.01, 0.1):
        print_header(f"Gap from LRU to Belady closed, %, in {share:.0%}", *workloads, "Mean")

        def hit_ratios(eviction, share=share):
            sims = (one_cache(workload, share, eviction) for workload in workloads.values())
            return np.array([sim.run()["hit_ratio"] for sim in sims])

        lru, belady = hit_ratios("lru"), hit_ratios("belady")
        for policy in PEERS if python else ():
            sims = (one_cache(workload, share, "lru") for workload in workloads.values())
            theirs = [peers.libcachesim(python, sim, policy, 1)["hit_ratio"] for sim in sims]
            print_percentages(policy, (theirs - lru) / (belady - lru))
        for eviction in EVICTIONS:
            print_percentages(f"`{eviction}`", (hit_ratios(eviction) - lru) / (belady - lru))
        print()


def print_bytes(workloads, _):
    """For the traces that have sizes."""
    sizes = (0.2, 0.5, 1, 2, 5, 10, 20)
    print_header("Hit ratio", *(f"{mb} MB" for mb in sizes))
    for name, workload in workloads.items():
        if not one_cache(workload, 0.01, "lru").network.contents.has_sizes:
            continue
        for scheme in ("lru", "lru:eviction=gdsf", "mec", "deep-q"):
            options = {"scheme": scheme, "sequential": True, "warmup": 0}
            runs = (icnsim.run(ONE, workload, cache_bytes=f"{mb}MB", **options) for mb in sizes)
            print_row(f"{name}, `{scheme}`", *(f"{run['hit_ratio']:.3f}" for run in runs))
    print()


def print_network(workloads, _):
    def delay_ms(workload, scheme):
        options = {"scheme": scheme, "cache_budget": round(0.05 * len(workload.contents))}
        return icnsim.run("topozoo/Geant2012", workload, **options)["mean_delay_ms"]

    print_header("Delay below `lru`'s, %", *workloads, "Mean")
    lru = np.array([delay_ms(workload, "lru") for workload in workloads.values()])
    for scheme in SCHEMES:
        print_percentages(
            f"`{scheme}`", 1 - [delay_ms(w, scheme) for w in workloads.values()] / lru
        )
    print()


def print_speed(workloads, python):
    print_header("Requests per CPU s, in 1%", "LRB", "`deep-q`", "x LRB")
    speeds = []
    for name, workload in workloads.items():
        sim = one_cache(workload, 0.01, "deep-q")
        lrb = python and peers.libcachesim(python, sim, "LRB", 1)["requests_per_cpu_s"]
        ours = sim.run()["timing"]["requests_per_cpu_s"]
        print_row(name, thousands(lrb), thousands(ours), times(ours, lrb))
        speeds.append((lrb, ours))
    counts = [workload.requests for workload in workloads.values()]
    lrb, ours = (all(own) and harmonic_mean(own, counts) for own in zip(*speeds, strict=True))
    print_row("All together", thousands(lrb), thousands(ours), times(ours, lrb))


def main():
    tables = {
        "cache": print_cache,
        "bytes": print_bytes,
        "network": print_network,
        "speed": print_speed,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+")
    parser.add_argument("--tables", nargs="+", choices=tables, default=list(tables))
    parser.add_argument("--peers", metavar="PYTHON", help="an interpreter that has libcachesim")
    given = parser.parse_args()
    workloads = {Path(file).stem: icnsim.load_workload(file) for file in given.files}
    for table in given.tables:
        tables[table](workloads, given.peers)


if __name__ == "__main__":
    main()
