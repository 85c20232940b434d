"""Every router's Flax network, stacked, and one jitted Optax step that trains a group of them.

Output 0 corrects a prior log demand, under a Poisson loss. Output 1 + i corrects the shortest
path's Q for interface i, under a Huber loss. A router's parameters are one flat vector, each
layer's bias and then its kernel, which is how the packet loop reads them. The last kernel is
transposed, so that a router with few interfaces reads little of it.
"""

import time
from functools import cache, partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax.flatten_util import ravel_pytree

from icnsim.compiled.jit import Stopwatch
from icnsim.learning.features import WORD_BITS
from icnsim.learning.networks import Mlp
from icnsim.learning.update import Learner, new_learner, update

STEPS = 4  # Gradient steps for a router each time that it is trained.


class Shape(NamedTuple):
    signals: int  # Inputs that are numbers.
    labels: int  # Inputs that features set to 1.
    layers: tuple[int, ...]
    outputs: int

    @property
    def widths(self) -> tuple[int, ...]:
        return (self.signals + self.labels, *self.layers, self.outputs)

    @property
    def parameters(self) -> int:
        return sum((a + 1) * b for a, b in zip(self.widths, self.widths[1:], strict=False))


class Batch(NamedTuple):
    signals: Any
    labels: Any
    output: Any
    prior: Any
    target: Any
    weight: Any


def _network(shape: Shape) -> Mlp:
    return Mlp(shape.layers, shape.outputs, start_at_zero=True)


def _init(shape: Shape, key: jax.Array) -> Any:
    return _transpose_last(_network(shape).init(key, jnp.zeros(shape.widths[0], jnp.float32)))


def _transpose_last(variables: Any) -> Any:
    layers = variables["params"]
    last = max(layers)
    return {"params": layers | {last: layers[last] | {"kernel": layers[last]["kernel"].T}}}


def predict(shape: Shape, params: Any, signals: Any, labels: Any) -> jax.Array:
    """One router's outputs for a batch."""
    unravel = ravel_pytree(_init(shape, jax.random.key(0)))[1]
    word, bit = np.divmod(np.arange(shape.labels, dtype=np.uint32), WORD_BITS)
    hot = labels[..., word] >> bit & 1
    inputs = jnp.concatenate([signals, hot.astype(jnp.float32)], -1)
    return jnp.asarray(_network(shape).apply(_transpose_last(unravel(params)), inputs))


def _loss(shape: Shape, params: jax.Array, _: jax.Array, batch: Batch) -> jax.Array:
    """The target network has already done its part: it gave the Q values that Acks carried."""
    outputs = predict(shape, params, batch.signals, batch.labels)
    chosen = batch.output[:, None] == jnp.arange(shape.outputs)
    value = batch.prior + jnp.where(chosen, outputs, 0).sum(-1)
    rate = jnp.exp(jnp.minimum(value, 20))
    # Without this scale the few most popular contents, which are never evicted, would decide all.
    poisson = (rate - batch.target * value) / jax.lax.stop_gradient(1 + rate)
    huber = optax.huber_loss(value, batch.target)
    return (batch.weight * jnp.where(batch.output == 0, poisson, huber)).mean()


def _optimiser(learning_rate: float) -> optax.GradientTransformation:
    def schedule(steps: Any) -> jax.Array:
        return learning_rate * jnp.maximum(jax.lax.rsqrt(1 + steps / 100), 0.1)

    return optax.chain(optax.clip_by_global_norm(1.0), optax.adam(schedule))


@cache
def _initialiser(shape: Shape, learning_rate: float) -> Any:
    def start(key: jax.Array) -> Learner:
        return new_learner(ravel_pytree(_init(shape, key))[0], _optimiser(learning_rate))

    return jax.jit(start)


@cache
def _trainer(shape: Shape, learning_rate: float, target_interval: int) -> Any:
    step = partial(
        update,
        loss=partial(_loss, shape),
        optimiser=_optimiser(learning_rate),
        target_interval=target_interval,
    )

    def train(learner: Learner, batches: Batch) -> Learner:
        return jax.lax.scan(lambda state, batch: (step(state, batch), None), learner, batches)[0]

    return jax.jit(jax.vmap(train))


class Stack:
    """The learners live in NumPy arrays with a row per router, which are updated in place.

    They train on the CPU: these batches are too small to gain from an accelerator.
    """

    def __init__(
        self, shape: Shape, routers: int, seed: int, learning_rate: float, target_interval: int
    ) -> None:
        self.shape, self._cpu = shape, jax.devices("cpu")[0]
        self._trainer, self._compiled = _trainer(shape, learning_rate, target_interval), None
        with jax.default_device(self._cpu):
            first = _initialiser(shape, learning_rate)(jax.random.key(seed))
        self.learners: Learner = jax.tree.map(
            lambda leaf: np.repeat(np.asarray(leaf)[None], routers, 0), first
        )

    def train(self, routers: np.ndarray, batches: Batch) -> None:
        """`batches` has the axes router, step and sample."""
        group = jax.tree.map(lambda leaf: leaf[routers], self.learners)
        if self._compiled is None:
            started = time.process_time()
            with jax.default_device(self._cpu):
                self._compiled = self._trainer.lower(group, batches).compile()
            Stopwatch.compiling_s += time.process_time() - started
        trained = self._compiled(group, batches)
        for leaf, new in zip(*map(jax.tree.leaves, (self.learners, trained)), strict=True):
            leaf[routers] = new
