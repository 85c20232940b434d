import math

import numpy as np
import pytest

from icnsim import InputError
from icnsim.gol import PAPER, Agent
from icnsim.gol.cue import play


def agent(**options):
    return Agent({"x": 1}, {"a": "lr"}, **options)


def decide(learner, x=1, **allowed):
    learner.observe(x=x)
    return learner.act(**allowed)


def test_the_cue_task_is_learned_before_and_after_its_change():
    right = play(7)
    assert right[2000:4000].mean() > 0.79
    assert right[10_000:10_050].mean() < 0.4
    assert right[12_000:14_000].mean() > 0.79


@pytest.mark.parametrize(
    "undone",
    ["newest_only", "pool_per_channel", "exact_matching", "create_on_novelty", "credit"],
)
def test_each_repair_matters(undone):
    assert play(7, 3000, **{undone: PAPER[undone]})[700:1500].mean() < 0.72


def test_a_seed_fixes_the_actions():
    first, again, other = (play(seed, 300, **PAPER) for seed in (0, 0, 1))
    assert (first == again).all() and (first != other).any()


def test_labelled_feedback_gives_the_mean_and_then_moves_at_alpha():
    learner = agent(credit="labelled", alpha=0.5)
    decision = decide(learner, a="l")
    values = []
    for reward in (4, 2, 7):
        learner.feedback(reward, decision)
        values.append(learner._values.q[0, 0, 0])
    assert values == [4, 3, 5]


def test_sarsa_reaches_ten_decisions_with_falling_effect():
    learner = agent(credit="sarsa", alpha=0.15, reuse=0, digits=2)
    for x in range(1, 13):
        decide(learner, x, a="l")
    learner.feedback(100)
    decide(learner, 50, a="l")
    assert learner._values.q[0, :12, 0] == pytest.approx([0, 0, *np.arange(1, 11) * 1.5])


def test_sarsa_adds_the_discounted_value_of_the_decision_at_hand():
    learner = agent(credit="sarsa", alpha=0.5, reuse=0, memory=1)
    decide(learner, 1, a="l")
    learner.feedback(8)
    decide(learner, 2, a="l")
    learner.feedback(0)
    decide(learner, 1, a="l")
    assert learner._values.q[0, :2, 0] == pytest.approx([4, 0.5 * 0.85 * 4])


def test_regression_shares_the_error_among_recent_decisions():
    learner = agent(alpha=0.1, memory=2)
    decide(learner, 1, a="l")
    decide(learner, 2, a="l")
    learner.feedback(2)
    learner.feedback(3)
    decide(learner, 3)
    assert learner._values.q[0, :2, 0] == pytest.approx([0.2, 0.4])


def test_feedback_for_one_output_leaves_the_other_alone():
    learner = Agent({"x": 1}, {"a": [0], "b": [0]}, credit="labelled")
    learner.feedback(3, decide(learner), output="b")
    assert learner._values.q[0, 0].tolist() == [0, 3]


def test_known_costs_count_against_values():
    learner = agent(credit="labelled", epsilon=0)
    learner.feedback(1, decide(learner, a="l"))
    assert decide(learner, a={"l": 0.9, "r": 0})["a"] == "l"
    assert decide(learner, a={"l": 1.1, "r": 0})["a"] == "r"


def test_exploration_keeps_to_allowed_actions():
    learner = Agent({"x": 1}, {"a": range(5)}, epsilon=1)
    assert {decide(learner, a=[1, 3])["a"] for _ in range(50)} == {1, 3}


@pytest.mark.parametrize("options", [{}, PAPER, {"hierarchy": False}])
def test_corrupt_inputs_and_rewards_leave_values_finite(options):
    learner, rng = agent(**options), np.random.default_rng(0)
    odd = [-1, math.nan, math.inf, -math.inf, None, 1.7e308, 5e-324, 0, 3]
    for _ in range(400):
        assert decide(learner, odd[rng.integers(len(odd))])["a"] in "lr"
        learner.feedback(rng.choice([math.nan, math.inf, -1.7e308, 1.0]))
    assert np.isfinite(learner._values.q).all() and learner._values.q.any()


def test_what_is_learned_without_an_input_stays_apart():
    learner = agent(credit="labelled", epsilon=0, missing=-1)
    learner.feedback(1, decide(learner, 1, a="l"))
    for missing in (-1, math.nan, None):
        learner.feedback(-100, decide(learner, missing, a="l"))
    assert decide(learner, 1)["a"] == "l"
    assert learner.act()["a"] == "r"


def test_minus_one_is_a_value():
    learner = agent()
    assert decide(learner, -1).state != decide(learner, math.nan).state


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Agent({}, {"a": "lr"}), "one or more inputs"),
        (lambda: Agent({"x": 0}, {"a": "lr"}), "width"),
        (lambda: Agent({"x": 1}, {}), "one or more outputs"),
        (lambda: Agent({"x": 1}, {"a": []}), "no actions"),
        (lambda: agent(alpha=0), "alpha=0"),
        (lambda: agent(speed=2), "unknown option 'speed'"),
        (lambda: agent(output_channels={"c": {"a": [1]}}), "a number for each action"),
        (lambda: decide(agent(), [1, 2]), "takes 1 number"),
        (lambda: decide(agent(), ["warm"]), "must be numbers"),
        (lambda: decide(agent(), "warm"), "must be numbers"),
        (lambda: decide(agent(), a=[]), "one or more actions"),
        (lambda: decide(agent(), a="x"), "not one of its actions"),
        (lambda: agent().observe(y=1), "unknown input 'y'"),
        (lambda: agent().feedback(1, output="b"), "unknown output 'b'"),
        (lambda: agent(credit="labelled").feedback(1), "names a decision"),
        (lambda: agent(credit="labelled").feedback(1, decide(agent())), "another agent's"),
    ],
)
def test_misuse_gets_a_clear_error(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_the_value_of_a_decision_follows_later_feedback():
    learner = Agent({"x": 1, "y": 1}, {"a": [0]}, credit="labelled")
    learner.observe(x=1, y=1)
    first = learner.act()
    learner.observe(x=1, y=2)
    learner.feedback(4, second := learner.act())
    assert (learner.value(first), learner.value(second)) == (2, 4)
