"""Compare three schemes on a graph from networkx, and plot their delay over time."""

import networkx as nx

import icnsim
from icnsim.analysis import plots

graph = nx.petersen_graph()
nx.set_edge_attributes(graph, 5.0, "delay_ms")
results = icnsim.compare(graph, "zipf:requests=1e5", ["lru", "lcd", "mec"], seeds=3)
print(results)
plots.timeline(results).figure.savefig("delay.png")
