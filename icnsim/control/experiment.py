"""The thesis's protocol: independent runs, greedy tests, and the mean of the last ten."""

from collections.abc import Callable, Mapping
from importlib.metadata import version
from typing import Any, NamedTuple

import jax
import numpy as np
import polars as pl

from icnsim.analysis.intervals import estimate
from icnsim.analysis.result import Result
from icnsim.control.agent import Agent
from icnsim.control.dqn import Dqn, ThesisDqn
from icnsim.control.settings import TEST_EVERY, Settings
from icnsim.control.tasks import TASKS, Task
from icnsim.control.tiles import QLearning, Sarsa
from icnsim.control.training import Trained, run_seeds, size_bytes
from icnsim.errors import require_memory
from icnsim.names import Registry, parse, validate

END_TESTS = 10
AGENTS: Registry[type[Agent]] = Registry(
    "agent", {"dqn": Dqn, "dqn-thesis": ThesisDqn, "sarsa": Sarsa, "q-learning": QLearning}
)


class Experiment(NamedTuple):
    """Checked settings, with names resolved and defaults filled in."""

    task: Task
    agent: Agent
    episodes: int
    seeds: range
    config: dict[str, Any]


def prepare(given: Mapping[str, Any]) -> Experiment:
    settings = validate(Settings, given, "control")
    task_name, task_options = parse(settings.task)
    agent_name, agent_options = parse(settings.agent)
    task = validate(TASKS.find(task_name), task_options, task_name)
    agent = validate(AGENTS.find(agent_name), agent_options, agent_name)
    episodes = settings.episodes or agent.default_episodes(task)
    config = settings.model_dump() | {
        "task": {"name": task_name, **task.model_dump(mode="json")},
        "agent": {"name": agent_name, **agent.model_dump(mode="json")},
        "episodes": episodes,
    }
    seeds = range(settings.seed, settings.seed + settings.seeds)
    return Experiment(task, agent, episodes, seeds, config)


def train(
    task: str,
    agent: str = "dqn",
    *,
    progress: Callable[[int, int], object] | None = None,
    **settings: Any,
) -> Result:
    """Train `agent` on `task` once per seed. Both names take options, as in `dqn:batch=128`.

    The settings are `episodes` (default: the agent's own), `seeds` (10) and the first `seed` (0).
    The result's `tests` has every test's return, `timeline` their mean and interval over seeds, and
    `swing_up` each seed's last test, step by step.
    """
    experiment = prepare({"task": task, "agent": agent, **settings})
    plan = experiment.task, experiment.agent, experiment.episodes
    require_memory(len(experiment.seeds) * size_bytes(*plan), "training")
    trained = run_seeds(*plan, experiment.seeds, progress)
    returns = trained.test_returns
    episode = TEST_EVERY * np.arange(1, returns.shape[1] + 1)
    tests = pl.concat(
        pl.DataFrame({"seed": seed, "episode": episode, "test_return": own})
        for seed, own in zip(experiment.seeds, returns, strict=True)
    )
    mean, ci95 = np.array([estimate(test) for test in returns.T.tolist()], float).T
    timeline = pl.DataFrame({"episode": episode, "test_return": mean, "ci95": ci95}).fill_nan(None)
    swing_up = _swing_up(experiment, trained)
    return Result(_summary(experiment, trained), timeline=timeline, tests=tests, swing_up=swing_up)


def _summary(experiment: Experiment, trained: Trained) -> dict[str, Any]:
    ends = trained.test_returns[:, -END_TESTS:].mean(axis=1).tolist()
    end, steps = estimate(ends), experiment.episodes * experiment.task.steps
    return {
        "end_return": end.mean,
        "end_return_ci95": end.ci95,
        "end_returns": ends,
        "mean_test_return": float(trained.test_returns.mean()),
        "steps_per_seed": steps,
        "config": experiment.config,
        "version": version("icnsim"),
        "timing": {
            "steps_per_cpu_s": len(ends) * steps / max(trained.cpu_s, 1e-9),
            "cpu_s": trained.cpu_s,
            "wall_s": trained.wall_s,
            "device": jax.default_backend(),
        },
    }


def _swing_up(experiment: Experiment, trained: Trained) -> pl.DataFrame:
    """A row per state, with the push that follows it and the reward for that."""
    task = experiment.task
    return pl.concat(
        pl.DataFrame(
            {
                "seed": seed,
                "time_s": task.step_s * np.arange(len(states)),
                **dict(zip(task.variables, states.T, strict=True)),
                "push": [*(task.push * (actions - 1)).tolist(), None],
                "reward": [*rewards.tolist(), None],
            }
        )
        for seed, states, actions, rewards in zip(experiment.seeds, *trained.last_test, strict=True)
    )
