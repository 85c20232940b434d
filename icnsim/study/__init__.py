"""Comparisons of schemes, and sweeps over any scenario."""

from icnsim.study.comparing import compare
from icnsim.study.folder import load
from icnsim.study.reporting import report
from icnsim.study.sweeping import sweep

__all__ = ["compare", "load", "report", "sweep"]
