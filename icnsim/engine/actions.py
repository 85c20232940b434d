"""What a policy may do of its own accord. Whatever it sends takes link time, and is counted.

Each action takes a row of the packet tables, and one event has only so many. Once the last request
has ended, nothing new is sent, so that the network drains.
"""

from icnsim.compiled import compiled, seldom
from icnsim.engine.calendar import set_alarm
from icnsim.engine.interface import send
from icnsim.engine.packets import copy_packet, free_packet, new_interest, new_packet
from icnsim.engine.requests import is_over
from icnsim.engine.routes import is_at, reach
from icnsim.engine.state import DATA, LOCAL, MESSAGE, NONE, PREFETCH, PUSH, START, TIMER, State
from icnsim.errors import PolicyError

ACTIONS_PER_EVENT = 256  # And one for each face of the network.
INSTANT_S = 0.001
STORM = "a storm of messages, timers or fetches: policies keep acting, and hardly any time passes"


@seldom
def permit(net: State) -> None:
    """Raise where another action would overflow the tables, or be part of a storm."""
    if net.now >= net.actions_from + INSTANT_S:
        net.actions, net.actions_from = 0, net.now
    net.actions += 1
    if net.actions > net.most_actions:
        raise PolicyError(STORM)
    if net.packets_used + net.packet_margin > len(net.packets):
        raise PolicyError("too many actions at one event: spread them out with a timer")


@seldom
def new_message(net: State, channel: int, size: int) -> int:
    """A packet for `send_message`. Its payload is its row of a policy's table per packet."""
    permit(net)
    packet = new_interest(net, NONE, 0, size, PUSH)
    net.packets[packet].kind, net.packets[packet].content = MESSAGE + channel, NONE
    return packet


@seldom
def send_message(net: State, packet: int, face: int) -> None:
    """If it arrives, the neighbour's policy of the same class gets it in `on_message`."""
    if not 0 <= face < len(net.faces):
        raise PolicyError("a message must leave by a face")
    if is_closed(net):
        free_packet(net, packet)
        return
    message = net.packets[packet]
    net.message_bytes[message.kind - MESSAGE] += message.size * (message.request >= net.warmup)
    send(net, packet, face)


@seldom
def set_timer(net: State, hook: int, node: int, time: float, subject: int) -> None:
    """Call `hook` with the node and the subject. A timer does not keep a run alive."""
    permit(net)
    timer = new_packet(net)
    net.packets[timer].node, net.alarms[timer].hook, net.alarms[timer].subject = node, hook, subject
    net.timers += 1
    set_alarm(net, timer, TIMER, time)


@seldom
def prefetch_content(net: State, node: int, content: int, size: int) -> None:
    """Fetch a content that the router lacks, and offer it to the cache whatever the admission."""
    permit(net)
    packet = new_interest(net, node, content, size, PREFETCH)
    if is_closed(net) or is_at(net, node, net.packets[packet].custodian):
        free_packet(net, packet)
    else:
        set_alarm(net, packet, START, net.now)


@seldom
def push_content(net: State, node: int, content: int, size: int, until: float, to: int) -> None:
    """Send a copy, fresh `until` then, by the shortest path to the cache of another node."""
    interest = new_interest(net, node, content, size, PUSH)
    data = net.packets[interest]
    data.source, data.from_custodian = node, is_at(net, node, data.custodian)
    if len(net.fresh_until):
        net.fresh_until[interest] = until
    if push_copy(net, interest, to) and data.from_custodian and data.request >= net.warmup:
        net.custodian_bytes += size
    free_packet(net, interest)


@seldom
def push_copy(net: State, packet: int, to: int) -> bool:
    """The same for Data that is passing. The copy has its header fields."""
    permit(net)
    reach(net, to)
    if is_closed(net):
        return False
    copy = copy_packet(net, packet)
    data = net.packets[copy]
    data.kind, data.purpose, data.face, data.receiver = DATA, PUSH, LOCAL, to
    set_alarm(net, copy, START, net.now)
    return True


@compiled
def reply_directly(net: State, packet: int) -> None:
    """Have the Data for a client's Interest come by the shortest path, not back the way it went.

    Other routers then keep no PIT entry for the Interest, and send it on by shortest paths.
    """
    interest = net.packets[packet]
    if interest.face == LOCAL:
        reach(net, interest.node)
        interest.receiver = interest.node


@compiled
def is_closed(net: State) -> bool:
    return net.now > net.measured_until and is_over(net) and not net.open_ended
