"""Base classes for policies in plain Python. Each router gets its own instance."""

from collections.abc import Hashable, Iterable
from typing import Any, ClassVar

import numpy as np

from icnsim.policies.python.actor import Actor
from icnsim.policies.python.packets import Data, Interest, Journey


class PythonPolicy:
    """The keywords of `__init__` are the policy's options. Contents are their ids, as text.

    `router` and `rng` are set before `__init__` runs. Only the methods that a class defines are
    called, and it may define any of those of `Strategy`.
    """

    part: ClassVar[str]
    stochastic = True  # Set it to False, and a comparison replays a file once, not once a seed.
    oracle = False  # Set it to True if the policy knows what no router could.

    router: Actor
    rng: np.random.Generator  # This instance's own stream, fixed by the run's seed.


class Eviction(PythonPolicy):
    """Chooses what leaves a full cache. Only `choose_victim` is required."""

    part = "eviction"

    def on_request(self, content: str) -> None:
        """A request looks in the cache, before it is known to hit or miss."""

    def on_hit(self, content: str) -> None:
        """A request has found the content."""

    def on_insert(self, content: str) -> None:
        """The content enters the cache, or comes back because its newcomer was declined."""

    def choose_victim(self, newcomer: str) -> str:
        """A cached content, or the newcomer to leave it out. Asked until there is room."""
        raise NotImplementedError

    def on_remove(self, content: str) -> None:
        """The content has left: it was evicted, went stale or was lost in a failure."""


class Admission(PythonPolicy):
    """Chooses whether to store Data that passes. Only `admit` is required."""

    part = "admission"

    def looks_up(self, interest: Interest) -> bool:
        """Whether an Interest consults this cache. One that is not consulted stores nothing."""
        raise NotImplementedError

    def on_request(self, content: str) -> None:
        """An Interest looks in the cache."""

    def admit(self, content: str, journey: Journey) -> bool:
        """Whether to offer the content to the cache."""
        raise NotImplementedError


class Forwarding(PythonPolicy):
    """Chooses where an Interest goes. Only `choose_face` is required."""

    part = "forwarding"

    def choose_waypoint(self, interest: Interest) -> Hashable | None:
        """A node that an Interest should visit first, by the shortest path."""
        raise NotImplementedError

    def choose_face(
        self, content: str, neighbours: list[Hashable]
    ) -> Hashable | Iterable[Hashable]:
        """One or several of the eligible neighbours, whose first lies on the shortest path."""
        raise NotImplementedError

    def forward_again(self, interest: Interest) -> bool:
        """Whether to send an Interest that could wait behind a pending one."""
        raise NotImplementedError

    def on_outcome(self, content: str, neighbour: Hashable, delay_ms: float) -> None:
        """Data has come from the neighbour after this delay, or the Interest has timed out."""


class Strategy(Forwarding, Eviction, Admission):
    """A whole scheme. A decision that it leaves out is that of the scheme named in `base`."""

    part = "scheme"
    base: ClassVar[str] = "lru"

    def on_interest(self, interest: Interest) -> None:
        """An Interest has come, and has not looked in the cache yet."""

    def on_data(self, data: Data) -> None:
        """Data has come that was asked for, or pushed to this router. `admit` follows."""

    def on_message(self, neighbour: Hashable, payload: Any) -> None:
        """The neighbour has called `router.send`."""

    def on_link(self, neighbour: Hashable, up: bool) -> None:
        """The link to the neighbour, or one of its ends, has gone down or come up."""
