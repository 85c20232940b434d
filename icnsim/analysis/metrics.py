"""Which figures of a summary a table shows."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from icnsim.errors import InputError

# A list, text with commas, or a mapping that says for each whether higher is better.
type MetricNames = str | Sequence[str] | Mapping[str, bool]

HIGHER_IS_BETTER = ("hit_ratio", "cache_hits", "_bps", "return")  # How such names end.


def numbers(summary: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in summary.items() if isinstance(value, int | float | None)}


def chosen_metrics(
    given: MetricNames | None, usual: Mapping[str, bool], known: Collection[str] | None = None
) -> dict[str, bool]:
    """Each name, with True where higher is better. `known` are the names that exist."""
    if given is None:
        return dict(usual)
    names = [name.strip() for name in given.split(",")] if isinstance(given, str) else given
    if not (isinstance(names, Collection) and names and all(isinstance(n, str) for n in names)):
        raise InputError(f"metrics: give one or more names, not {given!r}")
    for name in names:
        if known is not None and name not in known and name not in usual:
            raise InputError(f"unknown metric {name!r} (choose from: {', '.join(known)})")
    stated = {**usual, **(given if isinstance(given, Mapping) else {})}
    return {name: bool(stated.get(name, name.endswith(HIGHER_IS_BETTER))) for name in names}
