"""LRU in plain Python.

icnsim run tree zipf --plugin examples/own_lru.py --eviction own-lru
"""

from collections import OrderedDict

import icnsim


@icnsim.register("own-lru")
class OwnLru(icnsim.Eviction):
    stochastic = False

    def __init__(self):
        self.order = OrderedDict()

    def on_insert(self, content):
        self.order[content] = None

    def on_hit(self, content):
        self.order.move_to_end(content)

    def choose_victim(self, newcomer):
        return next(iter(self.order))

    def on_remove(self, content):
        del self.order[content]


if __name__ == "__main__":
    for eviction in ("lru", "own-lru"):
        result = icnsim.run("tree", "zipf:requests=1e5", eviction=eviction)
        speed = result["timing"]["requests_per_cpu_s"]
        print(f"{eviction}: {result['cache_hits']:,} hits, {speed:,.0f} requests per CPU second")
