"""Rows of the packet tables. The loop keeps enough of them spare for any one event."""

from icnsim.compiled import compiled, seldom
from icnsim.engine.routes import custodian_of
from icnsim.engine.state import DETOURS, INTEREST, LOCAL, NONE, State


@compiled
def new_packet(net: State) -> int:
    net.packets_used += 1
    return net.spare_packets[net.packets_used - 1]


@compiled
def free_packet(net: State, packet: int) -> None:
    net.packets_used -= 1
    net.spare_packets[net.packets_used] = packet


@compiled
def copy_packet(net: State, packet: int) -> int:
    copy = new_packet(net)
    net.packets[copy] = net.packets[packet]
    copy_headers(net, packet, copy)
    return copy


@compiled
def copy_headers(net: State, packet: int, to: int) -> None:
    """From NONE, it clears them."""
    if len(net.headers):
        copy_fields(net, packet, to)


@seldom
def copy_fields(net: State, packet: int, to: int) -> None:
    for field in range(len(net.headers)):
        net.headers[field, to] = 0 if packet == NONE else net.headers[field, packet]


@compiled
def new_interest(net: State, node: int, content: int, size: int, purpose: int) -> int:
    """An Interest at the router that makes it. It is counted with the latest request."""
    packet = new_packet(net)
    interest = net.packets[packet]
    interest.kind, interest.purpose, interest.budget = INTEREST, purpose, DETOURS
    interest.retries, interest.wants_ack, interest.from_custodian = 0, False, False
    interest.has_requester = False
    interest.node, interest.face, interest.content = node, LOCAL, content
    interest.custodian, interest.waypoint = custodian_of(net, content), NONE
    interest.receiver, interest.source, interest.hops, interest.caches = NONE, NONE, 0, 0
    interest.request, interest.nonce = max(net.issued - 1, 0), net.nonces
    interest.size, interest.sent = size, net.now
    net.nonces += 1
    copy_headers(net, NONE, packet)
    return packet
