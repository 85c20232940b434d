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
    """Pauses the packet loop where a chunk ends, or where a process waits for a request count."""

    def __init__(self, env: simpy.Environment, net: State, chunks: Iterator[Chunk]) -> None:
        self.env, self.net, self.chunks = env, net, chunks
        self.waiting: defaultdict[int, list[simpy.Event]] = defaultdict(list)
        self.chunk_end = 0
        self.reading_s = 0.0
        self.resume()

    def after_requests(self, count: float) -> simpy.Event:
        """An event that happens once `count` more requests have been made."""
        if not count > 0:
            raise InputError("wait for at least one request")
        event = self.env.event()
        self.waiting[self.net.issued + ceil(count)].append(event)
        self._set_pause()
        return event

    def resume(self) -> None:
        """Do what the pause was for."""
        net = self.net
        for event in self.waiting.pop(net.issued, ()):
            event.succeed()
        if net.issued == self.chunk_end < net.requests:
            started = time.process_time()
            chunk = next(chunk for chunk in self.chunks if len(chunk.time))
            net.request_times, net.request_contents = chunk.time, chunk.content
            net.request_nodes = chunk.origin
            if chunk.size is not None:
                net.request_sizes = chunk.size
            net.chunk_start, self.chunk_end = self.chunk_end, self.chunk_end + len(chunk.time)
            self.reading_s += time.process_time() - started
        self._set_pause()

    def _set_pause(self) -> None:
        refill = [self.chunk_end] if self.chunk_end < self.net.requests else []
        self.net.pause_at = min([*refill, *self.waiting], default=NONE)
