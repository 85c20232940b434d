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
from icnsim.learning.layout import BINS, EDGES, SCALES, SIGNALS, Shape, matrices, prior
from icnsim.learning.networks import Mlp
from icnsim.learning.update import Learner, new_learner, update

Q_WEIGHT = 8.0  # Of an error in Q, beside the log likelihood of a wait.
AVERAGING = 0.95  # What each step leaves of the average of a router's weights.
Q_PACE = 0.4  # The share of the learning rate at which its outputs move.
# For matrices so small, handing work to other threads costs more than it saves.
XLA_OPTIONS = {
    "xla_cpu_enable_fast_min_max": True,
    "xla_cpu_multi_thread_eigen": False,
    "xla_cpu_prefer_vector_width": 512,
}


class Batch(NamedTuple):
    """The inputs of some requests and as many fetches, and what came of each."""

    signals: Any
    labels: Any
    waits: Any  # Since a request: until the next if that has `ended` the wait, else so far. Or 0.
    ended: Any
    ways: Any  # A fetch's interface, or else negative.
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
    # Both losses cover all outputs, under masks. XLA is slower to cut and join arrays.
    starts, ends = (np.pad(edges, (0, shape.ways)) for edges in (EDGES[:-1], EDGES[1:]))
    waits = batch.waits[:, None]
    expected = jnp.clip(waits - starts, 0, ends - starts) * jnp.exp(outputs.clip(max=20))
    ended = batch.ended[:, None] & (starts < waits) & (waits <= ends)
    # A content that is expected often and never comes again must not outweigh all others.
    scale = jax.lax.stop_gradient(jnp.maximum(expected / 5, 1))
    errors = optax.huber_loss(outputs, batch.excesses[:, None])
    errors *= batch.ways[:, None] == np.append(np.full(BINS, shape.ways), np.arange(shape.ways))
    return 2 * ((expected - ended * outputs) / scale + Q_WEIGHT * errors).sum() / len(waits)


def _optimiser(shape: Shape, learning_rate: float) -> optax.GradientTransformation:
    def schedule(steps: Any) -> jax.Array:
        return learning_rate * jnp.maximum(jax.lax.rsqrt(1 + steps / 100), 0.1)

    # The direct way from the signals stays as the prior set it, and Q's noise causes detours.
    pace = np.ones(shape.parameters, np.float32)
    first, *_, last = matrices(shape.sizes, pace)
    first[0], last[:, BINS:], last[-SIGNALS:] = 0.5, Q_PACE, 0
    # The rates move together, so steps are damped where they agree, and not where they differ.
    inputs, rates = np.eye(len(first), dtype=np.float32), slice(1, 1 + SCALES)
    inputs[rates, rates] = 1.5 * np.linalg.inv(np.eye(SCALES) + 0.5 * _likeness(SCALES, 0.8))
    # Few waits end in any one bin, so each shares most of its step with its neighbours. The rest
    # stays, for a loop, whose waits all end in one.
    outputs, bins = np.eye(last.shape[1], dtype=np.float32), _likeness(BINS, 0.6)
    outputs[:BINS, :BINS] = 0.7 * bins / bins.sum(0) + 0.3 * np.eye(BINS)

    def reshape_step(step: Any, _: Any) -> jax.Array:
        first, *between, last = matrices(shape.sizes, step)
        parts = inputs @ first, *between, last @ outputs
        return jnp.concatenate([part.ravel() for part in parts]) * pace

    clip = optax.clip_by_global_norm(1.0)
    return optax.chain(clip, optax.adam(schedule), optax.stateless(reshape_step))


def _likeness(count: int, of_neighbours: float) -> np.ndarray:
    return of_neighbours ** np.abs(np.arange(count)[:, None] - np.arange(count))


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

    Routers act by `averages` of their recent weights, which hold less of the gradients' noise.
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
        self.averages = _repeat(first.params, routers)

    def set_weights(self, routers: Any, weights: np.ndarray) -> None:
        for rows in (self.learners.params, self.learners.target, self.averages):
            rows[routers] = weights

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
        steps, params = self.learners.steps[routers, None], self.learners.params[routers]
        kept = np.minimum(steps / (steps + 10), AVERAGING) ** batches.waits.shape[1]
        self.averages[routers] = params + kept * (self.averages[routers] - params)


def _repeat(leaf: jax.Array, routers: int) -> np.ndarray:
    """A spare row follows in memory, since the packet loop's vectors read past a layer's end."""
    return np.repeat(np.asarray(leaf)[None], routers + 1, 0)[:routers]
