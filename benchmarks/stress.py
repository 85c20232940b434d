"""Where learning could hurt: `deep-q` and `mec` beside schemes that keep to shortest paths.

python -m benchmarks.stress [WORD]... runs the cases that have one of the words in their names.
"""

import argparse

import networkx as nx
import numpy as np
import polars as pl

import icnsim
from benchmarks.common import print_header, print_row

GEANT, ZIPF = "topozoo/Geant2012", "zipf:requests=3e5"
PLAIN = ("lru", "lcd", "mec:forwarding=shortest-path")


def custodians(*places):
    graph = icnsim.load_topology(GEANT)
    names = list(graph)
    for place in places:
        graph.add_edge(names[place], f"origin {place}", delay_ms=10.0)
        graph.nodes[f"origin {place}"]["role"] = "custodian"
    return graph


def trace(contents):
    return pl.DataFrame({"time": np.arange(len(contents)) / 100, "content": contents})


def ranks(count, catalogue=10_000, alpha=0.8):
    weights = np.arange(1, catalogue + 1) ** -alpha
    return np.random.default_rng(0).choice(catalogue, count, p=weights / weights.sum())


def flaps():
    """Each of the links of the best-connected router fails in turn, for 100 s."""
    graph = icnsim.load_topology(GEANT)
    hub = max(graph, key=graph.degree)
    return [
        {"node": hub, "peer": peer, "from_s": 1500 + 140 * turn, "until_s": 1600 + 140 * turn}
        for turn, peer in enumerate(graph[hub])
    ]


def cases():
    """Each departs from GEANT with 300,000 Zipf requests as it says."""
    steps = np.arange(300_000)
    return {
        "Slow links": {"rate_bps": 8e4, "content_bytes": 100},
        "1% loss": {"loss": 0.01},
        "100,000 requests a second": {"workload": f"{ZIPF},rate_per_s=1e5"},
        "Caches of 2": {"cache_size": 2},
        "1,000 routers, hardly a repeat": {
            "topology": "random:routers=1000",
            "workload": "zipf:requests=2e5,catalogue=1e6,alpha=0.6",
        },
        "Congestion, short queues": {"rate_bps": 7.5e5, "queue": 10},
        "Congestion on a grid": {"topology": "grid", "rate_bps": 8e5},
        "5% loss, short lifetime": {"loss": 0.05, "lifetime_s": 0.3, "retries": 10},
        "Links fail in turn": {"outages": flaps()},
        "A router fails": {
            "topology": "grid",
            "outages": [{"node": 5, "from_s": 1800, "until_s": 2400}],
        },
        "Short run: 2,000 requests": {"workload": "zipf:requests=2000", "warmup": 0},
        "Short run: 20,000 requests": {"workload": "zipf:requests=2e4"},
        "Huge caches: half the catalogue": {"cache_size": 5000},
        "Huge caches on a tree": {
            "topology": "tree",
            "workload": "zipf:requests=6e5,catalogue=1e6",
            "cache_size": 20_000,
        },
        "Four custodians": {"topology": custodians(0, 10, 20, 30)},
        "A shift in popularity": {
            "workload": trace(ranks(len(steps)) + 10_000 * (steps >= 200_000)),
            "warmup": 150_000,
        },
        "A shift every 20,000 requests": {
            "workload": trace(ranks(len(steps)) + 10_000 * (steps // 20_000)),
            "warmup": 150_000,
        },
        "Scans among the requests": {
            "workload": trace(np.where(steps // 5000 % 3, ranks(len(steps)), 10_000 + steps)),
            "warmup": 150_000,
        },
        "No skew": {"workload": f"{ZIPF},alpha=0"},
        "Steep skew": {"workload": f"{ZIPF},alpha=1.4"},
        "Caches of bytes": {"workload": f"{ZIPF},mean_bytes=1e4", "cache_bytes": 10**6},
        "A path of 30": {"topology": "path:routers=30", "workload": "zipf:requests=1e5"},
        "A ring": {"topology": "ring"},
        "A complete graph of 30": {"topology": nx.complete_graph(30)},
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", default=[""])
    words = parser.parse_args().words
    schemes = (*PLAIN, "mec", "deep-q")
    print_header("Mean delay, ms", *(f"`{s}`" for s in schemes), "`mec` / `lru`", "`deep-q` / best")
    for name, case in cases().items():
        if any(word in name for word in words):
            options = {"topology": GEANT, "workload": ZIPF} | case
            results = [icnsim.run(**options, scheme=scheme) for scheme in schemes]
            *plain, mec, deep_q = (result["mean_delay_ms"] for result in results)
            ratios = f"{mec / plain[0]:.3f}", f"{deep_q / min(plain):.3f}"
            print_row(name, *map(delay_and_failures, results), *ratios)


def delay_and_failures(result):
    failed = f" ({result['failed']:,} failed)" if result["failed"] else ""
    return f"{result['mean_delay_ms']:.1f}{failed}"


if __name__ == "__main__":
    main()
