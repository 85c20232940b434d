"""Eviction by one's own Flax model and loss, trained and scored in batches by a SimPy process.

A call into JAX costs as much as a hundred requests, so the policy only counts and reads scores.
"""

import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax import linen as nn

import icnsim

PERIOD = 500  # Requests between batches.
DECAYS = np.array([0.5, 0.9, 0.98])  # Of three request counts, per period.
workload = icnsim.load_workload("churn:requests=5e4")
features = workload.contents.select(workload.features).to_dummies().to_numpy()
caches = []


class Predicted(icnsim.Eviction):
    """Keeps the contents with the highest predicted demand."""

    def __init__(self):
        self.cached = {}
        self.requests, self.scores = np.zeros(len(features)), np.full(len(features), -np.inf)
        caches.append(self)

    def on_request(self, content):
        self.requests[workload.rows[content]] += 1

    def on_insert(self, content):
        self.cached[content] = workload.rows[content]

    def on_remove(self, content):
        del self.cached[content]

    def choose_victim(self, newcomer):
        scores = self.scores[[workload.rows[newcomer], *self.cached.values()]]
        return [newcomer, *self.cached][scores.argmin()]


model = nn.Sequential([nn.Dense(16), nn.relu, nn.Dense(1), jnp.squeeze])
optimiser, predict = optax.adam(0.02), jax.jit(model.apply)


def loss(params, inputs, requests, seen):
    """Poisson: the model gives the logarithm of the requests to expect in the next period."""
    log_rates = model.apply(params, inputs)
    return jnp.sum(seen * (jnp.exp(log_rates) - requests * log_rates)) / (seen.sum() + 1)


@jax.jit
def fit(params, state, *batch):
    updates, state = optimiser.update(jax.grad(loss)(params, *batch), state)
    return optax.apply_updates(params, updates), state


def trainer(sim, cache):
    counts, seen = np.zeros((len(features), len(DECAYS))), np.zeros(len(features), bool)
    inputs = np.hstack([counts, features], dtype=np.float32)
    params = model.init(jax.random.key(0), inputs)
    state = optimiser.init(params)
    while True:
        yield sim.after_requests(PERIOD)
        for _ in range(3):
            params, state = fit(params, state, inputs, cache.requests, seen)
        counts, seen = counts * DECAYS + cache.requests[:, None], seen | (cache.requests > 0)
        inputs = np.hstack([np.log1p(counts), features], dtype=np.float32)
        cache.scores = np.where(seen, predict(params, inputs), -np.inf)
        cache.requests = np.zeros(len(features))


sim = icnsim.Simulation("path:routers=1", workload, eviction=Predicted)
for cache in caches:
    sim.env.process(trainer(sim, cache))
results = {"flax": sim.run()}
results |= {name: icnsim.run("path:routers=1", workload, eviction=name) for name in ("lru", "arc")}
for name, result in results.items():
    print(f"{name}: hit ratio {result['hit_ratio']:.3f}, {result['mean_delay_ms']:.1f} ms")
