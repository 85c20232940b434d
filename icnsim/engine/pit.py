"""The Pending Interest Table.

A router keeps one PIT entry per content and waypoint, so an Interest can cross it on the way to a
waypoint and again after. The waiters are the Interests themselves, each of which later turns
round as Data or a Nack: first those from neighbours, then the clients' in order of arrival.
"""

from icnsim.compiled import compiled
from icnsim.engine.calendar import free_packet, set_timer
from icnsim.engine.entries import hold, release
from icnsim.engine.state import DETOURS, LOCAL, NONE, PIT_TIMER, State


@compiled
def find_pit(net: State, entry: int, waypoint: int) -> int:
    pit = NONE if entry == NONE else net.entries[entry].pit
    while pit != NONE and net.pits[pit].waypoint != waypoint:
        pit = net.pits[pit].sibling
    return pit


@compiled
def open_pit(net: State, entry: int, waypoint: int, request: int) -> int:
    pit = net.spare_pits[net.pits_used]
    net.pits_used += 1
    pending, row = net.pits[pit], net.entries[entry]
    pending.entry, pending.waypoint, pending.sibling, row.pit = entry, waypoint, row.pit, pit
    pending.first, pending.budget, pending.looked_up = NONE, DETOURS + 1, False
    pending.request, pending.opened = request, net.now
    hold(net, entry)
    router, tally = net.nodes[row.node], net.tallies[row.node]
    router.pending += 1
    if request >= net.warmup:
        tally.pit_peak = max(tally.pit_peak, router.pending)
    if net.lifetime > 0:
        set_timer(net, PIT_TIMER, row.node, pit, request, net.now + net.lifetime)
    return pit


@compiled
def wait(net: State, pit: int, packet: int) -> None:
    """Add a waiter and renew the entry. A face waits once, with its latest Interest."""
    pending, interest = net.pits[pit], net.packets[packet]
    pending.expires = net.now + net.lifetime
    interest.next = NONE
    if pending.first == NONE:
        pending.first = pending.last = packet
    elif interest.face == LOCAL:
        net.packets[pending.last].next = packet
        pending.last = packet
    else:
        waiter = pending.first
        while waiter != NONE and net.packets[waiter].face != LOCAL:
            earlier = net.packets[waiter]
            if earlier.face == interest.face and earlier.waypoint == interest.waypoint:
                earlier.sent = interest.sent
                free_packet(net, packet)
                return
            waiter = earlier.next
        interest.next, pending.first = pending.first, packet


@compiled
def stop_waiting(net: State, pit: int, packet: int) -> None:
    pending, after = net.pits[pit], net.packets[packet].next
    if pending.first == packet:
        pending.first = after
        return
    before = pending.first
    while net.packets[before].next != packet:
        before = net.packets[before].next
    net.packets[before].next = after
    if pending.last == packet:
        pending.last = before


@compiled
def close_pit(net: State, pit: int) -> None:
    pending = net.pits[pit]
    row = net.entries[pending.entry]
    if row.pit == pit:
        row.pit = pending.sibling
    else:
        before = row.pit
        while net.pits[before].sibling != pit:
            before = net.pits[before].sibling
        net.pits[before].sibling = pending.sibling
    net.nodes[row.node].pending -= 1
    if pending.request >= net.warmup:
        net.tallies[row.node].pit_s += net.now - pending.opened
    pending.request, pending.expires = NONE, 0.0
    net.pits_used -= 1
    net.spare_pits[net.pits_used] = pit
    release(net, pending.entry)
