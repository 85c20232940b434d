"""Cache networks against Icarus 0.8.1, on the synthetic cases in `cases/`."""

import hashlib
import json
from pathlib import Path
from statistics import fmean

import networkx as nx
import polars as pl
import pytest

import icnsim

CASES = Path(__file__).parent / "cases"
STRATEGIES = {
    "NO_CACHE": "lru:admission=none",
    "LCE": "lru",
    "LCD": "lcd",
    "EDGE": "edge",
    "CL4M": "lru:admission=cl4m",
    "NRR": "lru:forwarding=nearest-replica,admission={metacaching}",
    "HR_SYMM": "hash:home=oracle-modulo",
    "HR_ASYMM": "hash:home=oracle-modulo,mode=asymmetric",
    "HR_MULTICAST": "hash:home=oracle-modulo,mode=multicast",
    "HR_HYBRID_AM": "hash:home=oracle-modulo,mode=hybrid,max_stretch={max_stretch}",
    "RAND_BERNOULLI": "lru:admission=bernoulli,p={p}",
    "RAND_CHOICE": "lru:admission=random-choice",
    "PROB_CACHE": "lru:admission=prob-cache,t_tw={t_tw}",
}


@icnsim.register("oracle-modulo")
def modulo(content, caches):
    return caches[int(content) % len(caches)]


def cases(kind):
    paths = sorted((CASES / kind).glob("*.json"))
    return pytest.mark.parametrize("path", paths, ids=lambda path: path.stem)


def simulate(case, **options):
    graph = nx.Graph()
    for node in case["nodes"]:
        role = "custodian" if node["role"] == "source" else "router"
        graph.add_node(node["id"], role=role, cache_size=node["cache_size"])
    graph.add_weighted_edges_from(
        ((e["u"], e["v"], e["delay_ms"]) for e in case["edges"]), "delay_ms"
    )
    custodian = pl.coalesce(
        pl.when(pl.col("content").is_between(held["first"], held["last"])).then(pl.lit(name))
        for name, held in case["sources"].items()
    )
    requests = pl.read_csv(CASES / case["requests"]).with_columns(custodian=custodian)
    strategy, policy = case["strategy"], case["policy"]["name"]
    scheme = STRATEGIES[strategy["name"]].format(**strategy).lower()
    eviction = "random" if policy == "RAND" else policy.lower()
    return icnsim.run(graph, requests, scheme=scheme, eviction=eviction, **options)


@cases("exact")
def test_exact_case(path):
    case = json.loads(path.read_text())
    expected, result = case["expected"], simulate(case, trace=True)
    assert result["cache_hits"] == expected["cache_hits"]
    assert result["custodian_hits_by_node"] == expected["per_source_hits"]
    assert expected["per_node_cache_hits"].items() <= result["cache_hits_by_node"].items()
    assert result["mean_delay_ms"] == pytest.approx(expected["mean_latency_ms"], rel=1e-6)
    assert result["packets"]["interest"] == expected["request_hops"]
    assert result["packets"]["data"] == expected["content_hops"]
    answered_by = result.trace.filter(pl.col("event").str.ends_with("_hit"))["peer"]
    assert (
        hashlib.sha256(",".join(answered_by).encode()).hexdigest() == expected["served_by_sha256"]
    )


@cases("statistical")
def test_statistical_case(path):
    case = json.loads(path.read_text())
    expected, results = case["expected"], [simulate(case, seed=seed) for seed in range(5)]
    totals = {
        "cache_hits": "cache_hits",
        "server_hits": "custodian_hits",
        "mean_latency_ms": "mean_delay_ms",
    }
    for theirs, ours in totals.items():
        mean, std = expected[theirs]["mean"], expected[theirs]["std"]
        measured = fmean(result[ours] for result in results)
        assert measured == pytest.approx(mean, abs=max(4 * std, 0.01 * mean))
    for node, hits in expected["per_node_cache_hits"].items():
        tolerance = max(4 * hits["std"], 3 * hits["mean"] ** 0.5, 10)
        measured = fmean(result["cache_hits_by_node"][node] for result in results)
        assert measured == pytest.approx(hits["mean"], abs=tolerance)
