"""Replay an event list on an adjacency matrix, the two input files of the Deep Q-Caching thesis."""

from pathlib import Path

import icnsim

ROOT = Path(__file__).resolve().parents[1]
topology = icnsim.load_topology(ROOT / "topologies" / "network_topology.txt")
workload = icnsim.load_workload(ROOT / "workloads" / "event_list.txt")
print(f"{workload.requests} requests for {len(workload.contents)} contents")

for scheme in ("lru", "lcd", "mec"):
    result = icnsim.run(topology, workload, scheme=scheme, cache_size=20)
    print(f"{scheme}: {result['mean_delay_ms']:.1f} ms, hit ratio {result['hit_ratio']:.2f}")
