"""A three-tier video CDN meets a flash crowd. How large must its edge caches be?"""

import matplotlib.pyplot as plt
import networkx as nx

import icnsim
from icnsim.analysis import plots

cdn = nx.Graph(name="CDN")
cdn.add_node("origin", role="custodian")
cdn.add_node("shield", cache_bytes="4GB")
cdn.add_edge("origin", "shield", delay_ms=40, rate_bps="200Mbps", queue=200)
for region in ("east", "west"):
    cdn.add_node(region, cache_bytes="1GB")
    cdn.add_edge("shield", region, delay_ms=15, rate_bps="200Mbps", queue=200)
    for edge in (f"{region} {number}" for number in range(3)):
        cdn.add_node(edge, clients=True)
        cdn.add_edge(region, edge, delay_ms=3, rate_bps="100Mbps", queue=200)

workload = icnsim.mix(
    usual="video:rate_per_s=1,until_s=1200,catalogue=200,watch_s=90",
    crowd="video:rate_per_s=6,from_s=600,until_s=750,catalogue=3,prefix=/live",
)
sizes = {}
for size in ("10MB", "100MB", "1GB"):
    edges = {node: size for node, clients in cdn.nodes(data="clients") if clients}
    sizes[size] = cdn.copy()
    nx.set_node_attributes(sizes[size], edges, "cache_bytes")

if __name__ == "__main__":
    fixed = {"workload": workload, "chunk_bytes": "128kB", "warmup": 300, "bin_s": 20}
    study = {"name": "Edge caches in a flash crowd", "fixed": fixed, "grid": {"topology": sizes}}
    results = icnsim.sweep(study, "out/video_cdn")
    print(results)
    figure, axes = plt.subplots(1, 3, figsize=(13, 4), layout="constrained")
    plots.timeline(results, axes[0], "mean_delay_ms").set_title("Time to fetch a segment")
    plots.against(results, "topology", axes[1], "startup_delay_ms").set_xlabel("edge cache")
    plots.against(results, "topology", axes[2], "mean_bitrate_bps").set_xlabel("edge cache")
    figure.savefig("video_cdn.png")
