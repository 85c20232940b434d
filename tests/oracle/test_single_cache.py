"""One cache against libCacheSim 0.3.5."""

import json
from pathlib import Path

import polars as pl
import pytest

import icnsim

CASES = Path(__file__).parent / "cases"
NAMES = {
    "LRU": "lru",
    "FIFO": "fifo",
    "SIEVE": "sieve",
    "S3FIFO": "s3-fifo",
    "ARC": "arc",
    "LFU": "lfu-resident",
    "BELADY": "belady",
}
RESULTS = json.loads((CASES / "single_cache.json").read_text())["results"]


@pytest.mark.parametrize(
    "case",
    [case for case in RESULTS if case["policy"] in NAMES],
    ids=lambda case: f"{Path(case['requests']).name}-{case['policy']}-{case['cache_size']}",
)
def test_hits_are_equal(case):
    requests = pl.read_csv(CASES / case["requests"], columns=["content"])
    options = {"eviction": NAMES[case["policy"]], "cache_size": case["cache_size"]}
    result = icnsim.run("path:routers=1", requests, sequential=True, **options)
    assert (result["requests"], result["cache_hits"]) == (case["n_requests"], case["hits"])
