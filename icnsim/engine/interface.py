"""An interface: a first-in first-out queue with a rate, then a wire with delay and loss."""

from icnsim.compiled import Record, compiled, seldom
from icnsim.engine.calendar import schedule, set_alarm
from icnsim.engine.metrics import trace
from icnsim.engine.packets import free_packet
from icnsim.engine.state import (
    ACK,
    DATA,
    DROPPED,
    INTEREST,
    LOSS,
    LOSS_STREAM,
    MESSAGE,
    NONE,
    PUSH,
    SENT,
    State,
    draw,
)

UNLIMITED = 2**31 - 1


@compiled
def send(net: State, packet: int, face: int) -> None:
    header, link = net.packets[packet], net.faces[face]
    header.node, header.face = link.peer, link.reverse
    header.hops += 1
    size = header.size if header.kind == DATA or header.kind >= MESSAGE else net.header_bytes
    departure = net.now
    if link.shaped:
        if not transmit(net, packet, face, size):
            return
        departure = link.busy_until
    trace(net, SENT + header.kind, link.node, link.peer, header)
    if header.request >= net.warmup:
        net.crossings[face, header.kind] += 1
        net.loads[face].bytes += size
    if len(net.on_links) and header.kind < MESSAGE:
        net.on_links[header.content] += 1
    schedule(net, packet, face, departure + link.delay)


@compiled
def transmit(net: State, packet: int, face: int, size: int) -> bool:
    """Queue `size` bytes, unless the queue is full."""
    link, load = net.faces[face], net.loads[face]
    while link.queued and net.queues[link.oldest].leaves <= net.now:
        dequeue(net, link)
    if link.queued > link.queue:  # One packet is being sent, and `queue` more may wait.
        load.refused_bytes += size * (net.packets[packet].request >= net.warmup)
        drop(net, packet)
        return False
    sending_s = 8 * size / link.rate_bps
    if net.packets[packet].request >= net.warmup:
        load.longest_wait_s = max(load.longest_wait_s, link.busy_until - net.now)
    load.longest_sending_s = max(load.longest_sending_s, sending_s)
    link.busy_until = max(net.now, link.busy_until) + sending_s
    load.busy_s += sending_s
    load.last_s = net.now
    if link.queue < UNLIMITED:
        if link.queued:
            net.queues[link.newest].behind = packet
        else:
            link.oldest = packet
        link.newest, net.queues[packet].leaves = packet, link.busy_until
        link.queued += 1
    return True


@compiled
def dequeue(net: State, link: Record) -> None:
    link.oldest = net.queues[link.oldest].behind
    link.queued -= 1


@compiled
def arrives(net: State, packet: int) -> bool:
    """Take a packet off its link. It is lost if that is down, or by chance."""
    header = net.packets[packet]
    link = net.faces[net.faces[header.face].reverse]
    if len(net.on_links) and header.kind < MESSAGE:
        net.on_links[header.content] -= 1
    if link.queued and link.oldest == packet:
        dequeue(net, link)
    if link.up and not (link.loss > 0 and draw(net, LOSS_STREAM) < link.loss):
        return True
    drop(net, packet)
    return False


@seldom
def drop(net: State, packet: int) -> None:
    header = net.packets[packet]
    link = net.faces[header.face]
    trace(net, DROPPED, link.peer, link.node, header)
    net.loads[link.reverse].dropped += header.request >= net.warmup
    if header.kind == INTEREST:
        header.node, header.face = link.peer, link.reverse
    lose(net, packet)


@seldom
def lose(net: State, packet: int) -> None:
    """End a packet. The router that waits for it, by the packet's `face`, will come to miss it."""
    header = net.packets[packet]
    if header.kind >= MESSAGE:
        net.messages_lost[header.kind - MESSAGE] += 1
    if header.kind == ACK or header.purpose == PUSH:
        free_packet(net, packet)
        return
    if header.receiver != NONE:
        header.node = header.receiver
    set_alarm(net, packet, LOSS, net.now)
