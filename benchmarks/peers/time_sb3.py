"""Times Stable-Baselines3's DQN on the pendulum. Its argument is a JSON object of settings.

Run by an interpreter that has Stable-Baselines3. It prints the steps per CPU second.
"""

import json
import math
import sys
import time

import gymnasium
import numpy as np
import torch
from stable_baselines3 import DQN

STEPS = 100


def acceleration(angle, spin, volts):
    weight, drag, motor = 0.055 * 9.81 * 0.042, 3e-6 + 0.0536**2 / 9.5, 0.0536 / 9.5
    return (weight * math.sin(angle) - drag * spin + motor * volts) / 1.91e-4


class Pendulum(gymnasium.Env):
    """In plain floats, so that the environment is a small part of the peer's time."""

    action_space = gymnasium.spaces.Discrete(3)
    observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (2,))

    def reset(self, *, seed=None, options=None):
        self.angle, self.spin, self.steps = math.pi, 0.0, 0
        return np.array([0, 0.5], np.float32), {}

    def step(self, action):
        angle, spin, volts, h = self.angle, self.spin, 3.0 * (int(action) - 1), 0.006
        for _ in range(5):
            a = acceleration(angle, spin, volts)
            b = acceleration(angle + h / 2 * spin, spin + h / 2 * a, volts)
            c = acceleration(angle + h / 2 * (spin + h / 2 * a), spin + h / 2 * b, volts)
            d = acceleration(angle + h * (spin + h / 2 * b), spin + h * c, volts)
            angle += h * spin + h * h / 6 * (a + b + c)
            spin += h / 6 * (a + 2 * b + 2 * c + d)
        self.angle, self.spin, self.steps = angle, spin, self.steps + 1
        seen = (angle + math.pi) % math.tau
        reward = -5 * (seen - math.pi) ** 2 - 0.1 * spin**2 - volts**2
        observation = np.array([seen / math.tau, 0.5 + spin / (12 * math.tau)], np.float32)
        return observation, reward, False, self.steps == STEPS, {}


def steps_per_cpu_s(widths, batch, updates_per_step, epsilon, episodes=30):
    model = DQN(
        "MlpPolicy",
        Pendulum(),
        policy_kwargs={"net_arch": widths},
        batch_size=batch,
        train_freq=STEPS,
        gradient_steps=round(updates_per_step * STEPS),
        learning_starts=0,
        exploration_initial_eps=epsilon,
        exploration_final_eps=epsilon,
        device="cpu",
        seed=0,
    )
    model.learn(STEPS)  # Warms up.
    started = time.process_time()
    model.learn(episodes * STEPS, reset_num_timesteps=False)
    return episodes * STEPS / (time.process_time() - started)


torch.set_num_threads(1)  # More cost CPU time on networks this small.
print(steps_per_cpu_s(**json.loads(sys.argv[1])))
