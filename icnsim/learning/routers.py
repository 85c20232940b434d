"""Every router's Flax network, stacked, and one jitted Optax step that trains a group of them.

A router's parameters are one flat vector, each layer's bias and then its kernel, which is how the
packet loop reads them.
"""

import time
from functools import cache, partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from icnsim.compiled.jit import Stopwatch
from icnsim.learning.features import WORD_BITS
from icnsim.learning.layout import BINS, EDGES, SIGNALS, Shape, matrices, prior
from icnsim.learning.networks import Mlp
from icnsim.learning.update import Learner, new_learner, update

Q_WEIGHT = 8.0  # Of an error in Q, beside the log likelihood of a wait.
Q_PACE = 0.4  # The share of the learning rate at which its outputs move.
# For matrices so small, handing work to other threads costs more than it saves.
XLA_OPTIONS = {"xla_cpu_multi_thread_eigen": False, "xla_cpu_prefer_vector_width": 512}


class Batch(NamedTuple):
    """The inputs of some requests and then of some fetches, and what came of each."""

    signals: Any
    labels: Any
    waits: Any  # Since each request: until the next if that has `ended` the wait, else so far.
    ended: Any
    ways: Any  # Each fetch's interface. A fetch with a negative one does not count.
    excesses: Any


def module(shape: Shape) -> Mlp:
    return Mlp(shape.layers, BINS + shape.ways, skip=SIGNALS)


def to_variables(shape: Shape, weights: Any) -> dict[str, Any]:
    """A row of parameters as Flax's variables."""
    layers = enumerate(matrices(shape.sizes, weights))
    return {"params": {f"Dense_{i}": {"bias": m[0], "kernel": m[1:]} for i, m in layers}}


def from_variables(variables: Any) -> jax.Array:
    return jnp.concatenate([leaf.ravel() for leaf in jax.tree.leaves(variables)])


def predict(shape: Shape, weights: Any, signals: Any, labels: Any) -> jax.Array:
    """One router's outputs for a batch."""
    hot = labels[..., None] >> np.arange(WORD_BITS, dtype=np.uint32) & 1
    hot = hot.reshape(*labels.shape[:-1], labels.shape[-1] * WORD_BITS)[..., : shape.labels]
    inputs = jnp.concatenate([signals, hot.astype(jnp.float32)], -1)
    return jnp.asarray(module(shape).apply(to_variables(shape, weights), inputs))


def _loss(shape: Shape, weights: jax.Array, _: jax.Array, batch: Batch) -> jax.Array:
    """The likelihood of each wait so far under a hazard that is constant in each bin, and a Huber
    loss on Q. The target network has done its part: it gave the Q values that Acks carried.
    """
    outputs = predict(shape, weights, batch.signals, batch.labels)
    waits, size = batch.waits[:, None], len(batch.waits)
    log_hazards = outputs[:size, :BINS]
    expected = jnp.clip(waits - EDGES[:-1], 0, np.diff(EDGES)) * jnp.exp(log_hazards.clip(max=20))
    ended = batch.ended[:, None] & (EDGES[:-1] < waits) & (waits <= EDGES[1:])
    # A content that is expected often and never comes again must not outweigh all others.
    scale = jax.lax.stop_gradient(jnp.maximum(expected / 5, 1))
    errors = optax.huber_loss(outputs[size:, BINS:], batch.excesses[:, None])
    errors *= batch.ways[:, None] == np.arange(shape.ways)
    return (((expected - ended * log_hazards) / scale).sum() + Q_WEIGHT * errors.sum()) / size


def _optimiser(shape: Shape, learning_rate: float) -> optax.GradientTransformation:
    def schedule(steps: Any) -> jax.Array:
        return learning_rate * jnp.maximum(jax.lax.rsqrt(1 + steps / 100), 0.1)

    # The direct way from the signals stays as the prior set it, and Q's noise causes detours.
    pace = np.ones(shape.parameters, np.float32)
    last = matrices(shape.sizes, pace)[-1]
    last[:, BINS:], last[-SIGNALS:] = Q_PACE, 0
    return optax.chain(optax.clip_by_global_norm(1.0), optax.adam(schedule), optax.scale(pace))


@cache
def _initialiser(shape: Shape, learning_rate: float) -> Any:
    def start(key: jax.Array) -> Learner:
        weights = from_variables(module(shape).init(key, jnp.zeros(SIGNALS + shape.labels)))
        last = prior(shape).ravel()
        return new_learner(weights.at[-len(last) :].set(last), _optimiser(shape, learning_rate))

    return jax.jit(start)


@cache
def _trainer(shape: Shape, learning_rate: float, target_interval: int) -> Any:
    step = partial(
        update,
        loss=partial(_loss, shape),
        optimiser=_optimiser(shape, learning_rate),
        target_interval=target_interval,
    )

    def train(job: tuple[Learner, Batch]) -> Learner:
        return jax.lax.scan(lambda learner, batch: (step(learner, batch), None), *job)[0]

    # On a CPU, one router after another is quicker than `vmap`.
    return jax.jit(lambda learners, batches: jax.lax.map(train, (learners, batches)))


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
        self.learners: Learner = jax.tree.map(lambda leaf: _repeat(leaf, routers), first)

    def train(self, routers: np.ndarray, batches: Batch) -> None:
        """`batches` has the axes router, step and sample."""
        group = jax.tree.map(lambda leaf: leaf[routers], self.learners)
        if self._compiled is None:
            started = time.process_time()
            with jax.default_device(self._cpu):
                self._compiled = self._trainer.lower(group, batches).compile(XLA_OPTIONS)
            Stopwatch.compiling_s += time.process_time() - started
        trained = self._compiled(group, batches)
        for leaf, new in zip(*map(jax.tree.leaves, (self.learners, trained)), strict=True):
            leaf[routers] = new


def _repeat(leaf: jax.Array, routers: int) -> np.ndarray:
    """A spare row follows in memory, since the packet loop's vectors read past a layer's end."""
    return np.repeat(np.asarray(leaf)[None], routers + 1, 0)[:routers]
