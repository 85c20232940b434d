"""Eviction from several queues, some of which remember contents that have left (ghosts).

Queues are measured as the cache is, in objects or in bytes.
"""

from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from icnsim import names
from icnsim.compiled import record, table
from icnsim.engine.entries import hold, release
from icnsim.engine.state import NONE, State
from icnsim.engine.store import room_for
from icnsim.policies.queues import Queued

if TYPE_CHECKING:
    from icnsim.engine.network import Network

# A policy has a queue for newcomers, one for proven contents, and ghosts of up to both.
NEW, PROVEN, NEW_GHOSTS, PROVEN_GHOSTS = range(4)


def at_least_one(network: Network, rooms: np.ndarray) -> np.ndarray:
    """Widen each router's queue for newcomers to fit the smallest content, or none could enter."""
    net = network.net
    smallest = network.contents.smallest_bytes if net.sized else 1
    return np.minimum(np.maximum(rooms, max(smallest, 1)), net.nodes["capacity"])


class Segmented(Queued):
    measures, queue_count = False, 4
    members = table(record(room="i8", queue="i1", was="i1", hits="i1"), per="entry")

    def prepare(self, net: State, entry: int) -> None:
        self.members[entry].queue = NONE

    def on_remove(self, net: State, entry: int) -> None:
        if NEW <= self.members[entry].queue <= PROVEN:  # A victim may be a ghost already.
            self.leave(net, entry)

    def join(self, net: State, entry: int, which: int) -> None:
        queue, member = self.queue(net, entry, which), self.members[entry]
        member.queue, member.room, member.hits = which, max(room_for(net, entry), 1), 0
        queue.room += member.room
        self.append(queue, entry)

    def leave(self, net: State, entry: int) -> None:
        member = self.members[entry]
        queue = self.queue(net, entry, member.queue)
        queue.room -= member.room
        member.queue = NONE
        self.unlink(queue, entry)

    def move(self, net: State, entry: int, which: int) -> None:
        self.leave(net, entry)
        self.join(net, entry, which)

    def haunt(self, net: State, entry: int, which: int) -> None:
        """Turn a victim into a ghost."""
        hold(net, entry)
        self.move(net, entry, which)

    def forget(self, net: State, ghost: int) -> None:
        self.leave(net, ghost)
        release(net, ghost)

    def revive(self, net: State, entry: int) -> None:
        """Note in `was` whose ghost a newcomer is, if anyone's, and take it from there."""
        member = self.members[entry]
        member.was = member.queue
        if member.queue != NONE:
            self.forget(net, entry)


class Slru(Segmented):
    """Segmented LRU (Karedla, Love and Wherry, 1994), as in Icarus.

    Newcomers are on probation, and a hit moves them to the protected share, whose overflow goes
    back on probation. The overflow of probation leaves, even while the protected share has room.
    A content larger than probation is declined.
    """

    class Options(names.Options):
        protected: float = Field(0.5, gt=0, lt=1)

    limits = table(record(protected="i8", probation="i8"), per="node")

    def attach(self, network: Network, nodes: list[int]) -> None:
        super().attach(network, nodes)
        capacity, limits = network.net.nodes["capacity"], self.limits
        limits["protected"] = np.ceil(np.round(self.options.protected * capacity, 6))
        limits["probation"] = at_least_one(network, capacity - limits["protected"])

    def on_offer(self, net: State, entry: int) -> int:
        if net.issued == 0:  # Preloading may fill the whole cache.
            return 0
        limit = self.limits[net.entries[entry].node].probation
        return self.queue(net, entry, NEW).room + room_for(net, entry) > limit

    def choose_victim(self, net: State, newcomer: int) -> int:
        if room_for(net, newcomer) > self.limits[net.entries[newcomer].node].probation:
            return newcomer
        victim = self.queue(net, newcomer, NEW).front
        return victim if victim != NONE else self.queue(net, newcomer, PROVEN).front

    def on_insert(self, net: State, entry: int) -> None:
        self.join(net, entry, NEW)

    def on_hit(self, net: State, entry: int) -> None:
        self.move(net, entry, PROVEN)
        protected = self.queue(net, entry, PROVEN)
        while protected.room > self.limits[net.entries[entry].node].protected:
            self.move(net, protected.front, NEW)


class Arc(Segmented):
    """Adaptive Replacement Cache (Megiddo and Modha, FAST 2003).

    Contents seen once and contents seen again have an LRU list each. A returning ghost moves the
    first list's target size in favour of the list that it left, by a real-valued step. In bytes the
    step is weighed by the ghost's size, so that the unit of size changes nothing.
    """

    targets = table(np.float64, per="node")

    def on_hit(self, net: State, entry: int) -> None:
        self.move(net, entry, PROVEN)

    def on_offer(self, net: State, entry: int) -> int:
        member, node = self.members[entry], net.entries[entry].node
        if member.queue != NONE:
            own = self.queue(net, entry, member.queue).room
            other = self.queue(net, entry, NEW_GHOSTS + PROVEN_GHOSTS - member.queue).room
            step = member.room * max(other / own, 1.0)
            target = self.targets[node] + (step if member.queue == NEW_GHOSTS else -step)
            self.targets[node] = min(max(target, 0.0), net.nodes[node].capacity)
        self.revive(net, entry)
        return 0

    def choose_victim(self, net: State, newcomer: int) -> int:
        once, again = self.queue(net, newcomer, NEW), self.queue(net, newcomer, PROVEN)
        excess = once.room - self.targets[net.entries[newcomer].node]
        is_over = excess > 0 or (excess == 0 and self.members[newcomer].was == PROVEN_GHOSTS)
        from_once = again.front == NONE or (is_over and once.front != NONE)
        victim = once.front if from_once else again.front
        self.haunt(net, victim, NEW_GHOSTS if from_once else PROVEN_GHOSTS)
        return victim

    def on_insert(self, net: State, entry: int) -> None:
        self.join(net, entry, NEW if self.members[entry].was == NONE else PROVEN)
        capacity = net.nodes[net.entries[entry].node].capacity
        once, ghosts = self.queue(net, entry, NEW), self.queue(net, entry, NEW_GHOSTS)
        while ghosts.front != NONE and once.room + ghosts.room > capacity:
            self.forget(net, ghosts.front)
        others = once.room + ghosts.room + self.queue(net, entry, PROVEN).room
        ghosts = self.queue(net, entry, PROVEN_GHOSTS)
        while ghosts.front != NONE and others + ghosts.room > 2 * capacity:
            self.forget(net, ghosts.front)
