"""What users send, and streams of it."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

USER_TYPES = {
    1: "premium-mobile",
    2: "premium-stationary",
    3: "basic-mobile",
    4: "basic-stationary",
}
EVENT_TYPES = {1: "attach", 2: "tracking", 3: "service", 4: "handover", 5: "detach"}
ATTACH, TRACKING, SERVICE, HANDOVER, DETACH = EVENT_TYPES
PREMIUM = (1, 2)
CHUNK = 16_384

Outcome = Literal["hit", "mismatch", "miss"]


class Event(NamedTuple):
    time_s: float
    user: Hashable
    user_type: int
    event_type: int

    @property
    def attached(self) -> bool:
        """Whether the user is attached after this event."""
        return self.event_type != DETACH


@dataclass(frozen=True)
class Workload:
    """`events()` gives the same events each time, in order, from time 0 to `duration_s`.

    `true_rate(event, time_s)` is the rate of events, at that time, of a user whose last event is
    the one given. Only a generator knows it.
    """

    name: str
    duration_s: float
    events: Callable[[], Iterator[Event]]
    true_rate: Callable[[Event, float], float] | None = None
    notes: tuple[str, ...] = ()
