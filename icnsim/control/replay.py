"""DQN's memory: every transition of a run, and which episode went best."""

from typing import NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np


class Transitions(NamedTuple):
    """Q(inputs, action) should equal reward + discount x the value of `later_inputs`."""

    inputs: jax.Array
    action: jax.Array
    reward: jax.Array
    discount: jax.Array
    later_inputs: jax.Array


def n_step_returns(
    rewards: jax.Array, greedy: jax.Array, n_step: int, gamma: float
) -> tuple[jax.Array, jax.Array, jax.Array]:
    """For each step: the discounted sum of up to `n_step` rewards, the discount of what follows,
    and the step at which that starts.

    A sum stops before an exploring action, which says nothing of the greedy policy, and at the
    episode's end. That is a truncation, so the discount is not 0 there.
    """
    steps = jnp.arange(len(rewards))
    ahead = steps - steps[:, None]  # From the row's step to the column's.
    stops = (ahead > 0) & (~greedy | (ahead >= n_step))
    later = jnp.min(jnp.where(stops, steps, len(rewards)), axis=1)
    powers = jnp.asarray(gamma ** np.arange(len(rewards) + 1))
    counted = (ahead >= 0) & (steps < later[:, None])
    return jnp.sum(powers[ahead] * rewards, axis=1, where=counted), powers[later - steps], later


class Replay(NamedTuple):
    transitions: Transitions  # Each of shape (episodes, steps, ...), filled in order.
    best_episode: jax.Array
    best_return: jax.Array

    @classmethod
    def empty(cls, episodes: int, steps: int, inputs: int) -> Self:
        numbers = jnp.zeros((episodes, steps), jnp.float32)
        rows = jnp.zeros((episodes, steps, inputs), jnp.float32)
        transitions = Transitions(rows, numbers.astype(jnp.int8), numbers, numbers, rows)
        return cls(transitions, jnp.zeros((), int), jnp.array(-np.inf, float))

    def add(self, episode: jax.Array, new: Transitions, episode_return: jax.Array) -> Replay:
        return Replay(
            jax.tree.map(lambda a, b: a.at[episode].set(b.astype(a.dtype)), self.transitions, new),
            jnp.where(episode_return > self.best_return, episode, self.best_episode),
            jnp.maximum(episode_return, self.best_return),
        )

    def sample(
        self, key: jax.Array, stored: jax.Array, batches: int, from_best: np.ndarray
    ) -> Transitions:
        """Uniform over `stored` episodes, or over the best one in a batch's rows `from_best`."""
        steps = self.transitions.action.shape[1]
        drawn = jax.random.randint(key, (batches, len(from_best)), 0, stored * steps, jnp.int32)
        episode = jnp.where(from_best, self.best_episode, drawn // steps)
        return jax.tree.map(lambda column: column[episode, drawn % steps], self.transitions)
