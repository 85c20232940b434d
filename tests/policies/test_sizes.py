"""Eviction from a cache that is measured in bytes."""

from itertools import pairwise

import numpy as np
import polars as pl
import pytest

import icnsim

DECLINING = ["lfu", "gdsf", "slru", "2q", "s3-fifo", "w-tinylfu", "belady:bypass=true"]


def simulation(eviction, contents, sizes, **options):
    requests = pl.DataFrame({"content": list(contents)}).with_columns(size_bytes=sizes)
    options = {"eviction": eviction, "sequential": True, **options}
    return icnsim.Simulation("path:routers=1", requests, **options)


def hits(*arguments, **options):
    return simulation(*arguments, **options).run()["cache_hits"]


@pytest.mark.parametrize("eviction", ["gdsf", "lhd"])
def test_size_aware_policies_drop_the_large_content_first(eviction):
    sim = simulation(eviction, "abcd", np.array([1, 90, 1, 10]), cache_bytes=100)
    sim.run()
    assert sim.router(0).cache == ["a", "c", "d"]


@pytest.mark.parametrize("eviction", DECLINING)
@pytest.mark.parametrize("large", [1500, 2000])
def test_a_large_one_timer_does_not_flush_the_hot_contents(eviction, large):
    contents = np.array([content for n in range(20) for content in [*range(10)] * 3 + [10 + n]])
    sizes = np.where(contents < 10, 100, large)
    assert hits(eviction, contents, sizes, cache_bytes=2000) == 590


@pytest.mark.parametrize("eviction", DECLINING)
def test_nothing_leaves_unless_the_newcomer_enters(eviction):
    rng = np.random.default_rng(0)
    contents = rng.zipf(1.2, 600) % 100
    sizes = np.ceil(rng.lognormal(4, 1.3, 100)).astype(int)[contents]
    sim = simulation(eviction, contents, sizes, cache_bytes=1500)
    held = []

    def watcher():
        while True:
            yield sim.after_requests(1)
            held.append(set(sim.router(0).cache))

    sim.env.process(watcher())
    sim.run()
    assert len(held) >= 599 and any(before - after for before, after in pairwise(held))
    assert all(after >= before or after - before for before, after in pairwise(held))


@pytest.mark.parametrize("eviction", ["arc", "gdsf", "lfu", "slru", "2q", "s3-fifo", "w-tinylfu"])
def test_equal_sizes_give_the_hits_of_a_cache_in_objects(eviction):
    contents = np.random.default_rng(0).zipf(1.1, 5000) % 1000
    in_objects = hits(eviction, contents, 1, cache_size=100)
    assert hits(eviction, contents, 1000, cache_bytes=100_000) == in_objects


def test_arc_adapts_to_recency_whatever_the_unit():
    """libCacheSim has 3,100 hits here in objects, and 160 in bytes."""
    contents = [*range(1, 81)] * 3 + [c for n in range(1000, 4000) for c in (n, n - 30)]
    assert hits("arc", contents, 10**6, cache_bytes=10**8) == 3100


@pytest.mark.parametrize("eviction", ["slru:protected=0.9", "2q", "s3-fifo", "w-tinylfu"])
def test_a_cache_of_a_few_contents_still_stores(eviction):
    assert hits(eviction, "aabb", 1000, cache_bytes=3000) == 2


@pytest.mark.parametrize(("asked", "kept"), [(4, ["a", "b"]), (5, ["c"])])
def test_w_tinylfu_weighs_a_candidate_against_all_that_it_would_displace(asked, kept):
    sizes = np.array([45] * 4 + [90] * asked)
    sim = simulation("w-tinylfu", "aabb" + "c" * asked, sizes, cache_bytes=100)
    sim.run()
    assert sim.router(0).cache == kept
