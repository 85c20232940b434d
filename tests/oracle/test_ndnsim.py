"""NFD's strategies and an AIMD client against ndnSIM 2.8, on the synthetic cases in `cases/`."""

import json
from pathlib import Path

import polars as pl
import pytest

import icnsim

CASES = Path(__file__).parent / "cases" / "ndnsim"


def cases(wanted):
    paths = [path for path in sorted(CASES.iterdir()) if wanted(path.name)]
    return pytest.mark.parametrize("path", paths, ids=lambda path: path.name)


def replay(path, **options):
    """Our result, ndnSIM's counts, and each request with both outcomes."""
    case = json.loads((path / "expected.json").read_text())
    options = case["icnsim_options"] | options
    files = path / "topology.graphml", path / "requests.csv.gz"
    result = icnsim.run(*files, per_request=True, **options)
    theirs = pl.read_csv(path / "ndnsim_requests.csv.gz")
    both = result.per_request.with_columns(
        ours_ns=1e6 * pl.col("delay_ms"),
        theirs_ns=theirs.select(pl.when(outcome="served").then("delay_ns")).to_series(),
    )
    return result, case["ndnsim"], both


@cases(lambda name: "aimd" not in name and "multicast" not in name)
def test_best_route_ends_every_request_as_ndnsim_does(path):
    result, expected, both = replay(path)
    assert both["ours_ns"].is_null().equals(both["theirs_ns"].is_null())
    assert (both["ours_ns"] - both["theirs_ns"]).abs().max() <= 10
    ours = {(link["node"], link["peer"]): link for link in result.links.to_dicts()}
    for link in expected["links"]:
        own = ours[link["node"], link["peer"]]
        assert [own[kind] for kind in ("interest", "data", "nack", "dropped")] == [
            *(link[kind] for kind in ("interest", "data", "nack")),
            link["dropped_interest"] + link["dropped_data"],
        ]
    assert result["retransmissions"] == expected["retransmissions"]


@cases(lambda name: "multicast" in name)
def test_multicast_has_ndnsims_delay_and_traffic(path):
    result, expected, both = replay(path)
    assert result["mean_delay_ms"] == pytest.approx(expected["mean_delay_ms"], rel=0.01)
    assert result["failed"] <= both["theirs_ns"].null_count() + 0.001 * len(both)
    for kind in ("interest", "data", "nack"):
        theirs = sum(link[kind] for link in expected["links"])
        assert result["packets"][kind] == pytest.approx(theirs, rel=0.05)


def test_under_loss_popular_contents_fare_no_worse_by_default_than_in_ndnsim():
    _, _, both = replay(CASES / "bottleneck-drop", forwarding="shortest-path")
    popular = both["content"].value_counts(sort=True)["content"].head(10)
    both = both.filter(pl.col("content").is_in(popular.implode()))
    assert both["ours_ns"].null_count() <= both["theirs_ns"].null_count()


@cases(lambda name: "aimd" in name)
def test_aimd_downloads_finish_when_ndnsims_do(path):
    case, flows = json.loads((path / "expected.json").read_text()), pl.read_csv(path / "flows.csv")
    sizes = case["wire_bytes"]
    rows = flows.select(
        "node", time="start_s", content="file", size_bytes=pl.col("chunks") * sizes["data"]
    )
    options = {"chunk_bytes": sizes["data"], "header_bytes": sizes["interest"]}
    result = icnsim.run(path / "topology.graphml", rows, per_request=True, **options)
    assert result["chunks"] == flows["chunks"].sum()
    theirs = max(flow["completion_s"] for flow in case["ndnsim"]["flows"])
    assert result.per_request["delay_ms"].max() / 1000 == pytest.approx(theirs, rel=0.1)
