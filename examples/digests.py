"""Summary Cache (Fan and others, 2000): neighbours exchange Bloom filters of what they hold.

After a miss, an Interest makes one detour, to the nearest neighbour whose filter has its content.

icnsim run grid zipf:requests=1e5 --plugin examples/digests.py --scheme digests:period_s=2
"""

from functools import cache

import numpy as np

import icnsim


@icnsim.register("digests")
class Digests(icnsim.Strategy):
    stochastic = False

    def __init__(self, period_s=1.0, bits=2048, hashes=4):
        self.bits, self.hashes, self.held, self.heard = bits, hashes, {}, {}
        self.mask = cache(self.bits_of)
        self.router.every(period_s, self.announce)

    def bits_of(self, content):
        places = np.random.default_rng(self.router.hash(content)).integers(
            0, self.bits, self.hashes
        )
        return sum(1 << place for place in set(places.tolist()))

    def on_insert(self, content):
        self.held[content] = self.mask(content)

    def on_remove(self, content):
        del self.held[content]

    def announce(self):
        digest = 0
        for mask in self.held.values():
            digest |= mask
        for neighbour in self.router.neighbours if self.router.capacity else ():
            self.router.send(neighbour, digest, size_bytes=50 + self.bits // 8)

    def on_message(self, neighbour, digest):
        self.heard[neighbour] = digest

    def choose_waypoint(self, interest):
        mask = self.mask(interest.content)
        holders = [n for n, d in self.heard.items() if d & mask == mask and n != interest.face]
        if not holders or "detoured" in interest.fields:
            return None
        interest.fields["detoured"] = True
        return min(holders, key=self.router.link_delay_ms)


if __name__ == "__main__":
    print(icnsim.compare("grid", "zipf:requests=2e4,catalogue=1000", ["lru", Digests]))
