"""Layer widths as an option: `64x32` in a name, or a list in Python and TOML."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field


def _split(value: Any) -> Any:
    if isinstance(value, str):
        return value.split("x")
    return [value] if isinstance(value, int) else value


Widths = Annotated[
    tuple[Annotated[int, Field(ge=1, le=4096)], ...],
    Field(min_length=1, max_length=8),
    BeforeValidator(_split),
]
