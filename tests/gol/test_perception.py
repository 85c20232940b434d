import math

import numpy as np
import pytest

from icnsim.gol import PAPER, Agent, Settings
from icnsim.gol.numerals import MASKED, Numerals


@pytest.mark.parametrize(
    ("digits", "same", "other"),
    [
        (1, (100, 102, 110, 199.9), (99, 200, 10, 1000, -100)),
        (1, (0.3, 0.1 + 0.2, 0.39), (0.29, 3)),
        (2, (12, 12.9), (11, 13, 120)),
        (3, (1e15, 1e300), (9.99e14, -1e15)),
        (1, (0, 1e-20, -0.0), (1e-15,)),
    ],
)
def test_numbers_are_cut_to_their_first_digits(digits, same, other):
    code = Numerals(1, Settings(digits=digits, categories=False)).code_of
    assert len(set(map(code, same))) == 1
    assert len(set(map(code, (same[0], *other)))) == 1 + len(other)
    assert all(MASKED < code(value) < 2**15 - 1 for value in (*same, *other))


def feed(learner, values, **allowed):
    decisions = []
    for value in values:
        learner.observe(x=value)
        decisions.append(learner.act(**allowed))
    return decisions


def test_the_system_is_crude_until_both_windows_are_full():
    learner = Agent({"x": 1}, {"a": "lr"}, **PAPER)
    crude = [decision.state is None for decision in feed(learner, [1] * 80)]
    assert crude == [True] * 68 + [False] * 12


@pytest.mark.parametrize(("values", "entities"), [(range(99), 20), ([1] * 99, 1)])
def test_a_crude_system_creates_an_em_when_none_matches(values, entities):
    learner = Agent({"x": 1}, {"a": "l"}, digits=2, **PAPER)
    layer = learner._perception.medium
    layer.creation = 0
    feed(learner, values)
    assert layer.count[0] == entities


@pytest.mark.parametrize("options", [{}, {"hierarchy": False}])
def test_categories_stay_apart(options):
    decisions = feed(Agent({"x": 1}, {"a": "lr"}, **options), [*range(-20, 200), math.nan])
    assert len({tuple(decision.state) for decision in decisions}) == 221


def test_matching_agrees_with_a_plain_reading_of_algorithm_2():
    learner = Agent({"x": 2}, {"a": "lr"}, **PAPER | {"exact_matching": True})
    layer, rng = learner._perception.medium, np.random.default_rng(1)
    layer.creation = 0.2
    for _ in range(3):
        feed(learner, rng.choice([1, 2, 3, math.nan], (100, 2)))
        recent = layer.window[0].reshape(50, 2)[5:]
        entities = layer.entities[0].T[: layer.count[0]].reshape(-1, 50, 2)[:, :45]
        scores = ((entities == recent) & (recent != MASKED)).sum(axis=(1, 2))
        assert layer.best[:4].tolist() == np.argsort(-scores, kind="stable")[:4].tolist()


def test_actions_come_from_the_future_section():
    learner = Agent({"x": 1}, {"a": range(5)}, **PAPER)
    feed(learner, [1] * 140, a=[3])
    chosen = [decision["a"] for decision in feed(learner, [1] * 100)]
    assert chosen.count(3) > 60


def test_an_output_channel_can_show_an_action_as_a_flag():
    flags = {f"is {n}": {"a": [n == a for a in range(3)]} for n in range(3)}
    learner = Agent({"x": 1}, {"a": range(3)}, output_channels=flags, **PAPER)
    feed(learner, [1, 1], a=[2])
    assert learner._perception.numerals.raw.tolist() == [1, 0, 0, 1]


@pytest.mark.parametrize("options", [{}, {"hierarchy": False}, PAPER | {"create_on_novelty": True}])
def test_pools_are_bounded(options):
    learner = Agent({"x": 3}, {"a": "lr"}, pool_size=8, **options)
    feed(learner, np.random.default_rng(0).integers(1, 10, (300, 3)))
    assert 7 <= learner.entities["eh"] <= 8
    assert learner.entities["em"] <= 16


def test_a_full_pool_gives_the_nearest_pattern():
    learner = Agent({"x": 3}, {"a": "lr"}, pool_size=2)
    first, second, new = feed(learner, [(1, 1, 1), (2, 2, 2), (2, 9, 2)])
    assert first.state != second.state == new.state
