"""The names of policies and schemes. A built-in policy is imported when it is first used."""

import pkgutil
from typing import Any, NamedTuple

from icnsim.names import Registry


class Scheme(NamedTuple):
    forwarding: str
    admission: str
    eviction: str


SCHEMES = Registry[Any](
    "scheme",
    {
        "lru": Scheme("shortest-path", "lce", "lru"),
        "lcd": Scheme("shortest-path", "lcd", "lru"),
        "lfu": Scheme("shortest-path", "lce", "lfu"),
        "edge": Scheme("shortest-path", "edge", "lru"),
        "hash": Scheme("hash", "home", "lru"),
        "best-route": Scheme("best-route", "lce", "lru"),
        "multicast": Scheme("multicast", "lce", "lru"),
        "inform": Scheme("q-routing", "lce", "lru"),
        "mec": Scheme("q-routing-thrifty", "lce", "mec"),
        "deep-q-thesis": Scheme("deep-q-thesis", "lce", "highest-q"),
        "deep-q": Scheme("deep-q", "lce", "deep-q"),
        "mec-coop": Scheme("q-routing-coop", "lce", "mec-coop"),
        "deep-q-coop": Scheme("deep-q-coop", "lce", "deep-q-coop"),
    },
)
FORWARDING = Registry[Any](
    "forwarding",
    {
        "shortest-path": "forwarding.replicas:ShortestPath",
        "nearest-replica": "forwarding.replicas:NearestReplica",
        "hash": "forwarding.hashing:HashRouting",
        "best-route": "forwarding.nfd:BestRoute",
        "multicast": "forwarding.nfd:Multicast",
        "q-routing": "learned.inform:Inform",
        "q-routing-thrifty": "learned.thrift:ThriftyQRouting",
        "q-routing-coop": "learned.cooperation:CoopQRouting",
        "deep-q-thesis": "learned.deep_q:ThesisRouting",
        "deep-q": "learned.deep_q:DeepQRouting",
        "deep-q-coop": "learned.deep_q:CoopDeepQRouting",
    },
)
ADMISSION = Registry[Any](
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
EVICTION = Registry[Any](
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
        "deep-q": "learned.deep_eviction:DeepQEviction",
        "deep-q-coop": "learned.deep_eviction:DeepQEviction",
    },
)
PARTS = {registry.kind: registry for registry in (FORWARDING, ADMISSION, EVICTION)}
HOMES = Registry[Any]("home function")


def policy_class(part: str, name: str) -> type:
    found = PARTS[part].find(name)
    return pkgutil.resolve_name(f"icnsim.policies.{found}") if isinstance(found, str) else found


def parts_of(kind: type) -> list[str]:
    """What a class can be given as: a scheme, or else each part that it has a base for."""
    parts = [vars(base)["part"] for base in kind.__mro__ if "part" in vars(base)]
    return ["scheme"] if "scheme" in parts else [part for part in PARTS if part in parts]
