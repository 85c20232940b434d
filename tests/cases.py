"""Small networks and request lists, written out in a test or drawn from a seed."""

import networkx as nx
import numpy as np
import polars as pl

import icnsim


def network(*links, custodian="S", **cache_sizes):
    """Links are (node, node, delay in ms), with perhaps a dict of other attributes."""
    graph = nx.Graph()
    for u, v, delay_ms, *more in links:
        graph.add_edge(u, v, delay_ms=float(delay_ms), **(more[0] if more else {}))
    graph.nodes[custodian]["role"] = "custodian"
    nx.set_node_attributes(graph, cache_sizes, "cache_size")
    return graph


def requests(*rows):
    """Rows are (time in ms, node, content)."""
    times, nodes, contents = zip(*rows, strict=True)
    return pl.DataFrame({"time": [ms / 1000 for ms in times], "node": nodes, "content": contents})


def events(result, *kinds):
    """The trace's rows of these kinds, as (time in ms, event, node, peer)."""
    rows = result.trace.filter(pl.col("event").is_in(kinds)).iter_rows()
    return [(round(1000 * time, 6), event, node, peer) for time, event, node, peer, *_ in rows]


def figures(result):
    """All that must be equal between equal runs."""
    summary = {k: v for k, v in result.summary.items() if k not in ("timing", "config", "notes")}
    tables = (result.nodes, result.links, result.timeline, result.delays, result.trace)
    return summary, [table.rows() for table in tables if table is not None]


def random_case(seed, routers=None):
    """Few contents and close requests, with zero delays and many ties in time."""
    rng = np.random.default_rng(seed)
    size = routers or int(rng.integers(2, 12))
    graph = nx.random_labeled_tree(size + 2, seed=seed)
    graph.add_edges_from(rng.integers(size + 2, size=(rng.integers(size + 1), 2)).tolist())
    graph.remove_edges_from(list(nx.selfloop_edges(graph)))
    for *_, link in graph.edges(data=True):
        link["delay_ms"] = float(rng.choice([0, 1000 / 1024, 1000 / 256, 10 * rng.random()]))
    for node in graph:
        graph.nodes[node]["cache_size"] = int(rng.integers(node == 0, 4))
    for node in range(size + rng.integers(2), size + 2):
        graph.nodes[node]["role"] = "custodian"
    rows = {
        "time": np.cumsum(rng.integers(2, size=200)) / 1024,
        "node": rng.integers(size, size=200),
        "content": rng.integers(rng.integers(1, 20), size=200),
    }
    return graph, pl.DataFrame(rows), rng


def random_outages(graph, rng):
    subjects = [{"node": u, "peer": v} for u, v in graph.edges] + [{"node": n} for n in graph]
    outages = []
    for index in rng.integers(len(subjects), size=rng.integers(1, 6)):
        start = rng.uniform(0, 0.12)
        end = start + rng.exponential(0.02) if rng.random() < 0.8 else None
        outages.append({**subjects[index], "from_s": start, "until_s": end})
    return outages


def checked_run(graph, rows, **options):
    sim = icnsim.Simulation(graph, rows, trace=True, **options)
    routers = [sim.router(name) for name in graph]

    def watch():
        while True:
            yield sim.after_requests(40)
            for router in routers:
                sizes = map(router.size_bytes, router.cache)
                assert router.used == (sum(sizes) if sim.network.net.sized else len(router.cache))
            assert all(router.used <= router.capacity for router in routers)

    sim.env.process(watch())
    result = sim.run()
    ends = result.trace.filter(pl.col("event").str.contains("hit|aggregated|failed"))
    assert sorted(ends["request"]) == list(range(len(rows)))
    assert result["requests"] == len(rows)
    assert result.trace["time_s"].is_sorted()
    assert not any(router.pit for router in routers)
    assert sim.network.net.pits_used == sim.network.net.nodes["pending"].sum() == 0
    assert sim.network.net.packets_used == sim.network.net.timers
    assert result["cache_hits"] == sum(result["cache_hits_by_node"].values())
    assert (result.nodes["hits"] <= result.nodes["lookups"]).all()
    return result
