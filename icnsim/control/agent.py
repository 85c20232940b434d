"""What the training loop needs of an agent, and the episode that all agents play."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Annotated, Any, NamedTuple

import jax
import jax.numpy as jnp
from pydantic import Field

from icnsim.control.tasks import ACTIONS, Task
from icnsim.names import Options

type State = Any  # All that one run has learned so far: a tree of arrays.
type Ratio = Annotated[float, Field(ge=0, le=1)]
type Discount = Annotated[float, Field(ge=0, lt=1)]
GREEDY = -1  # In place of an exploring action.


class Agent(Options):
    """Frozen options, and pure functions of one run's state. The caller jits and vmaps them."""

    @abstractmethod
    def default_episodes(self, task: Task) -> int: ...

    @abstractmethod
    def start(self, task: Task, episodes: int, key: jax.Array) -> State: ...

    @abstractmethod
    def learn(
        self, task: Task, episodes: int, state: State, episode: jax.Array, key: jax.Array
    ) -> State:
        """Play learning episode number `episode` of `episodes`, and learn from it."""

    @abstractmethod
    def values(self, task: Task, state: State, observation: jax.Array) -> jax.Array:
        """A number per action, the greatest for the greedy one."""


class Episode(NamedTuple):
    """`states` has the start too, so it is one longer than the others."""

    states: jax.Array
    actions: jax.Array
    rewards: jax.Array


def exploration(key: jax.Array, epsilon: jax.Array | float, steps: int) -> jax.Array:
    """For each step a uniform action with probability `epsilon`, and otherwise `GREEDY`."""
    draws = jax.random.uniform(key, (steps,), jnp.float32)
    return jnp.where(draws < epsilon, (draws / epsilon * ACTIONS).astype(int) % ACTIONS, GREEDY)


def choose(values: jax.Array, exploring: jax.Array) -> jax.Array:
    """The exploring action, or else the best; the first of equals."""
    return jnp.where(exploring == GREEDY, jnp.argmax(values), exploring)


def play(task: Task, values: Callable[[jax.Array], jax.Array], exploring: jax.Array) -> Episode:
    """An episode under fixed action `values` of each observation."""

    def step(state: jax.Array, exploring: jax.Array) -> tuple[jax.Array, Episode]:
        action = choose(values(task.observe(state)), exploring)
        state, reward = task.step(state, action)
        return state, Episode(state, action, reward)

    _, episode = jax.lax.scan(step, task.start(), exploring)
    return episode._replace(states=jnp.vstack([task.start(), episode.states]))
