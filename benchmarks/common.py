"""What benchmarks share: Markdown tables, and measuring in a new process."""

import gc
import multiprocessing
import re
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path


def print_header(*cells):
    print_row(*cells)
    print("|---" * len(cells) + "|")


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def thousands(value):
    return f"{value / 1e3:,.0f} k" if value else ""


def times(ours, theirs):
    return f"{ours / theirs:.3g}" if theirs else ""


def command(*words):
    """The wall seconds of one `icnsim` command, and what it printed."""
    started = time.perf_counter()
    printed = subprocess.check_output([sys.executable, "-m", "icnsim", *map(str, words)])
    return time.perf_counter() - started, printed


def workers(count=None):
    return ProcessPoolExecutor(count, multiprocessing.get_context("spawn"))


def in_new_process(function, *args):
    with workers(1) as pool:
        return pool.submit(function, *args).result()


def peak_mb():
    """The most that this process has held, on Linux. `getrusage` would count its parent's too."""
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / 1e6


def reset_peak():
    """From here on, `peak_mb` starts from what is in use."""
    gc.collect()
    Path("/proc/self/clear_refs").write_text("5")
