import jax
import jax.numpy as jnp
import numpy as np

from icnsim.control.replay import Replay, Transitions, n_step_returns


def test_returns_stop_after_n_steps_before_exploration_and_at_the_end():
    rewards = jnp.array([1.0, 2, 4, 8, 16, 32])
    greedy = jnp.array([False, True, True, True, False, True])
    sums, discounts, later = jax.jit(n_step_returns, static_argnums=(2, 3))(rewards, greedy, 3, 0.5)
    assert later.tolist() == [3, 4, 4, 4, 6, 6]
    assert sums.tolist() == [3, 6, 8, 8, 32, 32]
    assert discounts.tolist() == [1 / 8, 1 / 8, 1 / 4, 1 / 2, 1 / 4, 1 / 2]


def test_batches_cover_what_is_stored_and_draw_marked_rows_from_the_best_episode():
    @jax.jit
    def drawn():
        replay, rows = Replay.empty(episodes=5, steps=2, inputs=1), jnp.zeros((2, 1))
        for episode, total in enumerate([-9.0, -3.0, -5.0]):
            label = 10 * (episode + 1) + jnp.arange(2)
            replay = replay.add(episode, Transitions(rows, label, label, label, rows), total)
        return replay.sample(jax.random.key(0), 3, 100, np.array([True, False])).reward

    best, others = drawn().T.tolist()
    assert set(best) == {20, 21}
    assert set(others) == {10, 11, 20, 21, 30, 31}
