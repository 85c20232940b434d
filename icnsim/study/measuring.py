"""Runs a simulation, and keeps all that a report shows of it."""

from collections.abc import Callable

from icnsim.simulation import Simulation
from icnsim.study.jobs import Output

CONTROL_PACKETS = ("ack", "nack", "advert")


def measure(simulation: Simulation, progress: Callable[[int, int], object] | None = None) -> Output:
    result = simulation.run(progress=progress)
    control = sum(result["packets"][kind] for kind in CONTROL_PACKETS)
    summary = result.summary | {"control_per_request": control / result["requests"]}
    names = ("nodes", "links", "timeline", "delays", "trace")
    tables = {name: table for name in names if (table := getattr(result, name)) is not None}
    return summary, tables
