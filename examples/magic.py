"""MAGIC (Ren and others, 2014): of the routers on a path, the one that gains most stores.

A copy is worth its requests times the distance that it saves, here in ms where the paper has hops.

icnsim run tree zipf:requests=1e5 --plugin examples/magic.py --scheme magic
"""

from collections import Counter
from functools import cache

import icnsim


@icnsim.register("magic")
class Magic(icnsim.Strategy):
    stochastic = False

    def __init__(self):
        self.requests, self.worths = Counter(), {}
        self.distance = cache(lambda content: min(self.router.q_values(content).values()))

    def worth(self, content):
        return self.requests[content] * self.distance(content)

    def on_interest(self, interest):
        content, capacity = interest.content, self.router.capacity
        self.requests[content] += 1
        if content in self.worths:
            self.worths[content] = self.worth(content)
        elif capacity:
            penalty = min(self.worths.values()) if len(self.worths) == capacity else 0
            if (gain := self.worth(content) - penalty) > interest.fields.get("gain", 0):
                interest.fields.update(gain=gain, at=self.router.name)

    def admit(self, content, journey):
        return journey.fields.get("at") == self.router.name

    def on_insert(self, content):
        self.worths[content] = self.worth(content)

    def choose_victim(self, newcomer):
        return min(self.worths, key=self.worths.get)

    def on_remove(self, content):
        del self.worths[content]


if __name__ == "__main__":
    print(icnsim.compare("tree", "zipf:requests=4e4,catalogue=1000", ["lru", Magic], cache_size=20))
