"""One cache against libCacheSim 0.3.5. docs/policies.md gives the reason for each difference."""

import json
from pathlib import Path

import polars as pl
import pytest

import icnsim

CASES = Path(__file__).parent / "cases"
RENAMED = {"S3FIFO": "s3-fifo", "LFU": "lfu-resident", "WTINYLFU": "w-tinylfu"}
RESULTS = [
    case
    for name in ("single_cache.json", "single_cache_sized.json")
    for case in json.loads((CASES / name).read_text())["results"]
]
# In bytes, the least and the most by which our hit ratio may exceed libCacheSim's.
GAPS = {
    "GDSF": (-0.003, 0.003),
    "ARC": (-0.02, 0.02),
    "RANDOM": (-0.025, 0.025),
    "LHD": (-0.02, 0.05),
    "SLRU": (-0.05, 0),
    "WTINYLFU": (-0.04, 1),  # Theirs may store nothing at all.
}


def capacity(case):
    return {key: case[key] for key in ("cache_size", "cache_bytes") if key in case}


def allowed_gap(case):
    if "cache_size" in case:
        return (-0.02, 0.02) if case["policy"] == "WTINYLFU" else (0, 0)
    if (case["policy"], case["requests"]) == ("GDSF", "sized/equal.csv.gz"):
        return 0, 0
    return GAPS.get(case["policy"], (0, 0))


@pytest.mark.parametrize(
    "case",
    RESULTS,
    ids=lambda case: "-".join(
        map(str, [case["requests"], case["policy"], *capacity(case).values()])
    ),
)
def test_hits_agree(case):
    requests = pl.read_csv(CASES / case["requests"]).drop("time", "node", strict=False)
    eviction = RENAMED.get(case["policy"], case["policy"].lower())
    options = {"eviction": eviction, "sequential": True, **capacity(case)}
    result = icnsim.run("path:routers=1", requests, **options)
    least, most = allowed_gap(case)
    assert result["requests"] == case["n_requests"]
    assert least <= (result["cache_hits"] - case["hits"]) / case["n_requests"] <= most
