"""Times Icarus (LCE, LRU) on a job that `benchmarks/peers/__init__.py` writes.

Run by an interpreter that has Icarus. Only the loop over requests is timed.
"""

import json
import sys
import time

import fnss
from icarus.execution import exec_experiment
from icarus.scenarios.topology import IcnTopology

with open(sys.argv[1]) as file:  # noqa: PTH123
    job = json.load(file)

topology = IcnTopology()
for node, capacity in enumerate(job["capacities"]):
    topology.add_node(node)
    if node == job["custodian"]:
        fnss.add_stack(topology, node, "source", {"contents": set(job["contents"])})
    else:
        fnss.add_stack(topology, node, "router", {"cache_size": capacity} if capacity else {})
links = job["links"]
for node in set(job["nodes"]):  # Icarus's requests start at a receiver, which has no cache.
    topology.add_node(-1 - node)
    fnss.add_stack(topology, -1 - node, "receiver")
    links.append([node, -1 - node, 0.0])
for u, v, delay_ms in links:
    topology.add_edge(u, v, delay=delay_ms, weight=delay_ms, type="internal")
topology.graph["delay_unit"] = "ms"

events = [
    (number, {"receiver": -1 - node, "content": content, "log": True})
    for number, (node, content) in enumerate(zip(job["nodes"], job["contents"], strict=True))
]
times = []


def timed_events():
    times.append(time.process_time())
    yield from events
    times.append(time.process_time())


collectors = {"CACHE_HIT_RATIO": {}, "LATENCY": {}}
results = exec_experiment(
    topology, timed_events(), {}, {"name": "LCE"}, {"name": "LRU"}, collectors
)
speed = len(events) / (times[1] - times[0])
print(json.dumps({"requests_per_cpu_s": speed, "hit_ratio": results["CACHE_HIT_RATIO"]["MEAN"]}))
