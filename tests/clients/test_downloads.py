"""Downloads and viewers on one link, worked out by hand."""

from functools import partial

import pytest

import icnsim
from icnsim.errors import InputError
from tests.cases import network, requests

# An Interest takes 0.05 ms to send and a chunk 1 ms, so an idle round trip is 21.05 ms.
LINK = network(("A", "S", 10, {"rate_bps": 8e6}))
TRIP_MS = 21.05


@pytest.fixture(params=["burst", "processes"])
def run(request):
    return partial(icnsim.run, engine=request.param)


@pytest.mark.parametrize(
    ("window", "delay_ms"),
    [
        (1, 15 * TRIP_MS),
        (5, 3 * TRIP_MS + 4),  # Three rounds, and the last one's queue.
        (100, TRIP_MS + 14),
        ("aimd", 4 * TRIP_MS + 7),  # Rounds of 1, 2, 4 and 8.
    ],
)
def test_a_window_on_an_idle_path(run, window, delay_ms):
    sizes = {"content_bytes": "15kB", "chunk_bytes": "1kB"}
    result = run(LINK, requests((0, "A", "x")), window=window, **sizes)
    assert result["mean_delay_ms"] == pytest.approx(delay_ms)
    assert result["goodput_bps"] == pytest.approx(8 * 15_000 / (delay_ms / 1000))
    assert (result["requests"], result["chunks"], result["custodian_bytes"]) == (1, 15, 15_000)


def test_bytes_are_counted_chunk_by_chunk(run):
    twice = requests((0, "A", "x"), (1000, "A", "x"))
    result = run(LINK, twice, content_bytes=2500, chunk_bytes=1000, preload={"A": ["x#1"]})
    assert (result["custodian_hits"], result["cache_hits"]) == (1, 1)
    assert (result["custodian_bytes"], result["byte_hit_ratio"]) == (1500, 3500 / 5000)


def test_a_download_fails_once_when_nothing_comes(run):
    lossy = network(("A", "S", 10, {"loss": 1.0}))
    result = run(lossy, requests((0, "A", "x")), chunk_bytes=100, window=4, retries=2)
    assert (result["requests"], result["failed"], result["goodput_bps"]) == (1, 1, None)
    assert result["duration_s"] == pytest.approx(1 + 2 + 4)


def watch(run, rate_bps, options):
    """One viewer of five segments of 4 s. Only the Data takes time."""
    link = network(("A", "S", 0, {"rate_bps": rate_bps}), A=0)
    result = run(link, f"video:requests=1,duration_s=20,{options}", header_bytes=0, warmup=0)
    keys = ("requests", "abandoned", "startup_delay_ms", "stall_ratio", "mean_bitrate_bps")
    return [result[key] for key in (*keys, "duration_s")]


@pytest.mark.parametrize(
    ("rate_bps", "options", "expected"),
    [
        (4e6, "ladder=1M", [5, 0, 1000, 0, 1e6]),
        (8e5, "ladder=1M", [5, 0, 5000, 4 / 24, 1e6]),  # A segment takes 5 s: four stalls of 1 s.
        (8e5, "ladder=1M,startup_s=8", [5, 0, 10_000, 0, 1e6]),
        (4e6, "ladder=1M/3M/3.5M", [5, 0, 1000, 0, (1e6 + 4 * 3e6) / 5]),
        (8e5, "ladder=1M,patience_s=3", [1, 1, None, None, None]),
        (8e5, "ladder=1M,patience_s=7,startup_s=8", [2, 1, None, None, None]),
    ],
)
def test_a_viewer_on_a_constant_link(run, rate_bps, options, expected):
    assert watch(run, rate_bps, options)[:-1] == pytest.approx(expected)


def test_a_viewer_fetches_no_further_ahead_than_its_buffer(run):
    """It plays from 1 s, and asks for the last segment once 4 s of the 16 s are left."""
    far, near = (watch(run, 4e6, f"ladder=1M,buffer_s={size}")[-1] for size in (30, 8))
    assert near - far == pytest.approx((1 + 12 + 1) - 5)


@pytest.mark.parametrize(
    ("workload", "options", "cause"),
    [
        ("zipf", {"chunk_bytes": 100, "window": 0}, "window=0: .*1 or more, or aimd"),
        ("zipf", {"window": 4}, "a window needs chunk_bytes"),
        ("zipf", {"chunk_bytes": 0}, "chunk_bytes"),
        ("zipf", {"chunk_bytes": 1, "content_bytes": "1GB"}, "give a larger chunk_bytes"),
        ("zipf", {"cache_size": 5, "cache_bytes": "1GB"}, "only one of cache_size and cache_bytes"),
        ("video:buffer_s=2", {}, "buffer_s must hold a segment"),
        ("video:ladder=1M/fast", {}, "ladder"),
        ("video:ladder=0/1M", {}, "ladder"),
        ("video", {"per_request": True}, "rows are requests"),
        ("video", {"group_by": "bitrate_bps"}, "session has only a `class` and a `video`"),
    ],
)
def test_bad_input_names_its_cause(workload, options, cause):
    with pytest.raises(InputError, match=cause) as error:
        icnsim.Simulation("tree", workload, **options)
    assert len(str(error.value)) < 160
