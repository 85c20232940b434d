"""Messages between processes. They take no time."""

from collections import deque
from collections.abc import Callable, Generator
from typing import Any

import simpy

Process = Generator[simpy.Event, Any, None]
# Messages have SimPy's normal priority, so at one instant they all arrive before a sweep, a sweep
# comes before the users' next event, and that before the monitor's sample.
SWEEPS, USERS, MONITOR = 2, 3, 4


class Mailbox:
    """A process that hands each message to `handle`, at one SimPy event for each burst of them."""

    def __init__(self, env: simpy.Environment, handle: Callable[..., None]) -> None:
        self._messages: deque[tuple[Any, ...]] = deque()
        self._arrival = env.event()
        self.process = env.process(self._serve(env, handle))

    def put(self, *message: Any) -> None:
        if not self._arrival.triggered:
            self._arrival.succeed()
        self._messages.append(message)

    def _serve(self, env: simpy.Environment, handle: Callable[..., None]) -> Process:
        messages = self._messages
        while True:
            yield self._arrival
            while messages:
                handle(*messages.popleft())
            self._arrival = simpy.Event(env)
