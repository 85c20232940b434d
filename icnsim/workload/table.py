"""A workload from a table of requests."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from icnsim.workload.stream import CHUNK, Chunk, Workload

SLOT_S = 0.01


def from_table(
    requests: pl.DataFrame, features: Sequence[str] = (), name: str = "table"
) -> Workload:
    """One request per row, in the columns of a CSV workload."""
    if "time" not in requests.columns:
        requests = requests.with_columns(time=pl.int_range(pl.len()) * SLOT_S)
    requests = requests.sort("time", maintain_order=True)
    described = [c for c in ("content", *features, "custodian") if c in requests.columns]
    contents = requests.select(described).unique("content", keep="first", maintain_order=True)
    origins = None
    origin = np.random.default_rng(0).integers(2**32, size=len(requests))
    if "node" in requests.columns:
        origins = requests.select("node").unique(maintain_order=True)
        origin = _rows(requests["node"], origins["node"])
    time, content = requests["time"].to_numpy(), _rows(requests["content"], contents["content"])
    size = requests["size_bytes"].to_numpy() if "size_bytes" in requests.columns else None

    def chunks() -> Iterator[Chunk]:
        for start in range(0, len(time), CHUNK):
            part = slice(start, start + CHUNK)
            yield Chunk(
                time[part], content[part], origin[part], None if size is None else size[part]
            )

    return Workload(name, len(time), contents, chunks, tuple(features), origins)


def _rows(values: pl.Series, distinct: pl.Series) -> np.ndarray:
    return values.replace_strict(distinct, pl.int_range(len(distinct), eager=True)).to_numpy()
