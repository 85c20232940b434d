"""Request streams: generated, or read from files and tables."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

import polars as pl

from icnsim.names import build
from icnsim.workload.generators import GENERATORS
from icnsim.workload.stream import Workload
from icnsim.workload.table import from_table

WorkloadSource: TypeAlias = str | os.PathLike[str] | pl.DataFrame | Workload


def load_workload(
    source: WorkloadSource,
    *,
    seed: int = 0,
    features: Sequence[str] | None = None,
    format: str | None = None,
) -> Workload:
    """A workload from a generator's name, a file or a table. The seed matters only to a name."""
    if isinstance(source, Workload):
        return source
    if isinstance(source, pl.DataFrame):
        return from_table(source, features or ())
    if str(source).partition(":")[0] in GENERATORS:
        return build(GENERATORS, str(source), seed)
    return from_table(pl.read_csv(str(source)), features or (), str(source))


def workload_files(source: WorkloadSource) -> list[Path]:
    """The user's files that loading `source` reads."""
    if not isinstance(source, str | os.PathLike) or str(source).partition(":")[0] in GENERATORS:
        return []
    return [Path(source)]
