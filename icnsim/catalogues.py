"""Gives users' classes names, in whichever scenario they belong to."""

import pkgutil
from collections.abc import Callable
from typing import Any

from icnsim.errors import InputError
from icnsim.names import Registry
from icnsim.policies.catalogue import parts_of

# The registries that are open to users, by the `part` that a base class declares.
CATALOGUES = {
    "scheme": "icnsim.policies.catalogue:SCHEMES",
    "forwarding": "icnsim.policies.catalogue:FORWARDING",
    "admission": "icnsim.policies.catalogue:ADMISSION",
    "eviction": "icnsim.policies.catalogue:EVICTION",
    "home": "icnsim.policies.catalogue:HOMES",
    "balancer": "icnsim.balancer.catalogue:BALANCERS",
}


def catalogue(part: str) -> Registry[Any]:
    return pkgutil.resolve_name(CATALOGUES[part])


def register[T: Callable[..., Any]](name: str) -> Callable[[T], T]:
    """A decorator that gives a policy, a balancer, or a home function for `hash`, a name."""

    def add(item: T) -> T:
        parts = (parts_of(item) or [getattr(item, "part", "")]) if isinstance(item, type) else []
        if not (callable(item) and all(part in CATALOGUES for part in parts)):
            bases = "Strategy, Forwarding, Admission, Eviction or Balancer"
            raise InputError(f"{name}: register a subclass of {bases}")
        for part in parts or ["home"]:
            catalogue(part).add(name, item)
        return item

    return add
