"""An interface: a first-in first-out queue with a rate, then a wire with delay and loss."""

from icnsim.compiled import Record, compiled
from icnsim.engine.calendar import free_packet, schedule, set_timer
from icnsim.engine.metrics import trace
from icnsim.engine.state import ADVERT, DATA, DEPARTURE, DROPPED, NONE, State, random


@compiled
def send(net: State, packet: int, face: int) -> None:
    header, link = net.packets[packet], net.faces[face]
    header.node, header.face = link.peer, link.reverse
    loaded = header.kind == DATA or header.kind == ADVERT
    size = header.size if loaded else net.header_bytes
    departure = net.now
    if link.shaped:
        if link.queued > link.queue:  # One packet is being sent, and `queue` more may wait.
            drop(net, packet)
            return
        departure = transmit(net, face, size)
    trace(net, header.kind, link.node, link.peer, header)
    if header.request >= net.warmup:
        load = net.loads[face]
        load.packets[header.kind] += 1
        load.bytes += size
    schedule(net, packet, departure + link.delay)


@compiled
def transmit(net: State, face: int, size: int) -> float:
    """Queue `size` bytes, and return when the last of them leaves."""
    link = net.faces[face]
    link.busy_until = max(net.now, link.busy_until) + 8 * size / link.rate_bps
    if link.queue < 2**31 - 1 and link.busy_until > net.now:
        link.queued += 1
        set_timer(net, DEPARTURE, link.node, face, NONE, link.busy_until)
    return link.busy_until


@compiled
def is_lost(net: State, header: Record) -> bool:
    """Whether a packet fails to arrive, because its link is down or by chance."""
    link = net.faces[header.face]
    return not link.up or (link.shaped and link.loss > 0 and random(net) < link.loss)


@compiled
def drop(net: State, packet: int) -> None:
    header = net.packets[packet]
    link = net.faces[header.face]
    trace(net, DROPPED, link.peer, link.node, header)
    net.loads[link.reverse].dropped += header.request >= net.warmup
    free_packet(net, packet)
