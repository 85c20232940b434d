"""Events under way: on a link, in a VM's queue, or waiting for their record."""

from array import array
from collections.abc import Hashable
from typing import TYPE_CHECKING

from icnsim.balancer.events import PREMIUM, Event
from icnsim.balancer.line import Line
from icnsim.balancer.vm import VM

if TYPE_CHECKING:
    from icnsim.balancer.cluster import Cluster


class Transit:
    """A record stays where it is until its move ends, so it is never in two places, or in none.

    `heading` has the VM of each user's latest event, as long as that event is under way.
    """

    def __init__(self, cluster: Cluster) -> None:
        self.heading: dict[Hashable, tuple[VM, Event]] = {}
        self.latencies_ms, self.premium = array("d"), array("b")  # Of each served event.
        self._cluster, self._settings = cluster, cluster.settings
        env, settings = cluster.env, cluster.settings
        move_ms = 2 * settings.link_ms if settings.move_ms is None else settings.move_ms
        self._fetches = Line(env, self._land, settings.cloud_ms)
        self._moves = Line(env, self._land, move_ms)
        self._queues: dict[VM, Line] = {}
        # For each record on its way: the events that wait for it, by VM.
        self._waiting: dict[Hashable, dict[VM, list[tuple[Event, float]]]] = {}

    def send(self, vm: VM, event: Event, sync_ms: float) -> None:
        if vm not in self._queues:
            times = self._settings.link_ms, self._settings.service_ms
            self._queues[vm] = Line(self._cluster.env, self._serve, *times)
        vm.backlog += 1
        self.heading[event.user] = vm, event
        self._queues[vm].put(vm, event, sync_ms)

    def fail(self, vm: VM) -> None:
        """Fail the events that have been sent to this VM and are not served yet."""
        events = [event for _, event, _ in self._queues.pop(vm).clear()] if vm.backlog else []
        events += [event for by_vm in self._waiting.values() for event, _ in by_vm.pop(vm, ())]
        self._cluster.counts.failed += len(events)
        for event in events:
            self._end(vm, event)

    def _serve(self, vm: VM, event: Event, sync_ms: float) -> None:
        record = self._cluster.records.get(event.user)
        if event.user in self._waiting:
            self._waiting[event.user].setdefault(vm, []).append((event, sync_ms))
        elif record and record.vm == vm.index:
            self._answer(vm, event, sync_ms)
        else:
            self._waiting[event.user] = {vm: [(event, sync_ms)]}
            self._ask(vm, event.user)

    def _ask(self, vm: VM, user: Hashable) -> None:
        record = self._cluster.records.get(user)
        if record is None:
            self._fetches.put(vm, user, True)
        elif record.vm != vm.index:
            self._moves.put(vm, user, False)
        else:
            self._land(vm, user, False)

    def _land(self, vm: VM, user: Hashable, from_cloud: bool) -> None:
        """A move comes to nothing if the other VM has dropped the record meanwhile."""
        by_vm = self._waiting[user]
        if from_cloud or user in self._cluster.records:
            for event, sync_ms in by_vm.pop(vm, ()):
                self._answer(vm, event, sync_ms)
        if by_vm:
            self._ask(next(iter(by_vm)), user)
        else:
            del self._waiting[user]

    def _answer(self, vm: VM, event: Event, sync_ms: float) -> None:
        vm.update(event, sync_ms)
        waited_ms = (self._cluster.env.now - event.time_s) * 1e3
        self.latencies_ms.append(waited_ms + self._settings.link_ms)
        self.premium.append(event.user_type in PREMIUM)
        self._end(vm, event)
        if vm.drained and not vm.backlog:
            vm.empty(save=True)

    def _end(self, vm: VM, event: Event) -> None:
        vm.backlog -= 1
        if self.heading.get(event.user) == (vm, event):
            del self.heading[event.user]
