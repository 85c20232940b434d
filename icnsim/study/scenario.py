"""What comparisons and sweeps need of a scenario. A module with these names is one."""

from collections.abc import Collection, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, Protocol

import polars as pl

from icnsim.analysis.metrics import MetricNames, chosen_metrics
from icnsim.errors import InputError
from icnsim.names import Registry

type Params = dict[str, Any]
type Output = tuple[dict[str, Any], dict[str, pl.DataFrame]]  # A summary, and tables.

SCENARIOS = Registry[str](
    "scenario",
    {
        "network": "icnsim.study.network",
        "balancer": "icnsim.balancer.scenario",
        "control": "icnsim.control.scenario",
    },
)


class Scenario(Protocol):
    """What has a default here is optional."""

    __name__: str  # By which a worker imports it.
    METRICS: Mapping[str, bool]  # The headline first, each True where higher is better.
    RIVALS: Collection[str] = ()  # The parameters that are compared by default.

    def check(self, params: Params) -> dict[str, Any]:
        """The configuration that identifies a run. Its `seed` is None if no seed changes it."""

    def inputs(self, params: Params) -> list[Path]:
        """The files that the run reads."""

    def execute(self, params: Params) -> Output: ...

    def figures(self, params: Params) -> Collection[str]:
        """The names of the summary's numbers, if they are known before the run."""
        return ()

    def usual_metrics(self, figures: Collection[str]) -> Mapping[str, bool]:
        """The table's columns, given the figures that all its runs have."""
        return self.METRICS

    def again(self, params: Params, summaries: list[dict[str, Any]]) -> Params:
        """New values with which one condition's rivals must be repeated, if they must."""
        return {}


class Module(Scenario):
    """A module's own names, over the defaults."""

    def __init__(self, module: ModuleType) -> None:
        for name in ("METRICS", "check", "inputs", "execute"):
            if not hasattr(module, name):
                raise InputError(f"the scenario {module.__name__} has no {name}")
        vars(self).update(vars(module))


def find_scenario(given: object) -> Scenario:
    """A file can name only a built-in scenario. From Python, any module of that shape does."""
    module = given if isinstance(given, ModuleType) else import_module(SCENARIOS.find(str(given)))
    return Module(module)  # type: ignore[abstract]


def columns_for(
    scenario: Scenario, given: MetricNames | None, figures: Sequence[Collection[str]]
) -> dict[str, bool]:
    """A table's metrics. `figures` has the names of each run's numbers, if they are known."""
    known = dict.fromkeys(name for own in figures for name in own)
    if given is None:
        return dict(scenario.usual_metrics(set(known).intersection(*figures)))
    return chosen_metrics(given, scenario.METRICS, known or None)
