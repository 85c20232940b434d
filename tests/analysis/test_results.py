import csv
import io

import numpy as np
import polars as pl
import pytest
from matplotlib.figure import Figure

import icnsim
from icnsim.analysis import plots, tables
from icnsim.analysis.intervals import Estimate, estimate
from icnsim.analysis.results import Results
from icnsim.analysis.runs import Run


def results_of(delays, parameters=("scheme",), **summary):
    """From each setting's delays, by seed."""
    runs = [
        Run(dict(zip(parameters, values, strict=True)), seed, {"delay_ms": delay, **summary})
        for values, seeds in delays.items()
        for seed, delay in seeds.items()
    ]
    return Results("test", {"delay_ms": False}, parameters, parameters[:1], runs)


def axis():
    return Figure().add_subplot()


def test_the_interval_is_students():
    assert estimate([1, 2, 3]) == pytest.approx((2, 4.302653 / 3**0.5))
    assert (estimate([7]), estimate([])) == ((7, None), (None, None))


def test_the_interval_covers_the_true_mean_19_times_in_20():
    samples = np.random.default_rng(0).normal(size=(2000, 4))
    covered = [abs(mean) < ci95 for mean, ci95 in map(estimate, samples.tolist())]
    assert np.mean(covered) == pytest.approx(0.95, abs=0.015)


def test_pairing_removes_what_seeds_share_and_skips_missing_seeds():
    delays = {("a",): {0: 10, 1: 50, 2: 90}, ("b",): {2: 88, 0: 8}, ("c",): {0: None}}
    _, b, c = results_of(delays).table.rows(named=True)
    assert b["delay_ms_ci95"] > 100
    assert (b["difference"], b["difference_ci95"], b["change_ratio"]) == (-2, 0, -0.04)
    assert c["delay_ms"] is c["difference"] is None


def test_each_condition_has_its_own_baseline():
    delays = {("a", 1): {0: 10}, ("a", 2): {0: 0}, ("b", 1): {0: 5}, ("b", 2): {0: 3}}
    table = results_of(delays, ("scheme", "size")).table
    assert table.select("size", "scheme", "difference", "change_ratio").rows() == [
        (1, "a", None, None),
        (1, "b", -5, -0.5),
        (2, "a", None, None),
        (2, "b", 3, None),
    ]


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ((26.7412, 0.314), "26.74 ± 0.31"),
        ((0.49921, None), "0.499"),
        ((0.00042, None), "0.00042"),
        ((-12345.6, 80.2), "-12,346 ± 80"),
        ((0, 0), "0"),
        ((56 - 1e-11, None), "56"),
        ((None, None), "-"),
    ],
)
def test_numbers_are_rounded_with_their_interval(value, text):
    assert tables.number(Estimate(*value)) == text


def test_a_narrow_table_continues_below_and_keeps_failed_beside_delay():
    figures = {"delay_ms": 20.5, "failed": 3, "hit_ratio": 0.25}
    runs = [Run({"scheme": "lru"}, 0, figures)]
    results = Results("title", dict.fromkeys(figures, False), ["scheme"], ["scheme"], runs)
    assert tables.as_text(results, 30).splitlines()[2:] == [
        "              delay",
        "scheme  runs   (ms)  failed",
        "------  ----  -----  ------",
        "lru        1  20.50       3",
        "",
        "          hit",
        "scheme  ratio",
        "------  -----",
        "lru     0.250",
    ]


def test_a_note_names_the_values_for_which_it_holds():
    runs = [
        Run({"scheme": scheme, "size": size}, 0, {"notes": ["always", *["small"] * (size < 3)]})
        for scheme in "ab"
        for size in (1, 2, 3)
    ]
    results = Results("test", {"delay_ms": False}, ["scheme", "size"], ["scheme"], runs)
    assert results.notes == ["always", "with size=1 or 2: small"]


def test_names_stay_text_in_every_table():
    names = ["<script>", "=1+1", "@x", " -2", "\x1b[31m"]
    results = results_of({(name,): {0: -1.5} for name in names}, ("=key",))
    assert "<script>" not in results._repr_html_()
    assert "&lt;script&gt;" in results._repr_html_()
    assert "\x1b" not in str(results)
    header, *rows = csv.reader(io.StringIO(tables.as_csv(results.by_run)))
    assert [row[0] for row in (header, *rows[:4])] == ["'=key", "<script>", "'=1+1", "'@x", "' -2"]
    assert rows[0][-1] == "-1.5"


def test_a_plot_averages_other_parameters_over_whole_seeds_only():
    delays = {
        ("a", 10, "x"): {0: 1, 1: 100},
        ("a", 10, "y"): {0: 3},
        ("a", 20, "x"): {0: 5},
        ("a", 5, "x"): {None: 6},
        ("a", 5, "y"): {0: 8, 1: 12},
    }
    results = results_of(delays, ("scheme", "size", "other"))
    drawn = plots.against(results, "size", axis())
    np.testing.assert_equal(drawn.lines[0].get_xydata(), [[5, 8], [10, 2], [20, np.nan]])
    assert drawn.get_xlabel() == "size, averaged over other"
    picked = plots.against(results.where(other="y"), "size", axis())
    assert picked.lines[0].get_xydata().tolist() == [[5, 10], [10, 3]]


def test_the_curve_and_not_its_band_sets_the_scale():
    curves = [pl.DataFrame({"step": [1, 2], "ratio": [0.2, end]}) for end in (0.4, 1)]
    runs = [Run({}, seed, {}, {"timeline": curve}) for seed, curve in enumerate(curves)]
    drawn = plots.timeline(Results("test", {"ratio": True}, [], [], runs), axis())
    assert drawn.get_ylim() == pytest.approx((0.2, 0.7), abs=0.05)


def test_a_legend_keeps_odd_names_and_tells_of_failures_and_oracles():
    delays = {(name, size): {0: 1} for name in ("_x", r"$\nonsense$") for size in (1, 2)}
    results = results_of(delays, ("scheme", "size"), failed=5, requests=100, oracle=True)
    drawn = plots.against(results, "size", axis())
    drawn.figure.savefig(io.BytesIO(), format="pdf")
    assert drawn.get_legend().get_texts()[0].get_text() == "_x (oracle) (up to 5% failed)"


def test_asking_for_what_is_not_there_says_what_is():
    results = results_of({("a",): {0: 1}})
    with pytest.raises(icnsim.InputError, match=r"'size' was not swept \(swept: scheme\)"):
        plots.against(results, "size")
    with pytest.raises(icnsim.InputError, match="no run has scheme=b"):
        results.where(scheme="b")
    with pytest.raises(icnsim.InputError, match="no timeline"):
        plots.timeline(results)
