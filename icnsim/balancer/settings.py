"""The cluster's sizes and rules."""

from typing import Any, Literal

from icnsim.names import Options
from icnsim.settings import option

PRESETS: dict[str, dict[str, Any]] = {
    "paper": {"sweep_s": 6.0, "dirty_only": False, "write_back": False, "shrink": True},
    "safe": {"sweep_s": 0.25, "dirty_only": True, "write_back": True, "shrink": False},
}
SHORTEST_SYNC_MS, LONGEST_SYNC_MS = 300.0, 15_000.0  # The paper's range for MB.
SYNC_CHOICES_MS = (300.0, 1000.0, 2000.0, 4000.0, 8000.0, 15_000.0, 30_000.0)


class Settings(Options):
    """`rules` gives the values of the four options that follow it, unless they are given too."""

    vms: int = option(3, "Number of VMs.", ge=1, le=256)
    cache_size: int = option(700, "Records that each VM holds.", ge=1, le=10**9)
    record_bytes: int = option(2048, "Size of a user's record.", ge=1, le=2**40)
    empty_bytes: int = option(64, "Size of the cloud's answer when it has no copy.", ge=0, le=2**40)
    rules: Literal["paper", "safe"] = option(..., "paper, or safe, which loses no update.")
    sweep_s: float = option(..., "Time between a VM's sweeps for records to upload.", ge=0.001)
    dirty_only: bool = option(..., "Upload only records with unsaved updates.")
    write_back: bool = option(..., "Upload an evicted record's unsaved updates.")
    shrink: bool = option(..., "Shorten sync times toward the tail of a queue.")
    sync: bool = option(True, "Whether sweeps upload at all.")
    sync_ms: float | None = option(None, "A sync time to replace the balancer's.", ge=0, le=1e12)
    eviction: str = option(
        ..., "random-queue, lru, lfu, least-active, least-active-user, or the balancer's own."
    )
    seed: int = option(0, "Fixes the result.", ge=0)

    def describe(self) -> str:
        rules = [
            f"a sweep every {self.sweep_s:g} s" if self.sync else "no sweeps",
            "only changed records" if self.dirty_only else "clean records included",
            "write-back" if self.write_back else "no write-back",
            *["shrinking sync times"] * self.shrink,
        ]
        return f"{self.vms} VMs of {self.cache_size:,} records; {', '.join(rules)}"
