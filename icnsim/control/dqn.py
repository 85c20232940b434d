"""Deep Q-learning with replay and a target network (Mnih et al., 2015).

An agent plays a whole episode with fixed weights, then takes that episode's gradient steps.
"""

from functools import partial
from typing import Annotated, Any, Literal, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from pydantic import Field, ValidationError, WrapValidator

from icnsim.control.agent import GREEDY, Agent, Discount, Ratio, exploration, play
from icnsim.control.replay import Replay, Transitions, n_step_returns
from icnsim.control.tasks import ACTIONS, Task
from icnsim.learning.networks import Mlp
from icnsim.learning.update import Learner, Params, new_learner, update
from icnsim.learning.widths import Widths

GAIN, ZOOM = 3, 20  # Of the circular inputs.
OUTPUT_UNIT = 4  # A compressed value of this size is an output of 1.
MARGIN = 0.02  # By which an imitated action's output should lead.


def _ratio_or_decay(value: Any, validate: Any) -> Any:
    try:
        return validate(value)
    except ValidationError:
        raise ValueError("give a number from 0 to 1, or 'decay'") from None


Epsilon = Annotated[Ratio | Literal["decay"], WrapValidator(_ratio_or_decay)]


class DqnState(NamedTuple):
    learner: Learner
    replay: Replay


class Dqn(Agent):
    """DQN with double Q-learning, n-step returns, compressed values and self-imitation."""

    form: Literal["state", "state-action"] = "state"
    widths: Widths = (64, 64)
    inputs: Literal["circular", "linear"] = "circular"
    compress: bool = True
    double: bool = True
    n_step: int = Field(3, ge=1, le=1000)
    imitation: Ratio = 0.1
    gamma: Discount = 0.98
    epsilon: Epsilon = "decay"
    epsilon_decay: Ratio = 0.98
    epsilon_min: Ratio = 0.03
    batch: int = Field(64, ge=1, le=4096)
    updates_per_step: float = Field(0.5, ge=0.01, le=4)
    target_interval: int = Field(200, ge=1, le=10**9)
    learning_rate: float = Field(3e-3, gt=0, le=1)
    learning_rate_decay: Ratio = 0.01

    def default_episodes(self, task: Task) -> int:
        return 200_000 // task.steps

    def start(self, task: Task, episodes: int, key: jax.Array) -> DqnState:
        inputs = self.encode(task, task.observe(task.start()))
        params = self.network.init(key, self.network_inputs(inputs))
        learner = new_learner(params, self.optimiser(task, episodes))
        return DqnState(learner, Replay.empty(episodes, task.steps, len(inputs)))

    def learn(
        self, task: Task, episodes: int, state: DqnState, episode: jax.Array, key: jax.Array
    ) -> DqnState:
        exploring_key, replay_key = jax.random.split(key)
        exploring = exploration(exploring_key, self.epsilon_at(episode), task.steps)
        states, actions, rewards = play(task, partial(self.values, task, state), exploring)

        inputs = jax.vmap(lambda state: self.encode(task, task.observe(state)))(states)
        sums, discounts, later = n_step_returns(
            rewards, exploring == GREEDY, self.n_step, self.gamma
        )
        played = Transitions(inputs[:-1], actions, sums, discounts, inputs[later])
        replay = state.replay.add(episode, played, rewards.sum())

        descend = partial(
            update,
            loss=self.loss,
            optimiser=self.optimiser(task, episodes),
            target_interval=self.target_interval,
        )
        batches = replay.sample(replay_key, episode + 1, self.updates(task), self.imitated)
        learner, _ = jax.lax.scan(lambda *args: (descend(*args), None), state.learner, batches)
        return DqnState(learner, replay)

    def values(self, task: Task, state: DqnState, observation: jax.Array) -> jax.Array:
        return self.outputs(state.learner.params, self.encode(task, observation))

    def epsilon_at(self, episode: jax.Array) -> jax.Array | float:
        if self.epsilon == "decay":
            return jnp.maximum(self.epsilon_decay**episode, self.epsilon_min)
        return self.epsilon

    def updates(self, task: Task) -> int:
        """Gradient steps after each episode."""
        return round(self.updates_per_step * task.steps)

    def optimiser(self, task: Task, episodes: int) -> optax.GradientTransformation:
        updates = episodes * self.updates(task)
        return optax.adam(
            optax.cosine_decay_schedule(self.learning_rate, updates, self.learning_rate_decay)
        )

    def encode(self, task: Task, observation: jax.Array) -> jax.Array:
        """`linear` maps each usual range to [0, 1]. `circular` has no jump where the angle wraps,
        and adds a magnified copy of each variable, since balancing turns on small differences.
        """
        centred = observation - np.pi * task.is_angle
        scaled = centred / np.array(task.spans)
        if self.inputs == "linear":
            return ((scaled + 1) / 2).astype(jnp.float32)
        sin, cos = jnp.sin(centred[task.angle]), jnp.cos(centred[task.angle])
        magnified = jnp.tanh(ZOOM * jnp.where(task.is_angle, sin / np.pi, scaled))
        return jnp.hstack([sin, cos, GAIN * scaled[~task.is_angle], magnified], dtype=jnp.float32)

    @property
    def network(self) -> Mlp:
        return Mlp(self.widths, ACTIONS if self.form == "state" else 1, start_at_zero=True)

    def network_inputs(self, inputs: jax.Array, action: jax.Array | int = 0) -> jax.Array:
        if self.form == "state":
            return inputs
        push = jnp.full(inputs.shape[:-1], action / (ACTIONS - 1), inputs.dtype)
        return jnp.concatenate([inputs, push[..., None]], axis=-1)

    def outputs(self, params: Params, inputs: jax.Array) -> jax.Array:
        """An output per action, in either form."""
        if self.form == "state":
            return self._apply(params, inputs)
        each = [self.network_inputs(inputs, action) for action in range(ACTIONS)]
        return self._apply(params, jnp.stack(each, axis=-2))[..., 0]

    def output(self, params: Params, inputs: jax.Array, action: jax.Array) -> jax.Array:
        """The output for one action."""
        outputs = self._apply(params, self.network_inputs(inputs, action))
        return _pick(outputs, action) if self.form == "state" else outputs[..., 0]

    def _apply(self, params: Params, inputs: jax.Array) -> Any:
        return self.network.apply(params, inputs)

    @property
    def imitated(self) -> np.ndarray:
        """The rows of a batch that come from the best learning episode so far: a quarter."""
        return np.arange(self.batch) < (self.batch / 4 if self.imitation else 0)

    def loss(self, params: Params, target: Params, batch: Transitions) -> jax.Array:
        """Squared TD error, plus a hinge on each action that rivals an imitated one.

        Double Q-learning is from van Hasselt et al. (2016), compression from Pohlen et al. (2018)
        and the hinge from Hester et al. (2018), here with the agent as its own demonstrator.
        """
        if self.double:
            best = jnp.argmax(self.outputs(params, batch.later_inputs), axis=-1)
            later = self.output(target, batch.later_inputs, best)
        else:
            later = jnp.max(self.outputs(target, batch.later_inputs), axis=-1)
        if self.compress:
            wanted = _compress(batch.reward + batch.discount * _expand(later))
        else:
            wanted = batch.reward + batch.discount * later
        if not self.imitation:
            return jnp.mean((self.output(params, batch.inputs, batch.action) - wanted) ** 2)
        outputs = self.outputs(params, batch.inputs)
        taken = _pick(outputs, batch.action)
        rivals = self.imitated[:, None] & (batch.action[:, None] != np.arange(ACTIONS))
        hinge = jnp.sum(jax.nn.relu(outputs + MARGIN - taken[:, None]), axis=-1, where=rivals)
        return jnp.mean((taken - wanted) ** 2 + self.imitation * hinge)


class ThesisDqn(Dqn):
    """The thesis's reference values, with none of the additions."""

    def __init__(self, /, **options: Any) -> None:
        super().__init__(**(THESIS | options))


THESIS: dict[str, Any] = {
    "form": "state-action",
    "inputs": "linear",
    "compress": False,
    "double": False,
    "n_step": 1,
    "imitation": 0,
    "gamma": 0.97,
    "epsilon_decay": 0.995,
    "epsilon_min": 0.01,
    "batch": 128,
    "target_interval": 1000,
    "learning_rate": 1e-3,
    "learning_rate_decay": 1,
}


def _pick(outputs: jax.Array, action: jax.Array) -> jax.Array:
    # A masked sum, because the gradient of indexing is a scatter, which is slow on a CPU.
    return jnp.sum(outputs, axis=-1, where=action[..., None] == np.arange(ACTIONS))


def _compress(value: jax.Array) -> jax.Array:
    """A signed square root: values near the goal keep their detail beside far larger ones."""
    return jnp.sign(value) * (jnp.sqrt(jnp.abs(value) + 1) - 1) / OUTPUT_UNIT


def _expand(output: jax.Array) -> jax.Array:
    return OUTPUT_UNIT * output * (OUTPUT_UNIT * jnp.abs(output) + 2)
