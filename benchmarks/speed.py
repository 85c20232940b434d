"""Requests per CPU second, beside Icarus and libCacheSim on the same requests."""

from collections import Counter
from pathlib import Path
from statistics import median

import networkx as nx

import icnsim
from benchmarks import peers
from benchmarks.common import print_header, print_row, thousands, times
from icnsim.plugins import load_plugins
from icnsim.policies.catalogue import ADMISSION, EVICTION, SCHEMES

CATALOGUE = "zipf:catalogue=1e5"
ZIPF = f"{CATALOGUE},requests=1e6"
SPEED = {"topology": "tree", "workload": ZIPF, "cache_size": 1000}
SHORT = f"{CATALOGUE},requests=3e5"
HUB = {"topology": "tree:depth=1,branching=500", "workload": SHORT}
IN_FLIGHT = {"workload": "zipf:catalogue=1e6,rate_per_s=3e6,requests=5e5"}
ROUNDS = 9
LEARNED = ("highest-q", "mec", "mec-coop", "deep-q", "deep-q-coop")
OWN_LRU = Path(__file__).parents[1] / "examples" / "own_lru.py"


class Busiest(icnsim.Strategy):
    """The Strategy of docs/strategies.md."""

    def __init__(self):
        self.seen = Counter()
        self.router.every(60, self.seen.clear)

    def on_interest(self, interest):
        self.seen[interest.content] += 1
        if self.seen[interest.content] > interest.fields.get("most", 0):
            interest.fields.update(most=self.seen[interest.content], at=self.router.name)

    def admit(self, content, journey):
        return journey.fields.get("at") == self.router.name


def short_links():
    graph = icnsim.load_topology("tree")
    nx.set_edge_attributes(graph, 1.0, "delay_ms")
    return graph


def simulation(case, **options):
    return icnsim.Simulation(**{"warmup": 0, **case, **options})


def speed(case, **options):
    """The best of three runs, or of fewer once they have taken five seconds."""
    speeds, spent_s = [], 0.0
    while len(speeds) < 3 and spent_s < 5:
        timing = simulation(case, **options).run()["timing"]
        speeds.append(timing["requests_per_cpu_s"])
        spent_s += timing["cpu_s"]
    return max(speeds)


def peer_speed(python, case, peer=peers.icarus, rounds=3):
    """The peer's best, once it has shown that it simulates the same thing."""
    if not python:
        return None
    runs = [peer(python, simulation(case)) for _ in range(rounds)]
    ours = simulation(case, sequential=True).run()["hit_ratio"]
    assert abs(runs[0]["hit_ratio"] - ours) < 0.01, (runs[0], ours)
    return max(run["requests_per_cpu_s"] for run in runs)


def headline_jobs():
    """Each job that Icarus is given, and our cases on it."""
    queues = {"workload": f"{ZIPF},rate_per_s=15000", "rate_bps": 1e9, "queue": 1000}
    best_route = {
        **{"scheme": "best-route", "topology": short_links()},
        **{"workload": f"{ZIPF},rate_per_s=1000", "rate_bps": 1e10, "queue": 1000, "lifetime_s": 2},
    }
    processes = {"engine": "processes", "workload": f"{CATALOGUE},requests=2e4"}
    yield (
        SPEED,
        {
            "`lru`": {},
            "`lru`, with rates, queues and 1% loss": {"rate_bps": 1e8, "queue": 50, "loss": 0.01},
            "`lru`, 15,000 requests a second, with rates and queues": queues,
            "`best-route`, with timers, and links of 1 ms and 10 Gb/s with queues": best_route,
            "`mec`": {"scheme": "mec"},
            "`deep-q`": {"scheme": "deep-q"},
            "`lru`, `--engine processes`": processes,
        },
    )
    yield SPEED | IN_FLIGHT, {"`lru`, 100,000 requests in flight": {}}
    deep = ("deep-q", "deep-q-coop")
    yield (
        SPEED | HUB,
        {f"`{scheme}`, hub with 500 interfaces": {"scheme": scheme} for scheme in deep},
    )


def print_headline(given):
    """A shared machine's speed drifts, so the cases and Icarus take turns."""
    print_header("Case", "Requests per CPU s", "Icarus's LRU", "x Icarus", "Least to most")
    for job, cases in headline_jobs():
        rounds = [
            [peer_speed(given.peers, job, rounds=1) or 0]
            + [
                simulation(job, **case).run()["timing"]["requests_per_cpu_s"]
                for case in cases.values()
            ]
            for _ in range(ROUNDS)
        ]
        icarus, *columns = zip(*rounds, strict=True)
        for label, ours in zip(cases, columns, strict=True):
            ratios = sorted(a / b for a, b in zip(ours, icarus, strict=True) if b)
            cells = (
                (f"{median(ratios):.3g}", f"{ratios[0]:.3g}-{ratios[-1]:.3g}")
                if ratios
                else ("", "")
            )
            print_row(label, thousands(median(ours)), thousands(median(icarus)), *cells)


def print_schemes(given):
    load_plugins([str(OWN_LRU)])
    evictions = [name for name in EVICTION if name not in (*LEARNED, "lru", "lfu", "belady")]
    admissions = [name for name in ADMISSION if name not in ("lce", "lcd", "edge", "home")]
    schemes = [
        *SCHEMES,
        *(f"lru:eviction={name}" for name in evictions),
        *(f"lru:admission={name}" for name in admissions),
        *("lru:forwarding=nearest-replica", "edge:eviction=belady"),
        *("hash:mode=multicast", "inform:phases=true"),
    ]
    cases = {f"`{scheme}`": {"scheme": scheme} for scheme in schemes}
    cases["`Busiest`, a Strategy in plain Python"] = {"scheme": Busiest}
    icarus = peer_speed(given.peers, SPEED)
    print_header("On the tree", "Requests per CPU s", "x Icarus's LRU")
    if icarus:
        print_row("Icarus, LCE and LRU", thousands(icarus), 1)
    for label, options in cases.items():
        ours = speed(SPEED, **options)
        print_row(label, thousands(ours), times(ours, icarus))


def print_shapes(given):
    shapes = {
        "GEANT": {"topology": "topozoo/Geant2012"},
        **({Path(given.map).name: {"topology": given.map}} if given.map else {}),
        "complete graph of 100": {"topology": nx.complete_graph(100), "workload": SHORT},
        "hub with 500 interfaces": HUB,
        "path of 100": {"topology": "path:routers=100", "workload": f"{CATALOGUE},requests=5e4"},
        "100,000 requests in flight": IN_FLIGHT,
        "caches of 10": {"cache_size": 10, "workload": SHORT},
        "caches of a million": {"cache_size": 10**6, "workload": "zipf:catalogue=1e7,requests=2e6"},
    }
    learned = ("mec", "deep-q", "deep-q-coop")
    print_header("Case", "Icarus", "`lru`", "x Icarus", *(f"`{scheme}`" for scheme in learned))
    for label, shape in shapes.items():
        case = SPEED | shape
        icarus, ours = peer_speed(given.peers, case, rounds=1), speed(case)
        others = (thousands(speed(case, scheme=scheme)) for scheme in learned)
        print_row(label, thousands(icarus), thousands(ours), times(ours, icarus), *others)
    print()
    print_header("One LRU cache of", "libCacheSim", "`lru`", "x libCacheSim")
    for size in (1000, 30_000):
        case = {
            "topology": "path:routers=1",
            "workload": f"{CATALOGUE},requests=5e6",
            "cache_size": size,
        }
        theirs, ours = peer_speed(given.peers, case, peers.libcachesim), speed(case)
        print_row(f"{size:,}", thousands(theirs), thousands(ours), times(ours, theirs))
