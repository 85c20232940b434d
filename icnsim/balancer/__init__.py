"""The 5G load balancer of Shahriari (2017): users, a load balancer, VMs and cloud storage."""

from icnsim.balancer.base import Balancer
from icnsim.balancer.catalogue import register
from icnsim.balancer.events import Event, Workload
from icnsim.balancer.result import Result
from icnsim.balancer.simulation import Simulation, compare, run
from icnsim.balancer.vm import VM, Record
from icnsim.balancer.workloads import load_workload

__all__ = [
    "VM",
    "Balancer",
    "Event",
    "Record",
    "Result",
    "Simulation",
    "Workload",
    "compare",
    "load_workload",
    "register",
    "run",
]
