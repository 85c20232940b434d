"""A fast packet-level simulator of cache networks, with learned routing and eviction."""

import pkgutil
from typing import Any

from icnsim.analysis.result import Result
from icnsim.engine.view import Router
from icnsim.errors import InputError, PolicyError
from icnsim.policies.catalogue import register
from icnsim.settings import Outage, Settings
from icnsim.simulation import Simulation, run
from icnsim.topology import load_topology
from icnsim.workload import load_workload
from icnsim.workload.stream import Workload

__all__ = [
    "InputError",
    "Outage",
    "PolicyError",
    "Result",
    "Router",
    "Settings",
    "Simulation",
    "Workload",
    "load_topology",
    "load_workload",
    "register",
    "run",
]

_LATER = {
    "compare": "icnsim.study:compare",
    "sweep": "icnsim.study:sweep",
    "load_results": "icnsim.study:load",
    "report": "icnsim.study:report",
    "write_workload": "icnsim.workload:write_workload",
    "Eviction": "icnsim.policies.python:Eviction",
    "Admission": "icnsim.policies.python:Admission",
    "Forwarding": "icnsim.policies.python:Forwarding",
}


def __getattr__(name: str) -> Any:
    if name not in _LATER:
        raise AttributeError(f"module 'icnsim' has no attribute {name!r}")
    return pkgutil.resolve_name(_LATER[name])
