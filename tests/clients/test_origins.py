"""Tiers, origins, and the figures by group, by request and over time, worked out by hand."""

import networkx as nx
import polars as pl
import pytest

import icnsim
from icnsim.errors import InputError
from tests.cases import network, requests

LINE = network(("A", "B", 1), ("B", "S", 4))


def origins(**prefixes):
    """Around the router A, each 1 ms further than the last."""
    graph = nx.Graph()
    graph.add_node("A", cache_size=0)
    for delay_ms, (name, own) in enumerate(prefixes.items(), 1):
        graph.add_node(name, prefixes=own)
        graph.add_edge("A", name, delay_ms=delay_ms)
    return graph


def sources(graph, *rows, **options):
    result = icnsim.run(graph, requests(*rows), per_request=True, **options)
    return result.per_request["source"].to_list()


def test_the_longest_prefix_wins_and_then_the_nearest():
    graph = origins(all="/", near="/video", far="/video,/news", live="/video/live")
    names = ["/video/1", "/video/live/1", "/news", "/videos", "x"]
    found = sources(graph, *((0, "A", name) for name in names))
    assert found == ["near", "live", "far", "all", "all"]


@pytest.mark.parametrize("engine", ["burst", "processes"])
@pytest.mark.parametrize("scheme", ["lru", "mec", "best-route", "hash"])
def test_origins_fail_over_and_back(engine, scheme):
    graph = origins(all="/", near="/video", far="/video")
    outages = [
        {"node": "near", "from_s": 1, "until_s": 4},
        {"node": "far", "peer": "A", "from_s": 2},
        {"node": "all", "from_s": 3},
    ]
    rows = ((ms, "A", "/video/1") for ms in (500, 999, 1500, 2500, 3500, 4500))
    found = sources(graph, *rows, outages=outages, engine=engine, scheme=scheme)
    assert found == ["near", "far", "far", "all", None, "near"]


def test_a_content_without_an_origin_is_refused():
    def client(sim):
        yield sim.request("A", "/sport")

    for workload, processes in ((requests((0, "A", "/sport")), []), (None, [client])):
        with pytest.raises(InputError, match=r"covers '/sport' \(prefixes: /news\)"):
            icnsim.run(origins(S="/news"), workload, processes=processes)


@pytest.mark.parametrize(("ttl_from", "last"), [("cache", "A"), ("origin", "S")])
def test_a_ttl_counts_from_the_cache_or_the_origin(ttl_from, last):
    rows = (0, "B", "x"), (800, "A", "x"), (1003, "A", "x"), (1005, "A", "x")
    assert sources(LINE, *rows, ttl_s=1, ttl_from=ttl_from) == ["S", "B", "A", last]


def test_tiers_differ_in_bytes_but_not_in_units():
    graph = LINE.copy()
    nx.set_node_attributes(graph, {"A": "2kB", "B": "1MiB"}, "cache_bytes")
    sim = icnsim.Simulation(graph, requests((0, "A", "x")))
    assert [sim.router(name).capacity for name in "AB"] == [2000, 2**20]
    graph.nodes["B"].clear()
    graph.nodes["B"]["cache_size"] = 10
    with pytest.raises(InputError, match=r"cache_bytes.*cache_size|cache_size.*cache_bytes"):
        icnsim.Simulation(graph, requests((0, "A", "x")))


@pytest.mark.parametrize(
    ("sizes", "options", "each"),
    [(None, {}, 10), (None, {"chunk_bytes": 512}, 20), (300, {}, 3000)],
)
def test_a_budget_is_a_share_of_the_catalogue(sizes, options, each):
    asked = requests(*((0, "A", name) for name in range(100)))
    asked = asked.with_columns(size_bytes=sizes) if sizes else asked
    sim = icnsim.Simulation(LINE, asked, cache_share=0.2, **options)
    assert [sim.router(name).capacity for name in "AB"] == [each, each]


def test_figures_by_group_by_request_and_over_time():
    asked = requests((2500, "A", "x"), (0, "B", "x"), (1, "B", "x"), (2600, "A", "y"))
    asked = asked.with_columns(plan=pl.Series(["paid", "free", "free", "paid"]))
    result = icnsim.run(LINE, asked, group_by="plan", per_request=True, bin_s=1)
    rows = result.per_request.select("outcome", pl.col("delay_ms").round(6), "source").rows()
    assert rows == [
        ("cache_hit", 2, "B"),
        ("custodian_hit", 8, "S"),
        ("aggregated", 7, "S"),
        ("custodian_hit", 10, "S"),
    ]
    paid, free = result["groups"]["paid"], result["groups"]["free"]
    assert (paid["hit_ratio"], paid["bytes"], free["aggregated"]) == (0.5, 2048, 1)
    assert (paid["mean_delay_ms"], free["mean_delay_ms"]) == pytest.approx((6, 7.5))
    assert result.timeline["requests"].to_list() == [2, 0, 2]
    assert (result["custodian_bytes"], result["mean_stretch"]) == (2048, (0.5 + 1 + 1 + 1) / 4)


def test_the_busiest_link():
    graph = network(("A", "B", 0, {"rate_bps": "8kbps"}), ("B", "S", 0, {"rate_bps": "16kbps"}))
    result = icnsim.run(graph, requests((0, "A", "x")), content_bytes="1kB", header_bytes=0)
    assert result["max_link_utilisation"] == pytest.approx(1 / 1.5)
