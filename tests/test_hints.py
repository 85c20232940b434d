"""Users' annotations may name what is not imported."""
# ruff: noqa: F821

import pytest

import icnsim
from icnsim.policies.heap import Scored

CASE = {"topology": "tree", "workload": "zipf:requests=600,catalogue=100", "cache_size": 5}


def test_in_a_strategy_its_options_a_compiled_policy_and_a_home_function(tmp_path):
    @icnsim.register("hinted")
    class Hinted(icnsim.Strategy):
        def __init__(self, log: list[Unknown] | None = None, share: float = 0):
            self.share = share

        def admit(self, content, journey: Unknown) -> Unknown:
            return self.share == 0.5

    class Oldest(Scored):
        def score(self, net: Unknown, entry: int) -> float:
            return 1.0

    @icnsim.register("hinted")
    def first(content: str, caches: Unknown):
        return caches[0]

    schemes = ["hinted:share=0.5", "hash:home=hinted"]
    results = icnsim.sweep(
        {"seeds": 1, "fixed": CASE, "grid": {"scheme": schemes}}, tmp_path, workers=1
    )
    assert not results.failures
    expected = [icnsim.run(**CASE, scheme=s)["hit_ratio"] for s in ("lru", "hash:home=hinted")]
    assert results.by_run["hit_ratio"].to_list() == pytest.approx(expected)
    own, fifo = (icnsim.run(**CASE, eviction=e)["hit_ratio"] for e in (Oldest, "fifo"))
    assert own == fifo > 0
