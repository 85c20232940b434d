"""Comparisons of schemes, and sweeps over any scenario."""

from icnsim.study.comparing import compare
from icnsim.study.folder import load_results
from icnsim.study.reporting import report
from icnsim.study.sweeping import sweep

__all__ = ["compare", "load_results", "report", "sweep"]
