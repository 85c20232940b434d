"""Request streams: generated, or read from files and tables."""

from icnsim.workload.load import WorkloadSource, load_workload, mix, workload_files
from icnsim.workload.writer import write_workload

__all__ = ["WorkloadSource", "load_workload", "mix", "workload_files", "write_workload"]
