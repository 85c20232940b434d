"""Carries users' policies to workers, which may never see the files or the notebook they are in."""

import ast
import inspect
import pickle
import site
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from types import ModuleType
from typing import TypeGuard

import cloudpickle

from icnsim.errors import InputError
from icnsim.policies.catalogue import PARTS, register
from icnsim.study.jobs import Job, digest, file_hash


def is_own(kind: object) -> TypeGuard[type]:
    return isinstance(kind, type) and not kind.__module__.startswith("icnsim.")


def pack(jobs: Iterable[Job]) -> bytes:
    """The registered policies that the jobs' configurations name under `own_code`."""
    used = {name for job in jobs for name in job.config.get("own_code", ())}
    registered = (item for part in PARTS.values() for item in part.items())
    own = [(name, kind) for name, kind in registered if name in used and is_own(kind)]
    return dumps(own, [kind for _, kind in own])


def dumps(value: object, parts: Iterable[object]) -> bytes:
    """Pickle `value` with the code of those of its `parts` that are a user's classes."""
    for kind in filter(is_own, parts):
        for module in _modules(kind):
            cloudpickle.register_pickle_by_value(module)
    try:
        return cloudpickle.dumps(value)
    except (TypeError, pickle.PicklingError) as error:
        raise InputError(f"your policy cannot be sent to a worker: {error}") from None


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
        return digest(dumps(kind, ()))
    files = {file for module in (home, *_modules(kind)) if (file := _file(module))}
    return digest("".join(sorted(map(file_hash, files))).encode())


@cache
def _modules(kind: type) -> list[ModuleType]:
    """The policy's module and those that it uses, as far as they are not installed."""
    found: list[ModuleType] = []
    waiting = [sys.modules.get(kind.__module__)]
    while waiting:
        module = waiting.pop()
        if module and module not in found and _is_loose(module):
            found.append(module)
            waiting += map(inspect.getmodule, list(vars(module).values()))
            waiting += map(sys.modules.get, _imports(module))
    return found


def _imports(module: ModuleType) -> Iterator[str]:
    """A constant does not know the module that it came from, but the import statement does."""
    file = _file(module)
    for node in ast.walk(ast.parse(file.read_bytes() if file else "")):
        if isinstance(node, ast.ImportFrom) and (module.__package__ or not node.level):
            yield resolve_name("." * node.level + (node.module or ""), module.__package__)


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
