"""Adverts: routers tell each other what they hold, and fetch from the nearest known copy.

A change to a cache floods down its holder's shortest-path tree, to each router for which the
holder is one of the 64 nearest caches and is nearer than the custodian, by at most 64 faces of
any router. Changes wait in a queue per interface. The operator's budget, `adverts` packets for
each request made, goes to the waiting interfaces in turn, so advert traffic follows the request
rate.

A belief in a copy that has gone costs detours and memory, and ignorance of a copy costs little.
So a long queue takes only removals, and once a removal may have been lost, beliefs expire.
"""

from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from icnsim.compiled import header, native, number, record, table
from icnsim.compiled.vectors import lowest_bit, without_lowest_bit
from icnsim.engine.actions import new_message, send_message
from icnsim.engine.entries import acquire, expect, expect_interest, hold, release
from icnsim.engine.routes import custodian_of, route
from icnsim.engine.state import DATA, LOCAL, NONE, State
from icnsim.engine.store import set_cost
from icnsim.errors import InputError
from icnsim.names import Options
from icnsim.policies.learned.q_routing import Learner
from icnsim.policies.learned.thrift import ThriftyQRouting

if TYPE_CHECKING:
    from icnsim.engine.network import Network

NEAREST = 64  # One bit each, in a router's entry for a content.
BATCH = 64
BACKLOG = 256
ROUND = 10  # A round of repeats takes this many requests for each content that caches hold.
CHANGE_BYTES = 12  # A holder, a name's hash and a flag.
CHANGE = record(holder="i4", content="i4", added="?")


class AdvertOptions(Options):
    epsilon: float = Field(0.0, ge=0, le=1)  # Adverts show what exploring would look for.
    adverts: float = Field(1.0, gt=0, le=2)  # The most packets per request.


class Cooperation(Learner):
    """Adds adverts to a learner, which still routes the contents that have no known copy."""

    uses_waypoints = True
    message_kind = "advert"

    nearest = table(np.int32, ndim=2)  # Each router's nearest caches, in order.
    bits = table(np.int8, ndim=2)  # A holder's place in that order, or NONE.
    # The faces by which each router passes on the changes of each holder, and last its own.
    branches = table(np.int32)
    branch_starts = table(np.int64)
    holders = table(record(believed="i8", confirmed="i8"), per="entry")
    outboxes = table(record(start="i8", end="i8"), per="face")
    backlogs = table(CHANGE, ndim=2)
    batches = table(CHANGE, ndim=2, per="packet")
    batch_sizes = table(np.int32, per="packet")
    copy_behind = header(float)  # The round trip from Data to the last copy that it has left.
    passing = number(int)  # The Data in hand, counted from 1.
    members = table(np.bool_, per="node")
    renumbered = table(np.int8, ndim=2)  # For each router's old bits, the new.
    turns = table(np.int32, per="face")  # A ring of the faces that have changes to send.
    first_turn = number(int)
    end_turn = number(int)
    budget = number(float)
    credit = number(float)
    lossy = number(bool)  # A removal may have gone astray, or been dropped from a backlog.
    round_requests = number(int)
    rounds = number(int)
    sweep = number(int)

    def attach(self, network: Network, nodes: list[int]) -> None:
        super().attach(network, nodes)
        net = network.net
        if any(isinstance(p, Cooperation) for p in network.policies.get("forwarding", {}).values()):
            raise InputError("cooperating routers must all use the same forwarding and options")
        self.budget, self.members[nodes] = self.options.adverts, True
        self.round_requests = max(ROUND * net.nodes["slots"][nodes].sum(), 1000)
        self.backlogs = np.zeros((len(net.faces), BACKLOG), CHANGE)
        self.batches = np.zeros((len(net.packets), BATCH), CHANGE)
        self._find_nearest(network, nodes)

        def follow_routes() -> None:
            before, self.lossy = self.nearest, True
            self._find_nearest(network, nodes)
            bits = np.take_along_axis(self.bits, before, axis=1)
            self.renumbered = np.where(before == NONE, NONE, bits)
            native(type(self).renumber, type(self))(self, net)

        network.on_reroute.append(follow_routes)

    def _find_nearest(self, network: Network, nodes: list[int]) -> None:
        net, caches = network.net, np.intersect1d(network.caches, nodes)
        rows = net.route_rows[caches]
        self.nearest = np.full((len(net.nodes), NEAREST), NONE)
        self.bits = np.full((len(net.nodes), len(net.nodes)), NONE, np.int8)
        for node in nodes:
            order = caches[np.argsort(net.routes["distance"][rows, node], kind="stable")]
            order = order[order != node][:NEAREST]
            self.nearest[node, : len(order)] = order
            self.bits[node, order] = np.arange(len(order))
        self._find_branches(net)

    def _find_branches(self, net: State) -> None:
        """A hub tells only its nearest listeners. Among equals, each holder starts at another."""
        listeners, places = np.nonzero(np.asarray(self.nearest) != NONE)
        holders = self.nearest[listeners, places]
        ways = net.routes["face"][net.route_rows[holders], listeners]
        faces = net.faces["reverse"][ways]
        nodes = net.faces["node"][faces]
        bits = np.where(nodes == holders, NEAREST, self.bits[nodes, holders])
        keys, turns = nodes * (NEAREST + 1) + bits, (listeners + NEAREST * holders) % len(net.nodes)
        order = np.lexsort((turns, net.faces["round_trip"][faces], keys))
        order = order[((ways != NONE) & (bits != NONE))[order]]
        order = order[np.arange(len(order)) - np.searchsorted(keys[order], keys[order]) < NEAREST]
        self.branches, count = faces[order], len(net.nodes) * (NEAREST + 1)
        self.branch_starts = np.searchsorted(keys[order], range(count + 1))

    def renumber(self, net: State) -> None:
        for entry in range(len(net.entries)):
            holders, node = self.holders[entry], net.entries[entry].node
            if holders.believed:
                holders.confirmed = self.in_new_order(node, holders.confirmed)
                self.believe(net, entry, self.in_new_order(node, holders.believed))

    def in_new_order(self, node: int, holders: int) -> int:
        renumbered = 0
        while holders:
            bit = self.renumbered[node, lowest_bit(holders)]
            renumbered |= 0 if bit == NONE else 1 << bit
            holders = without_lowest_bit(holders)
        return renumbered

    def nearest_holder(self, net: State, entry: int, not_by: int) -> int:
        """The nearest known holder that is nearer than the custodian and not behind a face."""
        row, holders = net.entries[entry], self.holders[entry].believed
        limit = route(net, row.node, custodian_of(net, row.content)).distance
        while holders:
            holder = self.nearest[row.node, lowest_bit(holders)]
            way = route(net, row.node, holder)
            if way.face != not_by and way.distance < limit:
                return holder
            holders = without_lowest_bit(holders)
        return NONE

    def choose_waypoint(self, net: State, entry: int, packet: int) -> int:
        return self.nearest_holder(net, entry, net.packets[packet].face)

    def publish(self, net: State, entry: int, q: float) -> None:
        """The cost of doing without this router's copy."""
        row, holder = net.entries[entry], self.nearest_holder(net, entry, LOCAL)
        if holder != NONE:
            q = 2 * route(net, row.node, holder).distance
        else:
            q = max(q, 2 * route(net, row.node, custodian_of(net, row.content)).distance)
        if q != net.costs[entry].q and q < np.inf:
            set_cost(net, entry, q)

    def on_outcome(self, net: State, entry: int, packet: int, delay: float) -> None:
        self.take_outcome(net, entry, packet, delay)
        data = net.packets[packet]
        if data.kind == DATA:
            self.copy_behind[packet] += net.faces[data.face].round_trip
            # Data is ahead of the adverts about it. Unless it counts, neighbours admit together.
            if self.copy_behind[packet] < net.costs[entry].q:
                set_cost(net, entry, self.copy_behind[packet])

    def on_data(self, net: State, packet: int, pit: int) -> None:
        self.passing = 1 + packet

    def on_change(self, net: State, entry: int) -> None:
        row = net.entries[entry]
        if row.cached and self.passing:
            data = net.packets[self.passing - 1]
            if data.kind == DATA and data.node == row.node and data.content == row.content:
                self.copy_behind[self.passing - 1] = 0.0
        self.flood(net, row.node, row.node, row.content, row.cached)

    def on_message(self, net: State, packet: int) -> None:
        node = net.packets[packet].node
        for index in range(self.batch_sizes[packet]):
            expect(net, node, self.batches[packet, index].content)
        for index in range(self.batch_sizes[packet]):
            if index + 4 < self.batch_sizes[packet]:
                expect_interest(net, node, self.batches[packet, index + 4].content)
            change = self.batches[packet, index]
            if self.bits[node, change.holder] == NONE:  # Routes have changed since it was sent.
                continue
            entry = acquire(net, node, change.content)
            holders, bit = self.holders[entry], 1 << self.bits[node, change.holder]
            if change.added or holders.believed & bit:  # Else nobody beyond has heard of it.
                self.flood(net, node, change.holder, change.content, change.added)
            holders.confirmed |= bit
            self.believe(
                net, entry, holders.believed | bit if change.added else holders.believed & ~bit
            )
            release(net, entry)

    def believe(self, net: State, entry: int, holders: int) -> None:
        """An entry is kept while it knows of a holder."""
        before, self.holders[entry].believed = self.holders[entry].believed, holders
        if net.entries[entry].cached:
            self.publish(net, entry, 0.0)
        if holders and not before:
            hold(net, entry)
        elif before and not holders:
            release(net, entry)

    def flood(self, net: State, node: int, holder: int, content: int, added: bool) -> None:
        custodian = custodian_of(net, content)
        key = node * (NEAREST + 1) + (NEAREST if node == holder else self.bits[node, holder])
        for face in self.branches[self.branch_starts[key] : self.branch_starts[key + 1]]:
            peer = net.faces[face].peer
            if route(net, peer, holder).distance < route(net, peer, custodian).distance:
                self.post(face, holder, content, added)

    def post(self, face: int, holder: int, content: int, added: bool) -> None:
        outbox = self.outboxes[face]
        if outbox.start == outbox.end:
            self.take_turn(face)
        elif added and outbox.end - outbox.start >= BATCH:
            return
        elif outbox.end - outbox.start == BACKLOG:
            outbox.start += 1
            self.lossy = True
        change = self.backlogs[face, outbox.end % BACKLOG]
        change.holder, change.content, change.added = holder, content, added
        outbox.end += 1

    def take_turn(self, face: int) -> None:
        self.turns[self.end_turn % len(self.turns)] = face
        self.end_turn += 1

    def on_interest(self, net: State, entry: int, packet: int) -> None:
        """Each client's Interest earns the network its adverts."""
        if net.packets[packet].face != LOCAL:
            return
        if self.lossy or net.messages_lost[self.message_channel]:
            self.repeat(net)
        self.credit = self.credit % 1 + self.budget
        for _ in range(min(int(self.credit), self.end_turn - self.first_turn)):
            self.first_turn += 1
            self.send_batch(net, self.turns[(self.first_turn - 1) % len(self.turns)])

    def repeat(self, net: State) -> None:
        """Go round all entries and advertise the cached ones again.

        Every third round forgets the holders that nothing has confirmed since the last such.
        """
        for _ in range(1 + len(net.entries) // self.round_requests):
            self.sweep = (self.sweep + 1) % len(net.entries)
            self.rounds += self.sweep == 0
            row, holders = net.entries[self.sweep], self.holders[self.sweep]
            if not self.members[row.node]:
                continue
            if row.cached:
                self.flood(net, row.node, row.node, row.content, True)
            if self.rounds % 3 == 2:
                believed, holders.confirmed = holders.believed & holders.confirmed, 0
                self.believe(net, self.sweep, believed)

    def send_batch(self, net: State, face: int) -> None:
        outbox = self.outboxes[face]
        count = min(outbox.end - outbox.start, BATCH)
        packet = new_message(net, self.message_channel, net.header_bytes + count * CHANGE_BYTES)
        self.batch_sizes[packet] = count
        for index in range(count):
            self.batches[packet, index] = self.backlogs[face, (outbox.start + index) % BACKLOG]
        outbox.start += count
        if outbox.start < outbox.end:
            self.take_turn(face)
        send_message(net, packet, face)


class CoopQRouting(Cooperation, ThriftyQRouting):
    class Options(AdvertOptions, ThriftyQRouting.Options):
        pass
