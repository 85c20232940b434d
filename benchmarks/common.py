"""What benchmarks share: Markdown tables, and measuring in a new process."""

import multiprocessing
import resource
import sys
from concurrent.futures import ProcessPoolExecutor


def print_header(*cells):
    print_row(*cells)
    print("|---" * len(cells) + "|")


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def workers(count=None):
    return ProcessPoolExecutor(count, multiprocessing.get_context("spawn"))


def in_new_process(function, *args):
    with workers(1) as pool:
        return pool.submit(function, *args).result()


def peak_mb():
    """The most memory that this process has held."""
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (1e6 if sys.platform == "darwin" else 1e3)
