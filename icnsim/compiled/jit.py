"""The one place that sets Numba's options and keeps its cache fresh."""

import hashlib
import inspect
import logging
import os
import re
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, get_type_hints

import numba
import platformdirs
from llvmlite.binding import get_host_cpu_name
from numba import types
from numba.core.registry import CPUDispatcher

Function = TypeVar("Function", bound=Callable[..., Any])

PACKAGE = Path(__file__).parents[1]
# Reference counting is the main cost of a packet loop. Without it (`_nrt`, not a public option)
# compiled code cannot allocate, so Python grows the tables between bursts.
OPTIONS = {"nopython": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
SCALARS = {int: types.int64, float: types.float64, bool: types.boolean, type(None): types.none}

log = logging.getLogger("icnsim")


class Stopwatch:
    """CPU seconds spent compiling or loading compiled code, which speed figures leave out."""

    compiling_s = 0.0


class _Inner(CPUDispatcher):
    """Compiles once for all integer types, not once for each width and each constant."""

    def get_call_template(self, args: tuple[Any, ...], kws: dict[str, Any]) -> Any:
        plain = map(types.unliteral, args)
        wide = (types.int64 if t in types.signed_domain else t for t in plain)
        return super().get_call_template(tuple(wide), kws)


@cache
def _inner(function: Callable[..., Any], *fastmath: str) -> Any:
    options = {**OPTIONS, "forceinline": True, "no_cpython_wrapper": True}
    return _Inner(function, targetoptions=options | {"fastmath": set(fastmath)})


def compiled(function: Function) -> Function:
    """Mark a function that compiled code calls. Python reaches it through `native`."""
    return _inner(function)


def summing(function: Function) -> Function:
    """As `compiled`, but floats may be added in any order, which lets a sum use vectors."""
    return _inner(function, "reassoc")


def native(function: Function, owner: type | None = None) -> Function:
    """The compiled form of a function or of a method of `owner`, callable from Python.

    Annotations give the signature: `int`, `float`, `bool` and classes of `Tables`.
    """
    return _compile(function, owner).entry_point


def address_of(method: Callable[..., Any], owner: type) -> int:
    """The address of a compiled method, for `ask` and `tell`."""
    result = _compile(method, owner)
    return int(result.library.get_pointer_to_function(result.fndesc.llvm_func_name))


@cache
def _compile(function: Any, owner: type | None) -> Any:
    started = time.process_time()
    function = getattr(function, "py_func", function)
    declared = function
    if owner:  # The interface's annotations count, so a user's override needs none.
        bases = (base for base in reversed(owner.__mro__) if function.__name__ in vars(base))
        declared = vars(next(bases))[function.__name__]
    hints = {"self": owner, **get_type_hints(declared)}
    kinds = [hints[name] for name in ("return", *inspect.signature(declared).parameters)]
    returns, *takes = (SCALARS.get(kind) or kind.numba_type() for kind in kinds)

    dispatcher = CPUDispatcher(function, targetoptions=dict(OPTIONS))
    modules = {item.__module__ for item in (function, owner or function)}
    if all(module.startswith("icnsim.") for module in modules):
        _use_cache(dispatcher, modules, f"{function.__qualname__}{takes}")
    dispatcher.compile(returns(*takes))
    Stopwatch.compiling_s += time.process_time() - started
    return dispatcher.overloads[tuple(takes)]


def _use_cache(dispatcher: Any, modules: set[str], label: str) -> None:
    """Cache in a folder named after every source that the function depends on.

    Numba checks only the function's own file, and would keep the code of an edited callee. A
    folder holds one function, so two first runs at once write the same thing, atomically.
    """
    digest = hashlib.sha256(
        f"{label}{PACKAGE}{numba.__version__}{numba.config.BOUNDSCHECK}".encode()
        + f"{os.environ.get('NUMBA_CPU_NAME')}{get_host_cpu_name()}".encode()
    )
    for module in sorted(set().union(*map(_imported_by, modules))):
        digest.update(_source(module).encode())
    root = os.environ.get("ICNSIM_CACHE_DIR") or platformdirs.user_cache_dir("icnsim")
    folder = Path(root) / digest.hexdigest()[:20]
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    if not os.access(folder, os.W_OK):
        _announce(f"each time, as {root} is read-only. Set ICNSIM_CACHE_DIR to keep it")
        return
    if not any(folder.glob("*/*.nbc")):
        _announce(f"once. It is kept in {root}")
    theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    dispatcher.enable_caching()
    numba.config.CACHE_DIR = theirs


@cache
def _announce(how_often: str) -> None:
    log.warning("Compiling to machine code: up to a minute, %s", how_often)


@cache
def _source(module: str) -> str:
    path = PACKAGE.joinpath(*module.split(".")[1:])
    return (path / "__init__.py" if path.is_dir() else path.with_suffix(".py")).read_text("utf-8")


@cache
def _imported_by(module: str) -> frozenset[str]:
    """A module and all of the package that it imports at its top level, directly or not."""
    direct = re.findall(r"^from (icnsim\.[\w.]+) import", _source(module), re.MULTILINE)
    return frozenset([module]).union(*map(_imported_by, direct))
