"""The load balancer, its VMs and the cloud, wired together as SimPy processes."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from numbers import Integral, Real

from icnsim.balancer.base import Balancer, Eviction
from icnsim.balancer.cloud import Cloud
from icnsim.balancer.events import Event, Workload
from icnsim.balancer.mailbox import Mailbox
from icnsim.balancer.settings import Settings
from icnsim.balancer.vm import VM, Record
from icnsim.engine.clock import Clock
from icnsim.errors import PolicyError


@dataclass(slots=True)
class Counts:
    misses: int = 0
    mismatches: int = 0
    premium_events: int = 0
    premium_misses: int = 0
    lost_updates: int = 0
    stale_reads: int = 0
    # Summed over sweeps: unsaved updates, shrunk sync times, and the records that had them.
    at_risk: int = 0
    sync_ms: float = 0.0
    swept: int = 0


class Cluster:
    """Put an `Event` in `inbox` and the load balancer sends it to a VM."""

    def __init__(
        self, settings: Settings, workload: Workload, balancer: Balancer, eviction: Eviction
    ) -> None:
        self.settings, self.workload = settings, workload
        self.balancer, self.eviction = balancer, eviction
        self.observers = [balancer] if eviction is balancer else [balancer, eviction]
        self.env = Clock()
        self.counts = Counts()
        self.records: dict[Hashable, Record] = {}
        self.stale: set[Hashable] = set()  # Users whose last eviction lost updates.
        self.cloud = Cloud(self.env, settings, balancer.on_download)
        self.vms = [VM(index, self) for index in range(settings.vms)]
        self.inbox = Mailbox(self.env, self._route)
        for observer in self.observers:
            observer.join(self)

    def _route(self, event: Event) -> None:
        vm, sync_ms = self.balancer.choose_vm(event), self.settings.sync_ms
        if not (isinstance(vm, (int, Integral)) and 0 <= vm < len(self.vms)):
            raise PolicyError(f"choose_vm gave {vm!r}, not a number from 0 to {len(self.vms) - 1}")
        if sync_ms is None:
            sync_ms = self.balancer.choose_sync_ms(event)
            if not (isinstance(sync_ms, (float, Real)) and 0 <= sync_ms < math.inf):
                raise PolicyError(f"choose_sync_ms gave {sync_ms!r}, not a finite time from 0 up")
        self.vms[vm].inbox.put(event, float(sync_ms))
