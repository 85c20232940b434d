"""Users' annotations, which may name what only a type checker imports."""

import inspect
from annotationlib import Format, ForwardRef, get_annotations
from collections.abc import Callable
from typing import Any


def settled[Function](function: Function) -> Function:
    """Make such annotations `Any`, or they would raise NameError in any library that reads them."""
    own = inspect.unwrap(getattr(function, "__func__", function))  # type: ignore[arg-type]
    if inspect.isfunction(own):
        try:
            get_annotations(own)
        except NameError:
            texts = get_annotations(own, format=Format.STRING)
            own.__annotations__ = {name: _value(text, own) for name, text in texts.items()}
    return function


def _value(text: str, owner: Callable[..., Any]) -> Any:
    try:
        return ForwardRef(text, owner=owner).evaluate()
    except NameError:
        return Any
