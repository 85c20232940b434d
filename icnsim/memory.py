"""When Python looks for garbage. Left alone, it goes by the number of objects, not their size."""

import gc
from math import inf

import psutil

SLACK_BYTES = 100_000_000
_least = inf  # That this process has held since the last collection.


def collect_seldom() -> None:
    """For icnsim's own processes, which would else search their modules over and over."""
    gc.set_threshold(100_000)


def reclaim() -> None:
    """Free the tables of earlier runs, which hang in reference cycles, if they may be large."""
    global _least
    process = psutil.Process()
    if process.memory_info().rss > _least + SLACK_BYTES:
        gc.collect()
        _least = inf
    _least = min(_least, process.memory_info().rss)
