"""Whatever a strategy does, each request ends once, every table drains, and both engines agree."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

import icnsim
from tests.cases import checked_run, figures, random_case, random_outages

BASES = ["lru", "lcd:eviction=arc", "best-route", "hash:mode=multicast", "mec-coop", "multicast"]


class Restless(icnsim.Strategy):
    def __init__(self):
        self.router.every(0.007, self.act)
        self.act()

    def pick(self, choices):
        return choices[self.rng.integers(len(choices))]

    def act(self, *_):
        router, content, dice = self.router, str(self.rng.integers(25)), self.rng.integers(25)
        if dice == 0:
            router.send(self.pick(router.neighbours), {"about": content}, self.rng.integers(500))
        elif dice == 1 and router.capacity:
            router.prefetch(content)
        elif dice == 2 and router.holds(content):
            router.push(content, self.pick(router.caches))
        elif dice == 3:
            router.evict(content)
        elif dice == 4:
            router.after(self.pick([0, 0.002]), self.act)
        assert router.used <= router.capacity

    on_message = on_link = on_hit = on_insert = on_remove = on_outcome = act

    def on_interest(self, interest):
        interest.fields.setdefault("path", []).append(self.router.name)
        assert len(interest.fields["path"]) <= interest.hops + 1
        self.act()

    def on_data(self, data):
        data.fields["seen"] = self.router.now_s
        self.act()

    def looks_up(self, interest):
        return self.rng.random() < 0.8

    def admit(self, content, journey):
        self.act()
        return self.rng.random() < 0.7

    def choose_waypoint(self, interest):
        return self.pick(self.router.caches) if self.rng.random() < 0.1 else None

    def choose_face(self, content, neighbours):
        return [self.pick(neighbours) for _ in range(self.rng.integers(1, 3))]

    def forward_again(self, interest):
        return self.rng.random() < 0.3


class Fickle(Restless):
    def choose_victim(self, newcomer):
        self.act()
        return self.pick([newcomer, *self.router.cache])


def troubled_case(seed, scheme):
    graph, rows, rng = random_case(seed)
    options = {
        "scheme": scheme,
        "seed": seed,
        "loss": rng.choice([0, 0.02, 0.2]),
        "lifetime_s": (None, None, 0.004, 0.05)[rng.integers(4)],
        "retries": int(rng.integers(3)),
        "outages": random_outages(graph, rng) if rng.random() < 0.7 else [],
        **({"rate_bps": 4e6, "queue": 2} if rng.random() < 0.5 else {}),
        **({"ttl_s": 0.02, "ttl_from": "origin"} if rng.random() < 0.3 else {}),
    }
    if rng.random() < 0.4:
        rows = rows.with_columns(size_bytes=rng.choice([0, 400, 1024], len(rows)))
        options["cache_bytes"] = 1500
    return graph, rows, options


def restless(seed):
    kind = (Restless, Fickle)[seed % 2]
    return type("Restless", (kind,), {"base": BASES[seed // 2 % len(BASES)]})


@pytest.mark.parametrize("seed", range(36))
def test_a_strategy_that_acts_at_random_under_loss_and_failures(seed):
    graph, rows, options = troubled_case(seed, restless(seed))
    burst = checked_run(graph, rows, **options)
    assert figures(burst) == figures(checked_run(graph, rows, engine="processes", **options))


def test_without_loss_no_strategy_makes_a_request_fail():
    for seed in range(10):
        graph, rows, _ = random_case(seed)
        assert checked_run(graph, rows, scheme=restless(seed))["failed"] == 0


@pytest.mark.parametrize("seed", range(24))
def test_each_download_ends_once_and_its_bytes_add_up(seed):
    scheme = restless(seed) if seed % 4 == 0 else BASES[seed % len(BASES)]
    graph, rows, options = troubled_case(seed, scheme)
    for node in graph:
        if seed % 2 and graph.nodes[node].get("role") == "custodian":
            graph.nodes[node]["prefixes"] = "/"
    rows = rows.head(80).with_columns(size_bytes=pl.col("content") * 370 % 2500)
    options |= {"chunk_bytes": 500, "window": ("aimd", 1, 4)[seed % 3], "per_request": True}
    burst = checked_run(graph, rows, **options)
    assert figures(burst) == figures(checked_run(graph, rows, engine="processes", **options))

    ended, total = burst.per_request, rows["size_bytes"].sum()
    chunks = (ended["size_bytes"] / 500).ceil().clip(1)
    assert chunks.filter(ended["outcome"] != "failed").sum() <= burst["chunks"] <= chunks.sum()
    assert burst.timeline["bytes"].sum() == total
    hit_bytes = round((burst["byte_hit_ratio"] or 0) * total)
    assert ended.filter(outcome="cache_hit")["size_bytes"].sum() <= hit_bytes <= total
    fetched = ended.filter(outcome="custodian_hit")
    assert burst["custodian_bytes"] >= (fetched["size_bytes"] > 0).sum()


@pytest.mark.parametrize("window", ["aimd", 3])
def test_without_caches_or_sharing_every_byte_comes_from_a_custodian_once(window):
    for seed in range(8):
        graph, rows, rng = random_case(seed)
        rows = rows.with_columns(content=pl.int_range(200), size_bytes=rng.integers(4000, size=200))
        options = {"chunk_bytes": 700, "window": window, "cache_size": 0, "header_bytes": 0}
        result = checked_run(graph, rows, **options)
        custodians = list(result["custodian_hits_by_node"])
        arriving = result.links.filter(pl.col("node").is_in(custodians))["bytes"].sum()
        assert result["custodian_bytes"] == rows["size_bytes"].sum() <= arriving


def sample_of_runs():
    schemes = ["lru", "multicast", "hash:mode=hybrid", "lcd:eviction=s3-fifo", restless(1)]
    schemes += ["mec-coop", "deep-q"]
    cases = [troubled_case(seed, scheme) for seed, scheme in enumerate(schemes)]
    runs = [checked_run(graph, rows, **options) for graph, rows, options in cases]
    video = {"chunk_bytes": "100kB", "rate_bps": "20Mbps", "queue": 5, "cache_size": 30}
    runs.append(icnsim.run("tree:depth=1", "video:requests=6,duration_s=12", **video))
    return list(map(figures, runs))


def test_the_uncompiled_router_gives_the_same_results():
    code = (
        "import inspect, pickle, sys; from icnsim.engine.router import on_data;"
        "from tests.engine.test_chaos import sample_of_runs; assert inspect.isfunction(on_data);"
        "pickle.dump(sample_of_runs(), sys.stdout.buffer)"
    )
    plain = subprocess.check_output(
        [sys.executable, "-W", "error::RuntimeWarning", "-c", code],
        env=os.environ | {"NUMBA_DISABLE_JIT": "1"},
        cwd=Path(__file__).parents[2],
    )
    assert pickle.loads(plain) == sample_of_runs()
