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
        "deep-q-thesis": Scheme("deep-q-thesis", "lce", "highest-q"),
        "deep-q": Scheme("deep-q", "lce", "deep-q"),
        "mec-coop": Scheme("q-routing-coop", "lce", "mec-coop"),
        "deep-q-coop": Scheme("deep-q-coop", "lce", "deep-q-coop"),
    },
)
FORWARDING = Names(
    "forwarding",
    {
        "shortest-path": "forwarding.replicas:ShortestPath",
        "nearest-replica": "forwarding.replicas:NearestReplica",
        "hash": "forwarding.hashing:HashRouting",
        "q-routing": "learned.q_routing:QRouting",
        "q-routing-coop": "learned.cooperation:CoopQRouting",
        "deep-q-thesis": "learned.deep_q:ThesisRouting",
        "deep-q": "learned.deep_q:DeepQRouting",
        "deep-q-coop": "learned.deep_q:CoopDeepQRouting",
    },
)
ADMISSION = Names(
    "admission",
    {
        "lce": "admission.on_path:Lce",
        "lcd": "admission.on_path:Lcd",
        "cl4m": "admission.on_path:Cl4m",
        "prob-cache": "admission.on_path:ProbCache",
        "bernoulli": "admission.on_path:Bernoulli",
        "random-choice": "admission.on_path:RandomChoice",
        "none": "admission.on_path:Never",
        "edge": "admission.on_path:Edge",
        "home": "forwarding.hashing:Home",
    },
)
EVICTION = Names(
    "eviction",
    {
        "lru": "eviction.recency:Lru",
        "fifo": "eviction.recency:Fifo",
        "random": "sampling:Random",
        "slru": "eviction.segments:Slru",
        "climb": "eviction.recency:Climb",
        "lfu": "eviction.frequency:Lfu",
        "lfu-resident": "eviction.frequency:ResidentLfu",
        "clock": "eviction.recency:Clock",
        "sieve": "eviction.recency:Sieve",
        "2q": "eviction.filters:TwoQ",
        "s3-fifo": "eviction.filters:S3Fifo",
        "w-tinylfu": "eviction.tinylfu:WTinyLfu",
        "arc": "eviction.segments:Arc",
        "gdsf": "eviction.frequency:Gdsf",
        "lhd": "eviction.lhd:Lhd",
        "belady": "eviction.belady:Belady",
        "highest-q": "learned.mec:HighestQ",
        "mec": "learned.mec:Mec",
        "mec-coop": "learned.mec:CoopMec",
        "deep-q": "learned.deep_q:DeepQEviction",
        "deep-q-coop": "learned.deep_q:CoopDeepQEviction",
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
