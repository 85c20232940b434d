"""Sequential prefetching (Smith, 1978): a client's router fetches the chunks that come next.

icnsim run tree zipf:requests=2000 --content-bytes 160kB --chunk-bytes 8kB --window 1 \
    --plugin examples/read_ahead.py --scheme read-ahead:depth=8
"""

import icnsim


@icnsim.register("read-ahead")
class ReadAhead(icnsim.Strategy):
    """Stays `depth` chunks ahead of each download. Chunk k of the content x is `x#k`."""

    stochastic = False

    def __init__(self, depth=4):
        self.depth = depth

    def on_interest(self, interest):
        name, _, chunk = interest.content.rpartition("#")
        if interest.face is None and name and self.router.capacity:
            last = int(chunk) + self.depth
            for ahead in range(1 if chunk == "0" else last, last + 1):
                self.router.prefetch(f"{name}#{ahead}")


if __name__ == "__main__":
    slow_clients = {"content_bytes": "160kB", "chunk_bytes": "8kB", "window": 1}
    workload = "zipf:requests=1000,catalogue=200,rate_per_s=1"
    print(icnsim.compare("tree", workload, ["lru", ReadAhead], cache_size=200, **slow_clients))
