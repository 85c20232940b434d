"""The cue task: a small test of any learner, with masked inputs, late rewards and a change.

One of four actions fits each of four cues, and a distractor means nothing. Each is masked a tenth
of the time. A reward of +1 or -1 comes one to five steps late, and does not say what it is for.
Halfway through, every cue starts to need another action.
"""

from collections import defaultdict
from typing import Any

import numpy as np

from icnsim.gol.agent import Agent

CUES = 4


def play(seed: int = 0, steps: int = 20_000, distractors: int = 1, **options: Any) -> np.ndarray:
    """Whether each step's action was right, for an agent with these options."""
    task, learner = np.random.default_rng(seed).spawn(2)
    names = ["cue", *(f"distractor {n}" for n in range(distractors))]
    agent = Agent(dict.fromkeys(names, 1), {"action": range(CUES)}, seed=learner, **options)
    signals = task.integers(1, CUES + 1, (steps, len(names)))
    seen = np.where(task.random(signals.shape) < 0.1, np.nan, signals).tolist()
    wanted = (signals[:, 0] + (np.arange(steps) >= steps // 2)) % CUES
    delays = task.integers(1, 6, steps).tolist()
    right = np.zeros(steps, bool)
    on_the_way: dict[int, list[float]] = defaultdict(list)
    for step in range(steps):
        for reward in on_the_way.pop(step, ()):
            agent.feedback(reward)
        agent.observe(dict(zip(names, seen[step], strict=True)))
        right[step] = agent.act()["action"] == wanted[step]
        on_the_way[step + delays[step]].append(1.0 if right[step] else -1.0)
    return right
