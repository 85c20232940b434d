"""The strategies best-route and multicast of NFD 0.7, the forwarder in ndnSIM 2.8."""

from typing import TYPE_CHECKING

import networkx as nx
import numpy as np

from icnsim.compiled import Record, record, table
from icnsim.compiled.vectors import scramble
from icnsim.engine.forwarding import send_interest
from icnsim.engine.packets import free_packet
from icnsim.engine.pit import find_out, stop_waiting
from icnsim.engine.policy import CompiledForwarding
from icnsim.engine.router import refuse
from icnsim.engine.routes import route
from icnsim.engine.state import LOCAL, NONE, State

if TYPE_CHECKING:
    from icnsim.engine.network import Network

FIRST_INTERVAL_S, MOST_INTERVAL_S = 0.010, 0.250
DEAD_NONCES = 2**18
HOP_LIMIT = 255


class BestRoute(CompiledForwarding):
    """The shortest path. A second Interest is sent too, if the last one is an interval old.

    The interval starts at 10 ms, and doubles each time up to 250 ms.
    """

    measures = False
    intervals = table(record(entry="i8", seconds="f8"), per="pit")

    def forward_again(self, net: State, pit: int, packet: int) -> int:
        pending, interval = net.pits[pit], self.intervals[pit]
        if interval.entry != 1 + pending.nonce:
            interval.entry, interval.seconds = 1 + pending.nonce, FIRST_INTERVAL_S
        if net.now - pending.sent < interval.seconds:
            return 0
        interval.seconds = min(2 * interval.seconds, MOST_INTERVAL_S)
        return 1


class Multicast(CompiledForwarding):
    """To each neighbour that reaches the custodian without coming back through this router.

    Each upstream has an interval as in best-route. An Interest that comes round again is known by
    its nonce, and gets a Nack.
    """

    measures, guards_loops = False, True
    blocks = table(np.int32, per="face")  # Its link's biconnected component.
    intervals = table(np.float64, per="pit")  # Per out-record.
    sent_nonces = table(np.int64)  # A hash table that forgets by overwriting.

    def attach(self, network: Network, nodes: list[int]) -> None:
        self.sent_nonces = np.full(DEAD_NONCES, NONE)
        faces = network.net.faces

        def find_blocks() -> None:
            ends = zip(faces["node"].tolist(), faces["peer"].tolist(), strict=True)
            face_of = {pair: face for face, pair in enumerate(ends) if faces["up"][face]}
            for block, links in enumerate(nx.biconnected_component_edges(nx.Graph(list(face_of)))):
                for u, v in links:
                    self.blocks[[face_of[u, v], face_of[v, u]]] = block

        find_blocks()
        network.on_reroute.append(find_blocks)

    def forward(self, net: State, pit: int, packet: int) -> int:
        interest, pending = net.packets[packet], net.pits[pit]
        key = ((interest.nonce << 7) + interest.retries) * len(net.nodes) + interest.node
        place = scramble(key) & (DEAD_NONCES - 1)
        if interest.face != LOCAL:
            is_dead = pending.first == NONE and self.sent_nonces[place] == key
            if is_dead or interest.hops >= HOP_LIMIT or self.is_looping(net, pit, interest):
                return 0
        self.sent_nonces[place] = key
        router, accepted = net.nodes[interest.node], False
        block = self.blocks[route(net, interest.node, interest.custodian).face]
        for face in range(router.first_face, router.end_face):
            if self.blocks[face] != block or not net.faces[face].up:
                continue
            out = find_out(net, pit, face)
            if out != NONE and net.now - net.outs[out].sent < self.intervals[out]:
                accepted = True
            elif face != interest.face:
                interval = FIRST_INTERVAL_S if out == NONE else 2 * self.intervals[out]
                send_interest(net, pit, packet, face)
                self.intervals[find_out(net, pit, face)] = min(interval, MOST_INTERVAL_S)
                accepted = True
        return accepted

    def is_looping(self, net: State, pit: int, interest: Record) -> bool:
        """Its nonce is in a record, and not in the in-record of its own face."""
        pending, seen = net.pits[pit], False
        waiter, out = pending.first, pending.out
        while waiter != NONE:
            if net.packets[waiter].face == LOCAL:
                waiter = pending.last  # Clients share a face, which keeps the latest nonce.
            if self.is_same(net.packets[waiter], interest):
                if net.packets[waiter].face == interest.face:
                    return False
                seen = True
            waiter = net.ins[waiter].next
        while out != NONE:
            seen |= self.is_same(net.outs[out], interest)
            out = net.outs[out].next
        return seen

    def is_same(self, one: Record, other: Record) -> bool:
        return one.nonce == other.nonce and one.retries == other.retries

    def waiter_at(self, net: State, pit: int, face: int) -> int:
        waiter = net.pits[pit].first
        while waiter != NONE and net.packets[waiter].face != LOCAL:
            if net.packets[waiter].face == face:
                return waiter
            waiter = net.ins[waiter].next
        return NONE

    def on_nack(self, net: State, pit: int) -> None:
        """If the one upstream that is left waits for this router too, tell it not to."""
        out, left, face = net.pits[pit].out, 0, NONE
        while out != NONE:
            if not net.outs[out].refused:
                left, face = left + 1, net.outs[out].face
            out = net.outs[out].next
        waiter = self.waiter_at(net, pit, face)
        if left == 1 and waiter != NONE:
            stop_waiting(net, waiter)
            refuse(net, waiter)

    def on_data(self, net: State, packet: int, pit: int) -> None:
        """Data does not go back by the face that it came in by."""
        if pit == NONE or net.pits[pit].first == net.pits[pit].last:
            return
        waiter = self.waiter_at(net, pit, net.packets[packet].face)
        if waiter != NONE:
            stop_waiting(net, waiter)
            free_packet(net, waiter)
