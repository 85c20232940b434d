"""Cache networks against Icarus 0.8.1, on the synthetic cases in `cases/`."""

import hashlib
import json
from pathlib import Path

import networkx as nx
import polars as pl
import pytest

import icnsim

CASES = Path(__file__).parent / "cases"
EXACT = sorted(p for p in (CASES / "exact").glob("*-lc[ed]-lru.json"))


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
    parts = {
        "admission": case["strategy"]["name"].lower(),
        "eviction": case["policy"]["name"].lower(),
    }
    return icnsim.run(graph, requests, **parts, **options)


@pytest.mark.parametrize("path", EXACT, ids=lambda path: path.stem)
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
