"""The training loop: one jitted function for a whole run, vmapped over seeds."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from icnsim.control.agent import GREEDY, Agent, Episode, State, play
from icnsim.control.settings import TEST_EVERY
from icnsim.control.tasks import Task

SLICE_S = 0.25


class Run(NamedTuple):
    key: jax.Array
    state: State
    test_returns: jax.Array
    last_test: Episode


class Trained(NamedTuple):
    """Every array's first axis is the seed."""

    test_returns: np.ndarray
    last_test: Episode
    cpu_s: float  # Of all threads, without compiling.
    wall_s: float


@partial(jax.jit, static_argnums=(0, 1, 2))
@partial(jax.vmap, in_axes=(None, None, None, 0))
def start(task: Task, agent: Agent, episodes: int, seed: jax.Array) -> Run:
    first_key, key = jax.random.split(jax.random.key(seed))
    state = agent.start(task, episodes, first_key)
    no_test = jax.tree.map(jnp.zeros_like, _test(task, agent, state))
    return Run(key, state, jnp.zeros(episodes // TEST_EVERY), no_test)


@partial(jax.jit, static_argnums=(0, 1, 2), donate_argnums=3)
@partial(jax.vmap, in_axes=(None, None, None, 0, None, None))
def advance(task: Task, agent: Agent, episodes: int, run: Run, first: int, stop: int) -> Run:
    """Learning episodes `first` to `stop`, with their tests. 0 to `episodes` is the whole run."""

    def one_episode(episode: jax.Array, run: Run) -> Run:
        key = jax.random.fold_in(run.key, episode)
        state = agent.learn(task, episodes, run.state, episode, key)
        due = (episode + 1) % TEST_EVERY == 0
        test = jax.lax.cond(due, lambda: _test(task, agent, state), lambda: run.last_test)
        returns = run.test_returns.at[episode // TEST_EVERY].set(test.rewards.sum())
        return Run(run.key, state, returns, test)

    return jax.lax.fori_loop(first, stop, one_episode, run)


def _test(task: Task, agent: Agent, state: State) -> Episode:
    return play(task, partial(agent.values, task, state), jnp.full(task.steps, GREEDY))


def size_bytes(task: Task, agent: Agent, episodes: int) -> int:
    """The memory of one seed: its state, and as much again to work in."""
    with jax.enable_x64():
        state = jax.eval_shape(partial(agent.start, task, episodes), jax.random.key(0))
    return 2 * sum(array.size * array.dtype.itemsize for array in jax.tree.leaves(state))


def run_seeds(
    task: Task,
    agent: Agent,
    episodes: int,
    seeds: Sequence[int],
    progress: Callable[[int, int], object] | None = None,
) -> Trained:
    """Train in slices of a fraction of a second, so that Ctrl-C and progress bars work."""
    with jax.enable_x64():
        run = start(task, agent, episodes, np.array(seeds))
        run = jax.block_until_ready(advance(task, agent, episodes, run, 0, 0))  # Compiles.
        cpu_started, wall_started = time.process_time(), time.perf_counter()
        done, size = 0, 1
        while done < episodes:
            started, stop = time.perf_counter(), min(done + size, episodes)
            run, done = jax.block_until_ready(advance(task, agent, episodes, run, done, stop)), stop
            size = 2 * size if time.perf_counter() - started < SLICE_S else max(1, size // 2)
            if progress:
                progress(done, episodes)
        cpu_s, wall_s = time.process_time() - cpu_started, time.perf_counter() - wall_started
        return Trained(np.array(run.test_returns), jax.device_get(run.last_test), cpu_s, wall_s)
