"""The one place that sets Numba's options."""

import inspect
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from traceback import walk_stack
from types import FrameType
from typing import Any, get_args, get_origin, get_type_hints

from numba import types
from numba.core.cgutils import unpack_tuple
from numba.core.registry import CPUDispatcher
from numba.extending import intrinsic

from icnsim.compiled.cache import kept
from icnsim.compiled.convention import invoke
from icnsim.compiled.linking import Facts, pipeline
from icnsim.compiled.plain import UNCOMPILED, or_plain
from icnsim.hints import settled
from icnsim.plugins import is_built_in

# Reference counting is the main cost of a packet loop. Without it (`_nrt`, not a public option)
# compiled code cannot allocate, so Python grows the tables between bursts.
OPTIONS = {"nopython": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
SCALARS = {int: types.int64, float: types.float64, bool: types.boolean, type(None): types.none}


class Stopwatch:
    """CPU seconds spent compiling or loading compiled code, which speed figures leave out."""

    compiling_s = 0.0


class _Inner(CPUDispatcher):
    """Compiles once for all integer types, not once for each width and each constant."""

    def get_call_template(self, args: tuple[Any, ...], kws: dict[str, Any]) -> Any:
        return super().get_call_template(_widened(args), kws)


def _widened(args: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(types.int64 if t in types.signed_domain else t for t in map(types.unliteral, args))


def _options(function: Callable[..., Any]) -> dict[str, Any]:
    """A wrong index in a user's code raises IndexError. The tests check icnsim's own."""
    return OPTIONS | {"boundscheck": not is_built_in(function.__module__)}


@cache
def _inner(function: Callable[..., Any], *fastmath: str, inline: bool = True) -> Any:
    if UNCOMPILED:
        return function
    options = {"forceinline": inline, "no_cpython_wrapper": True, "fastmath": set(fastmath)}
    compiler = pipeline(None if is_built_in(function.__module__) else {})
    return _Inner(settled(function), {}, _options(function) | options, compiler)


def compiled[Function: Callable[..., Any]](function: Function) -> Function:
    """Mark a function that compiled code calls. Python reaches it through `native`."""
    return _inner(function)


def seldom[Function: Callable[..., Any]](function: Function) -> Function:
    """As `compiled`, but kept out of its callers, which are laid out for not calling it."""
    inner = _inner(function, inline=False)

    def overload(args: tuple[Any, ...]) -> Any:
        inner.get_call_template(args, {})
        return inner.overloads[_widened(args)]

    marked = calling(overload, cold=True)
    marked.py_func = function
    return or_plain(marked, function)


def calling(overload: Callable[[tuple[Any, ...]], Any], cold: bool) -> Any:
    """A function that links and calls what `overload` has compiled for its arguments' types."""

    def call(typing: Any, *args: Any) -> Any:
        made = overload(args)

        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            context.add_linking_libs([made.library])
            callee = context.declare_function(builder.module, made.fndesc)
            given = zip(unpack_tuple(builder, values[0]), args, made.signature.args, strict=True)
            passed = [context.cast(builder, *argument) for argument in given]
            return invoke(context, builder, callee, made.signature, passed, cold)

        return made.signature.return_type(types.StarArgTuple.from_types(args)), generate

    return intrinsic(call)


def summing[Function: Callable[..., Any]](function: Function) -> Function:
    """As `compiled`, but floats may be added in any order, which lets a sum use vectors."""
    return _inner(function, "reassoc")


def native[Function: Callable[..., Any]](function: Function, owner: type | None = None) -> Function:
    """The compiled form of a function or of a method of `owner`, callable from Python.

    Annotations give the signature: `int`, `float`, `bool`, classes of `Tables`, and tuples.
    """
    return function if UNCOMPILED else entry_point(function, owner).entry_point


def address_of(method: Callable[..., Any], owner: type) -> int:
    """The address of a compiled method, for a hook."""
    result = entry_point(method, owner)
    return int(result.library.get_pointer_to_function(result.fndesc.llvm_func_name))


@cache
def entry_point(function: Any, owner: type | None) -> Any:
    """Numba's record of a function or method that has machine code of its own."""
    function = settled(getattr(function, "py_func", function))
    declared = function
    if owner:  # The interface's annotations count, so a user's override needs none.
        bases = (base for base in reversed(owner.__mro__) if function.__name__ in vars(base))
        declared = vars(next(bases))[function.__name__]
    hints = {"self": owner, **get_type_hints(declared)}
    kinds = [hints[name] for name in ("return", *inspect.signature(declared).parameters)]
    returns, *takes = map(_numba_type, kinds)

    modules = {item.__module__ for item in (function, owner or function)}
    return build(function, returns(*takes), modules, {})


def _numba_type(kind: Any) -> Any:
    if get_origin(kind) is tuple:
        return types.Tuple([*map(_numba_type, get_args(kind))])
    return SCALARS.get(kind) or kind.numba_type()


def build(function: Any, signature: Any, modules: set[str], facts: Facts) -> Any:
    started = time.process_time()
    dispatcher = CPUDispatcher(function, {}, _options(function), pipeline(facts))
    with kept(dispatcher, modules, f"{function.__qualname__}{signature}"), _interruptible():
        dispatcher.compile(signature)
    Stopwatch.compiling_s += time.process_time() - started
    return dispatcher.overloads[signature.args]


@contextmanager
def _interruptible() -> Iterator[None]:
    """Repeat a Ctrl-C until it has stopped the compiler.

    LLVM's callbacks would swallow it and leave half-made code, so it is never raised under them.
    """
    ours = threading.current_thread() is threading.main_thread()
    if not ours or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    repeats: list[threading.Timer] = []

    def interrupt(number: int, frame: FrameType | None) -> None:
        repeats.append(threading.Timer(0.05, signal.raise_signal, [number]))
        repeats[-1].start()
        callers = (caller.f_globals.get("__package__") for caller, _ in walk_stack(frame))
        if "llvmlite.binding" not in callers:
            raise KeyboardInterrupt

    signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        for repeat in repeats:
            repeat.cancel()
        signal.signal(signal.SIGINT, signal.default_int_handler)
        if repeats:
            raise KeyboardInterrupt
