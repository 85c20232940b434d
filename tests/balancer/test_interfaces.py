import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

import icnsim
from icnsim.balancer import Balancer, compare, run, scenario
from icnsim.cli import app
from icnsim.plugins import load_plugins

EXAMPLES = Path(__file__).parents[2] / "examples"
EVENTS = str(EXAMPLES / "balancer_events.csv")


def balance(*arguments):
    result = CliRunner().invoke(app, ["balance", *arguments], catch_exceptions=False)
    assert result.exit_code == 0
    return result.stdout


def test_the_default_table_shows_gol_beside_its_rivals():
    names = [line.split()[0] for line in balance(EVENTS).splitlines()[3:8]]
    assert names == ["mb", "mb:eviction=lru", "mb:eviction=least-active", "table", "gol"]


def test_each_row_shows_its_eviction():
    table = balance(EVENTS, "--balancer=mb", "--balancer=least-loaded", "--balancer=gol")
    assert [line.split()[1] for line in table.splitlines()[3:6]] == ["random-queue", "lru", "own"]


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
    assert "Note: with mb or mb-f: 3 VMs" in table and "Note: with mb:vms=5: 5 VMs" in table
    assert "Note: 3 VMs" in balance(EVENTS, "--balancer=mb")
