import numpy as np
import pytest
from scipy import stats

from icnsim import InputError, load_workload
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
