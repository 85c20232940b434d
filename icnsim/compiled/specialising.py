"""A compiled function, linked again for one kind of run.

Branches that the run's facts rule out are dropped, and hooks that always lead to one method are
replaced by its code.
"""

import hashlib
from collections.abc import Callable, Mapping
from functools import cache
from types import FunctionType
from typing import Any, NamedTuple

from numba import types

from icnsim.compiled.jit import build, calling, entry_point
from icnsim.compiled.plain import UNCOMPILED

_general: Any = None  # Each copy of `_pass_on` has its own. Numba could not cache a closure.


class Method(NamedTuple):
    owner: type
    name: str


def specialised(function: Callable[..., Any], facts: Mapping[str, int | Method]) -> Any:
    """As `native`, for as long as the facts hold."""
    return function if UNCOMPILED else _specialise(function, tuple(sorted(facts.items())))


@cache
def _specialise(function: Any, facts: tuple[tuple[str, Any], ...]) -> Callable[..., Any]:
    general, linked, modules = entry_point(function, None), dict(facts), {function.__module__}
    for name, known in facts:
        if isinstance(known, Method):
            method = getattr(known.owner, known.name)
            linked[name] = entry_point(method, known.owner)
            modules |= {method.__module__, known.owner.__module__}
    scope = {"__name__": __name__, "_general": calling(lambda _: general, cold=False)}
    copy = FunctionType(_pass_on.__code__, scope)
    digest = hashlib.sha256(repr(facts).encode()).hexdigest()[:20]
    copy.__qualname__ = f"{function.__name__}_{digest}"
    signature = general.signature.return_type(types.Tuple(general.signature.args))
    made = build(copy, signature, {*modules, __name__}, linked).entry_point
    return lambda *args: made(args)


def _pass_on(args: Any) -> Any:
    return _general(*args)
