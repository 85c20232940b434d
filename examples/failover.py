"""A commuter reads the news while moving between cells, and the nearer origin fails for a time."""

import matplotlib.pyplot as plt
import networkx as nx

import icnsim

CELLS, STAY_S, DOWN_S = ["home", "train", "office"], 100, (130, 240)

graph = nx.Graph()
graph.add_node("primary", prefixes="/news")
graph.add_node("backup", prefixes="/")
graph.add_edge("core", "primary", delay_ms=10)
graph.add_edge("core", "backup", delay_ms=45)
for cell, delay_ms in zip(CELLS, (3, 12, 6), strict=True):
    graph.add_edge(cell, "core", delay_ms=delay_ms)

log = []


def commuter(sim):
    for cell in CELLS:
        leaves_s = sim.env.now + STAY_S
        while sim.env.now < leaves_s:
            reply = yield sim.request(cell, f"/news/{sim.rng.zipf(1.3)}")
            log.append((sim.env.now, reply.delay_ms, reply.source))
            yield sim.env.timeout(sim.rng.exponential(0.5))


outage = {"node": "primary", "from_s": DOWN_S[0], "until_s": DOWN_S[1]}
result = icnsim.run(graph, None, processes=[commuter], outages=[outage], cache_size=20)
print(result["failed"], "failed;", result["custodian_hits_by_node"])

axis = plt.figure(figsize=(9, 4), layout="constrained").add_subplot()
for source in ("backup", "primary", "core", *CELLS):
    points = [(time_s, delay_ms) for time_s, delay_ms, by in log if by == source]
    axis.scatter(*zip(*points, strict=True), s=8, label=source)
axis.axvspan(*DOWN_S, color="grey", alpha=0.15, label="primary is down")
axis.set(xlabel="time (s)", ylabel="delay (ms)")
axis.figure.legend(title="answered by", loc="outside right upper")
axis.figure.savefig("failover.png")
