"""Graphs, labels, functions of the seed and chosen metrics, in comparisons and sweeps."""

import json

import networkx as nx
import numpy as np
import polars as pl
import pytest

import icnsim
from icnsim.study.definition import options_for
from tests.cases import network
from tests.study import toy

ZIPF = "zipf:requests=2000,catalogue=100"


class Stubborn(icnsim.Eviction):
    def choose_victim(self, newcomer):
        return newcomer


def uniform(catalogue):
    return lambda seed: pl.DataFrame(
        {"content": np.random.default_rng(seed).integers(catalogue, size=500)}
    )


def test_a_sweep_takes_graphs_and_notices_an_edit(tmp_path, inline):
    near, far = network(("A", "S", 1)), network(("A", "S", 5))
    fixed = {"workload": ZIPF, "cache_size": 0, "sequential": True}

    def sweep(graphs):
        results = icnsim.sweep({"fixed": fixed, "grid": {"topology": graphs}}, tmp_path)
        delays = {run.setting["topology"]: run.summary["mean_delay_ms"] for run in results.runs}
        return pytest.approx(delays), results.reused

    assert sweep([near, far]) == ({"graph 1": 2, "graph 2": 10}, 0)
    nx.set_edge_attributes(far, 7.0, "delay_ms")
    assert sweep({"near": near.copy(), "far": far}) == ({"near": 2, "far": 14}, 1)


@pytest.mark.parametrize(
    "schemes",
    [
        {"plain": {}, "small": {"cache_size": 2}, "mine": {"eviction": Stubborn}, "down": "lcd"},
        ["lru", Stubborn],
    ],
)
def test_a_sweep_takes_schemes_as_compare_does(tmp_path, inline, schemes):
    case = {"topology": "path", "workload": ZIPF, "cache_size": 10}
    swept = icnsim.sweep({"fixed": case, "grid": {"scheme": schemes}}, tmp_path).table
    assert swept.equals(icnsim.compare(**case, schemes=schemes).table)
    assert swept["mean_delay_ms"].n_unique() == len(swept)


def test_a_file_can_label_its_schemes(tmp_path, inline):
    (tmp_path / "a.toml").write_text(
        f'[fixed]\ntopology = "path"\nworkload = "{ZIPF}"\n'
        '[grid.scheme]\nplain = "lru"\nnone = { scheme = "lcd", cache_size = 0 }\n'
    )
    table = icnsim.sweep(tmp_path / "a.toml", tmp_path).table
    assert table.select("scheme", pl.col("hit_ratio") > 0).rows() == [("plain", 1), ("none", 0)]


def test_a_label_cannot_set_what_is_swept(tmp_path):
    grid = {"scheme": {"small": {"cache_size": 1}}, "cache_size": [5, 6]}
    with pytest.raises(icnsim.InputError, match="small sets cache_size, which is swept too"):
        icnsim.sweep({"fixed": {"topology": "path", "workload": ZIPF}, "grid": grid}, tmp_path)


def test_a_class_that_is_a_whole_scheme_is_given_as_the_scheme():
    whole = type("Whole", (), {"part": "scheme"})
    assert options_for("scheme", whole) == {"scheme": whole}


def test_functions_of_the_seed_get_intervals_and_reach_the_workers(tmp_path):
    fixed = {"topology": network(("A", "S", 1)), "cache_size": 5}
    study = {"seeds": 3, "fixed": fixed, "grid": {"workload": [uniform(10), uniform(50)]}}
    swept = icnsim.sweep(study, tmp_path, workers=1).table.filter(reference=False)
    assert swept["hit_ratio"].to_list() == pytest.approx([0.5, 0.1], abs=0.05)
    compared = icnsim.compare(**fixed, workload=uniform(10), schemes=["lru"], seeds=3).table
    assert compared["hit_ratio_ci95"][0] == swept["hit_ratio_ci95"][0] > 0


def test_metrics_choose_the_columns_and_the_headline(tmp_path, inline, cli):
    words = ["--scheme", "lru", "--scheme", "lcd", "--cache-size", 5, "--json"]
    output = cli("compare", "path", ZIPF, *words, "--metrics", "byte_hit_ratio,mean_hops")[1]
    lru, lcd, *_ = json.loads(output)["table"]
    assert lcd["difference"] == lcd["byte_hit_ratio"] - lru["byte_hit_ratio"]
    assert ("mean_hops" in lcd, "mean_delay_ms" in lcd) == (True, False)
    fixed = {"topology": "path", "workload": ZIPF}
    study = {"fixed": fixed, "grid": {"cache_size": [1, 5]}, "best": {"seeds": 1}}
    results = icnsim.sweep(study, tmp_path, metrics=["byte_hit_ratio"])
    assert "best by byte hit ratio: cache_size=5" in str(results)
    assert list(icnsim.load_results(tmp_path).metrics) == ["byte_hit_ratio"]
    assert "change in mean hops" in icnsim.report(tmp_path, metrics="mean_hops")._repr_html_()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"metrics": ["hops"]}, "unknown metric 'hops' .*mean_hops"),
        ({"metrics": 3}, "one or more names"),
        ({"workers": 1.5}, "whole number"),
        ({"scheduler": 8786}, "an address, a cluster or a client"),
        ({"out": None}, "a folder's path"),
        ({"study": 3}, "a study is"),
    ],
)
def test_a_bad_argument_of_a_sweep_is_refused_before_anything_is_written(tmp_path, options, cause):
    study = {"fixed": {"topology": "path", "workload": ZIPF}}
    with pytest.raises(icnsim.InputError, match=cause):
        icnsim.sweep(**{"study": study, "out": tmp_path} | options)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("options", [{"seeds": "3"}, {"schemes": 3}, {"metrics": "hops"}])
def test_a_bad_argument_of_a_comparison_is_refused(options):
    with pytest.raises(icnsim.InputError):
        icnsim.compare("path", ZIPF, **{"schemes": ["lru"]} | options)


@pytest.mark.parametrize("daemons", [False, True])
def test_a_dask_client_is_used_and_left_open(tmp_path, daemons):
    distributed = pytest.importorskip("distributed")
    local = {
        "processes": daemons,
        "protocol": "tcp",
        "n_workers": 1,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
    }
    with distributed.Client(**local, dashboard_address="127.0.0.1:0") as client:
        results = icnsim.sweep({"scenario": toy, "fixed": {"x": 1}}, tmp_path, scheduler=client)
        assert (results.runs[0].summary["score"], client.status) == (10, "running")
