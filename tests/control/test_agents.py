from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from icnsim.control import Pendulum
from icnsim.control.agent import GREEDY, exploration
from icnsim.control.dqn import MARGIN, Dqn, ThesisDqn
from icnsim.control.replay import Transitions
from icnsim.control.tiles import QLearning, Sarsa, active_tiles

TASK = Pendulum()


def network(kernel, bias):
    """One hidden unit: outputs are `bias` + relu(inputs . kernel)."""
    first = {"kernel": np.float32(kernel)[:, None], "bias": np.zeros(1, "f")}
    last = {"kernel": np.ones((1, len(bias)), "f"), "bias": np.float32(bias)}
    return {"params": {"Dense_0": first, "Dense_1": last}}


def loss(options, params, target, reward=-1.0):
    """Of one transition by action 0, with a discount of a half."""
    agent = Dqn(**{"widths": 1, "batch": 1, "compress": False, "imitation": 0} | options)
    inputs = np.ones((1, 1), "f")
    batch = Transitions(inputs, np.array([0]), np.float32([reward]), np.float32([0.5]), inputs)
    return float(jax.jit(agent.loss)(params, target, batch))


def test_double_q_learning_takes_the_targets_value_of_the_learners_choice():
    params, target = network([0], [1, 3, 2]), network([0], [10, 20, 30])
    assert loss({"double": True}, params, target) == (1 - (-1 + 20 / 2)) ** 2
    assert loss({"double": False}, params, target) == (1 - (-1 + 30 / 2)) ** 2


@pytest.mark.parametrize("double", [False, True])
def test_the_state_action_form_takes_the_action_as_its_last_input(double):
    params = network([1, 4], [0])  # Values 1, 3 and 5.
    options = {"form": "state-action", "double": double}
    assert loss(options, params, params) == (1 - (-1 + 5 / 2)) ** 2


def test_compression_keeps_the_bellman_fixed_point():
    params = network([0], [-0.5] * 3)  # -8, compressed.
    assert loss({"compress": True}, params, params, reward=-4) == pytest.approx(0, abs=1e-10)
    assert loss({"compress": True}, params, params, reward=-11) == pytest.approx(0.25**2)


def test_imitation_penalises_only_actions_that_rival_the_best_episodes():
    params = network([0], [1, 3, -2])
    extra = loss({"imitation": 0.5}, params, params) - loss({}, params, params)
    assert extra == pytest.approx(0.5 * (3 + MARGIN - 1))


def test_epsilon_decays_to_its_floor_or_stays_fixed():
    assert ThesisDqn().epsilon_at(np.array([0, 1, 5000])) == pytest.approx([1, 0.995, 0.01])
    assert Dqn(epsilon=0.3).epsilon_at(5000) == 0.3


@pytest.mark.parametrize("epsilon", [0.0, 0.3, 1.0])
def test_exploration_is_uniform_at_the_rate_epsilon(epsilon):
    drawn = np.array(exploration(jax.random.key(0), epsilon, 30_000))
    shares = [np.mean(drawn == action) for action in (GREEDY, 0, 1, 2)]
    assert shares == pytest.approx([1 - epsilon, *[epsilon / 3] * 3], abs=0.01)


def test_tiles_are_shared_by_near_states_also_across_the_wrap_of_the_angle():
    tiles = jax.jit(partial(active_tiles, TASK))

    def shared(one, other):
        return len(set(tiles(np.array(one)).tolist()) & set(tiles(np.array(other)).tolist()))

    assert shared([1.0, 0.1], [1.0, 0.1]) == 16
    assert shared([1.0, 0.1], [1.0, 0.1 + 3.1415 / 2]) == 8
    assert shared([1.0, 0.1], [1.4, 0.1]) == 0
    assert shared([0.01, 0.1], [2 * np.pi - 0.01, 0.1]) == 15


@pytest.mark.parametrize("kind", [Sarsa, QLearning])
def test_a_tile_coded_episode_equals_the_textbook_loop(kind):
    agent, key = kind(epsilon=0.3), jax.random.key(1)
    with jax.enable_x64():
        first = agent.start(TASK, 1, key)
        learned = jax.jit(partial(agent.learn, TASK, 1))(first, jnp.array(0), key)
        exploring = exploration(key, 0.3, TASK.steps + 1).tolist()
        step, look = jax.jit(TASK.step), jax.jit(lambda s: active_tiles(TASK, TASK.observe(s)))
        weights = np.array(first, float).reshape(-1, 3)
        ages, state = np.full(weights.shape, 99), TASK.start()

        def decide(state, exploring):
            tiles = np.array(look(state))
            values = weights[tiles].mean(axis=0)
            return tiles, values, values.argmax() if exploring == GREEDY else exploring

        tiles, _, action = decide(state, exploring[0])
        for draw in exploring[1:]:
            state, reward = step(state, int(action))
            next_tiles, values, next_action = decide(state, draw)
            later = values[next_action] if kind is Sarsa else values.max()
            error = float(reward) + 0.97 * later - weights[tiles, action].mean()
            ages += 1
            ages[tiles, action] = 0
            weights[ages <= 9] += 0.2 * error * (0.97 * 0.65) ** ages[ages <= 9]
            tiles, action = next_tiles, next_action
    np.testing.assert_allclose(learned, weights.ravel(), atol=1e-3)
