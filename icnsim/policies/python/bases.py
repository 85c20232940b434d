"""Base classes for policies in plain Python. Each router gets its own instance."""

from collections.abc import Hashable
from typing import ClassVar

import numpy as np

from icnsim.engine.view import Router
from icnsim.policies.python.adapters import (
    AdmissionAdapter,
    EvictionAdapter,
    ForwardingAdapter,
    Journey,
)


class PythonPolicy:
    """The keywords of `__init__` are the policy's options. Contents are their ids, as text.

    `router` and `rng` are set before `__init__` runs. Only overridden methods are called.
    """

    part: ClassVar[str]
    adapter: ClassVar[type]
    stochastic = True  # Set it to False, and a comparison replays a file once, not once a seed.
    oracle = False  # Set it to True if the policy knows what no router could.

    router: Router
    rng: np.random.Generator  # This instance's own stream, fixed by the run's seed.


class Eviction(PythonPolicy):
    """Chooses what leaves a full cache. Only `choose_victim` is required."""

    part, adapter = "eviction", EvictionAdapter

    def on_request(self, content: str) -> None:
        """A request looks in the cache, before it is known to hit or miss."""

    def on_hit(self, content: str) -> None:
        """A request has found the content."""

    def on_insert(self, content: str) -> None:
        """The content enters the cache."""

    def choose_victim(self, newcomer: str) -> str:
        """A cached content, or the newcomer to leave it out. Asked until there is room."""
        raise NotImplementedError

    def on_remove(self, content: str) -> None:
        """The content has left: it was evicted, went stale or was lost in a failure."""


class Admission(PythonPolicy):
    """Chooses whether to store Data that passes. Only `admit` is required."""

    part, adapter = "admission", AdmissionAdapter

    def on_request(self, content: str) -> None:
        """An Interest looks in the cache."""

    def admit(self, content: str, journey: Journey) -> bool:
        """Whether to offer the content to the cache."""
        raise NotImplementedError


class Forwarding(PythonPolicy):
    """Chooses where an Interest goes. Only `choose_face` is required."""

    part, adapter = "forwarding", ForwardingAdapter

    def choose_face(self, content: str, neighbours: list[Hashable]) -> Hashable:
        """One of the eligible neighbours, of which the first lies on the shortest path."""
        raise NotImplementedError

    def on_outcome(self, content: str, neighbour: Hashable, delay_ms: float) -> None:
        """Data has come from the neighbour after this delay, or the Interest has timed out."""
