"""SARSA(lambda) and Q(lambda) on tile-coded values, set up as in the GRL library."""

import math
from abc import abstractmethod
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from pydantic import Field

from icnsim.control.agent import Agent, Discount, Ratio, choose, exploration
from icnsim.control.tasks import ACTIONS, Task

TILINGS = 16
SMALLEST_TRACE = 0.01


class Tiling(NamedTuple):
    """Each variable's tile width, and the number of tiles after which it wraps around.

    The angle wraps after a turn. The others wrap far outside their usual range, which takes the
    place of GRL's hashing.
    """

    widths: tuple[float, ...]
    tiles: tuple[int, ...]
    episodes: int  # By which the returns have stopped rising.


TILING = {
    "pendulum": Tiling((0.31415, 3.1415), (20, 32), 3000),
    "cart-pole": Tiling((2.5, 0.157075, 2.5, 1.57075), (4, 40, 16, 64), 4000),
}


def active_tiles(task: Task, observation: jax.Array) -> jax.Array:
    """The tile of each tiling. Tiling j is shifted by j (2i + 1) / 16 tiles in dimension i."""
    widths, tiles, _ = TILING[task.name]
    shifts = np.outer(np.arange(TILINGS), 2 * np.arange(len(tiles)) + 1)
    fine = jnp.floor(observation / np.array(widths) * TILINGS).astype(jnp.int32)
    places = (fine - shifts) // TILINGS % np.array(tiles)
    return jnp.ravel_multi_index((*places.T, jnp.arange(TILINGS)), (*tiles, TILINGS), mode="clip")


class Step(NamedTuple):
    weights: jax.Array
    state: jax.Array
    action: jax.Array
    recent: jax.Array  # The weights of the last few steps, newest first: (steps, tilings).
    traces: jax.Array  # Of those.


class TileAgent(Agent):
    """Q is the mean of a weight per tiling. Traces are replacing, and exploration cuts none."""

    alpha: float = Field(0.2, gt=0, le=1)
    gamma: Discount = 0.97
    trace_decay: Ratio = 0.65  # Lambda.
    epsilon: Ratio = 0.05

    @abstractmethod
    def later_value(self, values: jax.Array, action: jax.Array) -> jax.Array: ...

    def default_episodes(self, task: Task) -> int:
        return TILING[task.name].episodes

    def start(self, task: Task, episodes: int, key: jax.Array) -> jax.Array:
        size = math.prod(TILING[task.name].tiles) * TILINGS * ACTIONS
        return jax.random.uniform(key, (size,), jnp.float32)

    def values(self, task: Task, state: jax.Array, observation: jax.Array) -> jax.Array:
        return state.reshape(-1, ACTIONS)[active_tiles(task, observation)].mean(axis=0)

    def learn(
        self, task: Task, episodes: int, state: jax.Array, episode: jax.Array, key: jax.Array
    ) -> jax.Array:
        decay = self.gamma * self.trace_decay
        reach = sum(decay**age >= SMALLEST_TRACE for age in range(task.steps))

        def step(now: Step, exploring: jax.Array) -> tuple[Step, None]:
            active = active_tiles(task, task.observe(now.state)) * ACTIONS + now.action
            older = jnp.where(now.recent == active, 0, decay * now.traces)
            recent = jnp.vstack([active, now.recent[:-1]])
            traces = jnp.vstack([jnp.ones(TILINGS, older.dtype), older[:-1]])

            later, reward = task.step(now.state, now.action)
            values = self.values(task, now.weights, task.observe(later))
            action = choose(values, exploring)
            wanted = reward + self.gamma * self.later_value(values, action)
            error = (wanted - now.weights[active].mean()).astype(traces.dtype)
            weights = now.weights.at[recent].add(self.alpha * error * traces)
            return Step(weights, later, action, recent, traces), None

        exploring = exploration(key, self.epsilon, task.steps + 1)
        action = choose(self.values(task, state, task.observe(task.start())), exploring[0])
        none = jnp.zeros((reach, TILINGS), jnp.float32)
        first = Step(state, task.start(), action, none.astype(int), none)
        return jax.lax.scan(step, first, exploring[1:])[0].weights


class Sarsa(TileAgent):
    def later_value(self, values: jax.Array, action: jax.Array) -> jax.Array:
        return values[action]


class QLearning(TileAgent):
    def later_value(self, values: jax.Array, action: jax.Array) -> jax.Array:
        return values.max()
