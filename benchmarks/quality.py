"""Every scheme on the generated workloads, and what the networks add.

python -m benchmarks.quality [schemes] [ablations] [accuracy] [transfer]
"""

import argparse
import dataclasses
import tempfile
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl

import icnsim
from benchmarks.common import print_header, print_row, workers
from icnsim.analysis.intervals import estimate
from icnsim.analysis.references import references

NETWORKS = {"tree": "tree", "GEANT": "topozoo/Geant2012", "RNP": "topozoo/Rnp"}
LENGTH = "requests=1e6"
SCHEMES = (
    "lru lcd lfu edge hash lru:eviction=lhd inform mec deep-q-thesis deep-q mec-coop deep-q-coop"
)
ORACLES = "lru:forwarding=nearest-replica lcd:forwarding=nearest-replica"
HALF_LIVES = [f"mec:half_life_s={seconds}" for seconds in (12, 50, 200)]
SHUFFLED = "deep-q, features shuffled"
ABLATIONS = {
    "deep-q": "deep-q",
    "features shuffled": SHUFFLED,
    "untrained weights": "deep-q:frozen=true",
    "Q from a table": "deep-q:forwarding=q-routing-thrifty",
    "shortest paths": "deep-q:forwarding=shortest-path",
}


def simulate(case):
    topology, source, scheme, seed = case
    workload = icnsim.load_workload(f"{source}:{LENGTH}", seed=seed)
    if scheme == SHUFFLED:
        shuffled = pl.col(workload.features).shuffle(seed)
        workload = dataclasses.replace(workload, contents=workload.contents.with_columns(shuffled))
        scheme = "deep-q"
    sim = icnsim.Simulation(topology, workload, scheme=scheme, seed=seed)
    result = sim.run()
    assert result["failed"] == 0
    return result.summary | {"references": references(sim) if scheme == "lru" else []}


class Runs:
    """Makes each run once, on all cores."""

    def __init__(self, pool, seeds):
        self.pool, self.seeds, self.futures = pool, range(seeds), {}

    def start(self, columns, schemes):
        for scheme, column, seed in product(schemes, columns, self.seeds):
            case = (*column, scheme, seed)
            if case not in self.futures:
                self.futures[case] = self.pool.submit(simulate, case)

    def of(self, column, scheme):
        return [self.futures[*column, scheme, seed].result() for seed in self.seeds]

    def delays(self, column, scheme):
        mean, half_width, *_ = estimate(run["mean_delay_ms"] for run in self.of(column, scheme))
        return f"{mean:.1f} ± {half_width:.1f}" if half_width else f"{mean:.1f}"

    def control(self, columns, scheme):
        """Acks, adverts and advert bytes per request: the least and most over the columns."""
        rows = [
            np.mean(
                [
                    np.divide(
                        [r["packets"]["ack"], r["packets"]["advert"], r["advert_bytes"]],
                        r["requests"],
                    )
                    for r in self.of(column, scheme)
                ],
                axis=0,
            )
            for column in columns
        ]
        spans = zip(np.min(rows, 0), np.max(rows, 0), (1, 2, 0), strict=True)
        return [f"{low:.{d}f}-{high:.{d}f}" if high else "" for low, high, d in spans]


def print_schemes(runs, workload, schemes):
    columns = [(topology, workload) for topology in NETWORKS.values()]
    runs.start(columns, schemes)
    print_header(workload, *NETWORKS, "Acks", "Adverts", "Advert bytes")
    for scheme in schemes:
        mark = " (oracle)" if runs.of(columns[0], scheme)[0]["oracle"] else ""
        delays = (runs.delays(column, scheme) for column in columns)
        print_row(f"`{scheme}`{mark}", *delays, *runs.control(columns, scheme))
    found = [[run["references"] for run in runs.of(column, "lru")] for column in columns]
    for index, first in enumerate(found[0][0]):
        means = (np.mean([rows[index]["mean_delay_ms"] for rows in seeds]) for seeds in found)
        name = first["name"] + (" (oracle)" if first["oracle"] else "")
        print_row(name, *(f"{mean:.1f}" for mean in means), "", "", "")
    print()


def print_delays(runs, columns, schemes):
    runs.start(columns.values(), schemes.values())
    print_header("", *columns)
    for label, scheme in schemes.items():
        print_row(label, *(runs.delays(column, scheme) for column in columns.values()))
    print()


def q_errors(topology):
    """Mean absolute errors in ms of the network's Q and of the shortest path's round trip.

    They cover the last 50,000 requests that ask for a content which their router's clients have
    never asked for, and of which the router remembers no fetch.
    """
    sim = icnsim.Simulation(topology, f"churn:{LENGTH}", scheme="deep-q")
    untrained = icnsim.Simulation(topology, f"churn:{LENGTH}", scheme="inform")
    chunks = list(sim.workload.placed(sim.graph))
    columns = {
        name: np.concatenate([getattr(c, name) for c in chunks]) for name in ("origin", "content")
    }
    firsts = pl.DataFrame(columns).with_row_index().unique(list(columns), keep="first")
    routers, errors = [sim.router(name) for name in sim.graph], []

    def check(router, content):
        if router.delay_ms(content) is None and content not in router.cache:
            views = router, untrained.router(router.name)
            predicted = [min(view.q_values(content).values()) for view in views]
            yield sim.env.timeout(0.5)
            if (delay_ms := router.delay_ms(content)) is not None:
                errors.append(np.abs(np.subtract(predicted, delay_ms)))

    def watch():
        late = firsts.filter(pl.col("index") >= sim.workload.requests - 50_000).sort("index")
        for index, node, content in late.gather_every(5).iter_rows():
            yield sim.after_requests(index - sim.requests_made)
            sim.env.process(check(routers[node], sim.workload.ids[content]))

    sim.env.process(watch())
    sim.run()
    return len(errors), *np.mean(errors, 0)


def transfer(seed):
    """Delays on GEANT of `mec`, and of networks that met other requests on RNP and were frozen."""
    churn = f"churn:{LENGTH}"
    sim = icnsim.Simulation(NETWORKS["RNP"], churn, scheme="deep-q", seed=100 + seed)
    sim.run()
    with tempfile.TemporaryDirectory() as folder:
        sim.save_networks(path := Path(folder, "rnp.npz"))
        schemes = "mec", f"deep-q:load={path},frozen=true"
        runs = [icnsim.run(NETWORKS["GEANT"], churn, scheme=s, seed=seed) for s in schemes]
    return [run["mean_delay_ms"] for run in runs]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "tables", nargs="*", default=["schemes", "ablations", "accuracy", "transfer"]
    )
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--workers", type=int)
    given = parser.parse_args()
    with workers(given.workers) as pool:
        runs = Runs(pool, given.seeds)
        if "schemes" in given.tables:
            print_schemes(runs, "zipf", [*SCHEMES.split(), *ORACLES.split()])
            print_schemes(runs, "churn", [*SCHEMES.split(), *HALF_LIVES, *ORACLES.split()])
        if "ablations" in given.tables:
            print_delays(runs, {n: (t, "churn") for n, t in NETWORKS.items()}, ABLATIONS)
            steady = {"untrained weights, on zipf": ABLATIONS["untrained weights"]}
            print_delays(runs, {n: (t, "zipf") for n, t in NETWORKS.items()}, steady)
        if "accuracy" in given.tables:
            print_header("", "Requests", "Network, ms", "Shortest path, ms")
            for name, row in zip(NETWORKS, pool.map(q_errors, NETWORKS.values()), strict=True):
                print_row(name, f"{row[0]:,}", f"{row[1]:.1f}", f"{row[2]:.1f}")
            print()
        if "transfer" in given.tables:
            print_header("Seed", "`mec`", "`deep-q`, frozen on RNP")
            for seed, row in enumerate(pool.map(transfer, range(given.seeds))):
                print_row(seed, *(f"{delay:.1f}" for delay in row))


if __name__ == "__main__":
    main()
