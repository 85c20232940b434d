"""The load balancer, the VMs that come and go behind it, and the cloud."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from numbers import Integral, Real

from icnsim.balancer.base import Balancer, Eviction
from icnsim.balancer.cloud import Cloud
from icnsim.balancer.events import Event, Workload
from icnsim.balancer.settings import MOST_VMS, Settings
from icnsim.balancer.transit import Transit
from icnsim.balancer.vm import VM, Record
from icnsim.engine.clock import Clock
from icnsim.errors import InputError, PolicyError


@dataclass(slots=True)
class Counts:
    events: int = 0
    served: int = 0
    failed: int = 0
    misses: int = 0
    mismatches: int = 0
    premium_served: int = 0
    premium_misses: int = 0
    lost_updates: int = 0
    # Summed over sweeps: unsaved updates, shrunk sync times, and the records that had them.
    at_risk: int = 0
    sync_ms: float = 0.0
    swept: int = 0
    # Summed over spans in which the same VMs were up: the busiest one's events, and the mean.
    busiest: int = 0
    fair_share: float = 0.0


class Cluster:
    """`vms` has every VM that there has been, by index, and `live` those that are up."""

    def __init__(
        self, settings: Settings, workload: Workload, balancer: Balancer, eviction: Eviction
    ) -> None:
        self.settings, self.workload = settings, workload
        self.balancer, self.eviction = balancer, eviction
        self.observers = [balancer] if eviction is balancer else [balancer, eviction]
        self.env = Clock()
        self.counts = Counts()
        self.records: dict[Hashable, Record] = {}
        self.cloud = Cloud(settings)
        self.vms = [VM(index, self) for index in range(settings.vms)]
        self.live = self.vms.copy()
        self.transit = Transit(self)
        self._send = self.transit.send if settings.timed else VM.update
        self._events_before_span: dict[VM, int] = {}
        for observer in self.observers:
            observer.join(self)

    def route(self, event: Event) -> None:
        """An event for a VM that is down goes to the user's own, or else to the least loaded."""
        self.counts.events += 1
        if not self.live:
            self.counts.failed += 1
            return
        index, sync_ms = self.balancer.choose_vm(event), self.settings.sync_ms
        if not self._is_vm(index):
            last = len(self.vms) - 1
            raise PolicyError(f"choose_vm gave {index!r}, not a number from 0 to {last}")
        if sync_ms is None:
            sync_ms = self.balancer.choose_sync_ms(event)
            if not (isinstance(sync_ms, (float, Real)) and 0 <= sync_ms < math.inf):
                raise PolicyError(f"choose_sync_ms gave {sync_ms!r}, not a finite time from 0 up")
        vm = self.vms[index]
        if not vm.up:
            vm = self.home(event.user) or min(self.live, key=lambda vm: vm.load)
        vm.count(event)
        self._send(vm, event, float(sync_ms))

    def home(self, user: Hashable) -> VM | None:
        """The VM that has the user's record, or soon will, provided that it is up."""
        if heading := self.transit.heading.get(user):
            vm = heading[0]
        elif record := self.records.get(user):
            vm = self.vms[record.vm]
        else:
            return None
        return vm if vm.up else None

    def crash(self, index: int) -> None:
        """The VM loses its records with their unsaved updates, and the events sent to it fail."""
        vm = self._vm(index)
        vm.crashed = True
        self.transit.fail(vm)
        vm.empty(save=False)
        self._take_stock()

    def recover(self, index: int) -> None:
        self._vm(index).crashed = False
        self._take_stock()

    def drain(self, index: int) -> None:
        """The VM takes no more events. It serves those it has, uploads, and drops its records."""
        vm = self._vm(index)
        vm.drained = True
        if not vm.backlog:
            vm.empty(save=True)
        self._take_stock()

    def add_vm(self) -> int:
        """Bring back the first drained VM, or else start a new one. Returns its index."""
        index = next((vm.index for vm in self.vms if vm.drained), len(self.vms))
        if index == MOST_VMS:
            raise InputError(f"there can be at most {MOST_VMS} VMs")
        if index == len(self.vms):
            self.vms.append(VM(index, self))
        self.vms[index].drained = False
        self._take_stock()
        return index

    def end_span(self) -> None:
        events = [vm.events - self._events_before_span.get(vm, 0) for vm in self.live] or [0]
        self.counts.busiest += max(events)
        self.counts.fair_share += sum(events) / len(events)
        self._events_before_span = {vm: vm.events for vm in self.vms}

    def _take_stock(self) -> None:
        if (live := [vm for vm in self.vms if vm.up]) != self.live:
            self.end_span()
            self.live[:] = live
            for observer in self.observers if live else ():
                observer.on_change()

    def _is_vm(self, index: object) -> bool:
        return isinstance(index, (int, Integral)) and 0 <= int(index) < len(self.vms)

    def _vm(self, index: int) -> VM:
        if not self._is_vm(index):
            raise InputError(f"{index!r} is not a VM: they are numbered 0 to {len(self.vms) - 1}")
        return self.vms[index]
