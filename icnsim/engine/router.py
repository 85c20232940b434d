"""What a router does with each kind of packet.

No request can wait for ever. An Interest waits only behind one with at most its own budget, and
each hop lowers its budget or its rank, so every chain of waits ends at a copy.
"""

from icnsim.compiled import Record, ask, compiled, tell
from icnsim.engine.calendar import free_packet, new_packet, set_timer
from icnsim.engine.entries import acquire, expect_interest, find, release, remember
from icnsim.engine.interface import send
from icnsim.engine.metrics import end_request
from icnsim.engine.pit import close_pit, find_pit, open_pit, wait
from icnsim.engine.routes import is_detour, is_eligible, route
from icnsim.engine.state import (
    ACK,
    AGGREGATED,
    CACHE_HIT,
    CUSTODIAN_HIT,
    DATA,
    DETOURS,
    FAILED,
    LOCAL,
    NACK,
    NONE,
    REQUEST_TIMER,
    State,
)
from icnsim.engine.store import look_up, store
from icnsim.errors import PolicyError


@compiled
def on_interest(net: State, packet: int) -> None:
    interest = net.packets[packet]
    router, hooks = net.nodes[interest.node], net.hooks[interest.node]
    if interest.node == interest.custodian and router.up:
        answer(net, packet)
        return
    entry = acquire(net, interest.node, interest.content)
    if router.memory > 0:
        remember(net, entry)
    looks = router.capacity > 0
    if looks and hooks.looks_up:
        looks = ask(hooks.looks_up, hooks.admission, net, packet) != 0
    if looks and look_up(net, entry, interest.request):
        answer(net, packet)
    else:
        on_miss(net, entry, packet, looks)
    release(net, entry)


@compiled
def on_miss(net: State, entry: int, packet: int, looked_up: bool) -> None:
    interest = net.packets[packet]
    if not net.entries[entry].cached:
        net.entries[entry].size = interest.size
    waypoint = next_waypoint(net, entry, packet)
    if waypoint == NONE and route(net, interest.node, interest.custodian).face == NONE:
        refuse(net, packet)
        return
    pit = find_pit(net, entry, waypoint)
    if interest.face == LOCAL and net.lifetime > 0:
        due = net.now + net.lifetime
        set_timer(net, REQUEST_TIMER, interest.node, packet, interest.request, due)
    if pit == NONE:
        pit = open_pit(net, entry, waypoint, interest.request)
    pending = net.pits[pit]
    if looked_up and not pending.looked_up:
        pending.looked_up, pending.caches, pending.tag = True, interest.caches, interest.tag
    if interest.budget < pending.budget <= DETOURS and waypoint == NONE:
        interest.budget = 0  # It has probably come round in a circle, and would go round again.
    if interest.budget < pending.budget or interest.retries > 0:
        forward(net, pit, packet)
    if interest.wants_ack:
        acknowledge(net, interest, net.costs[entry].q)
    interest.source = pit  # For its timer.
    wait(net, pit, packet)


@compiled
def next_waypoint(net: State, entry: int, packet: int) -> int:
    """The waypoint that the Interest heads for from here, or NONE for the custodian."""
    interest = net.packets[packet]
    node, waypoint = interest.node, interest.waypoint
    if waypoint != NONE and route(net, node, waypoint).face != NONE:
        return waypoint
    hooks = net.hooks[node]
    if not hooks.choose_waypoint or interest.budget == 0:
        return NONE
    waypoint = ask(hooks.choose_waypoint, hooks.forwarding, net, entry, packet)
    if waypoint == NONE:
        return NONE
    if not 0 <= waypoint < len(net.nodes) or net.nodes[waypoint].route_row == NONE:
        raise PolicyError("choose_waypoint must return a node, from a policy that uses_waypoints")
    if route(net, node, waypoint).face == NONE:
        return NONE
    interest.budget -= interest.face != LOCAL  # Changing course on the way is a detour.
    return waypoint


@compiled
def forward(net: State, pit: int, packet: int) -> None:
    """Send a copy of a waiting Interest upstream."""
    interest, pending = net.packets[packet], net.pits[pit]
    router, hooks = net.nodes[interest.node], net.hooks[interest.node]
    budget = pending.budget = interest.budget
    target = pending.waypoint
    if target == NONE or route(net, interest.node, target).face == NONE:
        target = interest.custodian
    face = route(net, interest.node, target).face
    if hooks.choose_face and pending.waypoint == NONE:
        face = ask(hooks.choose_face, hooks.forwarding, net, pending.entry, packet)
        if not (router.first_face <= face < router.end_face and is_eligible(net, interest, face)):
            raise PolicyError("choose_face must return one of the eligible faces")
        budget -= is_detour(net, face, target)
    pending.face = face
    expect_interest(net, net.faces[face].peer, interest.content)
    copy = new_packet(net)
    net.packets[copy] = interest
    onward = net.packets[copy]
    onward.budget, onward.waypoint, onward.sent = budget, pending.waypoint, net.now
    onward.wants_ack = router.learns and pending.waypoint == NONE
    onward.caches += router.capacity > 0
    send(net, copy, face)


@compiled
def acknowledge(net: State, interest: Record, q: float) -> None:
    packet = new_packet(net)
    net.packets[packet] = interest
    net.packets[packet].kind, net.packets[packet].q = ACK, q
    send(net, packet, interest.face)


@compiled
def answer(net: State, packet: int) -> None:
    """Turn an Interest round as Data."""
    data = net.packets[packet]
    if data.wants_ack:
        acknowledge(net, data, 0.0)
    if data.face == LOCAL:
        outcome = CUSTODIAN_HIT if data.node == data.custodian else CACHE_HIT
        end_request(net, data, outcome, data.node, 0)
        free_packet(net, packet)
        return
    data.kind, data.source, data.hops, data.caches = DATA, data.node, 1, 0
    data.tag = data.q = 0.0
    send(net, packet, data.face)


@compiled
def refuse(net: State, packet: int) -> None:
    """Turn an Interest round as a Nack."""
    nack = net.packets[packet]
    if nack.face == LOCAL:
        end_request(net, nack, FAILED, NONE, 0)
        free_packet(net, packet)
    else:
        nack.kind = NACK
        send(net, packet, nack.face)


@compiled
def on_data(net: State, packet: int) -> None:
    data = net.packets[packet]
    entry = find(net, data.node, data.content)
    if net.measures and entry != NONE:  # Late Data counts too, or a slow way would never be known.
        data.q += 2 * net.faces[data.face].delay
        measure(net, entry, packet, net.now - data.sent)
    pit = find_pit(net, entry, data.waypoint)
    if pit == NONE:
        net.unsolicited_data += data.request >= net.warmup
        return
    hooks = net.hooks[data.node]
    wanted = net.pits[pit].looked_up and not net.entries[entry].cached
    if wanted and hooks.admit:
        wanted = ask(hooks.admit, hooks.admission, net, packet, pit) != 0
    if wanted and store(net, entry):
        net.tallies[data.node].insertions += data.request >= net.warmup
        data.q = 0.0
    data.caches += net.nodes[data.node].capacity > 0
    waiter = net.pits[pit].first
    while waiter != NONE:
        after = net.packets[waiter].next
        satisfy(net, waiter, data)
        waiter = after
    close_pit(net, pit)


@compiled
def measure(net: State, entry: int, packet: int, delay: float) -> None:
    """Learn from the time that Data took. Without a learner, Q is the last such time."""
    hooks = net.hooks[net.entries[entry].node]
    net.costs[entry].delay = delay
    if not net.nodes[net.entries[entry].node].learns:
        net.costs[entry].q = delay
    if hooks.on_outcome:
        tell(hooks.on_outcome, hooks.forwarding, net, entry, packet, delay)


@compiled
def satisfy(net: State, packet: int, data: Record) -> None:
    waiter = net.packets[packet]
    if waiter.face == LOCAL:
        fetched = CUSTODIAN_HIT if data.source == data.custodian else CACHE_HIT
        outcome = fetched if waiter.request == data.request else AGGREGATED
        end_request(net, waiter, outcome, data.source, data.hops)
        free_packet(net, packet)
        return
    waiter.kind, waiter.request, waiter.source = DATA, data.request, data.source
    waiter.hops, waiter.caches, waiter.tag, waiter.q = data.hops + 1, data.caches, data.tag, data.q
    send(net, packet, waiter.face)


@compiled
def on_ack(net: State, packet: int) -> None:
    ack = net.packets[packet]
    entry, hooks = find(net, ack.node, ack.content), net.hooks[ack.node]
    if entry != NONE and hooks.on_outcome:
        tell(hooks.on_outcome, hooks.forwarding, net, entry, packet, net.now - ack.sent + ack.q)


@compiled
def on_nack(net: State, packet: int) -> None:
    nack = net.packets[packet]
    pit = find_pit(net, find(net, nack.node, nack.content), nack.waypoint)
    # A router that has a route again has sent its Interests again too.
    if pit == NONE or route(net, nack.node, nack.custodian).face != NONE:
        net.stale_nacks += nack.request >= net.warmup
    else:
        give_up(net, pit)


@compiled
def give_up(net: State, pit: int) -> None:
    waiter = net.pits[pit].first
    while waiter != NONE:
        after, face = net.packets[waiter].next, net.packets[waiter].face
        if face == LOCAL or net.faces[face].up:
            refuse(net, waiter)
        else:
            free_packet(net, waiter)
        waiter = after
    close_pit(net, pit)
