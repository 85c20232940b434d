"""Components chosen by name, with options in one grammar: `name:key=value,key=value`."""

import inspect
import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import Any, get_type_hints

import pydantic

from icnsim.errors import InputError
from icnsim.hints import settled

_BRANCHES = ("str", "int", "float")


class Options(pydantic.BaseModel):
    """Frozen, validated settings that reject unknown keys."""

    model_config = pydantic.ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, arbitrary_types_allowed=True
    )


def typed(value: Any) -> Any:
    """Text stays text for validation to convert, except `1e6`, which a count must accept."""
    scientific = isinstance(value, str) and re.fullmatch(r"\d+(\.\d+)?[eE]\+?\d+", value)
    return float(value) if scientific else value


def parse(spec: str) -> tuple[str, dict[str, Any]]:
    """Split `name:key=value,...` into the name and its options."""
    name, _, rest = spec.partition(":")
    options: dict[str, Any] = {}
    for item in filter(None, rest.split(",")):
        key, equals, value = (part.strip() for part in item.partition("="))
        if not equals:
            raise InputError(f"{spec}: write options as key=value, not {item!r}")
        if key in options:
            raise InputError(f"{spec}: option {key!r} is given twice")
        options[key] = typed(value)
    return name.strip(), options


def validate[Model: pydantic.BaseModel](
    model: type[Model], values: Mapping[str, Any], owner: str
) -> Model:
    """Build `model`, or raise an InputError that names `owner` and the first bad option."""
    try:
        return model(**values)
    except pydantic.ValidationError as error:
        problem = error.errors()[0]
        # A location also names the branch of a union that was tried, which users need not see.
        places = [p for p in map(str, problem["loc"]) if "[" not in p and p not in _BRANCHES]
        key = ".".join(places)
        if problem["type"] == "extra_forbidden" and len(problem["loc"]) == 1:
            known = ", ".join(model.model_fields) or "none"
            raise InputError(f"{owner}: unknown option {key!r} (options: {known})") from None
        given = f"{key}={problem['input']!r}" if problem["type"] != "missing" else key
        message = problem["msg"].removeprefix("Value error, ")
        raise InputError(": ".join([owner, given, message] if key else [owner, message])) from None


@cache
def options_of(factory: Callable[..., Any]) -> type[Options]:
    """The options of a function or class: its `Options`, or else its named parameters."""
    if hasattr(factory, "Options"):
        return factory.Options
    function = factory.__init__ if inspect.isclass(factory) else factory
    hints = get_type_hints(settled(function), include_extras=True)
    fields: dict[str, Any] = {
        name: (hints.get(name, _type_of(given.default)), _default_of(given))
        for name, given in inspect.signature(factory).parameters.items()
        if given.kind in (given.POSITIONAL_OR_KEYWORD, given.KEYWORD_ONLY)
    }
    return pydantic.create_model("Options", __base__=Options, **fields)


def _type_of(default: Any) -> Any:
    """The type of an unannotated option, so that text from a command line is converted."""
    return {bool: bool, int: int | float, float: float}.get(type(default), Any)


def _default_of(parameter: inspect.Parameter) -> Any:
    return ... if parameter.default is parameter.empty else parameter.default


class Registry[T](Mapping[str, T]):
    """The components of one kind, by name."""

    def __init__(self, kind: str, items: Mapping[str, T] | None = None) -> None:
        self.kind = kind
        self._items = dict(items or {})

    def add(self, name: str, item: T) -> None:
        """A new version of a definition replaces the old, as when a notebook's cell runs again."""
        if name in self._items and not _origin(self[name]) == _origin(item) != (None, None):
            raise InputError(f"the {self.kind} name {name!r} is taken")
        self._items[name] = item

    def find(self, name: str) -> T:
        if name not in self._items:
            raise InputError(f"unknown {self.kind} {name!r} (choose from: {', '.join(self)})")
        return self._items[name]

    def is_named_by(self, source: object) -> bool:
        """Whether `source` is text that names one of these, with or without options."""
        return isinstance(source, str) and source.partition(":")[0] in self

    def __getitem__(self, name: str) -> T:
        return self._items[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)


def _origin(item: Any) -> tuple[str | None, str | None]:
    return getattr(item, "__module__", None), getattr(item, "__qualname__", None)


def build[T](registry: Registry[Callable[..., T]], spec: str, *args: Any) -> T:
    """Call the factory that `spec` names. `args` fill its positional-only parameters."""
    name, given = parse(spec)
    factory = registry.find(name)
    return factory(*args, **dict(validate(options_of(factory), given, name)))
