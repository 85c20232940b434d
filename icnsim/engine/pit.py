"""The Pending Interest Table.

A router keeps one PIT entry per content, waypoint and size. So an Interest can cross it on the way
to a waypoint and again after, and is never answered by a smaller version.

The in-records, or waiters, are the Interests themselves, each of which later turns round as Data
or a Nack: first those from neighbours, then the clients' in order of arrival. An out-record tells
of the last Interest sent by one face.
"""

from icnsim.compiled import Record, compiled, seldom, tell
from icnsim.engine.calendar import cancel_alarm, set_alarm
from icnsim.engine.entries import hold, release
from icnsim.engine.packets import copy_packet, free_packet
from icnsim.engine.state import CHUNK, DETOURS, EXPIRY, LOCAL, LOSS, NONE, State

UNSENT = DETOURS + 1  # The budget of an entry that no Interest may wait behind.
SLACK_S = 0.001


@compiled
def new_row(net: State) -> int:
    net.pit_rows_used += 1
    return net.spare_pits[net.pit_rows_used - 1]


@compiled
def free_row(net: State, row: int) -> None:
    net.pit_rows_used -= 1
    net.spare_pits[net.pit_rows_used] = row


@compiled
def find_pit(net: State, entry: int, waypoint: int, size: int) -> int:
    pit = NONE if entry == NONE else net.entries[entry].pit
    while pit != NONE and ((net.pits[pit].waypoint != waypoint) | (net.pits[pit].size != size)):
        pit = net.pits[pit].sibling
    return pit


@compiled
def open_pit(net: State, entry: int, waypoint: int, interest: Record) -> int:
    pit = new_row(net)
    net.pits_used += 1
    pending, row = net.pits[pit], net.entries[entry]
    pending.entry, pending.waypoint, pending.sibling, row.pit = entry, waypoint, row.pit, pit
    pending.first, pending.out, pending.budget = NONE, NONE, UNSENT
    pending.looked_up = pending.prefetched = pending.lost = False
    pending.size, pending.request, pending.nonce = interest.size, interest.request, interest.nonce
    pending.opened, pending.is_open = net.now, True
    hold(net, entry)
    router, tally = net.nodes[row.node], net.tallies[row.node]
    router.pending += 1
    if interest.request >= net.warmup:
        tally.pit_peak = max(tally.pit_peak, router.pending)
    return pit


@compiled
def close_pit(net: State, pit: int) -> None:
    pending = net.pits[pit]
    row = net.entries[pending.entry]
    if pending.out != pit:
        clear_outs(net, pit)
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
    net.pits_used -= 1
    pending.is_open = False
    free_row(net, pit)
    release(net, pending.entry)


@compiled
def wait_first(net: State, pit: int, packet: int) -> None:
    pending, record = net.pits[pit], net.ins[packet]
    record.pit, record.next, record.since = pit, NONE, net.now
    net.packets[packet].abandoned = False
    pending.first = pending.last = packet
    if net.timed:
        set_expiry(net, packet)


@compiled
def wait(net: State, pit: int, packet: int) -> None:
    """Add a further waiter. A face waits once, with its latest Interest."""
    net.ins[packet].pit, net.ins[packet].next = pit, NONE
    join_waiters(net, pit, packet)
    start_waiting(net, packet)


@compiled
def join_waiters(net: State, pit: int, packet: int) -> None:
    pending, interest = net.pits[pit], net.packets[packet]
    if interest.face == LOCAL:
        net.ins[pending.last].next, pending.last = packet, packet
        return
    net.ins[packet].next, pending.first = pending.first, packet
    waiter = net.ins[packet].next
    while waiter != NONE and net.packets[waiter].face != LOCAL:
        earlier = net.packets[waiter]
        if earlier.face == interest.face and earlier.waypoint == interest.waypoint:
            stop_waiting(net, waiter)
            free_packet(net, waiter)
            return
        waiter = net.ins[waiter].next


@compiled
def start_waiting(net: State, packet: int) -> None:
    record = net.ins[packet]
    record.since, net.packets[packet].abandoned = net.now, False
    if net.timed:
        set_expiry(net, packet)
    if net.pits[record.pit].lost:
        abandon(net, packet)


@compiled
def lifetime_on_link(net: State) -> float:
    """An Interest that may be sent again outlives its client's patience, and so meets the next."""
    return net.lifetime + SLACK_S * (net.retries > 0)


@seldom
def set_expiry(net: State, packet: int) -> None:
    lifetime = net.lifetime if net.packets[packet].face == LOCAL else lifetime_on_link(net)
    set_alarm(net, packet, EXPIRY, net.ins[packet].since + lifetime)


@seldom
def abandon(net: State, packet: int) -> None:
    """What a waiter waits for is lost, so from now on its time can run out, and that of all behind.

    Timers that start only here never fire early, and cost nothing while nothing is lost.
    """
    waiter = net.packets[packet]
    waiter.abandoned = True
    if not net.timed:
        set_expiry(net, packet)
    if waiter.face != LOCAL:
        notice, link = copy_packet(net, packet), net.faces[waiter.face]
        net.packets[notice].node, net.packets[notice].face = link.peer, link.reverse
        set_alarm(net, notice, LOSS, net.now)
    elif waiter.purpose == CHUNK:
        tell(net.on_chunk_lost, net, packet)


@seldom
def stop_waiting(net: State, packet: int) -> None:
    pending, after = net.pits[net.ins[packet].pit], net.ins[packet].next
    cancel_alarm(net, packet)
    if pending.first == packet:
        pending.first = after
        return
    before = pending.first
    while net.ins[before].next != packet:
        before = net.ins[before].next
    net.ins[before].next = after
    if pending.last == packet:
        pending.last = before


@compiled
def find_out(net: State, pit: int, face: int) -> int:
    out = net.pits[pit].out
    while out != NONE and net.outs[out].face != face:
        out = net.outs[out].next
    return out


@compiled
def record_out(net: State, pit: int, face: int, interest: Record, detour: bool) -> None:
    """The first out-record has the entry's own row."""
    pending = net.pits[pit]
    if pending.out == NONE:
        out = pending.out = pit
        net.outs[out].next = NONE
    else:
        out = add_out(net, pit, face)
    record = net.outs[out]
    record.face, record.sent, record.nonce, record.epoch = face, net.now, interest.nonce, net.epoch
    record.retries, record.lost, record.refused = interest.retries, False, False
    record.detour, pending.sent, pending.lost = detour, net.now, False


@seldom
def add_out(net: State, pit: int, face: int) -> int:
    out = find_out(net, pit, face)
    if out == NONE:
        out = new_row(net)
        net.outs[out].next, net.pits[pit].out = net.pits[pit].out, out
    return out


@seldom
def clear_outs(net: State, pit: int) -> None:
    pending = net.pits[pit]
    while pending.out != NONE:
        if pending.out != pit:
            free_row(net, pending.out)
        pending.out = net.outs[pending.out].next
