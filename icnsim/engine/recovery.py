"""What keeps requests ending when packets are lost or links fail: timers and repair."""

from icnsim.compiled import Record, compiled, tell
from icnsim.engine.calendar import free_packet, set_timer
from icnsim.engine.pit import close_pit, stop_waiting
from icnsim.engine.router import forward, give_up, refuse
from icnsim.engine.routes import route
from icnsim.engine.state import (
    DEPARTURE,
    DETOURS,
    LOCAL,
    NONE,
    PIT_TIMER,
    REQUEST_TIMER,
    State,
)
from icnsim.engine.store import on_freshness_timer


@compiled
def on_timer(net: State, timer: Record) -> None:
    if timer.kind == REQUEST_TIMER:
        on_request_timer(net, timer.face, timer.request)
    elif timer.kind == PIT_TIMER:
        on_pit_timer(net, timer.face, timer.request)
    elif timer.kind == DEPARTURE:
        net.faces[timer.face].queued -= 1
    else:
        on_freshness_timer(net, timer.face)


@compiled
def on_request_timer(net: State, packet: int, request: int) -> None:
    """A client's request has had no answer for a lifetime: send it again, or fail it."""
    interest = net.packets[packet]
    if interest.request != request or interest.face != LOCAL:
        return
    pit = interest.source
    report_timeout(net, pit, packet)
    if interest.retries < net.retries and has_route(net, pit):
        interest.retries += 1
        net.retransmissions += request >= net.warmup
        set_timer(net, REQUEST_TIMER, interest.node, packet, request, net.now + net.lifetime)
        resend(net, pit, packet)
        return
    stop_waiting(net, pit, packet)
    refuse(net, packet)
    if net.pits[pit].first == NONE:
        close_pit(net, pit)


@compiled
def on_pit_timer(net: State, pit: int, request: int) -> None:
    """An entry lives for a lifetime after its last Interest. Its waiters are not told."""
    pending = net.pits[pit]
    if pending.request != request:
        return
    if pending.expires <= net.now and net.packets[pending.last].face == LOCAL:
        pending.expires = net.now + net.lifetime  # Its client's timer is due now, and decides.
    if pending.expires > net.now:
        set_timer(net, PIT_TIMER, net.entries[pending.entry].node, pit, request, pending.expires)
        return
    net.pit_expiries += request >= net.warmup
    report_timeout(net, pit, pending.first)
    while pending.first != NONE:
        waiter, pending.first = pending.first, net.packets[pending.first].next
        free_packet(net, waiter)
    close_pit(net, pit)


@compiled
def report_timeout(net: State, pit: int, packet: int) -> None:
    """Tell the learner, as if an answer had come by the face that was asked after a lifetime."""
    pending, waiter = net.pits[pit], net.packets[packet]
    hooks = net.hooks[waiter.node]
    if hooks.on_outcome and pending.waypoint == NONE:
        face, waypoint = waiter.face, waiter.waypoint
        waiter.face, waiter.waypoint = pending.face, NONE
        tell(hooks.on_outcome, hooks.forwarding, net, pending.entry, packet, net.lifetime)
        waiter.face, waiter.waypoint = face, waypoint


@compiled
def has_route(net: State, pit: int) -> bool:
    interest, waypoint = net.packets[net.pits[pit].first], net.pits[pit].waypoint
    if waypoint != NONE and route(net, interest.node, waypoint).face != NONE:
        return True
    return route(net, interest.node, interest.custodian).face != NONE


@compiled
def resend(net: State, pit: int, packet: int) -> None:
    net.pits[pit].expires = net.now + net.lifetime
    net.packets[packet].budget = DETOURS
    forward(net, pit, packet)


def repair(net: State, pit: int) -> None:
    """After routes change, send a pending Interest again with a full budget.

    A router that has no route gives up if the link that it asked by is down.
    Otherwise Data or a Nack is still to come by that link.
    """
    pending = net.pits[pit]
    if has_route(net, pit):
        resend(net, pit, pending.first)
    elif not net.faces[pending.face].up:
        give_up(net, pit)
