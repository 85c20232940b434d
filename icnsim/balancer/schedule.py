"""The crashes and the scaling that the settings ask for."""

from collections import Counter

from icnsim.balancer.cluster import Cluster
from icnsim.balancer.line import SCHEDULE, Process

SCALE, CRASH, RECOVER = range(3)  # Their order at one instant.


def schedule(cluster: Cluster) -> Process:
    settings = cluster.settings
    steps = [(step.at_s, SCALE, step.vms) for step in settings.scaling]
    steps += [(outage.from_s, CRASH, outage.vm) for outage in settings.outages]
    steps += [(outage.until_s, RECOVER, outage.vm) for outage in settings.outages if outage.until_s]
    outages: Counter[int] = Counter()  # Those of one VM may overlap.
    for time_s, kind, number in sorted(s for s in steps if s[0] <= cluster.workload.duration_s):
        yield cluster.env.at(time_s, SCHEDULE)
        if kind == SCALE:
            kept = [vm.index for vm in cluster.vms if not vm.drained]
            for index in kept[number:]:
                cluster.drain(index)
            for _ in range(number - len(kept)):
                cluster.add_vm()
        else:
            outages[number] += 1 if kind == CRASH else -1
            (cluster.crash if outages[number] else cluster.recover)(number)
