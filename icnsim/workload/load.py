"""From whatever a user gives as a workload to a `Workload`."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import polars as pl

from icnsim.errors import InputError
from icnsim.names import options_of, parse, validate
from icnsim.textfiles.file import File, split_source
from icnsim.workload.columns import TraceOptions
from icnsim.workload.formats import frame_table, open_items, open_trace
from icnsim.workload.generators import GENERATORS
from icnsim.workload.stream import Workload
from icnsim.workload.table import from_table

WorkloadSource: TypeAlias = str | os.PathLike[str] | pl.DataFrame | pl.LazyFrame | Workload


def load_workload(
    source: WorkloadSource,
    *,
    seed: int = 0,
    features: Sequence[str] | str | None = None,
    format: str | None = None,
) -> Workload:
    """A workload from a generator's name, a file or a frame. The seed matters only to a name.

    `features` names columns of a table, or chooses among those that other workloads bring.
    """
    if isinstance(features, str):
        features = [name.strip() for name in features.split(",") if name.strip()]
    if isinstance(source, Workload):
        return source.with_features(features)
    if not isinstance(source, str | os.PathLike):
        return from_table(frame_table(source), TraceOptions(), features)
    if _is_generator(source):
        if format:
            raise InputError(f"{source} is generated, so it has no format")
        if seed < 0:
            raise InputError(f"the seed {seed} is negative")
        return _generated(str(source), seed).with_features(features)
    options, (path, *items) = _files(source)
    table = open_trace(File(path, options.encoding), options, format or options.format)
    described = open_items(File(items[0], options.encoding), options) if items else None
    return replace(from_table(table, options, features, described), name=str(source))


def workload_files(source: WorkloadSource) -> list[Path]:
    """The user's files that loading `source` reads."""
    if not isinstance(source, str | os.PathLike) or _is_generator(source):
        return []
    return _files(source)[1]


def _generated(spec: str, seed: int) -> Workload:
    name, given = parse(spec)
    generator = GENERATORS[name]
    options = dict(validate(options_of(generator), given, name))

    def sized(requests: int) -> Workload:
        workload = generator(seed, **options | {"requests": requests})
        return replace(workload, name=spec, longer=None if "requests" in given else sized)

    return sized(options["requests"])


def _is_generator(source: object) -> bool:
    return isinstance(source, str) and source.partition(":")[0] in GENERATORS


def _files(source: str | os.PathLike[str]) -> tuple[TraceOptions, list[Path]]:
    """The options, the trace, and the file of items if there is one."""
    path, given = split_source(source)
    if not os.path.exists(path):  # noqa: PTH110
        known = ", ".join(GENERATORS)
        raise InputError(f"{source}: no such file, and unknown workload (choose from: {known})")
    options = validate(TraceOptions, given, str(path))
    if not options.items:
        return options, [path]
    for items in (Path(options.items), path.parent / options.items):
        if os.path.exists(items):  # noqa: PTH110
            return options, [path, items]
    raise InputError(f"{options.items}: no such file, here or beside {path}")
