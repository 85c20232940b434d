"""The names of policies and schemes. A built-in policy is imported when it is first used."""

import pkgutil
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from icnsim.errors import InputError
from icnsim.names import Registry

T = TypeVar("T", bound=type)


class Scheme(NamedTuple):
    forwarding: str
    admission: str
    eviction: str


SCHEMES = Registry[Scheme](
    "scheme",
    {
        "lru": Scheme("shortest-path", "lce", "lru"),
        "lcd": Scheme("shortest-path", "lcd", "lru"),
        "lfu": Scheme("shortest-path", "lce", "lfu"),
        "inform": Scheme("q-routing", "lce", "lru"),
        "mec": Scheme("q-routing", "lce", "mec"),
        "deep-q-thesis": Scheme("deep-q", "lce", "highest-q"),
        "deep-q": Scheme("deep-q", "lce", "deep-q"),
        "mec-coop": Scheme("q-routing-coop", "lce", "mec-coop"),
        "deep-q-coop": Scheme("deep-q-coop", "lce", "deep-q-coop"),
    },
)
FORWARDING = Registry[str | type](
    "forwarding",
    {
        "shortest-path": "forwarding:ShortestPath",
        "q-routing": "q_routing:QRouting",
        "q-routing-coop": "cooperation:CoopQRouting",
        "deep-q": "deep_q:DeepQRouting",
        "deep-q-coop": "deep_q:CoopDeepQRouting",
    },
)
ADMISSION = Registry[str | type](
    "admission",
    {
        "lce": "admission:Lce",
        "lcd": "admission:Lcd",
    },
)
EVICTION = Registry[str | type](
    "eviction",
    {
        "lru": "recency:Lru",
        "fifo": "recency:Fifo",
        "lfu": "frequency:Lfu",
        "highest-q": "mec:HighestQ",
        "mec": "mec:Mec",
        "mec-coop": "mec:CoopMec",
        "deep-q": "deep_q:DeepQEviction",
        "deep-q-coop": "deep_q:CoopDeepQEviction",
    },
)
PARTS = {registry.kind: registry for registry in (FORWARDING, ADMISSION, EVICTION)}


def policy_class(part: str, name: str) -> type:
    found = PARTS[part].find(name)
    return pkgutil.resolve_name(f"icnsim.policies.{found}") if isinstance(found, str) else found


def register(name: str) -> Callable[[T], T]:
    """A class decorator that gives a user's policy a name like any other."""

    def add(policy: T) -> T:
        if getattr(policy, "part", None) not in PARTS:
            raise InputError(f"{name}: register a subclass of Forwarding, Admission or Eviction")
        PARTS[policy.part].add(name, policy)  # type: ignore[attr-defined]
        return policy

    return add
