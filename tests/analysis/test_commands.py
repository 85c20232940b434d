"""A row's command gives that row's run again."""

import json
import shlex
from pathlib import Path

import networkx as nx
import pytest
from typer.testing import CliRunner

import icnsim
from icnsim.analysis.report.commands import command
from icnsim.cli import app
from tests.analysis.conftest import sweep

ZIPF = {"topology": "tree", "workload": "zipf:requests=2000,catalogue=200"}
LOSSY = {"loss": 0.01, "rate_bps": "10Mbps", "queue": 5, "retries": 0, "seed": 7}
ROUTERS = {
    "per_router": {1: "lcd", 2: "lru:eviction=fifo"},
    "preload": {0: ["1", "2"]},
    "outages": [{"node": "0", "peer": "1", "from_s": 12.5, "until_s": 13}],
}
CRASH = {"vms": 4, "rules": "safe", "shrink": True, "outages": [{"vm": 1, "from_s": 2}]}


def repeated(row):
    done = CliRunner().invoke(app, [*shlex.split(command(row).text)[1:], "--json"])
    assert done.exit_code == 0, (command(row), done.output, done.exception)
    summary = json.loads(done.stdout)
    return next(iter(summary.get("results", {0: summary}).values()))


@pytest.mark.parametrize(
    ("scenario", "fixed"),
    [
        ("network", ZIPF | LOSSY | {"scheme": "mec:half_life_s=20", "cache_bytes": "30kB"}),
        ("network", ZIPF | {"admission": "prob-cache", "eviction": "slru:protected=0.7"}),
        ("network", ZIPF | ROUTERS | {"sequential": True, "warmup": 0}),
        ("network", ZIPF | {"workload": "churn", "requests": 3000, "features": []}),
        ("network", ZIPF | {"workload": "video:requests=6 + b=video:requests=4", "seed": 3}),
        ("network", {"topology": "path", "workload": "it's a trace.csv", "cache_share": 0.5}),
        ("balancer", {"workload": "paper:events=600", "balancer": "mb:cache_size=9", **CRASH}),
        ("control", {"task": "pendulum", "agent": "sarsa:epsilon=0.2", "episodes": 20, "seed": 3}),
    ],
)
def test_the_command_repeats_the_run(scenario, fixed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("it's a trace.csv").write_text("content\na\nb\na\n")
    results = sweep({"scenario": scenario, "fixed": fixed}, tmp_path)
    stored, again = results.runs[0].summary, repeated(results.rows[0])
    assert again[results.headline] == stored[results.headline]
    assert again["config"] == stored["config"]
    assert not command(results.rows[0]).remark


def test_a_run_of_format_1_has_a_command():
    row = icnsim.load_results(Path(__file__).parents[1] / "study" / "format-1").rows[0]
    assert command(row).text == (
        "icnsim run path:routers=2 zipf:requests=20,catalogue=30 --scheme lru --warmup 10 --seed 0"
    )
    assert "earlier icnsim" in command(row).remark


def test_what_came_from_python_is_named():
    class Never(icnsim.Strategy):
        def admit(self, content, journey):
            return False

    text, remark = command(icnsim.compare(*ZIPF.values(), [Never], seeds=2).rows[0])
    assert "--scheme Never" in text
    assert "--plugin" in text
    assert "seeds 0, 1" in remark
    text, remark = command(icnsim.compare(nx.path_graph(3), ZIPF["workload"], ["lru"]).rows[0])
    assert not text
    assert "topology came from Python" in remark


def test_an_option_that_this_version_lacks_is_named():
    row = icnsim.compare(*ZIPF.values(), ["lru"]).rows[0]
    row.runs[0].summary["config"]["eviction"]["old"] = 1
    assert "lru now has no old" in command(row).remark
