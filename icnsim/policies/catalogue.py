"""The names of policies and schemes. A built-in policy is imported when it is first used."""

import pkgutil
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from icnsim.errors import InputError
from icnsim.names import Registry

T = TypeVar("T", bound=Callable[..., Any])


class Scheme(NamedTuple):
    forwarding: str
    admission: str
    eviction: str


class Names(Registry[Any]):
    def add(self, name: str, item: Any) -> None:
        """A new version of a definition replaces the old, as when a notebook's cell runs again."""
        if _origin(self.get(name)) == _origin(item) != (None, None):
            del self._items[name]
        super().add(name, item)


def _origin(item: Any) -> tuple[str | None, str | None]:
    return getattr(item, "__module__", None), getattr(item, "__qualname__", None)


SCHEMES = Registry[Scheme](
    "scheme",
    {
        "lru": Scheme("shortest-path", "lce", "lru"),
        "lcd": Scheme("shortest-path", "lcd", "lru"),
        "lfu": Scheme("shortest-path", "lce", "lfu"),
        "edge": Scheme("shortest-path", "edge", "lru"),
        "hash": Scheme("hash", "home", "lru"),
        "inform": Scheme("q-routing", "lce", "lru"),
        "mec": Scheme("q-routing", "lce", "mec"),
        "deep-q-thesis": Scheme("deep-q", "lce", "highest-q"),
        "deep-q": Scheme("deep-q", "lce", "deep-q"),
        "mec-coop": Scheme("q-routing-coop", "lce", "mec-coop"),
        "deep-q-coop": Scheme("deep-q-coop", "lce", "deep-q-coop"),
    },
)
FORWARDING = Names(
    "forwarding",
    {
        "shortest-path": "forwarding:ShortestPath",
        "nearest-replica": "forwarding:NearestReplica",
        "hash": "hashing:HashRouting",
        "q-routing": "q_routing:QRouting",
        "q-routing-coop": "cooperation:CoopQRouting",
        "deep-q": "deep_q:DeepQRouting",
        "deep-q-coop": "deep_q:CoopDeepQRouting",
    },
)
ADMISSION = Names(
    "admission",
    {
        "lce": "admission:Lce",
        "lcd": "admission:Lcd",
        "cl4m": "admission:Cl4m",
        "prob-cache": "admission:ProbCache",
        "bernoulli": "admission:Bernoulli",
        "random-choice": "admission:RandomChoice",
        "none": "admission:Never",
        "edge": "admission:Edge",
        "home": "hashing:Home",
    },
)
EVICTION = Names(
    "eviction",
    {
        "lru": "recency:Lru",
        "fifo": "recency:Fifo",
        "random": "sampling:Random",
        "slru": "segments:Slru",
        "climb": "recency:Climb",
        "lfu": "frequency:Lfu",
        "lfu-resident": "frequency:ResidentLfu",
        "sieve": "recency:Sieve",
        "s3-fifo": "segments:S3Fifo",
        "arc": "segments:Arc",
        "gdsf": "frequency:Gdsf",
        "lhd": "lhd:Lhd",
        "belady": "belady:Belady",
        "highest-q": "mec:HighestQ",
        "mec": "mec:Mec",
        "mec-coop": "mec:CoopMec",
        "deep-q": "deep_q:DeepQEviction",
        "deep-q-coop": "deep_q:CoopDeepQEviction",
    },
)
PARTS = {registry.kind: registry for registry in (FORWARDING, ADMISSION, EVICTION)}
HOMES = Names("home function")


def policy_class(part: str, name: str) -> type:
    found = PARTS[part].find(name)
    return pkgutil.resolve_name(f"icnsim.policies.{found}") if isinstance(found, str) else found


def register(name: str) -> Callable[[T], T]:
    """A decorator that gives a policy class, or a home function for `hash`, a name."""

    def add(item: T) -> T:
        registry = PARTS.get(getattr(item, "part", "")) if isinstance(item, type) else HOMES
        if registry is None or not callable(item):
            raise InputError(f"{name}: register a subclass of Forwarding, Admission or Eviction")
        registry.add(name, item)
        return item

    return add
