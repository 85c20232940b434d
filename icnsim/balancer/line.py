"""Messages that take time."""

from collections import deque
from collections.abc import Callable, Generator
from typing import Any

import simpy

from icnsim.engine.clock import Clock

Process = Generator[simpy.Event, Any]
# The order of what happens at one instant. Users' own processes come before all of it.
SCHEDULE, MESSAGES, SWEEPS, USERS, MONITOR = range(2, 7)


class Line:
    """A process that hands messages to `handle` in order, after a delay and then a single server.

    One that takes no time hands them on at once.
    """

    def __init__(
        self, env: Clock, handle: Callable[..., None], delay_ms: float, service_ms: float = 0.0
    ) -> None:
        self._env, self._handle = env, handle
        self._delay_s, self._service_s, self._free_s = delay_ms / 1e3, service_ms / 1e3, 0.0
        self._messages: deque[tuple[float, tuple[Any, ...]]] = deque()
        self._wake = env.event()
        self.put: Callable[..., None] = handle
        if delay_ms or service_ms:
            self.put = self._enqueue
            env.process(self._deliver())

    def clear(self) -> list[tuple[Any, ...]]:
        """Take out the messages, after which the line is of no more use."""
        messages = [message for _, message in self._messages]
        self._messages.clear()
        return messages

    def _enqueue(self, *message: Any) -> None:
        self._free_s = max(self._env.now + self._delay_s, self._free_s) + self._service_s
        self._messages.append((self._free_s, message))
        if not self._wake.triggered:
            self._wake.succeed()

    def _deliver(self) -> Process:
        env, messages = self._env, self._messages
        while True:
            yield self._wake
            while messages:
                yield env.at(messages[0][0], MESSAGES)
                if messages:
                    self._handle(*messages.popleft()[1])
            self._wake = simpy.Event(env)
