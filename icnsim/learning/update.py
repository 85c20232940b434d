"""One gradient step of a network that has a target network. Callers jit, scan and vmap it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax

type Params = Any
type Loss = Callable[[Params, Params, Any], jax.Array]  # Of params, target and a batch.


class Learner(NamedTuple):
    params: Params
    target: Params
    optimiser_state: Any
    steps: jax.Array


def new_learner(params: Params, optimiser: optax.GradientTransformation) -> Learner:
    return Learner(params, params, optimiser.init(params), jnp.zeros((), jnp.int32))


def update(
    learner: Learner,
    batch: Any,
    *,
    loss: Loss,
    optimiser: optax.GradientTransformation,
    target_interval: int,
) -> Learner:
    """Descend `loss`, and copy the parameters to the target every `target_interval` steps."""
    gradient = jax.grad(loss)(learner.params, learner.target, batch)
    changes, state = optimiser.update(gradient, learner.optimiser_state, learner.params)
    params, steps = optax.apply_updates(learner.params, changes), learner.steps + 1
    due = steps % target_interval == 0
    target = jax.tree.map(lambda new, old: jnp.where(due, new, old), params, learner.target)
    return Learner(params, target, state, steps)
