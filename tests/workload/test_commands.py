"""`icnsim inspect` and `icnsim export`."""

import json
import shlex

import pytest
from typer.testing import CliRunner

from icnsim import InputError
from icnsim.cli import app


def icnsim(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def test_inspect_a_workload(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text("time,object,kind,status\n1,a,x,200\n2,b,y,200\n3,a,x,404\n5,c,,200\n")
    found = json.loads(icnsim("inspect", "workload", path, "--features", "kind", "--json"))
    assert (found["requests"], found["contents"], found["duration_s"]) == (4, 3, 4)
    assert found["one_time_share"] == pytest.approx(2 / 3)
    assert found["features"] == {"kind": {"kind": "categorical", "values": 2, "missing": 1}}
    assert found["first_requests"][1] == {"time_s": 2, "content": "b", "kind": "y"}
    shown = icnsim("inspect", "workload", path)
    assert "Note: columns not used: 'kind', 'status'." in shown
    assert ["5", "c"] in map(str.split, shown.splitlines())
    assert "no content is requested twice" in icnsim("inspect", "workload", f"{path}:content=1")


def test_inspect_a_topology_as_read(tmp_path):
    (path := tmp_path / "t.txt").write_text("a b 1\nb c 2\nd e 6\n")
    picture = tmp_path / "t.png"
    found = json.loads(icnsim("inspect", "topology", path, "--draw", picture, "--json"))
    assert (found["nodes"], found["links"], found["components"]) == (5, 3, 2)
    assert found["delay_ms"] == {"links": 3, "min": 1, "median": 2, "mean": 3, "max": 6}
    assert picture.read_bytes().startswith(b"\x89PNG")
    assert "median 2" in icnsim("inspect", "topology", path)


def test_a_drawing_replaces_a_file_only_if_asked(tmp_path):
    (path := tmp_path / "paper.pdf").write_text("mine")
    with pytest.raises(InputError, match="--overwrite"):
        icnsim("inspect", "topology", "ring", "--draw", path)
    assert path.read_text() == "mine"
    icnsim("inspect", "topology", "ring", "--draw", path, "--overwrite")
    assert path.read_bytes().startswith(b"%PDF")


def test_export_prints_the_command_that_replays(tmp_path):
    said = icnsim("export", "tree", "churn:requests=2000", tmp_path / "my w.csv", "--seed", 4)
    replay = json.loads(icnsim(*shlex.split(said.splitlines()[-1])[1:], "--json"))
    direct = json.loads(icnsim("run", "tree", "churn:requests=2000", "--seed", 4, "--json"))
    assert replay["mean_delay_ms"] == direct["mean_delay_ms"]
