"""The cluster's sizes and rules."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, model_validator

from icnsim.names import Options
from icnsim.settings import ends_after_it_starts, option

PRESETS: dict[str, dict[str, Any]] = {
    "paper": {"sweep_s": 6.0, "dirty_only": False, "write_back": False, "shrink": True},
    "safe": {"sweep_s": 0.25, "dirty_only": True, "write_back": True, "shrink": False},
}
SHORTEST_SYNC_MS, LONGEST_SYNC_MS = 300.0, 15_000.0  # The paper's range for MB.
SYNC_CHOICES_MS = (300.0, 1000.0, 2000.0, 4000.0, 8000.0, 15_000.0, 30_000.0)
MOST_VMS = 256
Vms = Annotated[int, Field(ge=1, le=MOST_VMS)]
Milliseconds = Annotated[float, Field(ge=0, le=1e9)]


class Outage(Options):
    """A VM crashes, and with `until_s` comes back empty."""

    vm: NonNegativeInt
    from_s: NonNegativeFloat
    until_s: NonNegativeFloat | None = None

    _takes_time = model_validator(mode="after")(ends_after_it_starts)


class Scale(Options):
    """VMs are added, or the last ones are drained, so that there are `vms`."""

    vms: Vms
    at_s: NonNegativeFloat


class Settings(Options):
    """`rules` gives the values of the four options that follow it, unless they are given too."""

    vms: Vms = option(3, "Number of VMs at the start.")
    cache_size: int = option(700, "Records that each VM holds.", ge=1, le=10**9)
    record_bytes: int = option(2048, "Size of a user's record.", ge=1, le=2**40)
    empty_bytes: int = option(64, "Size of the cloud's answer when it has no copy.", ge=0, le=2**40)
    rules: Literal["paper", "safe"] = option(
        ..., "paper, or safe, which loses no update (default: by workload). It sets the next four."
    )
    sweep_s: float = option(..., "Time between a VM's sweeps for records to upload.", ge=0.001)
    dirty_only: bool = option(..., "Upload only records with unsaved updates.")
    write_back: bool = option(..., "Upload an evicted record's unsaved updates.")
    shrink: bool = option(..., "Shorten sync times toward the tail of a queue.")
    sync: bool = option(True, "Whether sweeps upload at all.")
    sync_ms: float | None = option(None, "A sync time to replace the balancer's.", ge=0, le=1e12)
    eviction: str = option(
        ...,
        "random-queue, lru, lfu, least-active, least-active-user or own (default: own, or"
        " random-queue for the thesis's balancers, or lru).",
    )
    link_ms: Milliseconds = option(0.0, "One way between the load balancer and a VM.")
    service_ms: Milliseconds = option(0.0, "A VM's time for an event. It serves one at a time.")
    cloud_ms: Milliseconds = option(0.0, "The round trip of a fetch from the cloud.")
    move_ms: Milliseconds | None = option(None, "A record's move between VMs (default: 2 links).")
    outages: tuple[Outage, ...] = option((), "vm=N,from_s=T[,until_s=T]: a crash.")
    scaling: tuple[Scale, ...] = option((), "vms=N,at_s=T: add or drain VMs.")
    seed: int = option(0, "Fixes the result.", ge=0)

    @model_validator(mode="after")
    def _schedule_is_possible(self) -> Self:
        if len({step.at_s for step in self.scaling}) < len(self.scaling):
            raise ValueError("scaling: two steps are at the same time")
        for outage in self.outages:
            vms = max([self.vms, *(s.vms for s in self.scaling if s.at_s <= outage.from_s)])
            if outage.vm >= vms:
                raise ValueError(
                    f"outages: no VM {outage.vm} exists at {outage.from_s:g} s, only 0 to {vms - 1}"
                )
        return self

    @property
    def timed(self) -> bool:
        return any((self.link_ms, self.service_ms, self.cloud_ms, self.move_ms))

    def describe(self) -> str:
        rules = [
            f"a sweep every {self.sweep_s:g} s" if self.sync else "no sweeps",
            "only changed records" if self.dirty_only else "clean records included",
            "write-back" if self.write_back else "no write-back",
            *["shrinking sync times"] * self.shrink,
        ]
        return f"{self.vms} VMs of {self.cache_size:,} records; {', '.join(rules)}"
