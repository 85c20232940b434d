"""Which hooks a user's class defines, and which of its methods nothing would ever call."""

import inspect
import logging
from collections.abc import Collection, Iterator
from difflib import get_close_matches
from types import CodeType
from typing import Any

from icnsim.errors import InputError
from icnsim.hints import settled
from icnsim.plugins import is_built_in

log = logging.getLogger("icnsim")


def own_methods(kind: type) -> dict[str, Any]:
    """Those that do not come from icnsim."""
    owners = {name: base for base in reversed(kind.__mro__) for name in vars(base)}
    theirs = (name for name, base in owners.items() if not is_built_in(base.__module__))
    return {name: method for name in theirs if callable(method := getattr(kind, name))}


def names_used(kind: type) -> set[str]:
    """The attributes and globals that the class's own methods name."""
    functions = filter(inspect.isfunction, map(inspect.unwrap, own_methods(kind).values()))
    return {name for function in functions for name in _names(function.__code__)}


def check_spelling(kind: type, hooks: Collection[str], strict: bool = False) -> None:
    """Refuse a method that is nearly a hook, unless the class itself uses it.

    Any other unused `on_...` is refused if `strict`. Else other code may call it, so it is named.
    """
    methods = own_methods(kind)
    for name in sorted(methods.keys() - names_used(kind) - set(hooks)):
        unused = f"nothing calls {kind.__name__}.{name}"
        absent = [hook for hook in hooks if hook not in methods]
        if name.startswith("_"):
            continue
        if close := get_close_matches(name.lower(), absent, 1, 0.85):
            raise InputError(f"{unused}: did you mean {close[0]}?")
        if name.startswith(("on_", "choose_")):
            if strict:
                raise InputError(f"{unused} (hooks: {', '.join(hooks)})")
            log.warning(f"In icnsim, {unused} (hooks: {', '.join(hooks)})")


def check_signatures(kind: type, hooks: Collection[str], model: type) -> None:
    """Refuse a hook that cannot be called as `model` has it, or whose body a call would not run."""
    for name in sorted(hooks):
        method, wanted = (
            getattr(kind, name),
            list(inspect.signature(getattr(model, name)).parameters),
        )
        if inspect.isgeneratorfunction(method) or inspect.iscoroutinefunction(method):
            raise InputError(f"{kind.__name__}.{name} cannot yield or await: use router.after")
        if inspect.isfunction(inspect.getattr_static(kind, name)):
            try:
                inspect.signature(settled(method), follow_wrapped=False).bind(*wanted)
            except TypeError:
                raise InputError(
                    f"{kind.__name__}.{name} must take ({', '.join(wanted)})"
                ) from None


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
