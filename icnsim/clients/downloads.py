"""A request as a download: an Interest for each chunk, under a fixed or an AIMD window.

The timer follows RFC 6298, with the least timeout of 200 ms that ndnSIM and Linux use. As with any
request, it runs out only for an Interest that a loss has struck.
"""

from typing import TYPE_CHECKING

import numpy as np

from icnsim.compiled import Record, Tables, number, record, table
from icnsim.engine.calendar import cancel_alarm, set_alarm
from icnsim.engine.packets import free_packet, new_interest
from icnsim.engine.requests import bytes_hit, end_request
from icnsim.engine.state import (
    CACHE_HIT,
    CHUNK,
    CUSTODIAN_HIT,
    EXPIRY,
    FAILED,
    NONE,
    START,
    WAKE,
    State,
)
from icnsim.units import ratio

if TYPE_CHECKING:
    from icnsim.engine.network import Network

FIRST_TIMEOUT_S, LEAST_TIMEOUT_S, MOST_TIMEOUT_S = 1.0, 0.2, 60.0
AT_ONCE = 8  # Interests made at one event.
DOWNLOAD = record(
    chunks="i8",
    asked="i8",
    received="i8",
    pending="i8",  # Interests in the network.
    first_late="i4",  # Those that have timed out, and wait for room in the window.
    last_late="i4",
    window="f8",
    threshold="f8",
    cut_at="f8",  # The loss of an Interest sent before then does not cut the window again.
    round_trip="f8",
    variation="f8",
    timeout="f8",
    moved_at="f8",  # When Data last came, or the timeout last doubled.
    stalls="i4",  # Timeouts in a row, with no Data between.
    outcome="i4",
    hops="f8",
    hit_bytes="i8",
)


class Downloads(Tables):
    """A download keeps its request's row. It is a cache hit only if every chunk is."""

    chunk_bytes = number(int)
    fixed_window = number(int)  # 0 for AIMD.
    pump_hook = number(int)
    downloads = table(DOWNLOAD, per="packet")
    chunks = table(record(download="i4", next="i4"), per="packet")

    received = number(int)  # After the warm-up, as are the sums over finished downloads.
    finished_bytes = number(float)
    finished_s = number(float)

    def __init__(self, network: Network) -> None:
        super().__init__()
        network.adopt(self)
        net, settings = network.net, network.settings
        self.chunk_bytes = settings.chunk_bytes or 0
        self.fixed_window = 0 if settings.window == "aimd" else settings.window
        self.pump_hook, net.download = self.hook("pump"), self.hook("start")
        net.on_chunk, net.on_chunk_lost = self.hook("on_chunk"), self.hook("on_lost")
        net.on_chunk_late = self.hook("on_late")

    def figures(self) -> dict[str, float | None]:
        seconds = self.finished_s
        goodput = ratio(8 * self.finished_bytes, seconds)
        return {"chunks": self.received, "goodput_bps": goodput}

    def start(self, net: State, request: int) -> None:
        own = self.downloads[request]
        own.chunks = max(-(-net.packets[request].size // self.chunk_bytes), 1)
        own.asked = own.received = own.pending = own.stalls = own.hit_bytes = 0
        own.first_late, own.outcome, own.hops = NONE, CACHE_HIT, 0.0
        own.window, own.threshold, own.cut_at = max(self.fixed_window, 1), np.inf, -1.0
        own.round_trip, own.timeout, own.moved_at = -1.0, FIRST_TIMEOUT_S, net.now
        net.alarms[request].hook = self.pump_hook
        set_alarm(net, request, WAKE, net.now)

    def can_send(self, own: Record) -> bool:
        return own.pending + 1 <= own.window and (own.first_late != NONE or own.asked < own.chunks)

    def pump(self, net: State, request: int) -> None:
        own, whole = self.downloads[request], net.packets[request]
        for _ in range(AT_ONCE):
            if not self.can_send(own):
                return
            late = own.first_late
            chunk = own.asked if late == NONE else net.packets[late].content - whole.content
            size = min(whole.size - chunk * self.chunk_bytes, self.chunk_bytes)
            packet = new_interest(net, whole.node, whole.content + chunk, size, CHUNK)
            interest = net.packets[packet]
            interest.request, self.chunks[packet].download = whole.request, request
            if late == NONE:
                own.asked += 1
            else:
                interest.nonce = net.packets[late].nonce
                interest.retries = net.packets[late].retries % 100 + 1
                net.retransmissions += whole.request >= net.warmup
                own.first_late = self.chunks[late].next
                free_packet(net, late)
            own.pending += 1
            set_alarm(net, packet, START, net.now)
        self.go_on(net, request)

    def go_on(self, net: State, request: int) -> None:
        own = self.downloads[request]
        if own.outcome == FAILED or own.received == own.chunks:
            if own.pending == 0:
                free_packet(net, request)
        elif self.can_send(own) and not net.places[request]:
            set_alarm(net, request, WAKE, net.now)

    def on_chunk(self, net: State, packet: int, outcome: int) -> None:
        request = self.chunks[packet].download
        own = self.downloads[request]
        own.pending -= 1
        if outcome == FAILED:
            self.fail(net, request)
        elif own.outcome != FAILED:
            self.receive(net, request, packet, outcome)
        self.go_on(net, request)

    def receive(self, net: State, request: int, packet: int, outcome: int) -> None:
        own, whole, chunk = self.downloads[request], net.packets[request], net.packets[packet]
        own.received += 1
        own.hops += chunk.hops
        own.hit_bytes += bytes_hit(net, packet, outcome)
        own.stalls, own.moved_at = 0, net.now
        if outcome == CUSTODIAN_HIT or own.outcome in (outcome, CACHE_HIT):
            own.outcome, whole.source = outcome, chunk.source
        if chunk.retries == 0:  # Else it is unknown which Interest was answered.
            self.measure(own, net.now - chunk.sent)
        if not self.fixed_window:
            own.window += 1.0 if own.window < own.threshold else 1 / own.window
        counts = whole.request >= net.warmup
        self.received += counts
        if own.received == own.chunks:
            self.finished_bytes += whole.size * counts
            self.finished_s += (net.now - whole.sent) * counts
            end_request(net, request, own.outcome, own.hops / own.chunks, own.hit_bytes)

    def measure(self, own: Record, sample: float) -> None:
        if own.round_trip < 0:
            own.round_trip, own.variation = sample, sample / 2
        else:
            own.variation += (abs(sample - own.round_trip) - own.variation) / 4
            own.round_trip += (sample - own.round_trip) / 8
        own.timeout = min(max(own.round_trip + 4 * own.variation, LEAST_TIMEOUT_S), MOST_TIMEOUT_S)

    def on_lost(self, net: State, packet: int) -> None:
        timeout = self.downloads[self.chunks[packet].download].timeout
        timeout = min(timeout, net.lifetime) if net.timed else timeout
        set_alarm(net, packet, EXPIRY, net.ins[packet].since + timeout)

    def on_late(self, net: State, packet: int) -> None:
        """A download fails once `retries` timeouts in a row have brought it nothing."""
        request, sent = self.chunks[packet].download, net.packets[packet].sent
        own = self.downloads[request]
        own.pending -= 1
        if sent >= own.moved_at:
            own.stalls += 1
            own.timeout, own.moved_at = min(2 * own.timeout, MOST_TIMEOUT_S), net.now
        if not self.fixed_window and sent >= own.cut_at:
            own.window = own.threshold = max(own.window / 2, 1.0)
            own.cut_at = net.now
        if own.first_late == NONE:
            own.first_late = packet
        else:
            self.chunks[own.last_late].next = packet
        own.last_late, self.chunks[packet].next = packet, NONE
        if own.outcome == FAILED or own.stalls > net.retries or net.retries == 0:
            self.fail(net, request)
        self.go_on(net, request)

    def fail(self, net: State, request: int) -> None:
        own = self.downloads[request]
        cancel_alarm(net, request)
        while own.first_late != NONE:
            free_packet(net, own.first_late)
            own.first_late = self.chunks[own.first_late].next
        if own.outcome != FAILED:
            own.outcome, net.packets[request].source = FAILED, NONE
            end_request(net, request, FAILED, 0.0, own.hit_bytes)
