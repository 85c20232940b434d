"""Carries users' code to workers, which may never see the files or the notebook that it is in.

A module travels as its source, and is imported there. A class that no import would give, from a
script or a notebook, is pickled whole.
"""

import ast
import inspect
import io
import pickle
import site
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from importlib.abc import MetaPathFinder, SourceLoader
from importlib.machinery import ModuleSpec
from importlib.util import resolve_name, spec_from_loader
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple, TypeGuard

import cloudpickle

from icnsim.catalogues import CATALOGUES, catalogue
from icnsim.compiled import Tables
from icnsim.errors import InputError
from icnsim.hints import settled
from icnsim.names import Registry
from icnsim.plugins import is_built_in
from icnsim.study.jobs import Job, digest

_by_fingerprint: dict[str, Any] = {}


class Source(NamedTuple):
    path: str
    text: bytes


def is_own(kind: object) -> TypeGuard[type]:
    return isinstance(kind, type) and not is_built_in(kind.__module__)


@cache
def fingerprint(kind: type) -> str:
    """Changes with the files that a policy comes from or, in a notebook, with each definition."""
    sources = _sources(kind)
    code = [sources[name].text for name in sorted(sources)]
    if kind.__module__ not in sources or "<locals>" in kind.__qualname__:
        code.append(_pickled(kind))
    found = digest(repr([kind.__qualname__, code]).encode())
    _by_fingerprint[found] = kind
    return found


def function_fingerprint(function: Callable[..., Any]) -> str:
    """Also changes with the values that a function closes over, or reads from a script."""
    code = [source.text for _, source in sorted(_sources(function).items())]
    found = digest(repr([code, _pickled(function)]).encode())
    _by_fingerprint[found] = function
    return found


def pack(jobs: Iterable[Job]) -> bytes:
    """The code whose fingerprints the jobs' configurations list under `own_code`."""
    used = sorted({found for job in jobs for found in job.config.get("own_code", ())})
    return _pack([_by_fingerprint[found] for found in used])


def pack_registered() -> bytes:
    """All the classes and functions that the user has registered."""
    known = (item for _, registry in _registries() for item in registry.values())
    return _pack([item for item in known if is_own(item) or inspect.isfunction(item)])


def _pack(kinds: list[Any]) -> bytes:
    sources = {name: source for kind in kinds for name, source in _sources(kind).items()}
    named = [
        (part, name, kind)
        for part, registry in _registries()
        for name, kind in registry.items()
        if kind in kinds
    ]
    return pickle.dumps((sources, _pickled((kinds, named))))


@cache
def unpack(packed: bytes) -> None:
    sources, classes = pickle.loads(packed)
    sys.meta_path.insert(0, _Importer(sources))
    kinds, named = pickle.loads(classes)
    for base in filter(is_own, (base for kind in kinds for base in getattr(kind, "__mro__", ()))):
        if issubclass(base, Tables):
            base.__init_subclass__()  # An unpickled class had no methods yet when this first ran.
    for part, name, kind in named:
        if name not in catalogue(part):  # Importing its module may have registered it.
            catalogue(part).add(name, kind)


def _registries() -> Iterator[tuple[str, Registry[Any]]]:
    """Nothing is registered in one that has not been imported."""
    for part, address in CATALOGUES.items():
        if address.partition(":")[0] in sys.modules:
            yield part, catalogue(part)


class _Importer(MetaPathFinder, SourceLoader):  # type: ignore[misc]
    def __init__(self, sources: dict[str, Source]) -> None:
        self.sources = sources

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        return spec_from_loader(name, self) if name in self.sources else None

    def get_filename(self, fullname: str) -> str:
        return self.sources[fullname].path

    def get_data(self, path: str) -> bytes:
        return dict(self.sources.values())[path]


class Pickler(cloudpickle.Pickler):
    def reducer_override(self, obj: Any) -> Any:
        return super().reducer_override(settled(obj) if inspect.isfunction(obj) else obj)


def _pickled(value: object) -> bytes:
    try:
        Pickler(packed := io.BytesIO()).dump(value)
        return packed.getvalue()
    except (TypeError, pickle.PicklingError) as error:
        raise InputError(f"your code cannot be sent to a worker: {error}") from None


@cache
def _sources(kind: Any) -> dict[str, Source]:
    """Of the code's module, and of those that it uses and that are not installed."""
    if isinstance(kind, partial):
        return _sources(kind.func)
    found: dict[str, Source] = {}
    home = sys.modules.get(kind.__module__)
    seen, waiting = set(), [home]
    while waiting:
        module = waiting.pop()
        if not module or module in seen or (module is not home and _is_library(module)):
            continue
        seen.add(module)
        path = Path(getattr(module, "__file__", None) or "")
        if path.suffix == ".py" and path.is_file():
            source = found[module.__name__] = Source(str(path), path.read_bytes())
            waiting += map(sys.modules.get, _imported_from(source, module.__package__ or ""))
        waiting += map(inspect.getmodule, list(vars(module).values()))
    return found


def _imported_from(source: Source, package: str) -> Iterator[str]:
    """A constant does not know the module that it came from, but the import statement does."""
    yield package
    for node in ast.walk(ast.parse(source.text)):
        if isinstance(node, ast.ImportFrom) and (package or not node.level):
            yield resolve_name("." * node.level + (node.module or ""), package)


def _is_library(module: ModuleType) -> bool:
    if module.__name__.partition(".")[0] in ("icnsim", *sys.stdlib_module_names):
        return True
    file, installed = getattr(module, "__file__", None), site.getsitepackages()
    return not file or any(map(Path(file).is_relative_to, [*installed, site.getusersitepackages()]))
