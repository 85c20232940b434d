"""Servers' logs, and key-value and block traces."""

import json

import pytest

from icnsim import InputError
from icnsim.workload.formats import logs

REQUESTS = [(0, "/a?b=1", "192.0.2.1", 900), (2, "/c", "2001:db8::1", 0)]
AGENT = ' "-" "Bot (a; \\"b\\")"'


def access(tail="", host=""):
    return [
        f'{host}192.0.2.1 - - [31/Dec/2023:23:59:59 +0000] "GET /a?b=1 HTTP/2.0" 200 900{tail}',
        f'{host}192.0.2.1 - a b [01/Jan/2024:00:00:00 +0000] "POST /a HTTP/1.1" 200 5{tail}',
        f'{host}2001:db8::1 - - [01/Jan/2024:01:00:01 +0100] "HEAD /c" 304 -{tail}',
    ]


def squid(time, client, size, method, url):
    return f"{time}.250 {12:6} {client} TCP_MISS/200 {size} {method} {url} - DIRECT/- text/html"


def nested(time, client, size, method, url):
    request = {"remote_ip": client, "method": method, "uri": url, "headers": {"Accept": ["*/*"]}}
    return json.dumps({"ts": time + 0.5, "request": request, "size": size})


def nginx(time, client, size, method, url):
    row = {"msec": f"{time}.125", "request_time": "0.003", "remote_addr": client}
    return json.dumps(row | {"request": f"{method} {url} HTTP/1.1", "body_bytes_sent": size})


ROWS = [
    (1704067199, "192.0.2.1", 900, "GET", "/a?b=1"),
    (1704067200, "192.0.2.1", 5, "POST", "/a"),
    (1704067201, "2001:db8::1", 0, "HEAD", "/c"),
]
FIELDS = "#Fields: date time c-ip cs-method cs-uri-stem cs-uri-query sc-bytes cs(User-Agent)"
W3C = [
    "2023-12-31 23:59:59 192.0.2.1 GET /a b=1 900 Bot",
    "2024-01-01 00:00:00 192.0.2.1 POST /a - 5 Bot",
    "2024-01-01 00:00:01 2001:db8::1 HEAD /c - 0 -",
]
LOGS = {
    "common": access(),
    "combined": access(AGENT),
    "with more fields": access(AGENT + ' "-" 0.003'),
    "squid": [squid(*row) for row in ROWS],
    "nested json": [nested(*row) for row in ROWS],
    "nginx json": [nginx(*row) for row in ROWS],
    "cloudfront": ["#Version: 1.0", FIELDS, *(line.replace(" ", "\t") for line in W3C)],
    "iis": [
        *("#Software: IIS", FIELDS, *W3C[:2], "#Date: 2024-01-01 00:00:01"),
        "#Fields: date time sc-bytes cs-uri-stem cs-method c-ip",
        "2024-01-01 00:00:01 0 /c HEAD 2001:db8::1",
    ],
}


def text(lines):
    return "".join(f"{line}\n" for line in lines)


@pytest.mark.parametrize("name", ["access_log", "t.csv", "event_list.txt"])
@pytest.mark.parametrize("form", LOGS)
def test_a_log_needs_no_options_under_any_name(form, name, load, requests_of):
    workload = load(name, text(LOGS[form]).replace("\n", "\r\n" if "csv" in name else "\n"))
    assert requests_of(workload) == REQUESTS
    assert "rows that are not reads left out: 1 (1 'POST')" in workload.notes


@pytest.mark.parametrize("block", [1, 2**22])
@pytest.mark.parametrize("form", LOGS)
def test_a_cut_last_line_is_left_out(form, block, load, requests_of, monkeypatch):
    monkeypatch.setattr(logs, "BLOCK", block)
    whole = text(LOGS[form]).rstrip()
    assert requests_of(load("log", whole)) == REQUESTS
    for missing in (12, 25, 33):
        workload = load("log", whole[:-missing])
        if form == "with more fields" and missing == 12:
            continue  # All of the combined format is there.
        assert requests_of(workload) == REQUESTS[:1]
        assert f"line {len(LOGS[form])}, the last, is cut off and left out" in workload.notes


@pytest.mark.parametrize("form", LOGS)
def test_other_bad_lines_are_refused_or_skipped(form, load, requests_of):
    *above, last = LOGS[form]
    damaged = text([*above, "", last[:20], last])
    with pytest.raises(InputError, match=f"line {len(above) + 2}: .*bad_lines=skip"):
        load("log", damaged)
    workload = load("log:bad_lines=skip", damaged)
    assert requests_of(workload) == REQUESTS
    assert any(note.startswith("bad lines skipped: 1,") for note in workload.notes)


def test_what_else_a_server_logs(load):
    start = '192.0.2.1 - - [01/Jan/2024:00:00:00 +0000] "'
    requests = ["-", "", r"\x16\x03", "GET /a b HTTP/1.0", 'GET /"q" HTTP/1.0', "GET /é HTTP/1.1"]
    data = text(f'{start}{request}" 400 0' for request in requests).encode("latin-1")
    workload = load("log", b"\0\0" + data)
    assert workload.ids == ["/a b", '/"q"', r"/\xe9"]
    assert "rows that are not reads left out: 3 (3 '-')" in workload.notes


def test_virtual_hosts_and_agents(load):
    workload = load("log", text(access(AGENT, "example.org:443 ")), group_by="agent")
    assert workload.ids == ["example.org/a?b=1", "example.org/c"]
    assert workload.groups == (r"Bot (a; \"b\")",)


@pytest.mark.parametrize("ids", [[2**64 - 1, 2**64 - 2], [10**30, 10**30 + 1], [7, "007"]])
def test_ids_in_json_stay_exact(ids, load):
    assert load("t", text(json.dumps({"key": key}) for key in ids)).ids == list(map(str, ids))


def test_two_objects_on_a_line_are_one_bad_line(load):
    lines = text(['{"key": "a"}', '{"key": "b"}, {"key": "c"}', '{"key": "d"}', ' {"key": "e"}'])
    assert load("t.jsonl:bad_lines=skip", lines).ids == ["a", "d", "e"]
    with pytest.raises(InputError, match="line 2"):
        load("t.jsonl", lines)


def test_bad_values_in_a_table_can_be_skipped(load, requests_of):
    rows = (
        "time,content,node,size\n1,a,x,5\nsoon,b,x,5\n2,c,,5\n3,d,y,-1\n4,e,y,5,6\n"
        + "5,f,y,6\n" * 3
    )
    workload = load("t.csv:bad_lines=skip", rows)
    assert requests_of(workload) == [(1, "a", "x", 5), *[(5, "f", "y", 6)] * 3]
    assert workload.ids == ["a", "f"]


def test_key_value_traces(load, requests_of):
    twitter = "0,q:1,3,50,7,get,0\n0,q:2,3,60,7,set,90\n1,q:1,3,50,8,gets,0\n"
    assert requests_of(load("cluster1", twitter)) == [(0, "q:1", "7", 50), (1, "q:1", "8", 50)]
    cachelib = "key,op,size,op_count\n1,GET,5,2\n2,SET,5,3\n3,GET_LEASE,5,1\n4,GET,5,0\n"
    assert [row[1] for row in requests_of(load("t.csv", cachelib))] == ["1", "1", "3"]
    assert load("t.csv:operation=", cachelib).requests == 6
    assert load("t.csv:reads=set", cachelib).ids == ["2"]


def test_a_tables_methods_count_only_if_they_are_named(load):
    rows = "url,method\n/a,GET\n/b,POST\n"
    assert (
        "every row is a request (FILE:operation=method keeps only the reads)"
        in load("t.csv", rows).notes
    )
    assert load("t.csv:operation=method", rows).ids == ["/a"]


@pytest.mark.parametrize(
    ("options", "rows"),
    [
        ("", "Date,Time,url\n2024-02-29,23:59:59,a\n2024-03-01,00:00:00.5,b"),
        (
            ":time_format=%d.%m.%Y %H:%M:%S.%f",
            "date,time,url\n29.02.2024,23:59:59.0,a\n1.3.2024,0:00:00.5,b",
        ),
        (":time_format=%b %d %H:%M:%S.%f", "time,url\nFeb 29 23:59:59.0,a\nMar 1 00:00:00.50,b"),
        (":time_format=%Y%m%d%H%M%S%f", "time,url\n20240229235959000,a\n20240301000000500,b"),
        (
            ":date=date,time_format=%Y%m%d %H%M%S.%f",
            "date,time,url\n20240229,235959.0,a\n20240301,000000.5,b",
        ),
        (":time_unit=100ns", "time,url\n130000000000000000,a\n130000000015000000,b"),
    ],
)
def test_other_ways_to_write_times(options, rows, load, requests_of):
    assert requests_of(load(f"t.csv{options}", rows)) == [(0, "a"), (1.5, "b")]
