"""The 5G load balancer of Shahriari (2017): users, a load balancer, VMs and cloud storage."""

# ruff: noqa: F401
from typing import TYPE_CHECKING

from icnsim.lazy import exports

if TYPE_CHECKING:
    from icnsim.analysis.result import Result
    from icnsim.balancer.base import Balancer
    from icnsim.balancer.comparing import compare
    from icnsim.balancer.events import Event, Workload
    from icnsim.balancer.simulation import Simulation, run
    from icnsim.balancer.vm import VM, Record
    from icnsim.balancer.workloads import load_workload
    from icnsim.catalogues import register

__getattr__, __dir__ = exports(
    __name__,
    {
        "icnsim.analysis.result": "Result",
        "icnsim.balancer.base": "Balancer",
        "icnsim.balancer.comparing": "compare",
        "icnsim.balancer.events": "Event Workload",
        "icnsim.balancer.simulation": "Simulation run",
        "icnsim.balancer.vm": "VM Record",
        "icnsim.balancer.workloads": "load_workload",
        "icnsim.catalogues": "register",
    },
)
