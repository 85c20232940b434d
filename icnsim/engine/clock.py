"""The SimPy environment, with events at exact times."""

from collections.abc import Callable
from heapq import heappush
from typing import Any

import simpy
from simpy.events import NORMAL

from icnsim.engine.state import State

# At one instant SimPy's own events come first (priorities 0 and 1), then packets in the order in
# which they were sent, then new requests.
PACKETS = 2
REQUESTS = 2**63


class Clock(simpy.Environment):
    """Time in seconds."""

    def step(self) -> None:
        """Raise a failed process's own exception. SimPy raises a copy, and cannot copy them all."""
        event = self._queue[0][-1] if self._queue else None
        try:
            return super().step()
        except Exception:
            if event is None or event.ok:
                raise
        raise event._value

    def at(self, time: float, priority: int, value: object = None) -> simpy.Event:
        """An event at exactly `time`, which `now + (time - now)` can miss by a rounding."""
        event = simpy.Event(self)
        event._ok, event._value = True, value
        entry: Any = max(time, self._now), priority, next(self._eid), event
        heappush(self._queue, entry)
        return event


class NetworkClock(Clock):
    """While routers are at work the time is theirs, which may have run ahead of SimPy's."""

    def __init__(self, net: State) -> None:
        super().__init__()
        self.net = net
        self.routing = False  # Compiled code is running, or is paused in a Python policy.
        self.on_process: Callable[[simpy.Process], None] = lambda process: None

    @property
    def now(self) -> float:
        return self.net.now if self.routing else self._now

    def schedule(self, event: simpy.Event, priority: Any = NORMAL, delay: float = 0) -> None:
        time = self.now + delay
        if self.routing:
            self.net.until = min(self.net.until, time)
        heappush(self._queue, (time, priority, next(self._eid), event))

    def process(self, generator: Any) -> simpy.Process:
        process = simpy.Process(self, generator)
        self.on_process(process)
        return process

    def route(self, function: Callable[..., Any], *args: Any) -> Any:
        """Call a compiled function of the state, from now on, and keep up with its time."""
        self.net.now, self.routing = self._now, True
        try:
            return function(self.net, *args)
        finally:
            self._now, self.routing = self.net.now, False
