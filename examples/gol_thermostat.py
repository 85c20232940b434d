"""GOL learns when to heat a room, from a flaky sensor and complaints that come late."""

import math
import random
from collections import deque

from icnsim.gol import Agent

STEPS = 12_000
rng = random.Random(0)
agent = Agent(inputs={"outside": 1, "weekday": 1}, outputs={"heat": [0, 1, 2]}, epsilon=0.05)
complaints = deque([0, 0, 0])  # Three steps late, and they do not say what they are about.
comfortable = []

for step in range(STEPS):
    outside = rng.choice([3, 14, 25])
    agent.observe(outside=outside if rng.random() > 0.05 else math.nan, weekday=step % 7)
    heat = agent.act()["heat"]
    insulated = step >= STEPS // 2  # Halfway through, the room starts to need less.
    room = outside + 9 * heat + 6 * insulated * (outside < 20)
    comfortable.append(18 <= room <= 26)
    complaints.append(not comfortable[-1])
    agent.feedback(-complaints.popleft())

for start in range(0, STEPS, 2000):
    print(f"from step {start:>6,}: comfortable {sum(comfortable[start : start + 2000]) / 2000:.0%}")
