"""The SimPy environment, with events at exact times."""

from heapq import heappush

import simpy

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
        event = self.event()
        event._ok, event._value = True, value
        entry = (max(time, self.now), simpy.events.EventPriority(priority), next(self._eid), event)
        heappush(self._queue, entry)
        return event
