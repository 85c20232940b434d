"""A fast packet-level simulator of cache networks, with learned routing and eviction."""

# ruff: noqa: F401
from typing import TYPE_CHECKING

from icnsim.lazy import exports

if TYPE_CHECKING:
    from icnsim.analysis.result import Result
    from icnsim.analysis.results import Results
    from icnsim.catalogues import register
    from icnsim.engine.view import Router
    from icnsim.errors import InputError, PolicyError
    from icnsim.policies.python.bases import Admission, Eviction, Forwarding, Strategy
    from icnsim.settings import Outage, Settings
    from icnsim.simulation import Simulation, run
    from icnsim.study.comparing import compare
    from icnsim.study.folder import load_results
    from icnsim.study.reporting import report
    from icnsim.study.sweeping import sweep
    from icnsim.topology import load_topology
    from icnsim.workload import load_workload, mix, write_workload
    from icnsim.workload.stream import Workload

__getattr__, __dir__ = exports(
    __name__,
    {
        "icnsim.analysis.result": "Result",
        "icnsim.analysis.results": "Results",
        "icnsim.catalogues": "register",
        "icnsim.engine.view": "Router",
        "icnsim.errors": "InputError PolicyError",
        "icnsim.policies.python.bases": "Admission Eviction Forwarding Strategy",
        "icnsim.settings": "Outage Settings",
        "icnsim.simulation": "Simulation run",
        "icnsim.study.comparing": "compare",
        "icnsim.study.folder": "load_results",
        "icnsim.study.reporting": "report",
        "icnsim.study.sweeping": "sweep",
        "icnsim.topology": "load_topology",
        "icnsim.workload": "load_workload mix write_workload",
        "icnsim.workload.stream": "Workload",
    },
)
