"""A fast packet-level simulator of cache networks, with learned routing and eviction."""

from icnsim.analysis.result import Result
from icnsim.analysis.results import Results
from icnsim.engine.view import Router
from icnsim.errors import InputError, PolicyError
from icnsim.policies.catalogue import register
from icnsim.policies.python.bases import Admission, Eviction, Forwarding, Strategy
from icnsim.settings import Outage, Settings
from icnsim.simulation import Simulation, run
from icnsim.study import compare, load_results, report, sweep
from icnsim.topology import load_topology
from icnsim.workload import load_workload, mix, write_workload
from icnsim.workload.stream import Workload

__all__ = [
    "Admission",
    "Eviction",
    "Forwarding",
    "InputError",
    "Outage",
    "PolicyError",
    "Result",
    "Results",
    "Router",
    "Settings",
    "Simulation",
    "Strategy",
    "Workload",
    "compare",
    "load_results",
    "load_topology",
    "load_workload",
    "mix",
    "register",
    "report",
    "run",
    "sweep",
    "write_workload",
]
