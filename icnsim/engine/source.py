"""Feeds a workload to the routers, a chunk at a time."""

import time
from collections import defaultdict
from collections.abc import Iterator
from math import ceil

import simpy

from icnsim.engine.state import NONE, State
from icnsim.errors import InputError
from icnsim.workload.stream import Chunk


class Source:
    """Does what the packet loop pauses for: loads a chunk, or wakes those who count requests."""

    def __init__(self, env: simpy.Environment, net: State, chunks: Iterator[Chunk]) -> None:
        self.env, self.net, self.chunks = env, net, chunks
        self.waiting: defaultdict[int, list[simpy.Event]] = defaultdict(list)
        self.chunk_end = 0
        self.reading_s = 0.0
        net.pause_at = NONE
        self.resume()

    def after_requests(self, count: float) -> simpy.Event:
        """An event that happens once `count` more requests have been made."""
        if not count > 0:
            raise InputError("wait for at least one request")
        event = self.env.event()
        self.waiting[self.net.issued + ceil(count)].append(event)
        self.net.pause_at = min(self.waiting)
        return event

    def resume(self) -> None:
        net = self.net
        if self.waiting and net.issued in self.waiting:
            for event in self.waiting.pop(net.issued):
                event.succeed()
            net.pause_at = min(self.waiting, default=NONE)
        if net.replayed == self.chunk_end < net.requests:
            started = time.process_time()
            chunk = next(chunk for chunk in self.chunks if len(chunk.time))
            net.request_times, net.request_contents = chunk.time, chunk.content
            net.request_nodes = chunk.origin
            if chunk.size is not None:
                net.request_sizes = chunk.size
            if chunk.group is not None:
                net.request_groups = chunk.group
            net.chunk_start, self.chunk_end = self.chunk_end, self.chunk_end + len(chunk.time)
            self.reading_s += time.process_time() - started
