"""Carries users' policies to workers, which may never see the files or the notebook they are in."""

import inspect
import pickle
import site
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import TypeGuard

import cloudpickle

from icnsim.policies.catalogue import PARTS, register
from icnsim.study.jobs import digest, file_hash


def is_own(kind: object) -> TypeGuard[type]:
    return isinstance(kind, type) and not kind.__module__.startswith("icnsim.")


def pack() -> bytes:
    """Every policy that the user has registered."""
    own = [(name, kind) for part in PARTS.values() for name, kind in part.items() if is_own(kind)]
    return dumps(own, [kind for _, kind in own])


def dumps(value: object, parts: Iterable[object]) -> bytes:
    """Pickle `value` with the code of those of its `parts` that are a user's classes."""
    for kind in filter(is_own, parts):
        for module in _modules(kind):
            cloudpickle.register_pickle_by_value(module)
    return cloudpickle.dumps(value)


@cache
def unpack(packed: bytes) -> None:
    for name, kind in pickle.loads(packed):
        if name not in PARTS[kind.part]:  # An installed module registers its own on import.
            register(name)(kind)


@cache
def fingerprint(kind: type) -> str:
    """Changes with the files that a policy comes from or, in a notebook, with each definition."""
    home = sys.modules.get(kind.__module__)
    if home is None or _file(home) is None:
        return digest(cloudpickle.dumps(kind))
    files = {file for module in (home, *_modules(kind)) if (file := _file(module))}
    return digest("".join(sorted(map(file_hash, files))).encode())


def _modules(kind: type) -> list[ModuleType]:
    """The policy's module and those that it uses, as far as they are not installed."""
    found: list[ModuleType] = []
    waiting = [sys.modules.get(kind.__module__)]
    while waiting:
        module = waiting.pop()
        if module and module not in found and _is_loose(module):
            found.append(module)
            waiting += map(inspect.getmodule, list(vars(module).values()))
    return found


def _is_loose(module: ModuleType) -> bool:
    if module.__name__.partition(".")[0] in ("icnsim", *sys.stdlib_module_names):
        return False
    file, installed = _file(module), [*site.getsitepackages(), site.getusersitepackages()]
    return (
        module.__name__ == "__main__"
        if file is None
        else not any(map(file.is_relative_to, installed))
    )


def _file(module: ModuleType) -> Path | None:
    path = Path(getattr(module, "__file__", None) or "")
    return path if path.suffix == ".py" and path.is_file() else None
