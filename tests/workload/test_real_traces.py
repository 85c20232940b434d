"""Public traces, where they lie beside the checkout."""

import json
from pathlib import Path

import polars as pl
import pytest

import icnsim
from icnsim.analysis.inspection import describe_workload

FOLDER = Path(__file__).parents[3] / "shared" / "real-files"
INDEX = FOLDER / "expected.json"
EXPECTED = json.loads(INDEX.read_text())["traces"] if INDEX.exists() else {}


def hits(workload):
    def count(eviction, size):
        options = {"eviction": eviction, "cache_size": size, "sequential": True}
        return icnsim.run("path:routers=1", workload, **options)["cache_hits"]

    return {str(size): [count(name, size) for name in ("lru", "belady")] for size in (100, 1000)}


def wanted(figures):
    return {size: [counts["lru"], counts["belady"]] for size, counts in figures.items()}


@pytest.mark.parametrize("name", EXPECTED)
def test_it_has_the_expected_figures(name):
    expected = EXPECTED[name]
    workload = icnsim.load_workload(FOLDER / name)
    found = describe_workload(workload)
    assert found["contents"] == expected["distinct_objects"]
    for key in ("requests", "bytes_requested", "clients"):
        assert found[key] == expected.get(key), key
    assert hits(workload) == wanted(expected.get("hits_in_time_order", expected["hits"]))
    if "hits_in_time_order" in expected:
        assert hits(icnsim.load_workload(f"{FOLDER / name}:time=")) == wanted(expected["hits"])


@pytest.mark.skipif(not EXPECTED, reason="the public traces are absent")
def test_the_films_have_their_genres():
    source = f"{FOLDER}/traces/movietweetings-a.requests.csv:items=movietweetings-a.items.csv"
    workload = icnsim.load_workload(source, features=["genres"])
    genres = workload.contents.select(pl.sum_horizontal(workload.features)).to_series()
    assert (len(genres), len(workload.features), (genres == 0).sum()) == (7505, 25, 40)
