"""The learner's options. The defaults are the repaired GOL, and `PAPER` undoes every repair."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import create_model

from icnsim.names import Options
from icnsim.settings import option


class Settings(Options):
    newest_only: bool = option(True, "Match on the newest row, not on a window.")
    pool_per_channel: bool = option(True, "One pool of EHs per input channel, their Q summed.")
    exact_matching: bool = option(True, "Explore in actions only, never in matching.")
    create_on_novelty: bool = option(True, "Create for a new pattern after the crude start too.")
    credit: Literal["regression", "labelled", "sarsa"] = option(
        "regression", "How feedback reaches decisions."
    )
    hierarchy: bool = option(True, "False: a plain table of whole observations instead.")

    alpha: float = option(0.1, "Learning rate.", gt=0, le=1)
    epsilon: float = option(0.15, "Probability of a random choice.", ge=0, le=1)
    gamma: float = option(0.85, "SARSA's discount.", ge=0, lt=1)
    reuse: float = option(0.2, "Probability that SARSA uses a batch of feedback again.", ge=0, lt=1)
    memory: int = option(10, "Decisions that unlabelled feedback reaches.", ge=1, le=1000)
    pool_size: int = option(256, "The most entities in a pool.", ge=1, le=4096)
    digits: int = option(1, "Significant digits that an input keeps.", ge=1, le=3)
    categories: bool = option(True, "Whole numbers below pool_size keep all their digits.")
    missing: float | None = option(None, "A number that stands for a missing input.")


PAPER: dict[str, Any] = {
    "newest_only": False,
    "pool_per_channel": False,
    "exact_matching": False,
    "create_on_novelty": False,
    "credit": "sarsa",
    "alpha": 0.15,
    "categories": False,
    "missing": -1.0,
}


def with_defaults[Model: Options](defaults: Mapping[str, Any], base: type[Model]) -> type[Model]:
    """The options of `base`, with other defaults and the same limits."""
    fields: dict[str, Any] = {
        key: (base.model_fields[key].rebuild_annotation(), value) for key, value in defaults.items()
    }
    return create_model("Options", __base__=base, **fields)
