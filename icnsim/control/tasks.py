"""Pendulum and cart-pole swing-up as pure JAX functions.

The definitions are those of the GRL library, on which chapter 3 of Gomes, "Towards Deep
Q-Caching" (2017), ran. In a state the angle is 0 upright and is never wrapped. The arithmetic has
the precision of the state: training uses float64, inside `jax.enable_x64()`.
"""

from abc import abstractmethod
from typing import ClassVar, Literal

import jax
import jax.numpy as jnp
import numpy as np

from icnsim.names import Options, Registry

SUBSTEPS = 5
ACTIONS = 3  # Push one way, do nothing, push the other way.


def wrap[Angles: (jax.Array, np.ndarray)](angle: Angles) -> Angles:
    """The same direction in [-pi, pi)."""
    return (angle + np.pi) % (2 * np.pi) - np.pi


class Task(Options):
    """An episode starts hanging at rest and is truncated after `steps`. It never terminates."""

    name: ClassVar[str]
    variables: ClassVar[tuple[str, ...]]  # Of a state.
    angle: ClassVar[int]  # Which of them is the angle.
    spans: ClassVar[tuple[float, ...]]  # Each one's usual range is plus or minus this.
    push: ClassVar[float]  # Actions 0, 1 and 2 apply -push, 0 and +push.
    step_s: ClassVar[float]
    steps: ClassVar[int]

    @abstractmethod
    def derivative(self, state: jax.Array, push: jax.Array) -> jax.Array: ...

    @abstractmethod
    def reward(self, state: jax.Array, push: jax.Array) -> jax.Array: ...

    def start(self) -> jax.Array:
        return jnp.zeros(len(self.variables)).at[self.angle].set(np.pi)

    def step(self, state: jax.Array, action: jax.Array | int) -> tuple[jax.Array, jax.Array]:
        """The next state, by classical Runge-Kutta substeps, and the reward for reaching it."""
        push, h = jnp.asarray(action - 1, state.dtype) * self.push, self.step_s / SUBSTEPS

        def substep(_: int, state: jax.Array) -> jax.Array:
            k1 = self.derivative(state, push)
            k2 = self.derivative(state + h / 2 * k1, push)
            k3 = self.derivative(state + h / 2 * k2, push)
            k4 = self.derivative(state + h * k3, push)
            return state + h / 6 * (k1 + 2 * k2 + 2 * k3 + k4)

        state = jax.lax.fori_loop(0, SUBSTEPS, substep, state)
        return state, self.reward(state, push)

    def observe(self, state: jax.Array) -> jax.Array:
        """What agents see: the state, with its angle in [0, 2 pi), 0 hanging and pi upright."""
        return jnp.where(self.is_angle, wrap(state) + np.pi, state)

    @property
    def is_angle(self) -> np.ndarray:
        return np.arange(len(self.variables)) == self.angle


class Pendulum(Task):
    """A weight on the shaft of a motor too weak to lift it in one swing. The push is in volts."""

    name = "pendulum"
    variables = ("angle_rad", "spin_rad_per_s")
    angle = 0
    spans = (np.pi, 12 * np.pi)
    push = 3.0
    step_s = 0.03
    steps = 100

    def derivative(self, state: jax.Array, push: jax.Array) -> jax.Array:
        inertia, mass, gravity, length, friction = 1.91e-4, 0.055, 9.81, 0.042, 3e-6
        motor, resistance = 0.0536, 9.5
        angle, spin = state
        torque = (
            mass * gravity * length * jnp.sin(angle)
            - (friction + motor**2 / resistance) * spin
            + motor / resistance * push
        )
        return jnp.stack([spin, torque / inertia])

    def reward(self, state: jax.Array, push: jax.Array) -> jax.Array:
        angle, spin = state
        return -5 * wrap(angle) ** 2 - 0.1 * spin**2 - push**2


class CartPole(Task):
    """A pole on a cart, on a track with a stop at each end. The push is in newtons.

    The `legacy` dynamics have the unwrapped angle where the centrifugal term needs its rate, as
    GRL had when the thesis was written.
    """

    dynamics: Literal["corrected", "legacy"] = "corrected"

    name = "cart-pole"
    variables = ("position_m", "angle_rad", "speed_m_per_s", "spin_rad_per_s")
    angle = 1
    track_m: ClassVar[float] = 2.4
    spans = (track_m, np.pi, 10.0, 5 * np.pi)
    push = 15.0
    step_s = 0.05
    steps = 200

    def derivative(self, state: jax.Array, push: jax.Array) -> jax.Array:
        gravity, total_mass, pole_mass, half_length = 9.8, 1.1, 0.1, 0.5
        position, angle, speed, spin = state
        sin, cos = jnp.sin(angle), jnp.cos(angle)
        whirl = angle if self.dynamics == "legacy" else spin
        thrust = (push + pole_mass * half_length * whirl**2 * sin) / total_mass
        spin_rate = (gravity * sin - thrust * cos) / (
            half_length * (4 / 3 - pole_mass * cos**2 / total_mass)
        )
        speed_rate = thrust - pole_mass * half_length * spin_rate * cos / total_mass
        stopped = (jnp.abs(position) > self.track_m) & (position * speed > 0)
        speed_rate = jnp.where(stopped & (position * speed_rate > 0), 0, speed_rate)
        return jnp.stack([jnp.where(stopped, 0, speed), spin, speed_rate, spin_rate])

    def reward(self, state: jax.Array, push: jax.Array) -> jax.Array:
        position, angle, speed, spin = state
        return -2 * position**2 - 0.1 * speed**2 - wrap(angle) ** 2 - 0.1 * spin**2


TASKS = Registry[type[Task]]("task", {Pendulum.name: Pendulum, CartPole.name: CartPole})
