"""The options that are made from a scenario's settings."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer
from pydantic.fields import FieldInfo

from icnsim.errors import InputError
from icnsim.names import Options, parse, typed

type Verb = Callable[..., None]


def _by_router(items: list[str]) -> dict[str, str]:
    for item in items:
        if "=" not in item:
            raise InputError(f"write ROUTER=VALUE, not {item!r}")
    return dict(item.split("=", 1) for item in items)


# Options that may be repeated: the flag, and how its values become the setting.
REPEATED: dict[str, tuple[str, Callable[[list[str]], Any]]] = {
    "per_router": ("--router", _by_router),
    "preload": ("--preload", lambda items: {r: v.split(",") for r, v in _by_router(items).items()}),
    "outages": ("--outage", lambda items: [parse(f"outage:{item}")[1] for item in items]),
    "scaling": ("--scale", lambda items: [parse(f"scale:{item}")[1] for item in items]),
    "features": ("--features", lambda items: [n.strip() for n in ",".join(items).split(",") if n]),
}


def with_settings(verb: Verb, model: type[Options]) -> Verb:
    """Give a verb an option for each setting that it does not name; `**settings` gets them."""
    own = [p for p in inspect.signature(verb).parameters.values() if p.kind != p.VAR_KEYWORD]
    taken = {*(p.name for p in own), "processes"}  # Functions, which only Python can give.
    added = [name for name in model.model_fields if name not in taken]

    @functools.wraps(verb)
    def command(**given: Any) -> None:
        for name in added:
            if (value := given.pop(name)) is not None:
                given[name] = REPEATED[name][1](value) if name in REPEATED else typed(value)
        verb(**given)

    parameters = [*own, *(_parameter(name, model.model_fields[name]) for name in added)]
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {p.name: p.annotation for p in parameters}
    return command


def _parameter(name: str, field: FieldInfo) -> inspect.Parameter:
    flag, text = "--" + name.replace("_", "-"), field.description
    kind: Any = bool if field.annotation is bool else str
    if name in REPEATED:
        flag, kind, text = REPEATED[name][0], list[str], f"{text} Repeatable."
    if kind is bool and field.default is not False:
        flag += f"/--no-{flag[2:]}"
    if kind is str and field.default is not None and not field.is_required():
        text = f"{text}  [default: {field.default}]"
    option = typer.Option(flag, help=text, metavar=None if kind is bool else "VALUE")
    annotation = Annotated[kind | None, option]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )
