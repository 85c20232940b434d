"""A policy of one's own at built-in speed: LRU-2, which evicts by the second-last use.

icnsim run tree zipf --plugin examples/own_compiled.py --eviction lru-2
"""

import icnsim
from icnsim.compiled import number, record, table
from icnsim.policies.heap import Scored


@icnsim.register("lru-2")
class Lru2(Scored):
    clock = number(int)
    uses = table(record(last="i8", before="i8"), per="entry")

    def score(self, net, entry):
        return float(self.uses[entry].before)

    def on_insert(self, net, entry):
        self.clock += 1
        self.uses[entry].last, self.uses[entry].before = self.clock, 0
        self.add(net, entry)

    def on_hit(self, net, entry):
        self.clock += 1
        self.uses[entry].last, self.uses[entry].before = self.clock, self.uses[entry].last
        self.rescore(net, entry)


if __name__ == "__main__":
    for eviction in ("lru", "lru-2"):
        result = icnsim.run("tree", "zipf:requests=2e5", eviction=eviction)
        speed = result["timing"]["requests_per_cpu_s"]
        print(f"{eviction}: {result['mean_delay_ms']:.1f} ms, {speed:,.0f} requests per CPU second")
