"""Delimited text, against what the standard library's writer was given."""

import csv
import io
import random

import pytest

from icnsim import InputError
from icnsim.textfiles import split
from icnsim.textfiles.file import LONGEST_LINE, File, open_compressed, split_source
from icnsim.textfiles.layout import find_header
from icnsim.textfiles.rows import BadLines


def read(path, **options):
    file = File(path, **options)
    layout = find_header(file, lambda keys: len({"a", "b"} & set(keys)))
    batches = list(split.read_rows(file, layout, BadLines()))
    return [
        (n, row) for rows in batches for n, row in zip(rows.lines, rows.frame.rows(), strict=True)
    ]


@pytest.mark.parametrize("seed", range(40))
def test_rows_and_line_numbers_survive_any_quoting_and_block_size(seed, tmp_path, monkeypatch):
    rng = random.Random(seed)
    monkeypatch.setattr(split, "BLOCK", rng.choice([1, 30, 200, 10**6]))
    letters = rng.choice(["xy0", "xy0 é", 'xy,;\t"', 'xy,"\n#'])
    text, expected = io.StringIO(), []
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    writer = csv.writer(text, delimiter=rng.choice(",;\t"), quoting=quoting)
    writer.writerow(["a", "b", "c"])
    for _ in range(30):
        text.write(rng.choices(["", "\r\n", '# a "remark\r\n'], [20, 1, 1])[0])
        row = ["".join(rng.choices(letters, k=rng.randrange(5))) for _ in range(3)]
        row[0] = "k" + row[0]
        expected.append((text.getvalue().count("\n") + 1, tuple(f.strip() or None for f in row)))
        writer.writerow(row)
    (tmp_path / "t.csv").write_bytes(text.getvalue().encode())
    assert read(tmp_path / "t.csv") == expected


@pytest.mark.parametrize("ending", [".gz", ".xz", ".zst", ".bz2", ".GZ"])
def test_a_compressed_file_is_read_whole_or_refused(ending, tmp_path):
    path = tmp_path / f"t.csv{ending}"
    for part in (b"a,b\n1,2\n", b"3,4\n"):  # Two streams, as `cat` joins them.
        with open_compressed(path, "ab") as file:
            file.write(part)
    assert read(path) == [(2, ("1", "2")), (3, ("3", "4"))]
    path.write_bytes(path.read_bytes()[:-3])
    with pytest.raises(InputError, match="cut short"):
        read(path)


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_another_encoding_must_be_named(encoding, tmp_path):
    (path := tmp_path / "t.csv").write_text("a,b\né,2\n", encoding)
    with pytest.raises(InputError, match="encoding="):
        read(path)
    assert read(path, encoding=encoding) == [(2, ("é", "2"))]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b,A\n1,2,3\n", "line 1: the column 'a' appears twice"),
        ("a,b\n1,2\n1,2,3\n", "line 3: 3 fields, where 2 are expected"),
        ("a,b\n1,2\n1,2,,4\n", "line 3: 4 fields"),
        ('a,b\n1,"2\n3,4\n', "line 2: a quoted field does not end"),
        ("a,b\n#tag,2\n", "line 2: this could be a comment or a row"),
        ("a,b\n" + "x" * 6 * LONGEST_LINE, "longer than 1,000,000 characters"),
        ("a,b," + ",".join(f"c{i}" for i in range(1000)), "limit of 1,000 columns"),
    ],
    ids=range(7),
)
def test_a_bad_table_is_refused_with_its_cause(text, message, tmp_path):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read(tmp_path / "t.csv")


def test_the_size_limit_holds_after_decompression(tmp_path):
    with open_compressed(tmp_path / "t.gz", "wb") as stream:
        stream.write(b"1\n" * 10**6)
    file = File(tmp_path / "t.gz", most_bytes=10**6)
    for action in (file.read_bytes, lambda: list(file.blocks(2**16))):
        with pytest.raises(InputError, match="limit of 1 MB"):
            action()


def test_a_path_may_hold_colons(tmp_path):
    (path := tmp_path / "10:30.csv").touch()
    assert split_source(path) == (path, {})
    assert split_source(f"{path}:content=a:b") == (path, {"content": "a:b"})
