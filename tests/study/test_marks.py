"""Runs that cannot be compared are marked, and generated workloads grow until they settle."""

import json
import re

import numpy as np
import polars as pl
import pytest

import icnsim
from icnsim import length
from icnsim.analysis import marks
from icnsim.workload import generators
from tests.cases import network, requests

COLD = "zipf:requests=4e4,catalogue=5000"  # With caches of 1,000 on the tree.


@pytest.fixture
def short(monkeypatch):
    """A name for a workload whose usual length is 20,000 requests."""

    def short(seed, /, requests: int = 20_000):
        return generators.zipf(seed, requests=requests, catalogue=5000)

    monkeypatch.setitem(generators.GENERATORS._items, "short", short)
    return "short"


def lengths(results):
    return {2 * run.summary["requests"] for run in results.runs}


def test_cold_caches_are_marked_in_text_json_and_report_and_not_ranked(cli, tmp_path):
    words = ["compare", "tree", COLD, "--cache-size", 1000, "--scheme", "lru", "--scheme", "lcd"]
    for shown in (cli(*words, "--out", tmp_path)[1], (tmp_path / "report.html").read_text()):
        assert "lcd (unsettled)" in shown
        assert "not ranked" in shown
        assert "with scheme=lcd, unsettled: the caches grew from" in shown
    lcd = json.loads(cli(*words, "--json")[1])["table"][1]
    assert (lcd["change_ratio"], lcd["comparable"]) == (None, False)
    assert lcd["marks"].startswith("unsettled: the caches grew from")
    alone = cli("run", "tree", COLD, "--cache-size", 1000, "--scheme", "lcd")[1]
    assert "(unsettled)" in alone.splitlines()[0]


@pytest.mark.parametrize(
    "workload", ["zipf:requests=2e4", "zipf:requests=400", "churn:requests=1e5"]
)
def test_settled_runs_have_no_mark(workload):
    for seed in range(8):
        assert icnsim.run("thesis", workload, cache_size=10, seed=seed)["marks"] == {}


def test_noise_and_late_surges_are_no_drift():
    def drifts(values):
        columns = {"warmup": False, "requests": 100, "hit_ratio": values, "mean_delay_ms": 1.0}
        return bool(marks.drift(pl.DataFrame(columns), either_way=True))

    noises = np.random.default_rng(0).normal(0.3, 0.02, (200, 50))
    assert sum(map(drifts, noises)) <= 2
    assert sum(map(drifts, noises + np.linspace(0, 0.08, 50))) >= 190
    assert not drifts(noises[0] + 0.3 * (np.arange(50) > 40))


def test_a_trace_is_unsettled_only_while_its_caches_are_new():
    rng = np.random.default_rng(0)
    narrowing = pl.DataFrame({"content": rng.integers(np.geomspace(3000, 30, 20_000).astype(int))})
    assert icnsim.run("path:routers=1", narrowing, cache_size=10)["marks"] == {}
    steady = pl.DataFrame({"content": rng.integers(5000, size=20_000)})
    assert list(icnsim.run("path:routers=1", steady, cache_size=4000)["marks"]) == ["unsettled"]


def test_a_workload_without_a_length_settles_equally_in_compare_and_sweep(short, tmp_path, inline):
    schemes, case = ["lru", "lcd"], {"topology": "tree", "workload": short, "cache_size": 1000}
    compared = icnsim.compare(**case, schemes=schemes)
    study = {"fixed": case, "grid": {"scheme": schemes}}
    swept = icnsim.sweep(study, tmp_path)
    assert len(lengths(compared)) == 1
    assert compared.table.equals(swept.table)
    assert compared.table["comparable"].all()
    long = icnsim.compare(**case, schemes=schemes, requests=3_000_000)
    assert compared.table["change_ratio"][1] == pytest.approx(
        long.table["change_ratio"][1], abs=0.02
    )


def test_a_slow_scheme_lengthens_its_rivals_up_to_a_bound(short, tmp_path, inline, monkeypatch):
    class Slow(icnsim.Admission):
        def __init__(self):
            self.seen = 0

        def admit(self, content, journey):
            self.seen += 1
            return self.seen % 25 == 0

    case = {"topology": "path:routers=1", "workload": short, "cache_size": 900}
    study = {"fixed": case, "grid": {"scheme": ["lru", Slow]}}
    assert icnsim.run(**case)["config"]["requests"] == 20_000
    (settled,) = lengths(icnsim.compare(**case, schemes=["lru", Slow]))
    assert settled > 20_000
    assert lengths(icnsim.sweep(study, tmp_path)) == {settled}
    assert icnsim.sweep(study, tmp_path).reused == 2
    alone = icnsim.run(**case, admission=Slow)
    assert (alone["config"]["requests"], alone["marks"]) == (settled, {})
    monkeypatch.setattr(length, "MOST_REQUESTS", 30_000)
    cut = icnsim.run(**case, admission=Slow)
    assert (cut["config"]["requests"], list(cut["marks"])) == (30_000, ["unsettled"])


@pytest.mark.parametrize(
    "given", [{"warmup": 5}, {"outages": [{"node": 1, "from_s": 150}]}, {"requests": 20_000}]
)
def test_what_the_user_has_timed_keeps_its_length(short, given):
    assert icnsim.Simulation("tree", short, cache_size=1000).workload.requests == 320_000
    result = icnsim.run("tree", short, cache_size=1000, **given)
    assert result.timeline["requests"].sum() == 20_000


def test_a_length_cannot_be_given_twice():
    with pytest.raises(icnsim.InputError, match="has a length of its own"):
        icnsim.run("tree", COLD, requests=10)


@pytest.mark.parametrize(("load", "marked"), [(0.8, []), (1.6, ["overloaded"])])
def test_a_link_that_is_offered_more_than_its_rate_is_named(load, marked):
    graph = network(("A", "S", 1, {"rate_bps": 100 * 8 * 1074 / load}))
    result = icnsim.run(graph, "zipf:requests=2e4,catalogue=1e6,alpha=0", cache_size=0)
    assert list(result["marks"]) == marked
    for cause in result["marks"].values():
        assert int(re.search(r"from S to A is offered (\d+)%", cause)[1]) == pytest.approx(
            160, abs=5
        )


def test_failing_more_than_the_baseline_is_no_gain():
    schemes = {"patient": {"retries": 20}, "hasty": {"retries": 0}}
    options = {"loss": 0.005, "lifetime_s": 0.5}
    results = icnsim.compare("tree", "zipf:requests=2e4", schemes, **options)
    patient, hasty = results.table.rows(named=True)
    assert hasty["mean_delay_ms"] < patient["mean_delay_ms"]
    assert (patient["marks"], hasty["change_ratio"]) == (None, None)
    assert hasty["marks"].startswith("fails more: ")


def test_a_single_run_that_mostly_fails_is_marked():
    result = icnsim.run("path", "zipf:requests=400", loss=1, lifetime_s=1)
    assert result["marks"] == {"failing": "100.0% of requests failed, and delay omits them"}


@pytest.mark.parametrize(
    ("from_s", "until_s", "cause"),
    [(1, 2, "ends within the warm-up"), (50, None, "begins after the run"), (5, 12, None)],
)
def test_an_outage_outside_the_measured_time_is_marked(from_s, until_s, cause):
    outage = {"node": 3, "from_s": from_s, "until_s": until_s}
    found = icnsim.run("tree", "zipf:requests=2000", outages=[outage])["marks"].get("missed outage")
    assert cause in found if cause else found is None


@pytest.mark.parametrize(("contents", "marked"), [("abc", ["no repeats"]), ("aba", [])])
def test_a_workload_in_which_nothing_repeats_is_marked(contents, marked):
    asked = requests(*((100 * at, "A", content) for at, content in enumerate(contents)))
    assert list(icnsim.run(network(("A", "S", 1)), asked)["marks"]) == marked


def test_a_marked_setting_is_never_the_best(tmp_path, inline):
    fixed = {"topology": "tree", "workload": COLD, "scheme": "lcd"}
    study = {"fixed": fixed, "grid": {"cache_size": [1, 10, 1000]}, "best": {"seeds": 1}}
    assert "cache_size=10 (passing over 1 with a mark)" in str(icnsim.sweep(study, tmp_path))
    results = icnsim.sweep(study | {"grid": {"cache_size": [1000]}}, tmp_path)
    assert (results.best, results.notes[-1]) == (None, "no setting is best: all are marked")
