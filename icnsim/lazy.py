"""A package's public names, each imported when it is first used, so that a command starts fast."""

from collections.abc import Callable, Mapping
from importlib import import_module
from importlib.util import find_spec
from typing import Any


def exports(package: str, names: Mapping[str, str]) -> tuple[Callable[..., Any], ...]:
    """The package's `__getattr__` and `__dir__`, given each module's names."""
    homes = {name: module for module, own in names.items() for name in own.split()}

    def find(name: str) -> Any:
        if name == "__all__":  # Its readers, such as pdoc, expect each name to be there.
            vars(import_module(package)).update({one: find(one) for one in homes})
            return sorted(homes)
        if name in homes:
            return getattr(import_module(homes[name]), name)
        if name.isidentifier() and name[0] != "_" and find_spec(f"{package}.{name}"):
            return import_module(f"{package}.{name}")
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return find, lambda: [*homes]
