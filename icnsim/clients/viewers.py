"""Viewers of video. Each fetches segments in turn, at the bitrate that its throughput allows."""

from typing import TYPE_CHECKING

import numpy as np

from icnsim.compiled import Record, Tables, number, record, table
from icnsim.engine.calendar import set_alarm
from icnsim.engine.packets import free_packet, new_packet
from icnsim.engine.requests import attribute, request
from icnsim.engine.state import FAILED, WAKE, State
from icnsim.units import ratio
from icnsim.workload.stream import Player

if TYPE_CHECKING:
    from icnsim.engine.network import Network

SAFETY = 0.8  # The share of its throughput that a viewer spends.
SMOOTHING = 0.3  # The weight of the last segment in the mean time per bit.
VIEWER = record(
    node="i4",
    rung="i4",
    segment="i8",  # The next, counted over all videos.
    last="i8",
    opened="f8",
    buffered="f8",  # Seconds of video, before it plays, and their bits.
    bits="f8",
    dry_at="f8",  # When the buffer will run out, once it plays.
    bit_s="f8",
    playing="?",
    counts="?",
)


class Viewers(Tables):
    ladder = table(np.float64)
    first_rows = table(np.int64, ndim=2)  # Of each segment, at each rung.
    sizes = table(np.int64)  # Of a segment at each rung.
    segments = number(int)  # In a video.
    segment_s, buffer_s, startup_s, patience_s = (number(float) for _ in range(4))
    fetch_hook, segment_hook = number(int), number(int)
    viewers = table(VIEWER, per="packet")
    viewer_of = table(np.int32, per="packet")

    sessions, started, abandoned = (number(int) for _ in range(3))
    startup_total_s, stalled_s, played_s, played_bits = (number(float) for _ in range(4))

    def __init__(self, network: Network, player: Player) -> None:
        super().__init__()
        network.adopt(self)
        self.ladder, self.sizes, self.segments = player.ladder, player.sizes, player.segments
        self.first_rows = network.contents.first_rows.reshape(-1, len(player.ladder))
        self.segment_s, self.buffer_s = player.segment_s, player.buffer_s
        self.startup_s, self.patience_s = player.startup_s, player.patience_s
        self.fetch_hook, self.segment_hook = self.hook("fetch"), self.hook("on_segment")
        network.net.play = self.hook("open")

    def figures(self) -> dict[str, float | None]:
        return {
            "sessions": self.sessions,
            "abandoned": self.abandoned,
            "startup_delay_ms": ratio(1000 * self.startup_total_s, self.started),
            "stall_ratio": ratio(self.stalled_s, self.stalled_s + self.played_s),
            "mean_bitrate_bps": ratio(self.played_bits, self.played_s),
        }

    def open(self, net: State, row: int) -> None:
        """A session's content is the last segment that its viewer means to watch."""
        viewer = new_packet(net)
        own = self.viewers[viewer]
        own.last = np.searchsorted(self.first_rows[:, 0], net.request_contents[row])
        own.node, own.segment = net.request_nodes[row], own.last - own.last % self.segments
        own.rung, own.opened, own.bit_s, own.playing = 0, net.now, -1.0, False
        own.buffered = own.bits = 0.0
        own.counts = net.replayed > net.warmup_rows
        self.sessions += own.counts
        net.clients += 1
        attribute(net, viewer, row)
        net.alarms[viewer].hook = self.fetch_hook
        self.fetch(net, viewer)

    def fetch(self, net: State, viewer: int) -> None:
        own = self.viewers[viewer]
        content, size = self.first_rows[own.segment, own.rung], self.sizes[own.rung]
        packet = request(net, own.node, content, size, self.segment_hook)
        self.viewer_of[packet] = viewer
        net.made_for[packet].group = net.made_for[viewer].group

    def on_segment(self, net: State, packet: int, outcome: int) -> None:
        viewer = self.viewer_of[packet]
        own = self.viewers[viewer]
        waited = max(net.now - (own.dry_at if own.playing else own.opened), 0.0)
        if own.playing:
            self.stalled_s += min(waited, self.patience_s) * own.counts
        gives_up = outcome == FAILED or waited > self.patience_s
        if not gives_up:
            self.play(net, own)
        if gives_up or own.segment == own.last:
            self.abandoned += gives_up and own.counts
            net.clients -= 1
            free_packet(net, viewer)
            return
        own.segment += 1
        self.adapt(own, (net.now - net.packets[packet].sent) / (8 * net.packets[packet].size))
        room_at = own.dry_at + self.segment_s - self.buffer_s
        set_alarm(net, viewer, WAKE, room_at if own.playing else net.now)

    def play(self, net: State, own: Record) -> None:
        own.buffered += self.segment_s
        own.bits += self.segment_s * self.ladder[own.rung]
        if not own.playing:
            if own.buffered < self.startup_s and own.segment != own.last:
                return
            own.playing, own.dry_at = True, net.now
            self.started += own.counts
            self.startup_total_s += (net.now - own.opened) * own.counts
        self.played_s += own.buffered * own.counts
        self.played_bits += own.bits * own.counts
        own.dry_at = max(own.dry_at, net.now) + own.buffered
        own.buffered = own.bits = 0.0

    def adapt(self, own: Record, bit_s: float) -> None:
        own.bit_s = bit_s if own.bit_s < 0 else own.bit_s + SMOOTHING * (bit_s - own.bit_s)
        own.rung = len(self.ladder) - 1
        while own.rung > 0 and self.ladder[own.rung] * own.bit_s > SAFETY:
            own.rung -= 1
