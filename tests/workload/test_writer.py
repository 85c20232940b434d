import networkx as nx
import polars as pl
import pytest

import icnsim
from icnsim import InputError, load_workload
from icnsim.workload import write_workload


def figures(result):
    return {
        k: v
        for k, v in result.summary.items()
        if k not in ("timing", "config", "notes", "stochastic")
    }


@pytest.mark.parametrize(
    ("source", "name", "options"),
    [
        ("zipf:requests=70000", "w.csv", {}),
        ("zipf:requests=3000,mean_bytes=500", "w.csv.zst", {"cache_bytes": 9000, "rate_bps": 1e6}),
        ("zipf:requests=3000,rate_per_s=0.001", "w.csv.gz", {"scheme": "lcd"}),
        ("churn:requests=3000", "w.csv.xz", {"scheme": "lfu", "features": ["genre", "region"]}),
    ],
)
def test_a_written_workload_replays_with_the_same_result(source, name, options, tmp_path):
    graph = nx.relabel_nodes(nx.cycle_graph(6), {1: "=a, b", 2: (1, 2), 4: "#4"})
    nx.set_node_attributes(graph, {0: "custodian", 3: "custodian"}, "role")
    workload = load_workload(source, seed=3)
    write_workload(workload, graph, tmp_path / name)
    direct = icnsim.run(graph, source, seed=3, **options)
    replay = icnsim.run(graph, tmp_path / name, seed=3, warmup=workload.requests // 2, **options)
    assert figures(replay) == figures(direct)


def test_text_stays_text_and_is_read_back(tmp_path):
    ids = ["=1+1", "@home", "-5", "+x", 'a "b",\nc', "#tag", "'q"]
    frame = pl.DataFrame({"content": ids, "=kind": ids})
    write_workload(load_workload(frame, features=["=kind"]), "ring", tmp_path / "w.csv")
    cells = pl.read_csv(tmp_path / "w.csv")
    assert cells["content"].to_list()[:4] == ["'=1+1", "'@home", "-5", "'+x"]
    assert cells.columns[-1] == "'=kind"
    again = load_workload(tmp_path / "w.csv", features=["=kind"])
    assert again.contents.rows() == frame.rows()


def test_nothing_is_lost_or_left_half_written(tmp_path):
    (path := tmp_path / "w.csv").write_text("content,node\na,99\n")
    with pytest.raises(InputError, match="exists already"):
        write_workload("zipf:requests=5", "ring", path)
    with pytest.raises(InputError, match="unknown router"):
        write_workload(path, "ring", path, overwrite=True)
    with pytest.raises(InputError, match="cannot be written"):
        write_workload("zipf:requests=5", "ring", tmp_path / "absent" / "w.csv")
    assert [each.read_text() for each in tmp_path.iterdir()] == ["content,node\na,99\n"]


def test_viewing_sessions_are_not_written_as_requests(tmp_path):
    with pytest.raises(InputError, match="viewing sessions"):
        write_workload("video:requests=5", "ring", tmp_path / "w.csv")
    assert not list(tmp_path.iterdir())
