"""Q-routing steers round a congested link that shortest-path forwarding keeps using."""

import networkx as nx

import icnsim

graph = nx.Graph()
graph.add_node("server", role="custodian")
graph.add_node("edge", cache_size=0, clients=True)
graph.add_node("detour", cache_size=0)
graph.add_edge("edge", "server", delay_ms=5, rate_bps=8e6)  # About 980 contents a second.
graph.add_edge("edge", "detour", delay_ms=4)
graph.add_edge("detour", "server", delay_ms=4)

workload = "zipf:requests=5e4,catalogue=2000,alpha=0.5,rate_per_s=1200"
for forwarding in ("shortest-path", "q-routing"):
    result = icnsim.run(graph, workload, forwarding=forwarding)
    interests = dict(result.links.filter(node="edge").select("peer", "interest").iter_rows())
    print(f"{forwarding}: {result['mean_delay_ms']:.0f} ms, Interests sent to {interests}")
