"""A study as its author wrote it, and the settings that it spans."""

import itertools
import math
import os
import tomllib
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self

import networkx as nx
from pydantic import BeforeValidator, Field, model_validator
from pydantic_core import to_json

from icnsim.analysis.metrics import chosen_metrics
from icnsim.errors import InputError
from icnsim.names import Options, parse, validate
from icnsim.study.scenario import Scenario, find_scenario
from icnsim.workload.stream import Workload

type StudySource = str | os.PathLike[str] | Mapping[str, Any]
Names = Annotated[list[str], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]

MOST_RUNS = 100_000


class Labelled(NamedTuple):
    """A swept value under a name of its own. A scheme's may be a mapping of options."""

    name: str
    value: Any


class Best(Options):
    """Choose by `metric`, once for each value of `for_each`, and judge on `seeds` new seeds."""

    seeds: int = Field(ge=1, strict=True)
    metric: str | None = None
    for_each: Names = Field(default_factory=list)


class Study(Options):
    """A key such as `workload.alpha` sets an option inside the name that `workload` holds."""

    name: str = "study"
    scenario: Any = "network"
    seeds: int = Field(1, ge=1, strict=True)
    fixed: dict[str, Any] = Field(default_factory=dict)
    grid: dict[str, list[Any]] = Field(default_factory=dict)
    compare: Names | None = None
    metrics: Any = None
    best: Best | None = None

    @model_validator(mode="before")
    @classmethod
    def _join_dotted_keys(cls, given: dict[str, Any]) -> dict[str, Any]:
        """TOML reads an unquoted `workload.alpha` as a table."""
        grid, fixed = given.get("grid", {}), given.get("fixed", {})
        if not (isinstance(grid, Mapping) and isinstance(fixed, Mapping)):
            return given
        grid = {key: _labelled(values) for key, values in grid.items()}
        return given | {"grid": _dotted(grid, grid), "fixed": _dotted(fixed, grid)}

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        for name, values in self.grid.items():
            if name == "seed":
                raise ValueError("grid.seed: write seeds = N, and the first as seed in [fixed]")
            if name in self.fixed:
                raise ValueError(f"{name} is both in [fixed] and in [grid]")
            if not values or len(set(map(label, values))) < len(values):
                raise ValueError(f"grid.{name}: give at least one value, and each only once")
            if any("seed" in options_for(name, value) for value in values):
                raise ValueError(f"grid.{name}: all schemes share one seed")
        for name in [*(self.compare or ()), *(self.best.for_each if self.best else ())]:
            if name not in self.grid:
                raise ValueError(f"{name!r} is not in [grid]")
        if type(self.first_seed) is not int or self.first_seed < 0:
            raise ValueError("fixed.seed must be a whole number, 0 or more")
        seeds = self.seeds + (self.best.seeds if self.best else 0)
        if (runs := seeds * math.prod(map(len, self.grid.values()))) > MOST_RUNS:
            raise ValueError(f"{runs:,} runs are more than the limit of {MOST_RUNS:,}")
        chosen_metrics(self.metrics, self.module.METRICS)
        return self

    @property
    def module(self) -> Scenario:
        return find_scenario(self.scenario)

    @property
    def first_seed(self) -> int:
        return self.fixed.get("seed", 0)

    @property
    def compared(self) -> list[str]:
        """By default the scenario's `RIVALS` that are swept, or else the first parameter."""
        if self.compare is not None:
            return self.compare
        rivals = [name for name in self.grid if name in self.module.RIVALS]
        return rivals or list(self.grid)[:1]

    def points(self) -> Iterator[dict[str, Any]]:
        for values in itertools.product(*self.grid.values()):
            yield dict(zip(self.grid, values, strict=True))

    def params(self, point: Mapping[str, Any], seed: int) -> dict[str, Any]:
        """The flat parameters of one run."""
        given: dict[str, Any] = {}
        for key, value in {**self.fixed, **point, "seed": seed}.items():
            options = options_for(key, value)
            if swept := (options.keys() - {key}) & point.keys():
                raise InputError(f"{label(value)} sets {min(swept)}, which is swept too")
            given |= options
        params = {key: value for key, value in given.items() if "." not in key}
        for key in (key for key in given if "." in key):
            owner, _, option = key.partition(".")
            if not isinstance(params.get(owner), str):
                raise InputError(f"{key} is an option of a name: give {owner} a name too")
            if not isinstance(given[key], str | int | float | os.PathLike):
                raise InputError(f'{key}: write each value as in a name, such as 0.5 or "64x64"')
            name, options = parse(params[owner])
            options[option] = given[key]
            params[owner] = f"{name}:{','.join(f'{k}={v}' for k, v in options.items())}"
        return params


def options_for(key: str, value: Any) -> dict[str, Any]:
    """What a value sets. As a scheme, a class sets its part, and a mapping sets its options."""
    value = value.value if isinstance(value, Labelled) else value
    if key != "scheme":
        return {key: value}
    return dict(value) if isinstance(value, Mapping) else {getattr(value, "part", key): value}


def label(value: Any) -> Any:
    """A swept value as tables show it: a number, a truth value or text."""
    if isinstance(value, Labelled):
        return value.name
    if isinstance(value, nx.Graph | Workload):
        return str(value.name or "graph")
    if _are_functions(value):
        return ", ".join(map(label, value))
    if callable(value):
        return getattr(value, "__name__", type(value).__name__).strip("<>")
    if isinstance(value, str | int | float | None):
        return value
    if isinstance(value, os.PathLike):
        return str(value)
    return to_json(value, fallback=str).decode()


def _labelled(values: Any) -> Any:
    """A mapping of objects gives labels, and objects that have the same name get numbers."""
    if isinstance(values, Mapping) and any(map(_is_object, values.values())):
        return [Labelled(str(name), value) for name, value in values.items()]
    if isinstance(values, list | tuple) and any(map(_is_object, values)):
        uses = Counter(map(label, {id(value): value for value in values}.values()))
        return [
            Labelled(f"{label(value)} {number}", value)
            if uses[label(value)] > 1 and _is_object(value) and not isinstance(value, Mapping)
            else value
            for number, value in enumerate(values, 1)
        ]
    return values


def _is_object(value: Any) -> bool:
    kinds = Mapping | nx.Graph | Workload
    return callable(value) or isinstance(value, kinds) or _are_functions(value)


def _are_functions(value: Any) -> bool:
    return isinstance(value, list | tuple) and any(map(callable, value))


def _dotted(table: Mapping[str, Any], swept: Mapping[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in table.items():
        if isinstance(value, Mapping) and key in swept:
            flat |= {f"{key}.{option}": _builtin(inner) for option, inner in value.items()}
        else:
            flat[key] = _builtin(value)
    return flat


def _builtin(value: Any) -> Any:
    """NumPy's arrays and numbers as Python's, also inside a list."""
    if type(value) in (list, tuple):
        return type(value)(map(_builtin, value))
    return value.tolist() if hasattr(value, "tolist") else value


def read_study(source: StudySource) -> tuple[Study, str, Path]:
    """The study, its name in messages, and the folder from which its paths start."""
    if isinstance(source, Mapping):
        return validate(Study, source, "study"), "study", Path()
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"a study is a TOML file's path or a dict, not {source!r}")
    path = Path(source)
    try:
        given = tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except ValueError as error:
        raise InputError(f"{path}: not a TOML file in UTF-8: {error}") from None
    if not given:
        raise InputError(f"{path}: the study is empty")
    return validate(Study, {"name": path.stem} | given, str(path)), str(path), path.parent
