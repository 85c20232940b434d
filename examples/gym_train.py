"""Trains an eviction agent through Gymnasium, and compares it with LRU on other requests.

The agent evicts the candidate with the highest weighted sum of its columns. The cross-entropy
method finds the weights from whole episodes' rewards.
"""

import gymnasium
import numpy as np

env = gymnasium.make(
    "icnsim.gym:icnsim/Eviction-v0",
    topology="path:routers=1",
    workload="zipf:requests=800,catalogue=300,alpha=1",
    cache_size=20,
)
columns = [env.unwrapped.columns.index(name) for name in ("recency", "age_s", "requests")]


def episode(weights, seed):
    observation, _ = env.reset(seed=seed)
    total, truncated = 0.0, False
    while not truncated:
        scores = np.log1p(observation["candidates"][:, columns]) @ weights
        action = np.where(observation["mask"], scores, -np.inf).argmax()
        observation, reward, _, truncated, _ = env.step(action)
        total += reward
    return total


rng = np.random.default_rng(0)
mean, spread = np.zeros(len(columns)), np.ones(len(columns))
for generation in range(4):
    population = rng.normal(mean, spread, (12, len(columns)))
    returns = np.array([episode(weights, seed=generation) for weights in population])
    best = population[returns.argsort()[-3:]]
    mean, spread = best.mean(0), best.std(0) + 0.05
    print(f"generation {generation}: mean return {returns.mean():.1f}")

for name, weights in {"lru": [1, 0, 0], "agent": mean}.items():
    returns = [episode(weights, seed) for seed in range(100, 105)]
    print(f"{name}: weights {np.round(weights, 2)}, return on new seeds {np.mean(returns):.1f}")
