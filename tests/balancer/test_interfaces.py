import json
import re
from pathlib import Path

import pytest
from typer.testing import CliRunner

import icnsim
from icnsim.balancer import Balancer, compare, plots, register, run, scenario
from icnsim.cli import app
from icnsim.plugins import load_plugins

EXAMPLES = Path(__file__).parents[2] / "examples"
EVENTS = str(EXAMPLES / "balancer_events.csv")


def balance(*arguments):
    result = CliRunner().invoke(app, ["balance", *arguments], catch_exceptions=False)
    assert result.exit_code == 0
    return result.stdout


def test_the_default_table_shows_gol_beside_its_rivals():
    rows = balance(EVENTS).partition("-\n")[2].splitlines()[:5]
    names = [row.split()[0] for row in rows]
    assert names == ["mb", "mb:eviction=lru", "mb:eviction=least-active-user", "table", "gol"]


def test_each_balancers_eviction_is_named():
    table = balance(EVENTS, "--balancer=mb", "--balancer=least-loaded", "--balancer=gol")
    for name, rule in {"mb": "random-queue", "least-loaded": "lru", "gol": "own"}.items():
        assert f"with balancer={name}: eviction is {rule}." in table


def test_a_comparison_is_stored_and_reported_as_a_networks_is(tmp_path):
    rivals = {"<b>plain": "mb", "=bound": "belady"}
    results = compare("paper:events=300,users=50", rivals, seeds=2, cache_size=5, out=tmp_path)
    stored = icnsim.load_results(tmp_path)
    assert stored.table.equals(results.table) and list(stored) == list(rivals)
    assert stored["=bound"].timeline.equals(results["=bound"].timeline)
    assert "<b>plain" not in (tmp_path / "report.html").read_text()
    assert "'=bound" in (tmp_path / "table.csv").read_text()


def test_metrics_are_checked_before_any_run_and_unused_ones_are_left_out():
    assert list(compare(EVENTS, "mb", metrics="stale_reads").metrics) == ["stale_reads"]
    assert not {"failed", "mean_latency_ms"} & compare(EVENTS, "mb").metrics.keys()
    with pytest.raises(icnsim.InputError, match="unknown metric"):
        compare(EVENTS, "mb", metrics="hit_ratio", progress=lambda *_: pytest.fail("it ran"))
    with pytest.raises(icnsim.InputError, match="in `balancers`"):
        compare(EVENTS, balancer="mb")


def test_json_agrees_with_python_and_keeps_timing_apart():
    flags = ["--vms", "2", "--cache-size", "9", "--write-back", "--no-shrink", "--seed", "4"]
    printed = json.loads(balance("paper:events=1e3", "--balancer", "mb", "--json", *flags))
    options = {"vms": 2, "cache_size": 9, "write_back": True, "shrink": False, "seed": 4}
    summary = run("paper:events=1e3", "mb", **options).summary
    assert summary.pop("timing").keys() == printed["timing"]["mb"].keys()
    assert printed["results"] == {"mb": summary}


def test_a_plugin_gives_a_balancer_a_name_and_an_oracle_is_marked():
    plugin = ["--plugin", str(EXAMPLES / "balancer_own.py")]
    table = balance(EVENTS, *plugin, "--balancer=premium-apart:reserved=2", "--balancer=belady")
    assert "premium-apart:reserved=2" in table and "belady (oracle)" in table


def test_a_sweep_runs_the_scenario(tmp_path):
    study = {
        "scenario": "balancer",
        "seeds": 2,
        "fixed": {"workload": "paper:events=300,users=50", "cache_size": 5},
        "grid": {"balancer": ["mb", "belady"]},
    }
    table = icnsim.sweep(study, tmp_path / "out", workers=1).by_run
    direct = run("paper:events=300,users=50", "belady", cache_size=5, seed=1)
    assert len(table) == 4
    assert table.filter(balancer="belady", seed=1)["miss_ratio"].item() == direct["miss_ratio"]


def test_a_registered_balancer_reaches_a_sweeps_worker(tmp_path):
    load_plugins([str(EXAMPLES / "balancer_own.py")])
    study = {"scenario": "balancer", "fixed": {"workload": EVENTS, "balancer": "premium-apart"}}
    table = icnsim.sweep(study | {"seeds": 1}, tmp_path / "out", workers=1).by_run
    assert table["miss_ratio"].to_list() == [5 / 15]


def test_the_scenario_names_its_file_and_needs_a_workload():
    assert scenario.inputs({"workload": EVENTS + ":time_unit=ms"}) == [Path(EVENTS)]
    assert scenario.inputs({"workload": "city"}) == []
    with pytest.raises(icnsim.InputError, match="give workload"):
        scenario.check({"seed": 0})


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("online-bound", "needs the true rates"),
        ("gol-paper:credit=labelled", "has no labels"),
        ("mb:seed=1", "share one seed"),
    ],
)
def test_a_sweep_refuses_what_a_balancer_would_before_any_run(tmp_path, name, cause):
    grid = {"workload": [EVENTS], "balancer": ["mb", name]}
    with pytest.raises(icnsim.InputError, match=cause):
        icnsim.sweep({"scenario": "balancer", "grid": grid}, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_scenario_reads_a_file_again_once_it_has_changed(tmp_path):
    path = tmp_path / "events.csv"
    for events in (1, 2):
        path.write_text("time,user\n" + "1,a\n" * events)
        assert scenario.execute({"workload": str(path), "balancer": "mb"})[0]["events"] == events


def test_a_balancers_option_cannot_take_the_place_of_the_clusters():
    class Seeded(Balancer):
        def __init__(self, seed=0):
            pass

    with pytest.raises(icnsim.InputError, match="seed is an option of the cluster"):
        run("paper:events=10", Seeded, seed=1)


def test_two_balancers_of_one_name_are_refused():
    with pytest.raises(icnsim.InputError, match="given twice"):
        compare(EVENTS, [type("Mine", (Balancer,), {}) for _ in range(2)])


def test_a_note_names_the_balancers_for_which_it_holds():
    table = balance(EVENTS, "--balancer=mb", "--balancer=mb-f", "--balancer=mb:vms=5")
    assert (
        "Note: with balancer=mb or mb-f: 3 VMs" in table
        and "Note: with balancer=mb:vms=5: 5 VMs" in table
    )
    assert "Note: 3 VMs" in balance(EVENTS, "--balancer=mb")


def test_a_notebooks_cell_can_register_its_balancer_again():
    for vm in (0, 1):

        @icnsim.register("again")
        class Again(Balancer):
            index = vm

            def place(self, event):
                return self.index

    assert run(EVENTS, "again")["events_by_vm"] == [0, 15, 0]
    with pytest.raises(icnsim.InputError, match="is taken"):
        register("mb")(Again)


def test_seeds_give_means_and_intervals():
    workload, flags = "paper:events=400,users=90", ["--balancer=mb", "--seed=3", "--seeds=2"]
    printed = json.loads(balance(workload, *flags, "--json"))["results"]["mb"]
    first, second = (run(workload, "mb", seed=seed)["misses"] for seed in (3, 4))
    assert [each["misses"] for each in printed["runs"]] == [first, second]
    assert printed["misses"] == (first + second) / 2
    assert printed["ci95"]["misses"] == pytest.approx(12.706 * abs(first - second) / 2, rel=1e-4)
    assert re.search(r"\nmb +2 .* ± ", balance(workload, *flags))
    with pytest.raises(icnsim.InputError, match="seeds must be"):
        compare(workload, seeds=0)


def test_a_replay_that_no_seed_changes_runs_once(tmp_path):
    names = ["least-loaded", "mb-f", "two-choices"]
    assert compare(EVENTS, names, seeds=2).table["runs"].to_list() == [1, 2, 2]
    grid = {"workload": [EVENTS], "balancer": names}
    study = {"scenario": "balancer", "seeds": 2, "grid": grid}
    assert len(icnsim.sweep(study, tmp_path / "out", workers=1).by_run) == 5


def test_times_a_crash_and_scaling_reach_the_table_and_the_plots(tmp_path):
    flags = ["--cloud-ms=40", "--outage=vm=0,from_s=0.01,until_s=5", "--scale=vms=4,at_s=6"]
    table = balance(EVENTS, "--balancer=mb", "--seeds=2", f"--plots={tmp_path}", *flags)
    assert "p99" in table and table.partition("\n\nNote")[0].split()[-1] == "1"
    assert [path.read_bytes()[1:4] for path in tmp_path.glob("*.png")] == [b"PNG"] * 2


def test_a_plot_names_what_its_axes_hide():
    result = run(EVENTS, "mb", outages=[{"vm": 0, "from_s": 0.01}])
    for draw in (plots.latency, plots.uploads):
        assert draw({"_mine": result}).legends[0].texts[0].get_text() == "_mine (1 lost)"


def test_a_study_marks_a_setting_that_fails_events(tmp_path):
    fixed = {"workload": "paper:events=600", "balancer": "mb", "outages": [{"vm": 0, "from_s": 3}]}
    study = {"scenario": "balancer", "fixed": fixed, "grid": {"vms": [2, 1]}}
    rows = icnsim.sweep(study, tmp_path / "out", workers=1).rows
    assert [list(row.marks) for row in rows] == [[], ["fails more"]]
