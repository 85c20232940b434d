"""From whatever a user gives as a workload to a `Workload`."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from icnsim.errors import InputError
from icnsim.names import validate
from icnsim.textfiles.file import File, split_source
from icnsim.workload.columns import TraceOptions
from icnsim.workload.formats import open_items, open_trace, read_frame
from icnsim.workload.generators import GENERATORS, generate
from icnsim.workload.mixing import mixed
from icnsim.workload.stream import Workload
from icnsim.workload.table import from_table

type WorkloadSource = (
    str | os.PathLike[str] | pl.DataFrame | pl.LazyFrame | Workload | Callable[[int], Any] | None
)


def load_workload(
    source: WorkloadSource,
    *,
    seed: int = 0,
    features: Sequence[str] | str | None = None,
    format: str | None = None,
    group_by: str | None = None,
    keep_rows: bool = False,
    **options: Any,
) -> Workload:
    """A workload from a generator's name, a file, a frame, or a function of the seed.

    `features` names columns of a table, or chooses among those that other workloads bring.
    `group_by` names the column that gives each request's group, and `keep_rows` keeps a table's
    rows for `input_rows`. Other keywords are the options of a file, which a frame takes too.
    """
    if isinstance(features, str):
        features = [name.strip() for name in features.split(",") if name.strip()]
    if source is None:  # Clients of the user's own make all the requests.
        return Workload("the run", 0, pl.DataFrame(schema={"content": pl.String}), lambda: iter(()))
    if callable(source):
        wishes = {"features": features, "group_by": group_by, "keep_rows": keep_rows, **options}
        made = load_workload(source(seed), seed=seed, format=format, **wishes)
        name = getattr(source, "__name__", "generator")
        return made.changed(partial(replace, name=name, generated=True))
    if isinstance(source, Workload):
        workload = source.draw(seed) if source.draw else source
    elif parts := _parts(source):
        workload = _mix(parts, seed, {}).changed(partial(replace, name=source))
    elif GENERATORS.is_named_by(source):
        workload = generate(str(source), seed)
    else:
        options |= {"format": format} if format else {}
        return _read(source, options, features, group_by, keep_rows)
    if options or (format and isinstance(source, str)):
        raise InputError(f"{workload.name} is not a table, so it has no {[*options, 'format'][0]}")
    return workload.with_features(features).showing(group_by, keep_rows)


def mix(**parts: WorkloadSource) -> Workload:
    """The requests of all the parts in time order, each with its part's name as its `class`.

    Contents with the same id are the same. Each seed of a run draws generated parts afresh.
    """
    if not parts:
        raise InputError("mix: name its parts, as in mix(users='zipf', attackers='scan')")
    tables: dict[str, Workload] = {}
    drawn = _mix(parts, 0, tables)

    def draw(seed: int) -> Workload:
        return _mix(parts, seed, tables) if seed else drawn

    return replace(drawn, draw=draw) if drawn.generated else drawn


def workload_files(source: WorkloadSource) -> list[Path]:
    """The user's files that loading `source` reads."""
    if parts := _parts(source):
        return [path for part in parts.values() for path in workload_files(part)]
    if not isinstance(source, str | os.PathLike) or GENERATORS.is_named_by(source):
        return []
    return _files(source, {})[1]


def _mix(parts: Mapping[str, WorkloadSource], seed: int, tables: dict[str, Workload]) -> Workload:
    """The first part has the seed itself, so it makes the same requests as when it is alone.

    `tables` remembers the parts that no seed changes.
    """
    if seed < 0:
        raise InputError(f"the seed {seed} is negative")
    seeds = [seed, *np.random.SeedSequence(seed).generate_state(len(parts) - 1).tolist()]
    loaded = {
        name: tables.get(name) or load_workload(part, seed=own)
        for (name, part), own in zip(parts.items(), seeds, strict=True)
    }
    tables |= {name: part for name, part in loaded.items() if not part.generated}
    return mixed(loaded)


def _parts(source: object) -> dict[str, str]:
    """Of `zipf + attackers=scan:rate_per_s=20`, by class. Anything else has none."""
    if not isinstance(source, str) or " + " not in source or split_source(source)[0].is_file():
        return {}
    parts: dict[str, str] = {}
    for text in map(str.strip, source.split(" + ")):
        name, equals, part = text.partition("=")
        if not (equals and name.isidentifier()):
            name, part = Path(text.partition(":")[0]).name, text
        if name in parts:
            raise InputError(f"{source}: two parts are called {name!r}: write NAME={text}")
        parts[name] = part
    return parts


def _read(
    source: Any,
    given: dict[str, Any],
    features: Sequence[str] | None,
    group_by: str | None = None,
    keep_rows: bool = False,
) -> Workload:
    if isinstance(source, str | os.PathLike):
        options, (path, *items) = _files(source, given)
        table, name = open_trace(File(path, options.encoding), options), str(source)
    else:
        options, name = validate(TraceOptions, given, "table"), "table"
        table, items = read_frame(source, options), [Path(options.items)] if options.items else []
    described = open_items(File(items[0], options.encoding), options) if items else None
    workload = from_table(table, options, features, described, group_by, keep_rows)
    return replace(workload, name=name, reload=partial(_read, source, given, features))


def _files(source: str | os.PathLike[str], more: dict[str, Any]) -> tuple[TraceOptions, list[Path]]:
    """The options, the trace, and the file of items if there is one."""
    path, given = split_source(source)
    if not os.path.exists(path):  # noqa: PTH110
        known = ", ".join(GENERATORS)
        raise InputError(f"{source}: no such file, and unknown workload (choose from: {known})")
    options = validate(TraceOptions, given | more, str(path))
    if not options.items:
        return options, [path]
    for items in (Path(options.items), path.parent / options.items):
        if os.path.exists(items):  # noqa: PTH110
            return options, [path, items]
    raise InputError(f"{options.items}: no such file, here or beside {path}")
