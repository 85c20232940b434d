"""What every eviction policy must do, whatever it prefers to keep."""

from collections import OrderedDict

import numpy as np
import polars as pl
import pytest

import icnsim
from icnsim.policies.catalogue import EVICTION

ZIPF = "zipf:requests=3000,catalogue=300,rate_per_s=300"
SIZED = ZIPF + ",mean_bytes=1000"


class PythonFifo(icnsim.Eviction):
    def __init__(self):
        self.order = OrderedDict()

    def on_insert(self, content):
        assert content not in self.order
        self.order[content] = None

    def choose_victim(self, newcomer):
        return next(iter(self.order))

    def on_remove(self, content):
        del self.order[content]


BUILT_IN = [name for name, found in EVICTION.items() if isinstance(found, str)]
pytestmark = pytest.mark.parametrize("eviction", [*BUILT_IN, PythonFifo])


def simulation(eviction, workload=ZIPF, topology="tree:depth=1", **options):
    admission = "edge" if eviction == "belady" else "lce"
    options = {"eviction": eviction, "admission": admission, "warmup": 0} | options
    if "cache_bytes" not in options:
        options.setdefault("cache_size", 10)
    return icnsim.Simulation(topology, workload, **options)


def watch(sim, check, every=50):
    """Run to the end, and check router 1 now and then."""

    def watcher():
        while True:
            yield sim.after_requests(every)
            check(sim.router(1))

    sim.env.process(watcher())
    result = sim.run()
    assert result["requests"] == sim.workload.requests
    assert not any(sim.router(name).pit for name in sim.graph)
    return result


def figures(result):
    return result.nodes.to_dicts(), result["packets"]


@pytest.mark.parametrize("size", [1, 2, 10])
def test_never_holds_more_than_its_capacity(eviction, size):
    held = []
    result = watch(simulation(eviction, cache_size=size), lambda r: held.append(len(r.cache)))
    assert max(held) == size
    assert result["cache_hits"] > 0 and result["failed"] == 0


def test_never_holds_more_bytes_than_its_capacity(eviction):
    held = []
    sim = simulation(eviction, SIZED, cache_bytes=6000)
    result = watch(sim, lambda router: held.append(sum(map(router.size_bytes, router.cache))))
    assert 4000 < max(held) <= 6000
    assert result["byte_hit_ratio"] > 0


def test_survives_sizes_that_change_or_exceed_the_cache(eviction):
    rng, held = np.random.default_rng(0), []
    requests = pl.DataFrame(
        {"content": rng.integers(30, size=2000), "size_bytes": rng.integers(1, 1300, 2000)}
    )
    sim = simulation(eviction, requests, cache_bytes=1000)
    result = watch(sim, lambda router: held.append(sum(map(router.size_bytes, router.cache))))
    assert 0 < max(held) <= 1000 and result["cache_hits"] > 0


def test_serves_nothing_stale(eviction):
    sim = simulation(eviction, topology="path:routers=1", ttl_s=0.2, trace=True)
    trace = sim.run().trace.filter(pl.col("event").is_in(["custodian_hit", "cache_hit"]))
    fetched_s = pl.when(pl.col("event") == "custodian_hit").then("time_s").forward_fill()
    ages = trace.select("event", age_s=pl.col("time_s") - fetched_s.over("content"))
    ages = ages.filter(event="cache_hit")["age_s"]
    assert len(ages) > 50 and ages.max() <= 0.2


def test_loses_its_cache_in_a_failure_and_fills_it_again(eviction):
    seen = []
    sim = simulation(eviction, outages=[{"node": 1, "from_s": 3, "until_s": 4}])
    watch(sim, lambda router: seen.append((int(router.now_s), len(router.cache))))
    assert {held for second, held in seen if second == 3} == {0}
    assert max(held for second, held in seen if second > 3) > 5


def test_keeps_what_is_preloaded_and_goes_on_from_there(eviction):
    contents = [str(n) for n in range(10)]
    requests = pl.DataFrame({"content": [*range(10), *list(range(10, 20)) * 30], "node": 1})
    sim = simulation(eviction, requests, preload={1: contents}, sequential=True)
    assert sim.router(1).cache == contents
    assert sim.run(until=0.095)["cache_hits"] == 10
    assert sim.run()["failed"] == 0 and len(sim.router(1).cache) == 10


def test_both_engines_agree(eviction):
    options = {"cache_bytes": 6000, "ttl_s": 0.5, "outages": [{"node": 0, "from_s": 2}]}
    workload = SIZED.replace("3000", "700")
    burst, processes = (
        simulation(eviction, workload, engine=engine, **options).run()
        for engine in ("burst", "processes")
    )
    assert figures(burst) == figures(processes)


def test_the_numbering_of_contents_does_not_matter(eviction):
    generated = simulation(eviction)
    (chunk,) = generated.workload.placed(generated.graph)
    columns = {"time": chunk.time, "content": chunk.content, "node": chunk.origin}
    assert figures(generated.run()) == figures(simulation(eviction, pl.DataFrame(columns)).run())


def test_does_not_beat_belady(eviction):
    own, best = (
        simulation(name, topology="path:routers=1", sequential=True).run()["cache_hits"]
        for name in (eviction, "belady:bypass=true")
    )
    assert own <= best


def test_remembers_a_bounded_number_of_contents(eviction):
    workload = "zipf:requests=12000,catalogue=1e5,alpha=0.3"
    sim = simulation(eviction, workload, "path:routers=1", ttl_s=0.3)
    sim.run()
    net = sim.network.net
    if eviction == "lfu":  # It is meant to forget nothing.
        assert net.entries_used > 10_000
    else:
        assert net.entries_used <= 20 + 2 * net.nodes["memory"].sum()
