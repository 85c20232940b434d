import numpy as np
import pytest

import icnsim
from icnsim.analysis.references import che, clairvoyant_greedy, references
from tests.cases import network


def by_name(*args, **options):
    return {row["name"]: row for row in references(icnsim.Simulation(*args, **options))}


@pytest.mark.parametrize(("alpha", "size"), [(0.6, 100), (0.8, 1000), (1.0, 50), (1.2, 300)])
def test_one_lru_cache_agrees_with_che(alpha, size):
    popularity = np.arange(1, 10_001) ** -alpha
    popularity /= popularity.sum()
    workload = f"zipf:requests=6e5,alpha={alpha}"
    result = icnsim.run("path:routers=1", workload, cache_size=size, sequential=True)
    assert result["hit_ratio"] == pytest.approx(popularity @ che(popularity, size), abs=0.003)


def test_no_caching_is_what_a_run_without_caches_gives():
    case = "thesis", "zipf:requests=2000"
    simulated = icnsim.run(*case, cache_size=0, sequential=True)["mean_delay_ms"]
    assert by_name(*case)["no caching"]["mean_delay_ms"] == pytest.approx(simulated)


def test_che_over_a_network_is_near_the_simulation():
    case = "tree", "zipf:requests=2e5"
    predicted = by_name(*case)["Che's approximation of lru"]["mean_delay_ms"]
    assert predicted == pytest.approx(icnsim.run(*case)["mean_delay_ms"], rel=0.08)


def test_greedy_placement_by_hand():
    """The first copy goes to A and serves B too; B then does more good with the second content."""
    graph = network(("B", "A", 1), ("A", "S", 10))
    sim = icnsim.Simulation(graph, "zipf:requests=9,catalogue=3", cache_size=1)
    delay_ms, hit_ratio = clairvoyant_greedy(sim.network, np.array([0.5, 0.3, 0.2]))
    assert delay_ms == pytest.approx(0.5 * 1 + 0.3 * 1 + 0.2 * 21)
    assert hit_ratio == pytest.approx(0.8)


def test_only_those_that_apply_are_given():
    assert list(by_name("thesis", "churn:requests=999")) == ["no caching"]
    assert not by_name("thesis", "zipf:requests=999", loss=0.1)
