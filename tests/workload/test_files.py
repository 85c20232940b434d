"""Small files that invite a misreading."""

from pathlib import Path

import pytest

from icnsim import InputError, load_workload
from icnsim.analysis.inspection import describe_workload

FOLDER = Path(__file__).parent / "files"
FIGURES = {
    "access-log/access.log": {"requests": 6, "contents": 3, "duration_s": 5.0},
    "arc-block-runs/disk.lis": {"requests": 17, "contents": 6},
    "compact-datetime/photos.txt:content=2,time=1,time_format=%Y%m%d%H%M%S": {
        "requests": 6,
        "contents": 3,
        "duration_s": 100.0,
    },
    "dash-as-size/access.log": {"requests": 6, "contents": 3, "bytes_requested": 2650},
    "filetime-ticks/disk.csv:content=5,time=1,size_bytes=6,time_unit=100ns": {
        "requests": 6,
        "contents": 3,
        "duration_s": 5.0,
    },
    "json-lines/access.jsonl": {"requests": 6, "contents": 3, "duration_s": 5.0},
    "number-drops-header/ratings.csv:content=2": {
        "requests": 6,
        "contents": 3,
        "duration_s": 45.0,
        "clients": 2,
    },
    "op-count-and-op-time/kv.csv": {"requests": 8, "contents": 2, "duration_s": 8.0},
    "row-number-called-id/requests.csv": {"requests": 6, "contents": 3},
    "semicolon-beats-tab/requests.tsv:content=2": {"requests": 6, "contents": 3},
    "w3c-fields-header/edge.log": {"requests": 6, "contents": 3, "duration_s": 100.0},
}


def figures(source, keys):
    found = describe_workload(load_workload(f"{FOLDER}/{source}"))
    return {key: found[key] for key in keys}


@pytest.mark.parametrize("source", FIGURES)
def test_it_is_read_as_it_is(source):
    assert figures(source, FIGURES[source]) == FIGURES[source]


@pytest.mark.parametrize(
    ("source", "message", "advised", "expected"),
    [
        (
            "double-colon-ratings/ratings.dat",
            "its number from 1",
            ":content=2",
            {"requests": 6, "contents": 3},
        ),
        (
            "time-id-size-as-txt/trace.txt",
            "could be a time",
            ":format=time-id-size",
            {"requests": 6, "contents": 3, "duration_s": 10.0},
        ),
    ],
)
def test_it_is_refused_with_advice_that_works(source, message, advised, expected):
    with pytest.raises(InputError, match=message):
        figures(source, expected)
    assert figures(source + advised, expected) == expected


def test_a_row_of_totals_is_no_request():
    with pytest.raises(InputError, match="line 5: this looks like a row of totals"):
        figures("totals-row/requests.csv", [])
