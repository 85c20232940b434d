"""Requests, and how the Interests of a router's own clients end.

A request is usually its own Interest. A download is many, and a prefetch is nobody's request.
"""

from icnsim.compiled import compiled, seldom, tell
from icnsim.engine.calendar import set_alarm
from icnsim.engine.entries import expect, expect_request
from icnsim.engine.metrics import count_end, count_start, trace
from icnsim.engine.packets import free_packet, new_interest
from icnsim.engine.state import CACHE_HIT, CHUNK, ENDED, ISSUED, NONE, REQUEST, START, State


@compiled
def replay(net: State) -> int:
    """Play the workload's next row. Returns an Interest for `handle`, or NONE."""
    row = net.replayed - net.chunk_start
    if net.replayed == net.warmup_rows:
        net.warmup = net.issued
    net.replayed += 1
    if row + 2 < len(net.request_nodes):
        expect(net, net.request_nodes[row + 2], net.request_contents[row + 2])
        expect_request(net, net.request_nodes[row + 1], net.request_contents[row + 1])
    elif row + 1 == len(net.request_nodes):
        net.until = 0.0  # For the next chunk.
    if net.play:
        tell(net.play, net, row)
        return NONE
    size = net.request_sizes[row] if len(net.request_sizes) else net.content_bytes
    packet = new_request(net, net.request_nodes[row], net.request_contents[row], size, 0)
    if net.on_end:
        attribute(net, packet, row)
    if net.download:
        tell(net.download, net, packet)
        return NONE
    return packet


@compiled
def attribute(net: State, packet: int, row: int) -> None:
    """Note which row of the workload's present chunk a request or client stands for."""
    net.made_for[packet].row = net.chunk_start + row
    net.made_for[packet].group = net.request_groups[row] if len(net.request_groups) else NONE


@compiled
def new_request(net: State, node: int, content: int, size: int, requester: int) -> int:
    net.issued += 1
    net.in_flight += 1
    net.actions = 0
    if net.issued == net.pause_at:
        net.until = 0.0
    packet = new_interest(net, node, content, size, REQUEST)
    if requester:
        net.packets[packet].has_requester, net.requesters[packet] = True, requester
    count_start(net, net.packets[packet])
    trace(net, ISSUED, node, NONE, net.packets[packet])
    return packet


@seldom
def request(net: State, node: int, content: int, size: int, requester: int) -> int:
    """Make a request outside the workload. The hook `requester` will get its row and outcome."""
    packet = new_request(net, node, content, size, requester)
    net.made_for[packet].row = net.made_for[packet].group = NONE
    if net.download:
        tell(net.download, net, packet)
    else:
        set_alarm(net, packet, START, net.now)
    return packet


@compiled
def conclude(net: State, packet: int, outcome: int) -> None:
    """A client's Interest has failed, or has the `source` and `hops` of its Data."""
    interest = net.packets[packet]
    if interest.purpose == REQUEST:
        end_request(net, packet, outcome, interest.hops, bytes_hit(net, packet, outcome))
    elif interest.purpose == CHUNK:
        tell(net.on_chunk, net, packet, outcome)
    free_packet(net, packet)


@compiled
def bytes_hit(net: State, packet: int, outcome: int) -> int:
    lacking = net.lacking_bytes[packet] if len(net.lacking_bytes) else 0
    return (net.packets[packet].size - lacking) * (outcome == CACHE_HIT)


@compiled
def end_request(net: State, packet: int, outcome: int, hops: float, hit_bytes: int) -> None:
    """Called exactly once for each."""
    ended = net.packets[packet]
    net.in_flight -= 1
    trace(net, ENDED + outcome, ended.node, ended.source, ended)
    count_end(net, ended, outcome, hops, hit_bytes)
    if net.on_end:
        tell(net.on_end, net, packet, outcome, hit_bytes)
    if ended.has_requester:
        tell(net.requesters[packet], net, packet, outcome)


@compiled
def is_over(net: State) -> bool:
    """Whether every request has ended, and no more will come."""
    return net.replayed == net.requests and net.in_flight == 0 and net.clients == 0
