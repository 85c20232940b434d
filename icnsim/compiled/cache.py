"""Machine code on disk, used only while it is whole and its sources are unchanged."""

import ast
import hashlib
import logging
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import platformdirs
from llvmlite.binding import get_host_cpu_name
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

from icnsim.plugins import is_built_in

PACKAGE = Path(__file__).parents[1]
IMPORTED_AT = time.time()

log = logging.getLogger("icnsim")


class _QuickCache(FunctionCache):
    """To load, Numba would first import all that it needs to compile: a fifth of a small run."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


@contextmanager
def kept(dispatcher: Any, modules: set[str], label: str) -> Iterator[None]:
    """Around the compiling of a function from `modules`. Only icnsim's own are kept.

    Numba trusts whatever files it finds, so they count only under a seal: their checksum, written
    once the compiler has finished undisturbed.
    """
    folder = _folder(modules, label)
    if not folder:
        yield
        return
    theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        if not _is_sealed(folder):
            folder.mkdir(parents=True, exist_ok=True)
            for file in _files(folder):
                file.unlink(missing_ok=True)
            _announce(f"Compiling to machine code: up to a minute, once. It is kept in {_root()}")
        dispatcher._cache = _QuickCache(dispatcher.py_func)
    except (OSError, RuntimeError) as error:
        _cannot_keep(error)
    finally:
        numba.config.CACHE_DIR = theirs
    try:
        yield
        if dispatcher.stats.cache_misses and dispatcher.stats.cache_path:
            (folder / "seal").write_bytes(_checksum(folder))
    except OSError as error:
        if not dispatcher.overloads:
            raise
        _cannot_keep(error)


def _root() -> Path:
    return Path(os.environ.get("ICNSIM_CACHE_DIR") or platformdirs.user_cache_dir("icnsim"))


def _folder(modules: set[str], label: str) -> Path | None:
    """Named after every source that the function depends on: Numba checks only its own file."""
    if not all(map(is_built_in, modules)):
        return None
    digest = hashlib.sha256(
        f"{label}{PACKAGE}{numba.__version__}{numba.config.BOUNDSCHECK}".encode()
        + f"{os.environ.get('NUMBA_CPU_NAME')}{get_host_cpu_name()}".encode()
    )
    for module in sorted(_with_imports(modules)):
        if (source := _source(module)) is None:
            return None
        digest.update(source)
    return _root() / digest.hexdigest()[:20]


def _files(folder: Path) -> list[Path]:
    return sorted(folder.glob("*/*.nb[ci]"))


def _checksum(folder: Path) -> bytes:
    return hashlib.sha256(b"".join(file.read_bytes() for file in _files(folder))).digest()


def _is_sealed(folder: Path) -> bool:
    with suppress(OSError):
        return (folder / "seal").read_bytes() == _checksum(folder)
    return False


def _cannot_keep(error: Exception) -> None:
    cause = getattr(error, "strerror", None) or "it is not writable"
    _announce(f"Machine code cannot be kept in {_root()}: {cause}. Set ICNSIM_CACHE_DIR to keep it")


@cache
def _announce(message: str) -> None:
    log.warning(message)


@cache
def _path(module: str) -> Path | None:
    stem = PACKAGE.joinpath(*module.split(".")[1:])
    return next(filter(Path.is_file, (stem / "__init__.py", stem.with_suffix(".py"))), None)


@cache
def _source(module: str) -> bytes | None:
    """None if the file has been edited meanwhile, and may not be the code that is running."""
    path = _path(module)
    if not path or IMPORTED_AT < path.stat().st_mtime <= time.time():
        return None
    return path.read_bytes()


def _with_imports(modules: set[str]) -> set[str]:
    """These modules, and all of the package that importing them imports."""
    while more := set().union(*map(_imported_by, modules)) - modules:
        modules = modules | more
    return modules


@cache
def _imported_by(module: str) -> set[str]:
    source = _source(module) or b""
    end = source.find(b"\n\n\n", source.rfind(b"import "))  # Parsing all would slow a small run.
    names = _imports(ast.parse(source[:end] if end > 0 else source).body)
    ours = (name for name in names if name.partition(".")[0] == "icnsim")
    return {name if _path(name) else name.rpartition(".")[0] for name in ours}


def _imports(statements: Iterable[ast.AST]) -> Iterator[str]:
    """The whole name of each module or attribute that these statements import as they run."""
    for node in statements:
        match node:
            case ast.Import():
                yield from (alias.name for alias in node.names)
            case ast.ImportFrom():
                yield from (f"{node.module}.{alias.name}" for alias in node.names)
            case ast.If(test=ast.Name(id="TYPE_CHECKING")):
                yield from _imports(node.orelse)
            case ast.If() | ast.Try() | ast.ExceptHandler() | ast.With():
                yield from _imports(ast.iter_child_nodes(node))
