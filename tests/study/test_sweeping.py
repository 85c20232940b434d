import errno
import json
import os
import shutil
from pathlib import Path

import polars as pl
import pytest

import icnsim
from icnsim import load_results, report
from icnsim.study import jobs
from tests.study import toy


def study(**changes):
    return {"scenario": toy, "seeds": 2, "grid": {"x": [1, 2, 3]}} | changes


def scores(results):
    return results.by_run.select("x", "seed", "score").rows()


WHOLE = [(x, seed, 10.0 * x + seed) for x in (1, 2, 3) for seed in (0, 1)]


def test_every_setting_runs_on_every_seed(tmp_path, inline):
    seen = []
    results = icnsim.sweep(study(), tmp_path, progress=lambda *counts: seen.append(counts))
    assert scores(results) == scores(load_results(tmp_path)) == WHOLE
    assert seen == [(done, 6) for done in range(7)]
    assert results.runs[0].tables["timeline"]["score"].to_list() == [0, 10]


def test_a_bad_setting_stops_the_study_before_any_run(tmp_path, inline):
    with pytest.raises(icnsim.InputError, match="x=-1: x must not be negative"):
        icnsim.sweep(study(grid={"x": [1, -1]}), tmp_path)
    assert inline == []


def test_only_what_is_missing_runs_again(tmp_path, inline):
    icnsim.sweep(study(), tmp_path)
    inline.clear()
    results = icnsim.sweep(study(seeds=3, grid={"x": [2, 4]}), tmp_path)
    assert [(run["x"], run["seed"]) for run in inline] == [(4, 0), (4, 1), (2, 2), (4, 2)]
    assert (len(results.runs), results.reused) == (6, 2)
    assert icnsim.sweep(study(), tmp_path).reused == 6


def test_a_changed_input_runs_again_and_a_moved_one_does_not(tmp_path, inline):
    for name in ("here", "there"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "in.txt").write_text("one")

    def reused(name):
        fixed = {"file": tmp_path / name / "in.txt"}
        return icnsim.sweep(study(fixed=fixed), tmp_path / "out").reused

    assert (reused("here"), reused("there")) == (0, 6)
    (tmp_path / "there" / "in.txt").write_text("other")
    assert reused("there") == 0


def test_a_setting_that_no_seed_changes_runs_once(tmp_path, inline):
    results = icnsim.sweep(study(seeds=5, fixed={"replay": True}), tmp_path)
    assert len(inline) == 3
    assert results.table["score_ci95"].null_count() == 3


@pytest.mark.parametrize("failing_write", range(2, 6))
def test_a_failed_write_costs_one_run_and_leaves_no_trace(tmp_path, inline, failing_write):
    writes = iter(range(1, 1000))

    def fsync(file):
        if next(writes) == failing_write:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        (failure,) = icnsim.sweep(study(), tmp_path).failures
    assert "No space left" in failure.error
    assert len(list(tmp_path.glob("runs/*"))) == 5
    assert not list(tmp_path.glob(".partial/*"))
    results = icnsim.sweep(study(), tmp_path)
    assert (scores(results), results.reused) == (WHOLE, 5)


@pytest.mark.parametrize("name", ["run.json", "timeline.parquet"])
def test_a_damaged_run_is_set_aside_and_made_again(tmp_path, inline, name):
    icnsim.sweep(study(), tmp_path)
    next(tmp_path.glob(f"runs/*/{name}")).write_text("{")
    assert name in load_results(tmp_path).failures[0].error
    results = icnsim.sweep(study(), tmp_path)
    assert (scores(results), results.reused) == (WHOLE, 5)
    assert next(tmp_path.glob(f"runs/*.damaged-*/{name}")).read_text() == "{"


def test_a_table_that_is_zeroed_at_its_old_size_is_made_again(tmp_path, inline):
    icnsim.sweep(study(), tmp_path)
    table = next(tmp_path.glob("runs/*/timeline.parquet"))
    table.write_bytes(bytes(table.stat().st_size))
    assert len(load_results(tmp_path).failures) == 1
    results = icnsim.sweep(study(), tmp_path)
    assert ([len(run.tables["timeline"]) for run in results.runs], results.reused) == ([2] * 6, 5)


def test_a_zeroed_table_without_a_checksum_is_left_out(tmp_path):
    folder = shutil.copytree(Path(__file__).with_name("format-1"), tmp_path / "old")
    (table,) = folder.glob("runs/*/links.parquet")
    table.write_bytes(bytes(table.stat().st_size))
    assert "links.parquet" in report(folder).failures[0].error


def test_runs_of_other_code_are_made_again_and_still_open(tmp_path, inline, monkeypatch):
    icnsim.sweep(study(), tmp_path)
    with monkeypatch.context() as edited:
        edited.setattr(jobs, "CODE", "edited")
        assert scores(load_results(tmp_path)) == WHOLE
        assert icnsim.sweep(study(), tmp_path).reused == 0
    assert icnsim.sweep(study(), tmp_path).reused == 6


def test_any_edit_of_the_source_counts_as_other_code(tmp_path):
    package = Path(icnsim.__file__).parent
    copy = shutil.copytree(package, tmp_path / "icnsim", ignore=shutil.ignore_patterns("*.pyc"))
    assert jobs.source_hash(copy) == jobs.source_hash(package)
    with (copy / "engine" / "__init__.py").open("a") as file:
        file.write("EDITED = True")
    assert jobs.source_hash(copy) != jobs.source_hash(package)


def test_the_best_setting_is_judged_on_seeds_that_did_not_choose_it(tmp_path, inline):
    noisy = study(fixed={"noise": 1000}, grid={"x": list(range(20))}, best={"seeds": 3})
    results = icnsim.sweep(noisy, tmp_path)
    winner = results.table.sort("score").row(-1, named=True)
    judged = load_results(tmp_path).best
    assert judged.table["x"].to_list() == [0, winner["x"]]
    assert {run.seed for run in judged.runs} == {2, 3, 4}
    assert judged.table["score"][1] < winner["score"]
    assert f"best by score: x={winner['x']}" in str(results)


def test_a_best_setting_can_be_named_for_each_condition(tmp_path, inline):
    grid = {"x": [1, 3, 2], "y": ["a", "b"]}
    best = icnsim.sweep(study(grid=grid, best={"seeds": 1, "for_each": "y"}), tmp_path).best
    expected = [("a", 1, None), ("a", 3, 20), ("b", 1, None), ("b", 3, 20)]
    assert best.table.select("y", "x", "difference").rows() == expected


def test_a_setting_cannot_win_by_failing_its_slow_requests(tmp_path, inline):
    fixed = {"topology": "tree", "workload": "zipf:requests=4000", "loss": 0.1}
    lossy = {"seeds": 1, "fixed": fixed, "grid": {"retries": [0, 20]}, "best": {"seeds": 1}}
    results = icnsim.sweep(lossy, tmp_path)
    hasty, patient = results.table.iter_rows(named=True)
    assert hasty["mean_delay_ms"] < patient["mean_delay_ms"]
    assert hasty["failed"] > patient["failed"]
    assert "retries=20 (passing over 1 that failed more requests)" in str(results)


def test_a_file_that_icnsim_did_not_write_is_kept(tmp_path, inline):
    (tmp_path / "study.json").write_text('{"mine": 1}')
    with pytest.raises(icnsim.InputError, match="--overwrite"):
        icnsim.sweep(study(), tmp_path)
    assert (tmp_path / "study.json").read_text() == '{"mine": 1}'
    assert scores(icnsim.sweep(study(), tmp_path, overwrite=True)) == WHOLE


def test_a_report_replaces_its_own_files_but_not_edited_ones(tmp_path, inline):
    icnsim.sweep(study(grid={}), tmp_path)
    report(tmp_path)
    icnsim.sweep(study(grid={}, seeds=3), tmp_path)
    report(tmp_path)
    assert pl.read_csv(tmp_path / "table.csv")["runs"].item() == 3
    (tmp_path / "table.csv").write_text("my notes")
    with pytest.raises(icnsim.InputError, match=r"table\.csv was not written by icnsim, or was"):
        report(tmp_path)
    assert (tmp_path / "table.csv").read_text() == "my notes"
    report(tmp_path, overwrite=True)
    assert pl.read_csv(tmp_path / "table.csv")["runs"].item() == 3


def test_a_network_run_is_stored_with_all_that_decided_it(tmp_path, inline, cli):
    (tmp_path / "trace.csv").write_text("content\na\nb\na\n")
    (tmp_path / "replay.toml").write_text(
        'seeds = 3\n[fixed]\ntopology = "path"\nworkload = "trace.csv"\nsequential = true\n'
    )
    status, output, _ = cli("sweep", tmp_path / "replay.toml", "--out", tmp_path, "--json")
    assert (status, len(json.loads(output)["runs"])) == (0, 1)
    (path,) = tmp_path.glob("runs/*/run.json")
    record = json.loads(path.read_text())
    assert (record["format"], record["seed"]) == (1, None)
    assert record["version"] == record["summary"]["config"]["version"]
    assert record["config"]["eviction"] == {"name": "lru"}
    assert list(record["inputs"]) == [str(tmp_path / "trace.csv")]
    assert record["summary"]["cache_hits"] == 1
    assert pl.read_parquet(path.with_name("nodes.parquet"))["requests"].sum() == 3


def test_a_name_stays_a_name_beside_a_file_that_has_it(tmp_path, inline, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("zipf").touch()
    Path("path").touch()
    fixed = {"topology": "path", "workload": "zipf:requests=10,alpha=0.5"}
    assert icnsim.sweep({"fixed": fixed}, "out").runs[0].summary["requests"] == 5


def test_a_folder_of_format_1_opens_and_a_later_format_is_refused(tmp_path):
    folder = shutil.copytree(Path(__file__).with_name("format-1"), tmp_path / "[a]*")
    results = report(folder)
    assert results.table.select("scheme", "hit_ratio").row(0) == ("lru", 0.6)
    assert (folder / "network-1.png").exists()
    index = folder / "study.json"
    index.write_text(index.read_text().replace('"format": 1', '"format": 2'))
    with pytest.raises(icnsim.InputError, match="the format is 2, and this icnsim reads format 1"):
        load_results(folder)
