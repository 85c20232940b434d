"""Small files with each format's quirks."""

import contextlib
import io
import random
import re
import struct
from datetime import datetime, timedelta

import networkx as nx
import numpy as np
import polars as pl
import pytest

import icnsim
from icnsim import InputError, load_workload
from icnsim.textfiles import split
from icnsim.workload import workload_files

BIG = str(2**64 - 1)
REQUESTS = [(0, "007", "1"), (1.5, "7", "2"), (2, BIG, "1")]
CLEAN = f"time,content,node\n0,007,1\n1.5,7,2\n2,{BIG},1\n"
TABLES = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n").rstrip(),
    "old mac": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "   "),
    "padded": CLEAN.replace(",", " , ").replace("\n", ",\n"),
    "semicolons": "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
    "quoted": re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN),
    "header words": CLEAN.replace("time,content,node", "Time (s),ObjectID,ROUTER"),
    "title": "Content,\nExported,2024-01-01\n\n" + CLEAN,
    "comments": "# time, content\n" + CLEAN.replace("\n1.5", "\n\n  # a, b\n,,\n1.5"),
    "numpy header": "# " + CLEAN,
    "floats": CLEAN.replace(",7,2", ",7.0,2.00").replace(",1\n", ",1e+00\n"),
    "joined files": CLEAN.replace("\n2,", "\n\ufefftime,content,node\n2,"),
    "out of order": f"time,content,node\n2,{BIG},1\n0,007,1\n1.5,7,2\n",
    "index column": f",time,content,node\n0,0,007,1\n1,1.5,7,2\n2,2,{BIG},1\n",
}
EVENTS = [(0, "245 623 1.5", "2"), (0.01, "245 623 3", "0"), (0.02, "245 623 1.5", "1")]
EVENT_LIST = "245 623 1.5 2\n245 623 3 0\n245 623 1.5 1\n"
EVENT_LISTS = {
    "clean": EVENT_LIST,
    "brackets": "[245 623 1.5 2]\n[245 623 3] 0\n[ 245  623 1.5 1 ]\n",
    "lists": "[245, 623, 1.5, 2]\n[245, 623, 3, 0]\n[245, 623, 1.5, 1]\n",
    "windows": "\ufeff" + EVENT_LIST.replace("\n", "\t\r\n\r\n").replace(" ", "\t"),
    "semicolons": EVENT_LIST.replace(" ", ";").replace(".", ","),
    "floats": "245.0 623 1.50 2.0\n2.450000000000000000e+02 623 3.0 0\n245 623 15e-1 1\n",
    "headings": "Requests for content 2024\n# note\nF1 F2 F3 Router\n" + EVENT_LIST,
    "list, then router": "[245, 623, 1.5] 2\n[245,623,3]0\n[245, 623, 1.5], 1\n",
    "spaces and a tab": "Its features\tRouter\n" + re.sub(r" (\d\n)", r"\t\1", EVENT_LIST),
    "printed floats": "[245.  623.  1.5  2. ]\n[245. 623. 3. 0.]\n[245. 623. 1.5 1.]\n",
    "index column": ",a,b,c,router\n0,245,623,1.5,2\n1,245,623,3,0\n2,245,623,1.5,1\n",
    "remarks": EVENT_LIST.replace(" 0\n", " 0  # a miss\n"),
}


@pytest.mark.parametrize("name", ["t.csv", "t.txt"])
@pytest.mark.parametrize("form", TABLES)
def test_a_table_as_people_save_it(form, name, load, requests_of):
    assert requests_of(load(name, TABLES[form])) == REQUESTS


@pytest.mark.parametrize("name", ["event_list.txt", "other.txt", "event_list.csv"])
@pytest.mark.parametrize("form", EVENT_LISTS)
def test_an_event_list_as_people_save_it(form, name, load, requests_of):
    workload = load(name, EVENT_LISTS[form])
    assert requests_of(workload) == EVENTS
    assert workload.contents.select(workload.features).rows() == [(245, 623, 1.5), (245, 623, 3)]


@pytest.mark.parametrize("mark", ["", "# "])
def test_an_event_list_may_name_its_features_like_a_tables_columns(mark, load, requests_of):
    assert (
        requests_of(load("event_list.txt", f"{mark}id genre size router\n{EVENT_LIST}")) == EVENTS
    )


def test_doubts_about_an_event_list_are_noted_or_refused(load):
    assert "read as an event list" in load("t.txt", "2 7 100\n1 8 200\n").notes[0]
    with pytest.raises(InputError, match="line 1: this could be a header"):
        load("event_list.txt", "0,1,2\n7,8,0\n")
    assert load("event_list.txt:format=event-list", "0,1,2\n7,8,0\n").requests == 2


def test_long_numbers_of_an_event_list_stay_distinct(load):
    assert len(load("e.txt", f"{2**63} 0\n{2**63 + 1} 0\n007 0\n7 0\n7.0 0\n").contents) == 4


def test_features_choose_among_an_event_lists(load):
    workload = load("e.txt", EVENT_LIST, features="2")
    assert (workload.features, len(workload.contents)) == (("feature_2",), 2)


@pytest.mark.parametrize("heading", ["", "id\n", "Content\n", "block\n", "My trace\nkey\n"])
@pytest.mark.parametrize("name", ["t.txt", "t.trace"])
def test_one_id_per_line(heading, name, load, requests_of):
    workload = load(name, heading + "7\n*\n007\n\n7.0\n8\n")
    assert [row[1] for row in requests_of(workload)] == ["7", "007", "7", "8"]


def test_a_word_among_words_is_not_a_header(load):
    assert load("t.txt", "door\nkey\nlock\n").ids == ["door", "key", "lock"]
    assert load("t.txt:format=id-per-line", 'a b\n"c,d\n').ids == ["a b", '"c,d']


@pytest.mark.parametrize("ids", ["a3f 123 456 b4e 789", "/a /b /c,d /e /f"])
def test_no_id_is_taken_for_a_heading_or_split(ids, load):
    assert load("t.txt", ids.replace(" ", "\n")).ids == ids.split()


def test_ids_of_four_bytes_are_recognised_if_they_count_up(load):
    assert load("t.trace", struct.pack(">5i", 0, 1, 0, 1, 2)).ids == ["0", "1", "2"]
    for data in (struct.pack(">3q", 1, 2, 3), struct.pack(">3i", 0, 7, 1)):
        with pytest.raises(InputError, match="--format"):
            load("t.trace", data)


def test_time_id_size_and_binary_formats(load, requests_of):
    expected = [(1, BIG, 10), (2, "5", 1)]
    assert requests_of(load("a.tr", f"1 {BIG} 10\n2 5 1\n")) == expected
    assert requests_of(load("a.txt", f"1 {BIG} 10 9\n2 5 1 9", format="time-id-size")) == expected
    records = b"".join(struct.pack("<IQIq", t, int(key), size, -1) for t, key, size in expected)
    assert requests_of(load("a.oracleGeneral.bin", records)) == expected
    assert load("a.bin", struct.pack(">2i", 258, -1), format="int32-big-endian").ids == [
        "258",
        "-1",
    ]


def test_oracle_general_records_of_size_0_are_no_requests(load, requests_of):
    rows = [(1, 7, 10), (2, 8, 0), (3, 7, 0), (4, 9, 5)]
    workload = load("a.oracleGeneral", b"".join(struct.pack("<IQIq", *row, -1) for row in rows))
    assert requests_of(workload) == [(1, "7", 10), (4, "9", 5)]
    assert workload.ids == ["7", "9"]
    assert "records of size 0 left out: 2" in workload.notes


def test_columns_by_name_by_number_or_left_out(load, requests_of):
    text = "op,when,page,size\n28,2,a,10\n2a,1,b,20\n"
    by_name = load("t.csv:content=PAGE,time=when", text)
    assert requests_of(by_name) == [(1, "b", 20), (2, "a", 10)]
    assert "columns not used: 'op'" in by_name.notes
    for data in (text, text.partition("\n")[2]):
        workload = load("t.csv:content=3,time=2,size_bytes=4", data)
        assert requests_of(workload) == requests_of(by_name)
    assert requests_of(load("t.csv:time=,node=", TABLES["out of order"]))[:2] == [
        (0, BIG),
        (0.01, "007"),
    ]


@pytest.mark.parametrize(
    ("name", "times"),
    [
        ("time", ["2024-03-31T00:59:59.9", "2024-03-31 01:00"]),
        ("time", ["2024-03-31T00:59:59.900Z", "2024-03-31T03:00:00+02:00"]),
        ("time", ["2024-03-30 23:59:59.9 UTC", "2024-03-31 05:30:00+0530"]),
        ("Date", ["2024/03/30 23:59:59.9", "2024-03-31"]),
        ("timestamp", ["1711846799.9", "1711846800"]),
        ("Time (ms)", ["1711846799900", "1711846800000"]),
        ("time", ["-0.1", "0"]),
    ],
)
def test_calendar_times_count_from_the_first_request(name, times, load):
    workload = load("t.csv", f"{name},content\n{times[1]},b\n{times[0]},a\n")
    assert next(workload.chunks()).time.tolist() == [0, 0.1]


def test_frames_and_parquet_keep_their_types(load, requests_of):
    start = datetime(2024, 1, 1)
    frame = pl.DataFrame(
        {
            "time": [start, start + timedelta(seconds=1.5)],
            "content": pl.Series([2**64 - 1, 2**64 - 2], dtype=pl.UInt64),
            "node": [1.0, 2.0],
        }
    )
    frame.write_parquet(data := io.BytesIO())
    expected = [(0, BIG, "1"), (1.5, str(2**64 - 2), "2")]
    assert requests_of(load("t[1].parquet", data.getvalue())) == expected
    elapsed = frame.with_columns(pl.col("time") - start)
    for source in (frame, frame.lazy(), frame.to_pandas(), elapsed):
        assert requests_of(load_workload(source)) == expected


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        ({"content": [1, None]}, "row 2: content is missing"),
        ({"content": [2.0**60]}, "rounded float"),
        ({"content": [[1]]}, "not text"),
        ({"content": [1], "time": [float("nan")]}, "row 1: time"),
        ({"content": []}, "no requests"),
    ],
)
def test_a_bad_frame_is_refused(frame, message):
    with pytest.raises(InputError, match=message):
        load_workload(pl.DataFrame(frame))


def test_features_are_numeric_categorical_or_lists_of_labels(load):
    text = "content,Year,zip,tags,hit\na,1999,01,x|y,1\nb,NA,02,,0\na,1999.0,01,x|y,0\n"
    assert load("t.csv", text).features == ()
    workload = load("t.csv", text, features=["year", "zip", "tags"])
    assert workload.features == ("Year", "zip", "tags=x", "tags=y")
    assert workload.contents.rows() == [("a", 1999, "01", 1, 1), ("b", None, "02", 0, 0)]
    assert load_workload(workload, features=["tags"]).features == ("tags=x", "tags=y")
    with pytest.raises(InputError, match="line 4: hit varies within the content 'a'"):
        load("t.csv", text, features=["hit"])


def test_features_from_a_file_of_items(load, tmp_path):
    (tmp_path / "items.csv").write_text("object;genre;title\n9;news;x\n7.0;film;y\n")
    workload = load("t.csv:items=items.csv", "content\n7\n8\n", features=["genre"])
    assert workload.contents.rows() == [("7", "film"), ("8", None)]
    assert "columns of the items not used: 'title'" in workload.notes
    assert workload_files(workload.name) == [tmp_path / "t.csv", tmp_path / "items.csv"]


def placed(workload, topology):
    graph = icnsim.Simulation(topology, workload).graph
    return [list(graph)[node] for chunk in workload.placed(graph) for node in chunk.origin]


def test_a_client_keeps_its_router_whatever_else_the_file_holds(load):
    rows = [f"1,user{number}" for number in range(400)]
    forward = placed(load("a.csv", "\n".join(["content,client", *rows, "1,3"])), "tree")
    backward = placed(load("b.csv", "\n".join(["content,client", *rows[::-1]])), "tree")
    assert forward == [*backward[::-1], 3]
    assert all(30 < backward.count(leaf) < 70 for leaf in range(7, 15))


def test_a_node_is_found_by_name_or_by_unique_label(load):
    assert placed(load("t.csv", "content,node\na,NL\na,5\n"), "topozoo/Geant2012") == [0, 5]
    assert placed(load("t.csv", "content,node\na,2.0\n"), nx.Graph([(1.0, 2.0)])) == [2.0]
    with pytest.raises(InputError, match=r"t.csv, line 4: unknown router '05' .*client="):
        placed(load("t.csv", "content,node\na,5\n\na,05\n"), "ring")


def test_a_column_names_each_contents_custodian(load):
    graph = nx.path_graph(3)
    nx.set_node_attributes(graph, {0: "custodian", 2: "custodian"}, "role")
    result = icnsim.run(graph, load("t.csv", "content,custodian\na,0\nb,2\nc,2\n"))
    assert result["custodian_hits_by_node"] == {"0": 1, "2": 2}
    with pytest.raises(InputError, match="'1' is not a custodian"):
        icnsim.run(graph, load("t.csv", "content,custodian\na,1\n"))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("t.csv", "", "the file is empty"),
        ("t.csv", "content\n", "no requests"),
        ("t.csv", "when,page\n1,a\n", "no column is called content .*'page'"),
        ("t.csv", "page\na\n", "no column is called content"),
        ("t.csv", "1,a\n2,key\n3,b\n", "no column is called content"),
        ("t.csv", "url,object\na,b\n", "each of 'url', 'object' could be the content"),
        ("t.csv", "id,page\n" + "".join(f"{n},a\n" for n in range(10)), "may number the rows"),
        ("t.csv:time=when", CLEAN, "no column 'when'"),
        ("t.csv:colour=red", CLEAN, "unknown option 'colour'"),
        ("t.csv", CLEAN + "3,a", "line 5: node is missing"),
        ("t.csv", CLEAN + "nan,a,1", "line 5: time 'nan' is not a number"),
        ("t.csv", CLEAN + "3,1.23457E+18,1", "line 5: content '1.23457E.18' has lost digits"),
        ("t.csv", CLEAN + "3,#N/A,1", "line 5: content '#N/A' is a spreadsheet's error"),
        ("t.csv", "time,content\n01/02/2024,a\n", "line 2: .*ISO date"),
        ("t.csv", "time,content\n2024-01-01T10:00Z,a\n2024-01-01T11:00,a\n", "line 3: .*zoned"),
        ("t.csv", "time,content\n1711846799900,a\n", "line 2: .*time_unit=ms"),
        ("t.csv", "date,content\n20240131,a\n", "line 2: .*could be a calendar date"),
        ("t.csv", "Datetime,content\n45322.5,a\n", "line 2: .*could be a calendar date"),
        ("t.csv", "content,size\na,-1\n", "line 2: size '-1' is not a whole number"),
        ("t.csv", 'content,size\na,"1,000"\n', "line 2: size '1,000' is ambiguous"),
        ("t.csv", "content;size\na;1.000\n", "line 2: size '1.000' is ambiguous"),
        ("e.txt", "1 2 3\n1 x 3\n", "line 2: feature_2 'x' is not a finite number"),
        ("e.txt", "1 2 3\n1 2\n", "line 2: node is missing"),
        ("e.txt", "1 2 3\n1 2 3 4\n", "line 2: 4 fields"),
        ("e.txt", "router a b\n1 2 3\n", "line 1: .*the router last"),
        ("t.txt", "1\n2\n3 4\n5\n", "line 3: 2 fields"),
        ("t.dat", "1 2 3\n", "give --format"),
        (
            "t.dat:content=2",
            "a|b;c\nd|e;f\n",
            "=semicolon gives 'd.e', 'f'; .*=pipe gives 'd', 'e;f'",
        ),
        ("t.txt", "1 7\n2 8\n", "first column could be a time"),
        ("t.json", '[\n  {"url": "/a"}\n]', "one object on each line"),
        ("t.csv", "time,content\n2024013123,a\n", "time_format=%Y%m%d%H,"),
        ("t.csv", "time,content\n20240131235900,a\n", "time_format=%Y%m%d%H%M%S,"),
        ("t.csv", "time,content\n130000000000000000,a\n", "time_unit=100ns makes it 2012-12-14"),
        ("t.csv", "date,time,content\n20240131,235900,a\n", "could be the time of day"),
        ("t.csv", "time;content\n999;a\n1.002;b\n", "line 3: time '1.002' is ambiguous"),
        ("t.jsonl", "", "the file is empty"),
        ("t.csv:time_unit=weeks", CLEAN, "a multiple such as 100ns"),
        ("t.csv", "key,op\na,GET\nb,FETCH\n", "line 3: op 'FETCH' may be a read or not"),
        ("t.csv", "key,op\na,SET\n", "no requests.*1 'SET'"),
        ("t.csv", "key,op_count\na,1e14\n", "more than the limit"),
        ("t.csv:bad_lines=skip", CLEAN + "x,a,1\n" * 4, "line 5: .*Most lines are bad"),
        ("t.oracleGeneral", "x" * 25, "24-byte records"),
        ("t.parquet", CLEAN, "not a readable Parquet file"),
    ],
    ids=lambda value: re.sub(r"\W+", " ", value)[:20],
)
def test_a_bad_file_is_refused_with_its_cause(name, text, message, load):
    with pytest.raises(InputError, match=message):
        load(name, text)


@pytest.mark.parametrize("seed", range(10))
def test_what_was_written_is_replayed_in_stable_time_order(seed, load, requests_of, monkeypatch):
    rng = random.Random(seed)
    monkeypatch.setattr(split, "BLOCK", rng.choice([500, 5000]))
    ids = [rng.choice(["", "0", "/a long path/é"]) + str(rng.getrandbits(64)) for _ in range(300)]
    rows = [
        (rng.randrange(99) / 4, rng.choice(ids), rng.choice("abc"), rng.randrange(2**40))
        for _ in range(600)
    ]
    table = [("time", "content", "client", "size_bytes"), *rows]
    separator = rng.choice(",;\t")
    workload = load(
        "t.csv:simultaneous=true", "\n".join(separator.join(map(str, row)) for row in table)
    )
    assert requests_of(workload) == sorted(rows, key=lambda row: row[0])
    assert workload.ids == list(dict.fromkeys(row[1] for row in rows))


def parquet():
    pl.read_csv(CLEAN.encode(), infer_schema=False).write_parquet(data := io.BytesIO())
    return data.getvalue()


SAMPLES = {
    "a.csv": TABLES["comments"].encode(),
    "b.csv": TABLES["quoted"].encode(),
    "c.csv": b"date;url;size\n2024-01-01T10:00:00Z;/a;5\n2024-01-01T10:00:01+01:00;/b;6\n",
    "event_list.txt": EVENT_LISTS["lists"].encode(),
    "ids.txt": b"1\n*\n22\n333\n",
    "a.trace": b"1 7 10\n2 8 20\n3 7 10\n",
    "a.oracleGeneral": struct.pack("<IQIq", 1, 7, 10, -1) * 3,
    "a.parquet": parquet(),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_a_damaged_file_gives_sound_requests_or_an_input_error(name, load):
    rng, data, refused = random.Random(name), SAMPLES[name], 0
    for _ in range(80):
        at = rng.randrange(len(data))
        junk = bytes(rng.choices(b'\0\xff\n \t,;"#-.e09[]', k=rng.randrange(3)))
        try:
            workload = load(name, data[:at] + rng.choice([b"", junk + data[at + len(junk) :]]))
        except InputError as error:
            assert name in str(error)
            refused += 1
            continue
        (chunk,) = workload.chunks()
        assert np.isfinite(chunk.time).all() and (np.diff(chunk.time, prepend=0) >= 0).all()
        assert set(chunk.content) == set(range(len(workload.contents)))
        assert chunk.size is None or chunk.size.min() >= 0
    assert refused


def test_a_cut_table_gives_its_first_rows_or_an_input_error(load, requests_of):
    """A cut inside a row's last field cannot be seen, so that field has one character here."""
    read = 0
    for end in range(len("time,content,node\n"), len(CLEAN)):
        with contextlib.suppress(InputError):
            found = requests_of(load("t.csv", CLEAN[:end]))
            assert found == REQUESTS[: len(found)]
            read += 1
    assert read == 5  # Before and after a line's end.
