"""An agent for each router, trained with federated averaging on a tree and then run on GEANT.

In each slot of time a router's Flax network predicts the demand for its candidates, and the router
holds those with the most. After an episode each router learns from its own slots, and then the
routers' weights are averaged (McMahan et al., 2017). No router's requests leave it.
"""

import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax import linen as nn

import icnsim
from icnsim.gym import as_scheme, parallel_env

ROUNDS, LOCAL_STEPS, BATCH = 12, 100, 256
LOYALTY = 1.5  # A cached content stays unless another promises this many times its demand.
FEATURES, LABELS = ["publisher", "genre"], 8

view = {"candidates": 100, "slot_s": 5, "scaled": True, "features": FEATURES}
env = parallel_env("tree:depth=2,branching=5", "churn:requests=3e4", cache_size=20, **view)
CACHED, DEMAND = env.columns.index("cached"), env.columns.index("demand")


class Demand(nn.Module):
    """The logarithm of a candidate's demand in the next slot."""

    @nn.compact
    def __call__(self, rows):
        numbers, labels = rows[:, : -len(FEATURES)], rows[:, -len(FEATURES) :]
        hot = nn.one_hot(jnp.round(labels * (LABELS - 1)), LABELS).reshape(len(rows), -1)
        return nn.Dense(1)(nn.relu(nn.Dense(32)(jnp.hstack([numbers, hot]))))[:, 0]


model, optimiser = Demand(), optax.adam(optax.linear_schedule(0.01, 0, LOCAL_STEPS))


@jax.jit
def act(weights, rows):
    return jnp.exp(model.apply(weights, rows)) * jnp.where(rows[:, CACHED], LOYALTY, 1)


def episode(weights, seed):
    """The sum of the rewards, and for each router its rows, each with the demand that followed."""
    observations, infos = env.reset(seed=seed)
    saved_s, lessons = 0.0, {router: [] for router in env.agents}
    while env.agents:
        before, shown = observations, infos
        actions = {router: act(weights, seen["candidates"]) for router, seen in before.items()}
        observations, rewards, *_, infos = env.step(actions)
        saved_s += sum(rewards.values())
        for router in env.agents:
            demands = np.expm1(observations[router]["candidates"][:, DEMAND])
            demand = dict(zip(infos[router]["candidates"], demands.tolist(), strict=False))
            followed = [demand.get(content, 0.0) for content in shown[router]["candidates"]]
            rows = before[router]["candidates"][: len(followed)]
            lessons[router].append(np.column_stack([rows, followed]))
    return saved_s, [np.vstack(own) for own in lessons.values()]


def poisson_loss(weights, batch):
    log_demand = model.apply(weights, batch[:, :-1])
    return jnp.mean(jnp.exp(log_demand) - batch[:, -1] * log_demand)


def learn(weights, batches):
    """One router's training, from the shared weights."""

    def step(carry, batch):
        weights, state = carry
        updates, state = optimiser.update(jax.grad(poisson_loss)(weights, batch), state)
        return (optax.apply_updates(weights, updates), state), None

    return jax.lax.scan(step, (weights, optimiser.init(weights)), batches)[0][0]


@jax.jit
def federate(weights, batches):
    each = jax.vmap(learn, (None, 0))(weights, batches)
    return jax.tree.map(lambda own: own.mean(0), each)


rng = np.random.default_rng(0)
shared = model.init(jax.random.key(0), jnp.zeros((1, len(env.columns))))
for number in range(ROUNDS):
    saved_s, lessons = episode(shared, seed=100 + number)
    batches = np.stack([rng.choice(own, (LOCAL_STEPS, BATCH)) for own in lessons])
    shared = federate(shared, batches)
    print(f"round {number}: the routers' hits saved {saved_s:.0f} s")

agent = as_scheme(lambda observation: act(shared, observation["candidates"]), env)
metrics = ["mean_delay_ms", "hit_ratio", "custodian_bytes"]
test = {"seeds": 3, "cache_size": 30, "metrics": metrics}
print(icnsim.compare("topozoo/Geant2012", "churn:requests=6e4", ["lcd", "lru", agent], **test))
