import numpy as np
import polars as pl
import pytest
from scipy import stats

from icnsim import InputError, Simulation, load_workload
from icnsim.analysis.inspection import describe_workload


def columns(workload):
    return [np.concatenate(c) for c in zip(*(c[:3] for c in workload.chunks()), strict=True)]


@pytest.mark.parametrize("alpha", [0, 0.8, 1, 2])
def test_zipf_draws_follow_its_popularity(alpha):
    workload = load_workload(f"zipf:requests=2e5,catalogue=50,alpha={alpha}")
    time, content, _ = columns(workload)
    popularity = workload.popularity()
    assert np.sort(popularity)[-2] == pytest.approx(popularity.max() * 2.0**-alpha)
    assert stats.chisquare(np.bincount(content, minlength=50), popularity * 2e5).pvalue > 1e-3
    assert time[-1] == pytest.approx(2000, rel=0.01)


def test_ids_hide_the_rank():
    popularity = load_workload("zipf").popularity()
    assert abs(stats.spearmanr(np.arange(len(popularity)), popularity).statistic) < 0.05


@pytest.mark.parametrize("alpha", [0.6, 0.8, 1.2])
@pytest.mark.parametrize("catalogue", [1000, 100_000])
def test_the_fitted_exponent_is_the_generators(alpha, catalogue):
    workload = load_workload(f"zipf:requests=3e5,catalogue={catalogue},alpha={alpha}")
    assert describe_workload(workload)["zipf_alpha"] == pytest.approx(alpha, abs=0.06)


@pytest.mark.parametrize("name", ["zipf", "churn"])
def test_a_longer_run_starts_with_the_same_requests(name, requests_of):
    short = requests_of(load_workload(f"{name}:requests=1000"))
    long = requests_of(load_workload(f"{name}:requests=70000"))
    assert len(long) == 70_000
    assert long[:1000] == short
    assert (np.diff([time for time, _ in long]) >= 0).all()
    assert requests_of(load_workload(f"{name}:requests=1000", seed=1)) != short


def test_churn_is_steady_and_its_genres_differ_in_lifetime():
    workload = load_workload("churn:requests=3e5")
    time, content, _ = columns(workload)
    assert time[150_000] == pytest.approx(time[-1] / 2, rel=0.15)
    first = np.full(len(workload.contents), np.inf)
    np.minimum.at(first, content, time)
    genre, age = workload.contents["genre"].to_numpy()[content], time - first[content]
    ages = [age[genre == each].mean() for each in np.unique(genre)]
    assert max(ages) > 8 * min(ages)


def test_features_select_among_a_generators():
    assert load_workload("churn:requests=10").features == ("publisher", "genre", "region")
    assert load_workload("churn:requests=10", features=["Genre"]).features == ("genre",)
    assert load_workload("churn:requests=10", features=[]).features == ()
    with pytest.raises(InputError, match="unknown feature 'genre'"):
        load_workload("zipf", features=["genre"])


@pytest.mark.parametrize(
    ("source", "message"),
    [("zip", "choose from: zipf, churn"), ("zipf:alpha=-1", "alpha"), ("churn:a=1", "option 'a'")],
)
def test_a_bad_name_is_refused(source, message):
    with pytest.raises(InputError, match=message):
        load_workload(source)


def test_a_workload_without_a_length_can_be_made_longer():
    assert load_workload("zipf:requests=1e6").longer is None
    longer = load_workload("churn:rate_per_s=1e3", seed=2, features="genre").longer(5000)
    given = load_workload("churn:rate_per_s=1e3,requests=5000", seed=2)
    assert (longer.requests, longer.features) == (5000, ("genre",))
    assert np.array_equal(columns(longer)[0], columns(given)[0])
    assert longer.longer(6000).features == ("genre",)


def test_a_workload_knows_whether_any_content_repeats():
    assert load_workload("zipf:requests=1000").repeats
    assert not load_workload("zipf:requests=10,catalogue=1e6,alpha=0").repeats
    assert load_workload({"content": [1, 2, 1]}).repeats
    assert not load_workload({"content": [1, 2, 3]}).repeats


@pytest.mark.parametrize(("alpha", "q"), [(0.8, 5), (1, 20), (6, 300)])
def test_zipf_mandelbrot(alpha, q):
    workload = load_workload(f"zipf:requests=2e5,catalogue=50,alpha={alpha},q={q}")
    weights = (np.arange(1, 51.0) + q) ** -alpha
    assert np.sort(workload.popularity())[::-1] == pytest.approx(weights / weights.sum())
    counts = np.bincount(columns(workload)[1])
    assert stats.chisquare(counts, workload.popularity() * 2e5).pvalue > 1e-3


def test_uneven_clients():
    workload = load_workload("zipf:requests=5e4,client_alpha=1.5")
    graph = Simulation("tree", workload).graph
    counts = np.bincount(np.concatenate([chunk.origin for chunk in workload.placed(graph)]))[7:]
    weights = np.arange(1, 9) ** -1.5
    assert stats.chisquare(counts, 5e4 * weights / weights.sum()).pvalue > 1e-3


@pytest.mark.parametrize("name", ["zipf", "scan"])
def test_a_daily_cycle(name):
    time = columns(load_workload(f"{name}:daily=0.8,day_s=240,from_s=60,until_s=1020"))[0]
    counts = np.histogram(time, np.arange(60, 1021, 10))[0]
    expected = 1000 * (1 - 0.8 * np.cos(2 * np.pi * np.arange(65, 1020, 10) / 240))
    assert counts.sum() == len(time)
    assert np.abs((counts - expected) / np.sqrt(expected)).max() < 4


def test_a_flash_crowd_rises_and_fades():
    workload = load_workload("flash:from_s=100,peak_per_s=2000,rise_s=10,fade_s=30")
    counts = np.histogram(columns(workload)[0], [0, 100, 105, 110, 140, 1e4])[0]
    assert counts == pytest.approx([0, 2500, 7500, 6e4 * (1 - 1 / np.e), 6e4 / np.e], rel=0.06)
    assert workload.ids[:2] == ["flash-0", "flash-1"]


def test_attacks_ask_for_contents_of_their_own():
    assert not load_workload("scan:requests=7e4").repeats
    assert columns(load_workload("scan:requests=5,catalogue=3"))[1].tolist() == [0, 1, 2, 0, 1]
    junk = load_workload("pollution:requests=1e4,catalogue=20,prefix=/x/")
    assert junk.ids[0] == "/x/0"
    assert stats.chisquare(np.bincount(columns(junk)[1])).pvalue > 1e-3


def test_churns_labels_mean_the_same_under_every_seed():
    def meaning(spec, seed):
        workload = load_workload(f"churn:requests=5e4{spec}", seed=seed)
        rows = workload.input_rows().with_columns(quarter=columns(workload)[2] >> 30)
        homes = rows.group_by("region").agg(pl.col("quarter").mode().first()).sort("region")
        volumes = rows.group_by("publisher").agg(v=pl.len() / pl.col("content").n_unique())
        return homes["quarter"].to_list(), volumes.sort("v")["publisher"][-1]

    assert meaning("", 0) == meaning("", 1) == meaning("", 2) != meaning(",world=1", 0)


@pytest.mark.parametrize("option", ["rate_per_s=1e9", "births_per_s=1e9", "lifetime_s=1e9"])
def test_churn_draws_only_the_contents_that_are_requested(option):
    workload = load_workload(f"churn:requests=100,{option}")
    assert set(columns(workload)[1]) == set(range(len(workload.contents)))


def test_churn_has_the_rate_and_the_births_that_it_is_given():
    workload = load_workload("churn:requests=4e5,rate_per_s=200,births_per_s=0.5,lifetime_s=5")
    duration_s = columns(workload)[0][-1]
    assert duration_s == pytest.approx(2000, rel=0.2)
    assert len(workload.contents) == pytest.approx(0.5 * duration_s, rel=0.1)
