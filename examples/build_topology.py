"""Build a network with networkx, and see where its caches are hit."""

import networkx as nx

import icnsim

graph = nx.Graph()
graph.add_node("origin", role="custodian")
graph.add_node("core", cache_size=500, clients=False)
graph.add_edge("origin", "core", delay_ms=30)
for city, delay_ms in {"north": 4, "south": 6, "east": 9}.items():
    graph.add_node(city, cache_size=100)
    graph.add_edge("core", city, delay_ms=delay_ms, rate_bps=100e6)
graph.add_edge("north", "east", delay_ms=3)

result = icnsim.run(graph, "zipf:requests=1e5,catalogue=5000", scheme="lcd")
print(f"mean delay {result['mean_delay_ms']:.1f} ms, hit ratio {result['hit_ratio']:.2f}")
print("hits:", result["cache_hits_by_node"])
