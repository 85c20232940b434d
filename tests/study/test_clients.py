"""Studies of strategies, mixes, groups, downloads and video."""

import json
from functools import partial
from pathlib import Path

import pytest

import icnsim
from icnsim.errors import InputError
from icnsim.plugins import load_plugins

EXAMPLES = Path(__file__).parents[2] / "examples"
ZIPF = "zipf:requests=1000,catalogue=100"
VIDEO = "video:requests=20,duration_s=20"


def attacked(rate=50, at=""):
    return icnsim.mix(users=ZIPF, attackers=f"scan:rate_per_s={rate}{at}")


def sweeping(out, workloads, **more):
    fixed = {"topology": "tree", "group_by": "class"}
    return icnsim.sweep({"seeds": 2, "fixed": fixed, "grid": {"workload": workloads}, **more}, out)


def test_mixes_are_swept_and_known_by_their_requests(tmp_path, inline):
    mixes = {"mild": attacked(), "fierce": attacked(200)}
    swept = sweeping(tmp_path, mixes, metrics=["users.hit_ratio"])
    alone = icnsim.run("tree", attacked(200), group_by="class", seed=1)
    assert swept.by_run["users.hit_ratio"][-1] == alone["groups"]["users"]["hit_ratio"]
    assert swept.metrics == {"users.hit_ratio": True}
    again = sweeping(tmp_path, [attacked(), attacked(at=",at=7")])
    assert again.reused == 2
    assert again.table["workload"].to_list()[:2] == ["users + attackers 1", "users + attackers 2"]


def test_a_groups_figure_is_checked_before_the_run():
    with pytest.raises(InputError, match=r"unknown metric 'user.hit_ratio' .*users.hit_ratio"):
        icnsim.compare("tree", attacked(), ["lru"], group_by="class", metrics="user.hit_ratio")


@pytest.mark.parametrize(
    ("workload", "options", "column"),
    [(VIDEO, {}, "stall_ratio"), (ZIPF, {"chunk_bytes": 512}, "goodput_bps")],
)
def test_video_and_downloads_show_their_own_figures(tmp_path, inline, workload, options, column):
    compared = icnsim.compare("tree", workload, ["lru", "lfu"], **options)
    fixed = {"topology": "tree", "workload": workload, **options}
    study = {"fixed": fixed, "grid": {"scheme": ["lru", "lfu"]}}
    assert column in compared.metrics
    assert icnsim.sweep(study, tmp_path).table.equals(compared.table)
    assert column in icnsim.report(tmp_path).metrics


def test_a_sweep_that_is_only_partly_video_shows_what_all_runs_have(tmp_path, inline):
    study = {"fixed": {"topology": "tree"}, "grid": {"workload": [VIDEO, ZIPF]}}
    assert icnsim.sweep(study, tmp_path).headline == "mean_delay_ms"


def test_processes_are_swept_under_their_names(tmp_path, inline):
    def reader(sim):
        yield sim.request(7, "x")

    fixed = {"topology": "tree", "workload": ZIPF, "warmup": 0}
    results = icnsim.sweep({"fixed": fixed, "grid": {"processes": [[], [reader]]}}, tmp_path)
    assert results.by_run.select("processes", "requests").rows() == [("[]", 1000), ("reader", 1001)]


def test_a_strategy_comes_from_a_plugin_with_options_and_units(cli):
    words = ["tree", "zipf:requests=50", "--plugin", EXAMPLES / "read_ahead.py", "--json"]
    words += ["--content-bytes", "80kB", "--chunk-bytes", "8kB", "--window", "1"]
    words += ["--cache-bytes", "1MiB", "--rate-bps", "1Gbps", "--scheme", "read-ahead:depth=8"]
    status, printed, _ = cli("run", *words)
    config = json.loads(printed)["config"]
    assert (status, config["scheme"]) == (0, {"name": "read-ahead", "depth": 8})
    assert (config["cache_bytes"], config["rate_bps"]) == (2**20, 1e9)


@pytest.mark.parametrize(
    ("scheme", "topology", "options", "share"),
    [
        ("magic", "tree", {}, 0.9),
        ("digests", "grid", {"cache_size": 20}, 0.97),
        ("gradient", "tree", {}, 0.9),
        ("read-ahead", "tree", {"chunk_bytes": 256, "window": 1, "cache_size": 50}, 0.7),
    ],
)
def test_a_published_scheme_has_less_delay_than_lru(scheme, topology, options, share):
    load_plugins([str(EXAMPLES / f"{scheme.replace('-', '_')}.py")])
    workload = "zipf:requests=4000,catalogue=100,rate_per_s=20"
    run = partial(icnsim.run, topology, workload, **{"cache_size": 5} | options)
    assert run(scheme=scheme)["mean_delay_ms"] < share * run()["mean_delay_ms"]
