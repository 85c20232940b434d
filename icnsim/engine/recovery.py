"""What keeps requests ending when packets are lost or refused, or links fail."""

from icnsim.compiled import compiled, seldom, tell
from icnsim.engine.calendar import cancel_alarm, set_alarm
from icnsim.engine.entries import find
from icnsim.engine.forwarding import goes_again, resend
from icnsim.engine.packets import copy_headers, copy_packet, free_packet
from icnsim.engine.pit import (
    UNSENT,
    abandon,
    close_pit,
    find_out,
    find_pit,
    start_waiting,
    stop_waiting,
)
from icnsim.engine.router import refuse
from icnsim.engine.routes import heading, is_detour, route
from icnsim.engine.state import CHUNK, DETOURS, EXPIRY, LOCAL, NONE, PREFETCH, REQUEST, START, State


@seldom
def on_loss(net: State, packet: int) -> None:
    """The Interest that this router sent at the packet's time `sent` will have no answer."""
    lost = net.packets[packet]
    entry, direct = find(net, lost.node, lost.content), lost.receiver != NONE
    pit = NONE if entry == NONE else net.entries[entry].pit
    while pit != NONE:
        pending = net.pits[pit]
        out = pending.out if direct or pending.waypoint == lost.waypoint else NONE
        while out != NONE:
            record = net.outs[out]
            if record.sent == lost.sent and pending.size == lost.size:
                record.lost |= direct or record.face == lost.face
            out = record.next
        abandon_if_lost(net, pit)
        pit = pending.sibling
    free_packet(net, packet)


@seldom
def abandon_if_lost(net: State, pit: int) -> None:
    pending, out = net.pits[pit], net.pits[pit].out
    while out != NONE and (net.outs[out].lost or net.outs[out].refused):
        out = net.outs[out].next
    if out != NONE or pending.lost:
        return
    pending.lost, waiter = True, pending.first
    while waiter != NONE:
        if not net.packets[waiter].abandoned:
            abandon(net, waiter)
        waiter = net.ins[waiter].next


@seldom
def on_expiry(net: State, packet: int) -> None:
    """A waiter has had no answer for a lifetime. A client asks again or fails."""
    waiter, pit = net.packets[packet], net.ins[packet].pit
    pending, local = net.pits[pit], waiter.face == LOCAL
    if len(net.on_links) and net.on_links[waiter.content] and not waiter.abandoned:
        set_alarm(net, packet, EXPIRY, net.now + net.lifetime)
        return
    if local or (pending.first == packet and net.ins[packet].next == NONE):
        report_timeout(net, pit, packet)
    if local and waiter.purpose == REQUEST and waiter.retries < net.retries and has_route(net, pit):
        waiter.retries, waiter.budget = waiter.retries + 1, DETOURS
        net.retransmissions += waiter.request >= net.warmup
        if pending.budget == UNSENT or goes_again(net, pit, packet):
            resend(net, pit, packet)
        start_waiting(net, packet)
        return
    stop_waiting(net, packet)
    if pending.first == NONE:
        net.pit_expiries += not local and pending.request >= net.warmup
        close_pit(net, pit)
    if not local:
        free_packet(net, packet)
    elif waiter.purpose == CHUNK:
        tell(net.on_chunk_late, net, packet)
    else:
        refuse(net, packet)


@seldom
def report_timeout(net: State, pit: int, waiter: int) -> None:
    """Tell the learner, as if an answer had come after all this time by the face last asked."""
    pending, hook = net.pits[pit], net.hooks[net.packets[waiter].node].on_outcome
    if hook and pending.waypoint == NONE:
        packet = copy_packet(net, waiter)
        net.packets[packet].face, net.packets[packet].waypoint = net.outs[pending.out].face, NONE
        tell(hook, net, pending.entry, packet, min(net.now - net.ins[waiter].since, net.lifetime))
        free_packet(net, packet)


@seldom
def on_nack(net: State, packet: int) -> None:
    nack = net.packets[packet]
    pit = find_pit(net, find(net, nack.node, nack.content), nack.waypoint, nack.size)
    out = NONE if pit == NONE else find_out(net, pit, nack.face)
    if out == NONE or net.outs[out].sent != nack.sent:
        net.stale_nacks += nack.request >= net.warmup
    else:
        net.outs[out].refused = True
        is_duplicate = net.nodes[nack.node].guards_loops  # Or may be, and so no news of routes.
        recover(net, pit, net.outs[out].epoch != net.epoch and not is_duplicate)
    free_packet(net, packet)


def repair(net: State, pit: int) -> bool:
    """After a failure or recovery, send an Interest again if it left by a link that is down.

    Returns whether one of the entry's Interests is going what has become the wrong way.
    """
    pending = net.pits[pit]
    interest = net.packets[pending.first]
    target = heading(net, interest.node, pending.waypoint, interest.custodian)
    out, broken, turned = pending.out, False, False
    while out != NONE:
        record = net.outs[out]
        if not net.faces[record.face].up:
            broken, record.refused = broken or not record.refused, True
        elif not record.detour:
            turned |= is_detour(net, record.face, target)
        out = record.next
    if broken:
        recover(net, pit, True)
    return turned


@seldom
def recover(net: State, pit: int, rerouted: bool) -> None:
    """An out-record is refused. If it was the last, try a route that is new, or else give up."""
    pending, out = net.pits[pit], unrefused_out(net, pit)
    if out == NONE and rerouted and has_route(net, pit):
        net.retransmissions += pending.request >= net.warmup
        resend(net, pit, pending.first)
        out = unrefused_out(net, pit)
    elif out != NONE and net.hooks[net.entries[pending.entry].node].on_nack:
        tell(net.hooks[net.entries[pending.entry].node].on_nack, net, pit)
    if out == NONE or pending.first == NONE:
        give_up(net, pit)
    else:
        abandon_if_lost(net, pit)


@compiled
def unrefused_out(net: State, pit: int) -> int:
    out = net.pits[pit].out
    while out != NONE and net.outs[out].refused:
        out = net.outs[out].next
    return out


@compiled
def has_route(net: State, pit: int) -> bool:
    interest = net.packets[net.pits[pit].first]
    target = heading(net, interest.node, net.pits[pit].waypoint, interest.custodian)
    return route(net, interest.node, target).face != NONE


@compiled
def may_ask_again(net: State, packet: int) -> bool:
    """A client that has a route has been refused as a duplicate, or before routes changed."""
    interest = net.packets[packet]
    has_way = route(net, interest.node, interest.custodian).face != NONE
    return has_way and interest.purpose != PREFETCH and interest.retries < net.retries


@compiled
def ask_again(net: State, packet: int) -> None:
    interest = net.packets[packet]
    interest.retries, interest.budget = interest.retries + 1, DETOURS
    net.retransmissions += interest.request >= net.warmup
    copy_headers(net, NONE, packet)
    set_alarm(net, packet, START, net.now)


@seldom
def give_up(net: State, pit: int) -> None:
    waiter = net.pits[pit].first
    while waiter != NONE:
        after, face = net.ins[waiter].next, net.packets[waiter].face
        cancel_alarm(net, waiter)
        if face == LOCAL and may_ask_again(net, waiter):
            ask_again(net, waiter)
        elif face == LOCAL or net.faces[face].up:
            refuse(net, waiter)
        else:
            free_packet(net, waiter)
        waiter = after
    close_pit(net, pit)
