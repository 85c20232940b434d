"""The speed of each policy that does not learn, on a 15-router tree with cold caches.

    python benchmarks/policies.py [--cache-size N] [SCHEME ...]

Each round runs every scheme once, and a scheme's best round counts.
"""

import argparse
from pathlib import Path

import icnsim
from icnsim.plugins import load_plugins

EVICTIONS = "fifo random slru climb lfu lfu-resident sieve s3-fifo arc gdsf lhd own-lru"
ADMISSIONS = "lcd cl4m prob-cache bernoulli random-choice none"
SCHEMES = [
    *(f"lru:eviction={name}" for name in EVICTIONS.split()),
    *(f"lru:admission={name}" for name in ADMISSIONS.split()),
    *("lru:forwarding=nearest-replica", "hash", "edge", "edge:eviction=belady"),
]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("schemes", nargs="*", default=SCHEMES)
parser.add_argument("--cache-size", type=int, default=1000)
parser.add_argument("--topology", default="tree")
parser.add_argument("--workload", default="zipf:catalogue=1e5")
parser.add_argument("--rounds", type=int, default=3)
given = parser.parse_args()

load_plugins([str(Path(__file__).parents[1] / "examples" / "own_lru.py")])
speeds, hit_ratios = dict.fromkeys(["lru", *given.schemes], 0.0), {}
for _ in range(given.rounds):
    for scheme in speeds:
        options = {"scheme": scheme, "cache_size": given.cache_size, "warmup": 0}
        result = icnsim.run(given.topology, given.workload, **options)
        speeds[scheme] = max(speeds[scheme], result["timing"]["requests_per_cpu_s"])
        hit_ratios[scheme] = result["hit_ratio"]

print(f"{'scheme':32}{'requests per CPU s':>20}{'x lru':>8}{'hit ratio':>11}")
for scheme, speed in speeds.items():
    print(f"{scheme:32}{speed:20,.0f}{speed / speeds['lru']:8.2f}{hit_ratios[scheme]:11.4f}")
