"""The interfaces of balancers and eviction rules."""

import random
from collections.abc import Hashable
from typing import TYPE_CHECKING, ClassVar

from icnsim.balancer.events import Event, Outcome
from icnsim.balancer.vm import VM, Record
from icnsim.errors import PolicyError

if TYPE_CHECKING:
    from icnsim.balancer.cluster import Cluster


class Eviction:
    """Chooses what a full VM drops. It may read the cluster, but never change it."""

    def join(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self.vms, self.live = cluster.vms, cluster.live
        self.records = cluster.records
        role = "balancer" if self is cluster.balancer else "eviction"
        self.random = random.Random(f"{role} {cluster.settings.seed}")
        self.on_start()

    def on_start(self) -> None:
        """Called once `vms`, `live`, `records` (the cached ones, by user) and `random` exist."""

    def on_change(self) -> None:
        """A VM has come or gone. `live` has those that are up: at least one."""

    def choose_victim(self, vm: VM) -> Record:
        """One of the records of this VM, which is full."""
        raise NotImplementedError

    def on_event(self, record: Record, outcome: Outcome) -> None:
        """`record.event` has been stored in `record.vm`."""

    def on_evict(self, record: Record) -> None:
        """The record was dropped: for room, a crash or a drain. Its `unsaved` updates are lost."""


class Balancer(Eviction):
    """Sends each event to a VM. One that defines `choose_victim` also chooses what VMs drop.

    The parameters of `__init__` are its options.
    """

    part: ClassVar[str] = "balancer"
    oracle: ClassVar[bool] = False  # Whether it knows what no real balancer could.
    default_eviction: ClassVar[str] = "lru"  # Unless it chooses victims itself.

    def choose_vm(self, event: Event) -> int:
        """By default a cached user stays where it is, and `place` decides for any other."""
        home = self.cluster.home(event.user)
        return self.place(event) if home is None else home.index

    def place(self, event: Event) -> int:
        """The VM for a user that none holds."""
        raise PolicyError(f"{type(self).__name__} must define place or choose_vm")

    def choose_sync_ms(self, event: Event) -> float:
        """The sync time of the event's record from now on. Called after `choose_vm`."""
        return 1000.0

    def on_upload(self, record: Record) -> None:
        """The record, with its `unsaved` updates, is going to the cloud."""

    def on_download(self, user: Hashable, size_bytes: int) -> None:
        """The cloud has answered a miss."""

    def report(self) -> dict[str, float]:
        """More columns for the timeline."""
        return {}
