"""Where an Interest goes from a router that cannot answer it, and whether it goes at all.

No request can wait for ever. An Interest waits only behind one with at most its own budget, and
each hop lowers its budget or its rank, so every chain of waits ends at a copy or at a loss.
"""

from icnsim.compiled import ask, compiled, seldom
from icnsim.engine.entries import expect_interest
from icnsim.engine.interface import send
from icnsim.engine.packets import copy_packet
from icnsim.engine.pit import UNSENT, clear_outs, lifetime_on_link, record_out
from icnsim.engine.routes import heading, is_detour, is_eligible, reach, route
from icnsim.engine.state import LOCAL, NONE, State
from icnsim.errors import PolicyError


@compiled
def next_waypoint(net: State, entry: int, packet: int) -> int:
    """The waypoint that the Interest heads for from here, or NONE for the custodian."""
    interest = net.packets[packet]
    node, waypoint = interest.node, interest.waypoint
    if waypoint != NONE and route(net, node, waypoint).face != NONE:
        return waypoint
    if not net.hooks[node].choose_waypoint or interest.budget == 0:
        return NONE
    waypoint = ask(net.hooks[node].choose_waypoint, net, entry, packet)
    if waypoint == NONE:
        return NONE
    reach(net, waypoint)
    if route(net, node, waypoint).face == NONE:
        return NONE
    interest.budget -= interest.face != LOCAL  # Changing course on the way is a detour.
    return waypoint


@compiled
def goes_again(net: State, pit: int, packet: int) -> bool:
    """Whether an Interest that meets a pending one is sent too. If so, its budget is made safe."""
    interest, pending = net.packets[packet], net.pits[pit]
    if net.nodes[interest.node].guards_loops:
        return True
    if interest.budget < pending.budget:
        if pending.waypoint == NONE:
            interest.budget = 0  # It has probably come round in a circle, and would go round again.
        return True
    out = net.outs[pending.out]
    if net.timed and not len(net.on_links) and net.now > pending.sent + lifetime_on_link(net):
        again = True
    elif out.nonce == interest.nonce and out.retries == interest.retries:
        again = False
    elif net.hooks[interest.node].forward_again:
        again = ask(net.hooks[interest.node].forward_again, net, pit, packet) != 0
    else:
        again = interest.retries > 0 or (pending.lost and is_overdue(net, pit))
    if again and not pending.lost:
        interest.budget = pending.budget  # Others wait on the strength of it.
    return again


@compiled
def is_overdue(net: State, pit: int) -> bool:
    """A router cannot miss an answer before the round trip that it expects."""
    pending = net.pits[pit]
    interest = net.packets[pending.first]
    target = heading(net, interest.node, pending.waypoint, interest.custodian)
    return net.now >= pending.sent + 2 * route(net, interest.node, target).distance


@compiled
def forward(net: State, pit: int, packet: int, face: int) -> bool:
    """Send an Interest by the shortest path's `face`, or as the policy says. It may refuse."""
    interest, pending = net.packets[packet], net.pits[pit]
    hooks, detour = net.hooks[interest.node], False
    pending.budget = interest.budget
    if (hooks.forward | hooks.choose_face) and pending.waypoint == NONE:
        if hooks.forward:
            return let_policy_forward(net, pit, packet)
        face = ask(hooks.choose_face, net, pending.entry, packet)
        require_eligible(net, packet, face)
        detour = is_detour(net, face, interest.custodian)
    send_upstream(net, pit, packet, face, detour)
    return True


@seldom
def let_policy_forward(net: State, pit: int, packet: int) -> bool:
    node = net.packets[packet].node
    accepted = ask(net.hooks[node].forward, net, pit, packet) != 0 and net.pits[pit].out != NONE
    if not (accepted or net.nodes[node].guards_loops):
        raise PolicyError("forward must send the Interest, unless the policy guards_loops")
    return accepted


@seldom
def forward_anew(net: State, pit: int, packet: int) -> bool:
    """The same for an entry that has sent before. Only its latest Interests vouch for it."""
    interest = net.packets[packet]
    if not net.nodes[interest.node].guards_loops:
        clear_outs(net, pit)
    target = heading(net, interest.node, net.pits[pit].waypoint, interest.custodian)
    return forward(net, pit, packet, route(net, interest.node, target).face)


@seldom
def resend(net: State, pit: int, packet: int) -> None:
    """Send a waiter again, with the least budget that any waiter relies on."""
    pending, waiter = net.pits[pit], net.packets[packet]
    if not pending.lost and pending.budget != UNSENT:
        waiter.budget = min(waiter.budget, pending.budget)
    forward_anew(net, pit, packet)


@compiled
def require_eligible(net: State, packet: int, face: int) -> None:
    interest = net.packets[packet]
    router = net.nodes[interest.node]
    is_own = router.first_face <= face < router.end_face
    if not (is_own and (router.guards_loops or is_eligible(net, interest, face))):
        raise PolicyError("an Interest must leave by one of the eligible faces")


@seldom
def send_interest(net: State, pit: int, packet: int, face: int) -> None:
    """For a policy's `forward`, once for each face that it chooses."""
    require_eligible(net, packet, face)
    send_upstream(net, pit, packet, face, is_detour(net, face, net.packets[packet].custodian))


@compiled
def send_upstream(net: State, pit: int, packet: int, face: int, detour: bool) -> None:
    interest, waypoint = net.packets[packet], net.pits[pit].waypoint
    router = net.nodes[interest.node]
    record_out(net, pit, face, interest, detour)
    expect_interest(net, net.faces[face].peer, interest.content)
    copy = copy_packet(net, packet)
    onward = net.packets[copy]
    onward.budget = max(interest.budget - detour, 0)
    onward.waypoint, onward.token, onward.sent = waypoint, pit, net.now
    onward.wants_ack = router.learns and waypoint == NONE and interest.receiver == NONE
    onward.caches += router.capacity > 0
    send(net, copy, face)
