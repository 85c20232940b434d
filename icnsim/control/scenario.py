"""The control tasks as a scenario for sweeps: a run is one seed of one agent."""

from pathlib import Path
from typing import Any

from icnsim.control.experiment import prepare, train
from icnsim.errors import InputError
from icnsim.study.scenario import Output

METRICS = {"end_return": True, "mean_test_return": True}
RIVALS = ("agent",)


def check(params: dict[str, Any]) -> dict[str, Any]:
    if "seeds" in params:
        raise InputError("write seeds = N at the top of the study")
    return prepare(params | {"seeds": 1}).config


def inputs(params: dict[str, Any]) -> list[Path]:
    return []


def execute(params: dict[str, Any]) -> Output:
    result = train(**params, seeds=1)
    return result.summary, {"timeline": result.timeline.drop("ci95"), "swing_up": result.swing_up}
