"""Cases worked by hand, in which each policy must differ from the simpler ones."""

import networkx as nx
import numpy as np
import polars as pl
import pytest

import icnsim

ZIPF = "zipf:requests=3000,catalogue=200"


def replay(topology, contents, nodes, **options):
    requests = pl.DataFrame({"content": list(contents), "node": nodes})
    sim = icnsim.Simulation(topology, requests, sequential=True, **options)
    return sim, sim.run()


def holders(sim, content="a"):
    return [name for name in sim.graph if content in sim.router(name).cache]


@pytest.mark.parametrize(
    ("eviction", "requests", "kept"),
    [
        ("fifo", "abcad", "bcd"),
        ("lru", "abcad", "acd"),
        ("climb", "abcd", "abd"),
        ("climb", "abccd", "acd"),
        ("slru", "aabcd", "ad"),
        ("slru:protected=0.3", "aabcd", "acd"),
        ("clock", "aabcd", "acd"),
        ("clock", "aabcdef", "def"),
        ("2q", "aabcd", "bcd"),
        ("2q", "abcdaefg", "afg"),
        ("w-tinylfu", "abcde", "abe"),
        ("w-tinylfu", "abccd", "bcd"),
        ("sieve", "aabcd", "acd"),
        ("sieve", "aabcdef", "aef"),
        ("lfu", "aabbccdd", "abc"),
        ("lfu", "aabbccddd", "bcd"),
        ("lfu-resident", "aaabbcde", "abe"),
        ("lfu-resident", "aaabcdefghij", "aij"),
        ("gdsf", "aaabcdefghij", "hij"),
        ("arc", "aabcdef", "aef"),
        ("s3-fifo", "abcdefg", "bcg"),
        ("belady", "abcdab", "abd"),
        ("belady:bypass=true", "abcdab", "abc"),
    ],
)
def test_what_a_cache_of_three_keeps(eviction, requests, kept):
    sim, _ = replay("path:routers=1", requests, 0, eviction=eviction, cache_size=3)
    assert "".join(sim.router(0).cache) == kept


def test_w_tinylfu_lets_go_of_what_was_popular():
    contents = np.concatenate([np.arange(3000) % 45, 100 + np.arange(3000) % 45])
    options = {"eviction": "w-tinylfu", "cache_size": 50, "warmup": 5000}
    assert replay("path:routers=1", contents, 0, **options)[1]["hit_ratio"] > 0.95


def test_lhd_learns_to_keep_part_of_a_loop_that_defeats_lru():
    requests = pl.DataFrame({"content": np.arange(200_000) % 300})
    options = {"cache_size": 200, "sequential": True, "warmup": 150_000}
    lru, lhd = (
        icnsim.run("path:routers=1", requests, eviction=name, **options)["hit_ratio"]
        for name in ("lru", "lhd")
    )
    assert lru == 0 and 0.55 < lhd <= 2 / 3


@pytest.mark.parametrize(
    ("admission", "stored"),
    [
        ("lce", [0, 1, 2, 3, 4]),
        ("lcd", [0]),
        ("edge", [4]),
        ("cl4m", [2]),  # With the custodian there are six in line: 1 and 2 tie as most central.
        ("none", []),
        ("bernoulli:p=1", [0, 1, 2, 3, 4]),
        ("prob-cache:t_tw=1e9", []),
    ],
)
def test_where_one_fetch_along_a_line_is_stored(admission, stored):
    assert holders(replay("path", "a", 4, admission=admission)[0]) == stored


def test_cl4m_leaves_out_the_cache_that_answered():
    assert holders(replay("path", "aa", 4, admission="cl4m")[0]) == [2, 3]


@pytest.mark.parametrize(
    ("admission", "chances"),
    [
        ("random-choice", [1 / 3] * 3),
        ("bernoulli:p=0.4", [0.4] * 3),
        ("prob-cache:t_tw=4", [3 / 4 / 27, 3 / 4 * 8 / 27, 2 / 4]),
    ],
)
def test_chances_of_storing_along_a_line(admission, chances):
    _, result = replay("path:routers=3", range(5000), 2, admission=admission)
    assert list(result.nodes["insertions"][:3] / 5000) == pytest.approx(chances, abs=0.02)


def test_without_admission_a_preloaded_cache_is_static():
    sim, result = replay("path:routers=1", "abab", 0, admission="none", preload={0: ["a"]})
    assert (sim.router(0).cache, result["cache_hits"]) == (["a"], 2)


def test_edge_does_not_look_behind_the_first_cache():
    assert replay("path", "aa", [3, 4], scheme="edge")[1]["cache_hits"] == 0


def test_nearest_replica_heads_away_from_the_custodian():
    options = {"preload": {4: ["a"]}, "forwarding": "nearest-replica"}
    _, result = replay("path", "a", 2, **options)
    assert result["cache_hits_by_node"]["4"] == 1 and result["oracle"]
    assert result["mean_delay_ms"] == pytest.approx(8)


@pytest.mark.parametrize("copies", [1, 3, 12, 40])
@pytest.mark.parametrize("broken", [False, True])
def test_nearest_replica_agrees_with_networkx(copies, broken):
    rng, graph = np.random.default_rng(copies), icnsim.load_topology("grid:rows=8,columns=8")
    cut = [(3, 4), (27, 28), (35, 43)] if broken else []
    held = {c: rng.choice(64, copies, replace=False).tolist() for c in range(64)}
    sim, result = replay(
        graph,
        range(64),
        range(64),
        forwarding="nearest-replica",
        admission="none",
        preload={node: [c for c in held if node in held[c]] for node in graph},
        outages=[{"node": u, "peer": v, "from_s": 0} for u, v in cut],
    )
    left = nx.restricted_view(sim.graph, [], cut)
    least = [
        nx.multi_source_dijkstra(left, {*held[n], "custodian"}, n, weight="delay_ms")[0]
        for n in graph
    ]
    assert list(result.nodes["mean_delay_ms"][:64] / 2) == pytest.approx(least)


def test_hash_keeps_one_copy_of_each_content_and_spreads_them():
    sim, result = replay("thesis", list(range(350)) * 2, list(range(7)) * 100, scheme="hash")
    caches = [sim.router(node).cache for node in range(7)]
    assert sum(map(len, caches)) == len(set().union(*caches)) == result["cache_hits"] == 350
    assert min(map(len, caches)) > 30


@icnsim.register("test-last")
def last(content, caches):
    return caches[-1] if content == "a" else "nowhere"


def test_hash_takes_the_users_home_and_crosses_routers_twice():
    sim, result = replay("path", "a", 2, scheme="hash:home=test-last")
    assert holders(sim) == [4]
    assert result["mean_delay_ms"] == pytest.approx(2 * (4 + 8 + 20))
    with pytest.raises(icnsim.PolicyError, match="returned 'nowhere' for content 'b'"):
        replay("path", "b", 2, scheme="hash:home=test-last")


@pytest.mark.parametrize("scheme", ["hash", "lru:forwarding=nearest-replica"])
def test_a_waypoint_that_fails_strands_nobody(scheme):
    graph = icnsim.load_topology("thesis")
    graph.nodes[4]["clients"] = False
    outages = [{"node": 4, "from_s": t, "until_s": t + 0.2} for t in (0.3, 0.6)]
    result = icnsim.run(graph, ZIPF + ",rate_per_s=3000", scheme=scheme, outages=outages, warmup=0)
    assert (result["requests"], result["failed"]) == (3000, 0)


@pytest.mark.parametrize("scheme", ["edge", "hash"])
def test_belady_is_the_bound_wherever_one_cache_decides(scheme):
    options = {"scheme": scheme, "cache_size": 5, "sequential": True, "warmup": 0}
    hits = {
        name: icnsim.run("thesis", ZIPF, eviction=name, **options).nodes["hits"][:7]
        for name in ("belady", "lru", "arc", "lfu-resident")
    }
    best = hits.pop("belady")
    assert all((best > own).all() for own in hits.values())


def test_belady_may_stand_in_front_of_other_caches():
    options = {"cache_size": 5, "sequential": True}
    leaves = dict.fromkeys([1, 2], "lru:eviction=belady")
    mixed = icnsim.run("tree:depth=1", ZIPF, per_router=leaves, **options).nodes["hits"]
    alone = icnsim.run("tree:depth=1", ZIPF, scheme="edge:eviction=belady", **options).nodes["hits"]
    assert mixed[0] > 0 and list(mixed[1:3]) == list(alone[1:3])


def test_belady_is_not_misled_by_requests_that_never_arrive():
    graph = icnsim.load_topology("path:routers=2")
    graph.nodes[1]["cache_size"] = 0
    # The second request for a is aggregated at router 1, so after it a is of no more use.
    requests = pl.DataFrame({"time": [0.0, 0.001, 1, 2, 3], "content": list("aabcb"), "node": 1})
    assert icnsim.run(graph, requests, eviction="belady", cache_size=2)["cache_hits"] == 1


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"eviction": "belady"}, "belady at router 0 is behind the cache of router [12]"),
        ({"per_router": {0: "lru:eviction=belady"}}, "behind the cache"),
        ({"eviction": "belady", "forwarding": "nearest-replica"}, "needs shortest-path"),
        ({"scheme": "edge", "forwarding": "nearest-replica"}, "only in the first cache"),
        ({"scheme": "hash", "admission": "edge"}, "only in the first cache"),
        ({"admission": "home"}, "needs forwarding hash"),
        ({"scheme": "hash:home=unheard-of"}, "unknown home function"),
        ({"scheme": "hash", "per_router": {1: "hash:home=test-last"}}, "same home function"),
        ({"per_router": {1: {"evicton": "lru"}}}, "unknown key 'evicton'"),
        ({"admission": "bernoulli:p=2"}, "less than or equal to 1"),
    ],
)
def test_a_senseless_combination_is_refused_with_the_reason(options, reason):
    with pytest.raises(icnsim.InputError, match=reason):
        icnsim.Simulation("tree:depth=1", ZIPF, **options)


@pytest.mark.parametrize("forwarding", ["shortest-path", "nearest-replica", "hash", "q-routing"])
@pytest.mark.parametrize(
    "admission", ["lce", "lcd", "cl4m", "prob-cache", "bernoulli", "random-choice"]
)
def test_parts_combine_freely_while_requests_overlap(forwarding, admission):
    options = {"forwarding": forwarding, "admission": admission, "eviction": "arc", "warmup": 0}
    result = icnsim.run("thesis", ZIPF + ",rate_per_s=3000", cache_size=10, **options)
    assert (result["requests"], result["failed"]) == (3000, 0)
    assert result["cache_hits"] > 0 and result["aggregated"] > 0
