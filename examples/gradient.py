"""Adaptive caching by projected gradient ascent (Ioannidis and Yeh, 2016).

Each router has a chance of holding each content. For each request a probe climbs the path until the
chances add up to over 1, and on its way down tells each router the delay that a copy would save.
"""

from bisect import bisect
from collections import Counter

import numpy as np

import icnsim


def projected(wishes, room):
    """The nearest chances whose sum is at most `room`: all are lowered by one level."""

    def total(level):
        return np.clip(wishes - level, 0, 1).sum()

    levels = np.sort([0, *wishes, *np.maximum(wishes - 1, 0)])[::-1]
    at = bisect(levels, room, key=total)
    around = levels[at - 1 : at + 1]
    return np.clip(wishes - np.interp(room, [*map(total, around)], around), 0, 1)


@icnsim.register("gradient")
class Gradient(icnsim.Strategy):
    def __init__(self, period_s=10.0, step=1.0):
        self.step, self.periods, self.chances, self.savings = step, 0, Counter(), Counter()
        self.router.every(period_s, self.ascend)

    def on_interest(self, interest):
        if interest.face is None:
            self.on_message(None, (interest.content, (), 0.0, None))

    def on_message(self, neighbour, probe):
        content, path, chance, saved_ms = probe
        if saved_ms is None:
            chance, path = chance + self.chances[content], (*path, neighbour)
            if chance <= 1 and not self.router.is_custodian:
                costs = self.router.q_values(content)
                return self.router.send(min(costs, key=costs.get), (content, path, chance, None))
        saved_ms = 0 if saved_ms is None else saved_ms + self.router.link_delay_ms(neighbour)
        self.savings[content] += saved_ms
        if path[-1] is not None:
            self.router.send(path[-1], (content, path[:-1], chance, saved_ms))

    def ascend(self):
        """A step up the gradient, a projection onto what fits, and a draw with those chances."""
        contents, room = list(self.chances | self.savings), self.router.capacity
        if not (contents and room):
            return
        self.periods += 1
        slope = np.array([self.savings[content] for content in contents])
        wishes = np.array([self.chances[content] for content in contents], float)
        wishes += self.step * slope / (slope.max() or 1) / self.periods**0.5
        chances = projected(wishes, room)
        self.chances, self.savings = (
            Counter(dict(zip(contents, chances.tolist(), strict=True))),
            Counter(),
        )
        drawn = np.diff(np.floor(np.cumsum([self.rng.random(), *chances])))
        chosen = [content for content, taken in zip(contents, drawn, strict=True) if taken]
        for content in sorted(set(self.router.cache) - set(chosen)):
            self.router.evict(content)
        for content in chosen:
            self.router.prefetch(content)

    def admit(self, content, journey):
        return False


if __name__ == "__main__":
    workload = "zipf:requests=2e4,catalogue=300"
    print(icnsim.compare("tree", workload, ["lru", Gradient], cache_size=10))
