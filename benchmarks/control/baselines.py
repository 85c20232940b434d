"""The tile-coded agents at the settings for which there are reference returns, over 10 seeds.

python -m benchmarks.control.baselines
"""

import polars as pl

from benchmarks.common import print_header, print_row
from icnsim.analysis.intervals import estimate
from icnsim.control import train

LEGACY = "cart-pole:dynamics=legacy"
# Task and alpha, then by episodes the reference mean and 95% interval of SARSA and of Q-learning.
REFERENCES = {
    ("pendulum", 0.2): {1800: ((-864, 15), (-803, 7))},
    ("pendulum", 0.02): {3000: ((-946, 19), (-876, 35))},
    (LEGACY, 0.2): {1000: ((-3266, 355), (-3271, 383)), 2000: ((-267, 32), (-248, 30))},
    (LEGACY, 0.02): {2000: ((-2952, 209), (-2921, 182))},
    ("cart-pole", 0.2): {2000: ((-298, 95), (-252, 44))},
}

print_header("Task", "Agent", "Alpha", "Episodes", "Measured", "Reference", "Intervals")
for (task, alpha), lengths in REFERENCES.items():
    for index, agent in enumerate(("sarsa", "q-learning")):
        tests = train(task, f"{agent}:{alpha=}", episodes=max(lengths)).tests
        for episodes, references in lengths.items():
            so_far = tests.filter(pl.col("episode") <= episodes).group_by("seed")
            mean, ci95 = estimate(so_far.agg(pl.col("test_return").tail(10).mean())["test_return"])
            theirs, their_ci95 = references[index]
            returns = f"{mean:.0f} ± {ci95:.0f}", f"{theirs} ± {their_ci95}"
            verdict = "overlap" if abs(mean - theirs) <= ci95 + their_ci95 else "APART"
            print_row(task, agent, alpha, episodes, *returns, verdict)
