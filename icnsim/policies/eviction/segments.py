"""Eviction from several queues, some of which remember contents that have left (ghosts).

Queues are measured as the cache is, in objects or in bytes.
"""

from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from icnsim import names
from icnsim.compiled import Record, record, table
from icnsim.engine.entries import hold, release
from icnsim.engine.state import NONE, State
from icnsim.engine.store import room_for
from icnsim.policies.queues import Queued

if TYPE_CHECKING:
    from icnsim.engine.network import Network

# Every policy here has a queue for newcomers, one for proven contents, and ghosts of up to both.
NEW, PROVEN, NEW_GHOSTS, PROVEN_GHOSTS = range(4)


class Segmented(Queued):
    queue_count = 4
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
    """

    class Options(names.Options):
        protected: float = Field(0.5, gt=0, lt=1)

    limits = table(np.int64)

    def attach(self, network: "Network", nodes: list[int]) -> None:
        super().attach(network, nodes)
        self.limits = np.ceil(np.round(self.options.protected * network.net.nodes["capacity"], 6))

    def on_offer(self, net: State, entry: int) -> int:
        node, probation = net.entries[entry].node, self.queue(net, entry, NEW)
        if probation.front == NONE or net.issued == 0:  # Preloading may fill the whole cache.
            return 0
        return probation.room + room_for(net, entry) > net.nodes[node].capacity - self.limits[node]

    def choose_victim(self, net: State, newcomer: int) -> int:
        victim = self.queue(net, newcomer, NEW).front
        return victim if victim != NONE else self.queue(net, newcomer, PROVEN).front

    def on_insert(self, net: State, entry: int) -> None:
        self.join(net, entry, NEW)

    def on_hit(self, net: State, entry: int) -> None:
        self.move(net, entry, PROVEN)
        protected = self.queue(net, entry, PROVEN)
        while protected.room > self.limits[net.entries[entry].node]:
            self.move(net, protected.front, NEW)


class S3Fifo(Segmented):
    """S3-FIFO (Yang et al., SOSP 2023), as in libCacheSim.

    A small queue filters out contents with fewer than two hits, and keeps their ghosts. The main
    queue takes the rest and returning ghosts, and gives each up to three more rounds for its hits.
    """

    class Options(names.Options):
        small: float = Field(0.1, gt=0, lt=1)

    limits = table(np.int64)
    has_evicted = table(np.bool_, per="node")

    def attach(self, network: "Network", nodes: list[int]) -> None:
        super().attach(network, nodes)
        self.limits = np.maximum(np.round(self.options.small * network.net.nodes["capacity"]), 1)

    def on_hit(self, net: State, entry: int) -> None:
        self.members[entry].hits = min(self.members[entry].hits + 1, 3)

    def on_offer(self, net: State, entry: int) -> int:
        self.revive(net, entry)
        return 0

    def choose_victim(self, net: State, newcomer: int) -> int:
        node = net.entries[newcomer].node
        small, main = self.queue(net, newcomer, NEW), self.queue(net, newcomer, PROVEN)
        main_limit = net.nodes[node].capacity - self.limits[node]
        self.has_evicted[node] = True
        if main.room <= main_limit:
            while small.front != NONE and self.members[small.front].hits >= 2:
                self.move(net, small.front, PROVEN)
            victim = small.front
            if victim != NONE:
                self.haunt(net, victim, NEW_GHOSTS)
                ghosts = self.queue(net, newcomer, NEW_GHOSTS)
                while ghosts.room > main_limit:
                    self.forget(net, ghosts.front)
                return victim
        return self.first_spent(main)

    def first_spent(self, main: Record) -> int:
        """Send fronts to the back, each for one of its hits, until one has none left."""
        while self.members[main.front].hits > 0:
            entry = main.front
            self.members[entry].hits -= 1
            self.unlink(main, entry)
            self.append(main, entry)
        return main.front

    def on_insert(self, net: State, entry: int) -> None:
        node, small = net.entries[entry].node, self.queue(net, entry, NEW)
        filling = not self.has_evicted[node] and small.room >= self.limits[node]
        self.join(net, entry, PROVEN if filling or self.members[entry].was != NONE else NEW)


class Arc(Segmented):
    """Adaptive Replacement Cache (Megiddo and Modha, FAST 2003).

    Contents seen once and contents seen again have an LRU list each. A returning ghost moves the
    first list's target size in favour of the list that it left, by a real-valued step.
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
