"""The tasks as Gymnasium environments. Importing this registers them."""

from typing import Any

import gymnasium
import jax
import numpy as np

from icnsim.control.tasks import ACTIONS, TASKS, Task
from icnsim.errors import InputError
from icnsim.names import validate


@jax.jit(static_argnums=0)
def _step(task: Task, state: jax.Array, action: int) -> tuple[jax.Array, ...]:
    state, reward = task.step(state, action)
    return state, task.observe(state), reward


class ControlEnv(gymnasium.Env):
    """Observations are `Task.observe`'s, in float64. An episode ends only by truncation."""

    def __init__(self, task: str, render_mode: None = None, **options: Any) -> None:
        self.task = validate(TASKS.find(task), options, task)
        self.action_space = gymnasium.spaces.Discrete(ACTIONS)
        low = np.where(self.task.is_angle, 0, -np.inf)
        high = np.where(self.task.is_angle, 2 * np.pi, np.inf)
        self.observation_space = gymnasium.spaces.Box(low, high, dtype=np.float64)

    @jax.enable_x64()
    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        self.state, self.steps = self.task.start(), 0
        return np.array(self.task.observe(self.state)), {}

    @jax.enable_x64()
    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        if action not in self.action_space:
            raise InputError(f"an action is 0, 1 or 2, not {action!r}")
        self.state, observation, reward = _step(self.task, self.state, int(action))
        self.steps += 1
        return np.array(observation), float(reward), False, self.steps >= self.task.steps, {}


for _task, _id in (("pendulum", "icnsim/Pendulum-v0"), ("cart-pole", "icnsim/CartPoleSwingUp-v0")):
    gymnasium.register(_id, f"{__name__}:ControlEnv", kwargs={"task": _task})
