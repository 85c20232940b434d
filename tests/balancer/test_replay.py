import polars as pl
import pytest

from icnsim import InputError
from icnsim.balancer import Event, load_workload, run

EVENTS = [Event(0, "007", 1, 1), Event(1.5, "7", 4, 2)]


def read(tmp_path, text, options="", encoding="utf-8"):
    (path := tmp_path / "events.csv").write_text(text, encoding)
    return load_workload(f"{path}{options}")


@pytest.mark.parametrize(
    "text",
    [
        "time,user,user_type,event_type\n10,007,1,1\n11.5,7,4.0,2\n",
        "Time;User;User type;Event type\n1,5;7;Basic stationary;Tracking update\n"
        "0;007;PREMIUM_MOBILE;attach request\n",
        "event_type,user_type,user,time\n1,1,007,2024-01-31T23:59:59\n"
        "2,4,7,2024-02-01T00:00:00.5\n",
    ],
)
def test_spellings_of_one_file_agree(tmp_path, text):
    assert list(read(tmp_path, text).events()) == EVENTS


def test_options_name_the_time_unit_and_the_encoding(tmp_path):
    text, options = "time,user\n1000,é\n2500,b\n", ":time_unit=ms,encoding=cp1252"
    events = read(tmp_path, text, options, "cp1252").events()
    assert [event[:2] for event in events] == [(0, "é"), (1.5, "b")]


def test_events_are_read_as_any_trace_is(tmp_path):
    text = "31/01/2024|23:59:59|a|1\n01/02/2024|00:00:00|b|x\n01/02/2024|00:00:01|b|5\n"
    options = ":date=1,time=2,user=3,event_type=4,time_format=%d/%m/%Y %H:%M:%S,bad_lines=skip"
    assert list(read(tmp_path, text, options).events()) == [
        Event(0, "a", 4, 1),
        Event(2, "b", 4, 5),
    ]
    log = '192.0.2.1 - - [02/Mar/2024:10:00:00 +0000] "GET / HTTP/1.1" 200 9\n'
    assert [event.user for event in read(tmp_path, log).events()] == ["192.0.2.1"]


def test_a_coarse_clock_is_spread_unless_an_option_says_otherwise():
    frame = pl.DataFrame({"ts": sorted([*range(20)] * 3), "user_id": range(60)})
    workload = load_workload(frame)
    times = [event.time_s for event in workload.events()]
    assert (len(set(times)), workload.duration_s) == (60, times[-1])
    assert len({event.time_s for event in load_workload(frame, simultaneous=True).events()}) == 20


def test_what_is_assumed_or_unused_is_noted(tmp_path):
    assert read(tmp_path, "time,user,cell\n2,a,x\n1,b,y\n").notes == (
        "the rows are replayed in time order, not as listed",
        "no user_type column, so each is basic-stationary",
        "no event_type column, so each is service",
        "columns not used: 'cell'",
    )


def test_a_frame_with_one_instant_runs():
    result = run(pl.DataFrame({"time": [5, 5, 5], "user": [1, 2, 1]}), "gol")
    assert (result["misses"], result["hits"], result["updates_at_risk"]) == (2, 1, None)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time,user\n", "no events"),
        ("time,person\n1,a\n", "no column is called user .*'person'"),
        ("time,user\n1,a\nsoon,b\n", "line 3: time 'soon'"),
        ("time,user\n1,a\n2,\n", "line 3: user is missing"),
        ("time,user,user_type\n1,a,1\n2,a,0\n", "line 3: user_type '0' is not one of"),
        ("time,user,event_type\n1,a,paging\n", "line 2: event_type 'paging'"),
        ("time,user\n1700000000000,a\n", "line 2: .*time_unit=ms"),
    ],
)
def test_a_bad_file_names_its_line(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_a_coarse_clock_makes_no_bursts_and_loses_no_event():
    frame = pl.DataFrame(
        {"time": [n // 50 for n in range(500)], "user": [n % 7 for n in range(500)]}
    )
    result = run(frame, "mb-f", vms=1, service_ms=10)
    assert (result["events"], result["mean_latency_ms"]) == (
        500,
        pytest.approx(15, rel=0.1),
    )  # M/D/1
