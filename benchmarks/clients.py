"""Compiled viewers on links with rates and queues, and clients in plain Python."""

import icnsim
from benchmarks.common import in_new_process, peak_mb, print_header, print_row, thousands

LINKS = {"rate_bps": "1Gbps", "queue": 100}
VIDEO = {"chunk_bytes": "64kB", "cache_bytes": "500MB", **LINKS}


def viewers(sessions):
    result = icnsim.run("tree", f"video:requests={sessions},rate_per_s=2", warmup=0, **VIDEO)
    return result["chunks"], result["timing"]["cpu_s"], peak_mb()


def callers(requests, clients, catalogue):
    def client(sim):
        node = sim.rng.integers(7, 15)
        for content in (sim.rng.zipf(1.2, requests // clients) % catalogue).tolist():
            yield sim.request(node, content)
            yield sim.env.timeout(0.1)

    result = icnsim.run("tree", None, processes=[client] * clients)
    return result["requests"], result["timing"]["cpu_s"], peak_mb()


CASES = {
    "`video`, chunks": (viewers, 900),
    "the same, ten times as long": (viewers, 9000),
    "1 Python client, requests": (callers, 100_000, 1, 1000),
    "100 Python clients": (callers, 100_000, 100, 1000),
    "the same, a fifth for new contents": (callers, 100_000, 100, 10**9),
}


def print_clients(_):
    print_header("Clients", "Count", "Per CPU s", "Peak MB")
    in_new_process(viewers, 1)  # Compiles, if need be.
    for name, case in CASES.items():
        count, cpu_s, peak = in_new_process(*case)
        print_row(name, f"{count:,}", thousands(count / cpu_s), f"{peak:,.0f}")
