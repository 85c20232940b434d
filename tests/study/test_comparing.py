import errno
import json
import re

import polars as pl
import pytest

import icnsim
from icnsim import load_results
from icnsim.study import comparing

ZIPF = "zipf:requests=4000,catalogue=300"


def simulated(results):
    return results.table.filter(~pl.col("reference"))


def test_each_figure_is_that_of_a_plain_run():
    schemes = ["lru", "inform"]
    results = icnsim.compare("thesis", ZIPF, schemes, seeds=2, seed=5, cache_size=10)
    assert [(run.setting["scheme"], run.seed) for run in results.runs] == [
        (scheme, seed) for seed in (5, 6) for scheme in schemes
    ]
    for run in results.runs:
        alone = icnsim.run("thesis", ZIPF, seed=run.seed, cache_size=10, **run.setting).summary
        assert all(run.summary[key] == alone[key] for key in alone.keys() - {"timing"})
    lru, inform = simulated(results)["control_per_request"]
    assert lru == 0 < inform


def test_a_learning_run_records_its_routing_from_the_shortest_paths_on():
    lru, mec = icnsim.compare("path", ZIPF, ["lru", "mec"], cache_size=10).runs
    assert "routing" not in lru.tables
    routing = mec.tables["routing"]
    start = routing.filter(requests_so_far=1, rank=10)
    router = icnsim.Simulation("path", ZIPF).router
    assert start["q_ms"].to_list() == [min(router(n).q_values(0).values()) for n in start["node"]]
    assert not start["cached"].any()
    end = routing.filter(requests_so_far=4000, rank=10)
    assert end["cached"].any()
    assert end["q_ms"].sum() < start["q_ms"].sum()


def test_a_file_is_read_once_and_its_deterministic_replay_runs_once(tmp_path, monkeypatch):
    (tmp_path / "trace.csv").write_text("content\n" + "\n".join("abcacbadbeab" * 20))
    reads = []
    monkeypatch.setattr(
        comparing,
        "load_workload",
        lambda source, **options: reads.append(source) or icnsim.load_workload(source, **options),
    )
    schemes = ["lru", "lru:eviction=random"]
    results = icnsim.compare("path", tmp_path / "trace.csv", schemes, seeds=3, cache_size=2)
    assert len(reads) == 1
    fixed, drawn = simulated(results).rows(named=True)
    assert (fixed["runs"], fixed["mean_delay_ms_ci95"]) == (1, None)
    assert drawn["runs"] == 3
    assert drawn["difference_ci95"] == pytest.approx(drawn["mean_delay_ms_ci95"])


def test_a_class_or_a_mapping_names_a_scheme():
    class Stubborn(icnsim.Eviction):
        def choose_victim(self, newcomer):
            return newcomer

    listed = icnsim.compare("path", ZIPF, ["lru", Stubborn])
    mapped = icnsim.compare("path", ZIPF, {"lru": {}, "Stubborn": {"eviction": Stubborn}})
    assert listed.table.equals(mapped.table)
    assert simulated(listed)["difference"][1] != 0


def test_references_are_left_out_where_they_would_hold_for_one_row_only(tmp_path, inline):
    sizes = {"small": {"cache_size": 1}, "large": {"cache_size": 100}}
    assert not icnsim.compare("path", ZIPF, sizes).table["reference"].any()
    study = {"fixed": {"workload": ZIPF}, "grid": {"topology": ["path", "ring"]}}
    assert not icnsim.sweep(study, tmp_path).table["reference"].any()
    study["grid"]["scheme"] = ["lru", "lcd"]
    uncached = icnsim.sweep(study, tmp_path).table.filter(scheme="no caching")
    assert uncached["mean_delay_ms"].n_unique() == 2


def test_a_replays_references_hold_for_its_seeded_rivals_but_not_for_a_generator(tmp_path, inline):
    trace = tmp_path / "trace.csv"
    trace.write_text("content\na\nb\na\n")
    study = {"seeds": 2, "fixed": {"topology": "path"}, "grid": {"workload": [trace, ZIPF]}}
    assert not icnsim.sweep(study, tmp_path).table["reference"].any()
    study["grid"] = {"workload": [trace], "eviction": ["lru", "random"]}
    assert icnsim.sweep(study, tmp_path).table["reference"].any()


def test_the_table_marks_oracles_and_references_and_puts_failed_beside_delay(cli):
    words = ["--scheme", "lru", "--scheme", "lru:forwarding=nearest-replica"]
    status, output, _ = cli("compare", "thesis", ZIPF, *words)
    assert status == 0
    assert re.search(r"\(ms\) +failed", output)
    assert "lru:forwarding=nearest-replica (oracle)" in output
    assert "no caching (reference)" in output


def test_json_differs_between_equal_runs_only_in_timing(cli):
    first, second = (
        json.loads(cli("compare", "path", ZIPF, "--scheme", "lru", "--json")[1]) for _ in range(2)
    )
    assert first.pop("timing") != second.pop("timing")
    assert first == second


def test_the_demo_saves_its_plot_and_says_where(cli, monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr(comparing, "WORKLOAD", ZIPF)
    _, output, _ = cli("compare", "--scheme", "lru")
    (plot,) = tmp_path.glob("*/over-time.png")
    assert str(plot.parent) in output


def test_out_is_replaced_only_when_asked(tmp_path, cli):
    words = ["compare", "path", ZIPF, "--out", tmp_path]
    assert cli(*words, "--scheme", "lru")[0] == 0
    assert (tmp_path / "over-time.png").read_bytes().startswith(b"\x89PNG")
    status, _, errors = cli(*words, "--scheme", "lcd")
    assert (status, load_results(tmp_path).runs[0].setting) == (2, {"scheme": "lru"})
    assert "--overwrite" in errors
    with pytest.raises(icnsim.InputError, match="holds other results"):
        icnsim.sweep({"fixed": {"topology": "path", "workload": ZIPF}}, tmp_path)
    assert cli(*words, "--scheme", "lcd", "--overwrite")[0] == 0
    assert load_results(tmp_path).runs[0].setting == {"scheme": "lcd"}


def test_a_comparison_that_cannot_be_stored_is_still_shown(tmp_path, cli, monkeypatch):
    def fsync(file):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("os.fsync", fsync)
    status, output, errors = cli("compare", "path", ZIPF, "--scheme", "lru", "--out", tmp_path)
    assert (status, "no caching" in output, "No space left" in errors) == (2, True, True)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["compare", "path"], "give a workload"),
        (["compare", "path", ZIPF, "--scheme", "lru", "--scheme", "lur"], "unknown scheme 'lur'"),
        (["compare", "path", ZIPF, "--scheme", "lru", "--scheme", "lru"], "given twice"),
        (["compare", "path", ZIPF, "--seeds", "0"], "seeds must be from 1"),
        (["compare", "path", ZIPF, "--scheme", "lru", "--out", __file__], "cannot write to"),
        (["report", "nowhere"], "nowhere has no study.json"),
    ],
)
def test_bad_input_is_refused_before_any_run(cli, monkeypatch, words, cause):
    monkeypatch.delattr(comparing, "measure")
    status, output, errors = cli(*words)
    assert (status, output) == (2, "")
    assert cause in errors


def test_results_give_each_schemes_result_over_its_seeds():
    results = icnsim.compare("path", ZIPF, ["lru", "lcd"], seeds=2)
    lcd, own = results["lcd"], results.by_run.filter(scheme="lcd")
    assert list(results) == ["lru", "lcd"] and isinstance(lcd, icnsim.Result)
    assert lcd["hit_ratio"] == pytest.approx(own["hit_ratio"].mean())
    assert lcd.nodes["seed"].unique().sort().to_list() == [0, 1]


def test_a_reference_without_any_of_the_metrics_has_no_row():
    both = icnsim.mix(web=ZIPF, files="zipf:requests=500,catalogue=50")
    results = icnsim.compare("path", both, ["lru", "lcd"], group_by="class")
    assert results.table["reference"].any()
    assert results.with_metrics("web.hit_ratio").table["scheme"].to_list() == ["lru", "lcd"]
