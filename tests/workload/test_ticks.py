"""Coarse clocks."""

import numpy as np
import polars as pl
import pytest
from scipy import stats

import icnsim
from icnsim import load_workload
from icnsim.analysis.inspection import describe_workload
from icnsim.workload import spool


def times_of(times, **options):
    workload = load_workload({"time": times, "content": range(len(times))}, **options)
    assert np.array_equal(np.concatenate([c.content for c in workload.chunks()]), range(len(times)))
    return np.concatenate([chunk.time for chunk in workload.chunks()])


def poisson(rate_per_s, requests=40_000, seed=0):
    spec = f"zipf:requests={requests},rate_per_s={rate_per_s},catalogue=2000"
    return load_workload(spec, seed=seed).input_rows().select("time", "content")


def floored(frame, tick_s):
    return frame.with_columns(pl.col("time") // tick_s * tick_s)


@pytest.mark.parametrize("scheme", ["lru", "lcd", "lfu"])
@pytest.mark.parametrize(
    ("tick_s", "rate_per_s"),
    [(1e-3, 200), (1e-3, 5e4), (1, 0.5), (1, 5000), (60, 3), (60, 200), (86_400, 0.1)],
)
def test_coarsening_a_poisson_clock_keeps_the_hit_ratio(tick_s, rate_per_s, scheme):
    fine = poisson(rate_per_s, seed=int(rate_per_s))
    exact, coarse = (icnsim.run("tree", w, scheme=scheme) for w in (fine, floored(fine, tick_s)))
    assert coarse["hit_ratio"] == pytest.approx(exact["hit_ratio"], rel=0.05)


def test_coarsening_keeps_the_queues():
    fine, links = poisson(200, 20_000), {"rate_bps": 2e6, "content_bytes": 1000, "queue": 100}
    exact, coarse = (icnsim.run("tree", w, **links) for w in (fine, floored(fine, 1)))
    assert coarse["failed"] == exact["failed"] == 0
    assert coarse["mean_delay_ms"] == pytest.approx(exact["mean_delay_ms"], rel=0.05)


@pytest.mark.parametrize("tick_s", [0.001, 0.1, 1, 300, 86_400])
@pytest.mark.parametrize("start_s", [0, 1_700_006_400])
def test_requests_fill_their_own_tick_evenly_and_in_order(tick_s, start_s, monkeypatch):
    monkeypatch.setattr(spool, "CHUNK", 700)
    ticks = np.repeat([0, 1, 2, 5, 6, 9], [3000, 1, 700, 2, 1500, 900])
    times = times_of(start_s + ticks * tick_s)
    assert (np.diff(times) > 0).all()
    assert np.array_equal(np.floor(times / tick_s + 1e-9), ticks)
    assert stats.kstest(times[:3000] / tick_s, "uniform").pvalue > 1e-3
    assert times[3000] == tick_s


def test_a_few_dates_are_spread_but_keep_their_duration():
    dates = ["2024-03-01T10:00:00", "2024-03-01T10:00:01", "2024-03-01T10:00:01"]
    assert 1 < times_of(dates)[2] < 2
    assert describe_workload(load_workload({"time": dates, "content": "a"}))["duration_s"] == 1


@pytest.mark.parametrize(
    "times",
    [
        [0, 0, 0.01, 0.1, 0.1],
        [0.0] * 200,
        np.repeat(np.arange(500) * 0.0012345, 2),
        np.sort(np.append(np.arange(5000), np.arange(0, 5000, 200))) / 1000,
    ],
    ids=["by hand", "a burst", "a fine clock", "rare ties"],
)
def test_ties_that_are_not_the_clocks_doing_stay(times):
    assert np.array_equal(times_of(list(map(float, times))), times)


def test_an_option_keeps_requests_simultaneous():
    times = np.repeat(np.arange(20.0), 5)
    assert np.array_equal(times_of(times, simultaneous=True), times)
    assert len(set(times_of(times))) == 100


@pytest.mark.parametrize(
    ("rate", "clock"),
    [
        (5000, lambda t: np.append(np.floor(t[:-1]), t[-1].round(3))),
        (5000, lambda t: np.where(np.arange(len(t)) % 10, np.floor(t), t)),
        (50_000, lambda t: (np.floor(t * 64) / 64).round(3)),
    ],
    ids=["one finer row", "two servers", "64 ticks a second"],
)
def test_a_coarse_clock_is_found_among_finer_times(rate, clock):
    (chunk,) = icnsim.load_workload(f"zipf:requests=6e4,rate_per_s={rate}").chunks()
    fine, coarse = (
        icnsim.run("tree", pl.DataFrame({"time": times, "content": chunk.content}))["hit_ratio"]
        for times in (chunk.time, clock(chunk.time))
    )
    assert coarse == pytest.approx(fine, rel=0.03)
