import errno
import json
import re
import sys

import pytest

from icnsim.cli import main

SMALL = ("thesis", "zipf:requests=2e3,catalogue=100")


@pytest.fixture
def icnsim(monkeypatch, capsys):
    def call(*args):
        monkeypatch.setattr(sys, "argv", ["icnsim", *map(str, args)])
        with pytest.raises(SystemExit) as exit:
            main()
        return exit.value.code, *capsys.readouterr()

    return call


def test_json_is_one_object_whose_outcomes_add_up(icnsim):
    status, out, _ = icnsim(
        "run", *SMALL, "--scheme", "mec:half_life_s=9", "--warmup", "1e2", "--json"
    )
    result = json.loads(out)
    assert status == 0
    outcomes = ("cache_hits", "custodian_hits", "aggregated", "failed")
    assert result["requests"] == sum(result[key] for key in outcomes) == 1900
    assert result["config"]["eviction"]["half_life_s"] == 9
    assert result["timing"]["requests_per_cpu_s"] > 0


def test_the_table_names_the_defaults_that_were_used(icnsim):
    _, out, _ = icnsim("run", "ring", SMALL[1])
    for words in ("mean_delay_ms", "failed", "100 objects", "custodian added", "warm-up"):
        assert words in out


def test_repeated_options_reach_the_settings(icnsim):
    options = ("--outage", "node=1,peer=3,from_s=2", "--preload", "3=7,8", "--router", "2=lfu")
    config = json.loads(icnsim("run", *SMALL, *options, "--json")[1])["config"]
    assert config["outages"] == [{"node": "1", "peer": "3", "from_s": 2, "until_s": None}]
    assert (config["preload"], config["per_router"]) == ({"3": ["7", "8"]}, {"2": "lfu"})


def test_what_a_plugin_prints_stays_out_of_the_json(icnsim, tmp_path):
    (tmp_path / "chatty_plugin.py").write_text("print('hello')")
    _, out, err = icnsim("run", *SMALL, "--plugin", tmp_path / "chatty_plugin.py", "--json")
    assert json.loads(out)["requests"] == 1000
    assert "hello" in err


def test_a_failed_save_keeps_the_results_and_leaves_no_file(icnsim, tmp_path, monkeypatch):
    def fsync(file):
        raise OSError(errno.ENOSPC, "No space left on device")

    words = ("run", *SMALL, "--scheme", "deep-q", "--save-networks", tmp_path / "a.npz", "--json")
    with monkeypatch.context() as full:
        full.setattr("os.fsync", fsync)
        status, out, err = icnsim(*words)
    assert (status, json.loads(out)["requests"], "No space left" in err) == (2, 1000, True)
    assert not list(tmp_path.iterdir())
    assert icnsim(*words)[0] == 0


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--scheme", "nope"), "unknown scheme 'nope'"),
        (("--cache-size", "lots"), "cache_size='lots'"),
        (("--engine", "turbo"), "engine='turbo'"),
        (("--plugin", "no_such_module"), "not found"),
        (("--router", "2"), "ROUTER=VALUE"),
        (("--save-networks", "networks.npz"), "only the deep-q schemes"),
    ],
)
def test_bad_input_exits_with_2_and_one_line(icnsim, options, cause):
    status, out, err = icnsim("run", *SMALL, *options)
    assert (status, out) == (2, "")
    assert cause in err
    assert err.count("\n") == 1


def test_notes_and_marks_call_a_router_by_its_label_and_its_name(icnsim):
    _, out, _ = icnsim("run", "topozoo/Geant2012", "zipf:requests=2e3", "--rate-bps", "1kbps")
    assert "behind router DE (4)." in out
    assert re.search(r"the link from \S+( \(\d+\))? to \S+ \(\d+\) is offered", out)
