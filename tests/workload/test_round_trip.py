"""Random requests, written in every form, come back the same or are refused."""

import csv
import gzip
import io
import json
import random
import struct
from datetime import UTC, datetime

import polars as pl
import pytest

from icnsim import InputError
from icnsim.textfiles import split
from icnsim.workload.formats import binary, logs

START = 1_709_251_000
AWKWARD = [",", ";", "|", "::", " ", "\t", '"', "'", "#", "[", "]", "{", "\\", "é", "%20", "-", "?"]
WORDS = ["content", "time", "key", "GET", "Total", "007", "7", "1,5", "null", str(2**64 - 1)]


def requests(rng, forbidden="", numbers=0):
    """Rows of time, content, client and size."""
    marks = [mark for mark in AWKWARD if not set(mark) & set(forbidden)]
    marks = rng.sample(marks, rng.choice([1, 2, len(marks)]))
    words = [word for word in WORDS if not set(word) & set(forbidden)]

    def name():
        if numbers:
            return str(rng.getrandbits(rng.choice([3, numbers])))
        awkward = f"/{rng.randrange(9)}{''.join(rng.choices(marks, k=rng.randrange(3)))}x"
        return rng.choice(words) if rng.random() < 0.1 else awkward

    ids, times = [name() for _ in range(8)], sorted(rng.sample(range(2000), rng.choice([2, 5, 60])))
    return [
        (START + time, rng.choice(ids), f"192.0.2.{rng.randrange(4)}", rng.randrange(1, 10**6))
        for time in times
    ]


def stamp(time, form):
    return datetime.fromtimestamp(time, UTC).strftime(form)


def lines(rows, line):
    return "".join(f"{line(*row)}\n" for row in rows)


def delimited(rng, header):
    rows, separator, text = requests(rng), rng.choice(",;\t| "), io.StringIO()
    agents = ["a b; c, d", "x|y", "plain", "1,5"]
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC])
    if separator == " ":  # Any run of blanks is one.
        rows = requests(rng, " \t")
    writer = csv.writer(text, delimiter=separator, quoting=quoting)
    agent = rng.choice(agents)
    writer.writerows([["time", "url", "client", "size", "agent"]] * header)
    writer.writerows([*row, agent] for row in rows)
    suffix = rng.choice([{",": ".csv", ";": ".csv", "\t": ".tsv"}.get(separator, ".txt"), ".dat"])
    options = "" if header else ":time=1,content=2,client=3,size_bytes=4"
    return f"t{suffix}{options}", text.getvalue(), rows


def double_colon(rng):
    rows = requests(rng, ":")
    return (
        "t.dat:time=1,content=2,client=3,size_bytes=4",
        lines(rows, "{}::{}::{}::{}".format),
        rows,
    )


def access_log(rng):
    rows, tail = requests(rng, '"\\\t'), rng.choice(["", ' "-" "a \\"b\\" [c] 200 5"'])

    def line(time, url, client, size):
        date = stamp(time, "%d/%b/%Y:%H:%M:%S %z")
        return f'{client} - - [{date}] "GET {url} HTTP/1.1" 200 {size}{tail}'

    return "t.log", lines(rows, line), rows


def w3c(rng):
    mark = rng.choice(" \t")
    rows = requests(rng, mark + "\t")
    line = lambda time, *more: mark.join(map(str, [stamp(time, f"%F{mark}%T"), *more]))  # noqa: E731
    return "t.log", "#Fields: date time cs-uri-stem c-ip sc-bytes\n" + lines(rows, line), rows


def squid(rng):
    rows = requests(rng, " \t")
    return "t.log", lines(rows, "{0}.000 5 {2} TCP_HIT/200 {3} GET {1} - NONE/- -".format), rows


def json_lines(rng):
    rows, keys, escape = requests(rng), ("ts", "url", "client", "bytes"), rng.random() < 0.5
    records = [dict(zip(keys, row, strict=True)) for row in rows]
    return "t.log", "\n".join(json.dumps(each, ensure_ascii=escape) for each in records), rows


def twitter(rng):
    rows = requests(rng, ',"')
    return "cluster", lines(rows, "{0},{1},9,{3},{2},get,0".format), rows


def parquet(rng):
    rows, data = requests(rng), io.BytesIO()
    pl.DataFrame(rows, ["time", "content", "client", "size"], orient="row").write_parquet(data)
    return "t.bin", data.getvalue(), rows


def time_id_size(rng):
    rows = [(time, key, size) for time, key, _, size in requests(rng, numbers=64)]
    return rng.choice(["t.tr", "t.txt"]), lines(rows, "{} {} {}".format), rows


def oracle_general(rng):
    rows = [(time, key, size) for time, key, _, size in requests(rng, numbers=64)]
    data = b"".join(struct.pack("<IQIq", time, int(key), size, -1) for time, key, size in rows)
    return "t.oracleGeneral", data, rows


def untimed(ids):
    return [(round(at / 100, 6), str(key)) for at, key in enumerate(ids)]


def binary_ids(rng):
    name, code = rng.choice(list(binary.IDS.items()))
    ids = [int(row[1]) for row in requests(rng, numbers=64 if "64" in name else 31)]
    data = struct.pack(code[0] + ("Q" if "64" in name else "i") * len(ids), *ids)
    return "t.trace" + rng.choice([f":format={name}"] * 3 + [""]), data, untimed(ids)


def id_per_line(rng):
    ids = ["/first", *(row[1] for row in requests(rng))]
    return "t.txt" + rng.choice([":format=id-per-line", ""]), "\n".join(ids), untimed(ids)


def event_list(rng):
    rows = [(f"{key} {size % 3}", client[-1]) for _, key, client, size in requests(rng, numbers=64)]
    expected = [(time, *row) for (time, _), row in zip(untimed(rows), rows, strict=True)]
    return rng.choice(["event_list.txt", "t.txt"]), lines(rows, "{} {}".format), expected


def arc(rng):
    runs = [(int(row[1]), row[3] % 5, at) for at, row in enumerate(requests(rng, numbers=30))]
    blocks = [first + step for first, count, _ in runs for step in range(count)]
    return "t.lis", lines(runs, "{} {} 0 {}".format), untimed(blocks)


FORMS = {
    "with a header": lambda rng: delimited(rng, True),
    "without a header": lambda rng: delimited(rng, False),
    **{
        form.__name__: form
        for form in (double_colon, access_log, w3c, squid, json_lines, twitter, parquet)
    },
    **{
        form.__name__: form
        for form in (time_id_size, oracle_general, binary_ids, id_per_line, event_list, arc)
    },
}
SEEDS = 25


@pytest.mark.parametrize("form", FORMS)
def test_the_same_requests_come_back_or_none(form, load, requests_of, monkeypatch):
    read = 0
    for seed in range(SEEDS):
        rng = random.Random(f"{form} {seed}")
        for module in (split, logs):
            monkeypatch.setattr(module, "BLOCK", rng.choice([1000, 2**22]))
        name, data, rows = FORMS[form](rng)
        if seed % 5 == 0:
            data = gzip.compress(data if isinstance(data, bytes) else data.encode())
            name = "{}.gz{}{}".format(*name.partition(":"))
        try:
            found = requests_of(load(name, data))
        except InputError:
            continue
        assert found == [(round(time - rows[0][0], 6), *more) for time, *more in rows], seed
        read += 1
    assert read >= SEEDS // 3
