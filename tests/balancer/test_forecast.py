import math

import numpy as np
import pytest

from icnsim.balancer import Event, Workload, compare
from icnsim.balancer.forecast import Forecast


def workload_of(users):
    events = [Event(time / 100, user, 4, 3) for time, user in enumerate(users)]
    return Workload("script", events[-1].time_s, lambda: iter(events))


@pytest.mark.parametrize("hierarchy", [True, False])
def test_the_forecast_finds_the_rate_of_each_type(hierarchy):
    forecast, shares = Forecast(hierarchy), np.repeat([0.8 / 10, 0.2 / 20], [10, 20])
    for user in np.random.default_rng(0).choice(30, 30_000, p=shares).tolist():
        forecast.see(Event(0, user, 1 + (user >= 10), 3))
    found = np.array([math.exp(forecast.worth(forecast.numbers[user])) for user in range(30)])
    assert [found[:10].mean(), found[10:].mean()] == pytest.approx([0.08, 0.01], rel=0.25)


def test_gol_learns_which_users_to_keep_where_all_have_one_type():
    users = np.random.default_rng(0).zipf(1.1, 15_000) % 5000
    lru, gol = compare(workload_of(users.tolist()), ["least-loaded", "gol"], cache_size=30).values()
    assert gol["misses"] < 0.92 * lru["misses"]


def test_gol_keeps_to_lru_where_only_recency_counts():
    rng, stack, users = np.random.default_rng(0), list(range(400)), []
    for depth in np.minimum(rng.geometric(0.04, 8000), 400).tolist():
        stack.insert(0, stack.pop(depth - 1))
        users.append(stack[0])
    lru, gol = compare(workload_of(users), ["least-loaded", "gol"], cache_size=15).values()
    assert gol["misses"] <= lru["misses"]
