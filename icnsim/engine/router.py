"""What a router does with Interests, Data and Acks."""

from icnsim.compiled import Record, ask, compiled, prefetch_row, seldom, tell
from icnsim.engine.calendar import cancel_alarm
from icnsim.engine.entries import acquire, find, release, remember
from icnsim.engine.forwarding import forward, forward_anew, goes_again, next_waypoint
from icnsim.engine.interface import lose, send
from icnsim.engine.packets import copy_headers, copy_packet, free_packet
from icnsim.engine.pit import UNSENT, close_pit, find_pit, open_pit, wait, wait_first
from icnsim.engine.requests import conclude
from icnsim.engine.routes import is_at, route
from icnsim.engine.state import (
    ACK,
    AGGREGATED,
    CACHE_HIT,
    CUSTODIAN_HIT,
    DATA,
    FAILED,
    LOCAL,
    NACK,
    NONE,
    PREFETCH,
    PUSH,
    State,
)
from icnsim.engine.store import can_answer, keep, look_up


@compiled
def on_interest(net: State, packet: int) -> None:
    interest = net.packets[packet]
    router, hooks = net.nodes[interest.node], net.hooks[interest.node]
    # The first test is all that most Interests need.
    could_be = interest.custodian == interest.node or interest.custodian >= len(net.nodes)
    if could_be and is_at(net, interest.node, interest.custodian):
        answer(net, packet, NONE)
        return
    entry = acquire(net, interest.node, interest.content)
    if router.memory > 0:
        remember(net, entry)
    looks = router.capacity > 0
    if interest.purpose == PREFETCH and interest.face == LOCAL:
        looks, found = False, net.entries[entry].cached  # It is no demand at its own router.
    else:
        if hooks.on_interest:
            tell(hooks.on_interest, net, entry, packet)
        if looks and hooks.looks_up:
            looks = ask(hooks.looks_up, net, packet) != 0
        found = looks and look_up(net, entry, interest)
    if found:
        answer(net, packet, entry)
    else:
        on_miss(net, entry, packet, looks)
    release(net, entry)


@compiled
def on_miss(net: State, entry: int, packet: int, looked_up: bool) -> None:
    interest = net.packets[packet]
    if not net.entries[entry].cached:
        net.entries[entry].size = interest.size
    waypoint = next_waypoint(net, entry, packet)
    target = interest.custodian if waypoint == NONE else waypoint
    face = route(net, interest.node, target).face
    if interest.receiver != NONE and interest.face != LOCAL:
        interest.waypoint = waypoint
        pass_on(net, packet, target)
        return
    if face == NONE:
        refuse(net, packet)
        return
    pit = find_pit(net, entry, waypoint, interest.size)
    if pit != NONE:
        on_pending(net, pit, packet, looked_up)
        return
    pit = open_pit(net, entry, waypoint, interest)
    note_wishes(net.pits[pit], interest, looked_up)
    if not forward(net, pit, packet, face):
        refuse(net, packet)
        close_pit(net, pit)
        return
    if net.measures and interest.wants_ack:
        acknowledge(net, packet, net.costs[entry].q)
    wait_first(net, pit, packet)


@seldom
def on_pending(net: State, pit: int, packet: int, looked_up: bool) -> None:
    """An Interest has met an entry that is open already."""
    interest, pending = net.packets[packet], net.pits[pit]
    note_wishes(pending, interest, looked_up)
    goes = pending.budget == UNSENT or goes_again(net, pit, packet)
    if goes and not forward_anew(net, pit, packet):
        refuse(net, packet)
        return
    if interest.wants_ack:
        acknowledge(net, packet, net.costs[pending.entry].q)
    wait(net, pit, packet)


@compiled
def note_wishes(pending: Record, interest: Record, looked_up: bool) -> None:
    """Data is offered to the cache for the sake of an Interest that looked in it, or a prefetch."""
    if looked_up and not pending.looked_up:
        pending.looked_up, pending.caches = True, interest.caches
    if interest.purpose == PREFETCH and interest.face == LOCAL:
        pending.prefetched = True


@seldom
def pass_on(net: State, packet: int, target: int) -> None:
    """Send a packet that has a `receiver` one hop towards a target. It leaves no PIT entry."""
    header = net.packets[packet]
    face = route(net, header.node, target).face
    if face == NONE:
        lose(net, packet)
    else:
        header.caches += net.nodes[header.node].capacity > 0
        send(net, packet, face)


@seldom
def acknowledge(net: State, interest: int, q: float) -> None:
    packet = copy_packet(net, interest)
    net.packets[packet].kind, net.ack_qs[packet] = ACK, q
    send(net, packet, net.packets[interest].face)


@compiled
def answer(net: State, packet: int, entry: int) -> None:
    """Turn an Interest round as Data, from a cached entry or else as its custodian."""
    data = net.packets[packet]
    if net.measures and data.wants_ack:
        acknowledge(net, packet, 0.0)
    data.source, data.from_custodian, data.hops, data.caches = data.node, entry == NONE, 0, 0
    if entry == NONE and data.request >= net.warmup:
        net.custodian_bytes += data.size
    if len(net.lacking_bytes) and entry != NONE and net.entries[entry].size < data.size:
        complete_copy(net, packet, entry)
    if data.face == LOCAL:
        conclude(net, packet, CUSTODIAN_HIT if entry == NONE else CACHE_HIT)
        return
    data.kind = DATA
    if len(net.fresh_until):
        net.fresh_until[packet] = net.now + net.ttl if entry == NONE else net.freshness[entry].until
    if data.receiver == NONE:
        send(net, packet, data.face)
    else:
        on_direct_data(net, packet)


@seldom
def complete_copy(net: State, packet: int, entry: int) -> None:
    """A cache of objects hits whatever the size, but what it lacks counts as the custodian's."""
    data, row = net.packets[packet], net.entries[entry]
    net.lacking_bytes[packet], row.size = data.size - row.size, data.size
    net.custodian_bytes += net.lacking_bytes[packet] * (data.request >= net.warmup)


@seldom
def refuse(net: State, packet: int) -> None:
    """Turn an Interest round as a Nack."""
    nack = net.packets[packet]
    if nack.face == LOCAL:
        conclude(net, packet, FAILED)
    else:
        nack.kind = NACK
        send(net, packet, nack.face)


@compiled
def on_data(net: State, packet: int) -> None:
    data = net.packets[packet]
    if data.receiver != NONE:
        on_direct_data(net, packet)
        return
    pit = data.token
    entry = net.pits[pit].entry
    if not is_answered_by(net, pit, data):
        entry = find(net, data.node, data.content)
        pit = find_pit(net, entry, data.waypoint, data.size)
    if net.measures and entry != NONE:  # Late Data counts too, or a slow way would never be known.
        measure(net, entry, packet)
    if pit == NONE:
        net.unsolicited_data += data.request >= net.warmup
    else:
        if net.hooks[data.node].on_data:
            tell(net.hooks[data.node].on_data, net, packet, pit)
        deliver(net, pit, packet)
    free_packet(net, packet)


@compiled
def is_answered_by(net: State, pit: int, data: Record) -> bool:
    """Whether a row, which may have been used again since, is still the Data's PIT entry."""
    pending = net.pits[pit]
    row = net.entries[pending.entry]
    same = (row.node == data.node) & (row.content == data.content) & pending.is_open
    return same & (pending.waypoint == data.waypoint) & (pending.size == data.size)


@seldom
def on_direct_data(net: State, packet: int) -> None:
    """Data that takes the shortest path to its receiver, and ends every wait for it there."""
    data = net.packets[packet]
    if net.hooks[data.node].on_data:
        tell(net.hooks[data.node].on_data, net, packet, NONE)
    if data.node != data.receiver:
        pass_on(net, packet, data.receiver)
        return
    entry = acquire(net, data.node, data.content)
    pit = net.entries[entry].pit
    if data.purpose == PUSH:
        keep(net, entry, packet)
    elif pit == NONE:
        net.unsolicited_data += data.request >= net.warmup
    elif net.measures and data.hops > 0:
        measure(net, entry, packet)
    while pit != NONE:
        sibling = net.pits[pit].sibling
        if net.pits[pit].size <= data.size:
            deliver(net, pit, packet)
        pit = sibling
    release(net, entry)
    free_packet(net, packet)


@compiled
def deliver(net: State, pit: int, packet: int) -> None:
    data, pending = net.packets[packet], net.pits[pit]
    row, admit = net.entries[pending.entry], net.hooks[data.node].admit
    wanted = pending.looked_up and not can_answer(net, row, data.size)
    if wanted and admit and not pending.prefetched:
        wanted = ask(admit, net, packet, pit) != 0
    if wanted or pending.prefetched:
        keep(net, pending.entry, packet)
    waiter = pending.first
    while waiter != NONE:
        after = net.ins[waiter].next
        if after != NONE:
            prefetch_row(net.packets, after)
        satisfy(net, waiter, packet)
        waiter = after
    close_pit(net, pit)


@compiled
def measure(net: State, entry: int, packet: int) -> None:
    """Learn from the time that Data took. Without a learner, Q is the last such time."""
    node, delay = net.entries[entry].node, net.now - net.packets[packet].sent
    net.costs[entry].delay = delay
    if not net.nodes[node].learns:
        net.costs[entry].q = delay
    if net.hooks[node].on_outcome:
        tell(net.hooks[node].on_outcome, net, entry, packet, delay)


@compiled
def satisfy(net: State, packet: int, by: int) -> None:
    waiter, data = net.packets[packet], net.packets[by]
    cancel_alarm(net, packet)
    copy_headers(net, by, packet)
    waiter.source, waiter.from_custodian, waiter.hops = data.source, data.from_custodian, data.hops
    if waiter.face == LOCAL:
        fetched = CUSTODIAN_HIT if data.from_custodian else CACHE_HIT
        conclude(net, packet, fetched if waiter.nonce == data.nonce else AGGREGATED)
        return
    waiter.kind, waiter.request, waiter.nonce = DATA, data.request, data.nonce
    waiter.caches = data.caches + (net.nodes[data.node].capacity > 0)
    send(net, packet, waiter.face)


@compiled
def on_ack(net: State, packet: int) -> None:
    ack = net.packets[packet]
    entry, hook = find(net, ack.node, ack.content), net.hooks[ack.node].on_outcome
    if entry != NONE and hook:
        tell(hook, net, entry, packet, net.now - ack.sent + net.ack_qs[packet])
    free_packet(net, packet)
