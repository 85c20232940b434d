"""Records of a fixed size, Parquet files, and frames."""

import io
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from icnsim.errors import InputError
from icnsim.textfiles.file import File
from icnsim.textfiles.rows import BATCH, BadLines, Rows
from icnsim.workload.columns import TableOptions
from icnsim.workload.formats.base import Table, leaving_out

ORACLE_GENERAL = np.dtype([("time", "<u4"), ("content", "<u8"), ("size_bytes", "<u4"), ("_", "V8")])
IDS = {
    "int64-big-endian": ">u8",
    "int64-little-endian": "<u8",
    "int32-big-endian": ">i4",
    "int32-little-endian": "<i4",
}


def counting_format(start: bytes) -> str | None:
    """The format, if any, in which these ids are numbered from 0 as they first appear."""
    for name, code in IDS.items():
        ids = np.frombuffer(start, code, len(start) // np.dtype(code).itemsize).tolist()
        # Small numbers of 64 bits, read as 32, have a zero in every other place.
        if any(ids[::2]) and list(dict.fromkeys(ids)) == list(range(len(set(ids)))):
            return name
    return None


def read_ids(code: str, file: File, options: TableOptions) -> Table:
    return _records(np.dtype([("content", code)]), file, options)


def read_oracle_general(file: File, options: TableOptions) -> Table:
    """libCacheSim skips the records of size 0."""
    table = replace(_records(ORACLE_GENERAL, file, options), log=True)
    return leaving_out(table, pl.col("size_bytes") == 0, "records of size 0")


def _records(record: np.dtype, file: File, options: TableOptions) -> Table:
    columns = [name for name in record.names or () if name != "_"]

    def frames() -> Iterator[pl.DataFrame]:
        with file.binary() as stream:
            while data := stream.read(BATCH * record.itemsize):
                if len(data) % record.itemsize:
                    raise file.error(f"cut short, or not made of {record.itemsize}-byte records")
                records = np.frombuffer(data, record)
                yield pl.DataFrame(
                    {c: records[c].astype(record[c].newbyteorder("=")) for c in columns}
                )

    return _numbered(str(file.path), columns, frames(), options)


def read_parquet(file: File, options: TableOptions) -> Table:
    source = io.BytesIO(file.read_bytes()) if file.compressed else file.path.absolute()
    lazy = pl.scan_parquet(source, glob=False, hive_partitioning=False)
    return _lazy_table(str(file.path), lazy, "not a readable Parquet file", options)


def read_frame(frame: Any, options: TableOptions) -> Table:
    """From a frame of Polars or pandas, or a dictionary of columns."""
    try:
        lazy = frame if isinstance(frame, pl.LazyFrame) else pl.DataFrame(frame).lazy()
    except (TypeError, ValueError, pl.exceptions.PolarsError) as error:
        raise InputError(f"a workload is a name, a path or a frame ({error})") from None
    return _lazy_table("table", lazy, "cannot be read", options)


def _lazy_table(source: str, lazy: pl.LazyFrame, problem: str, options: TableOptions) -> Table:
    def frames() -> Iterator[pl.DataFrame]:
        try:
            yield pl.DataFrame(schema=lazy.collect_schema())
            yield from lazy.collect_batches(chunk_size=BATCH)
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            raise InputError(f"{source}: {problem}: {str(error).splitlines()[0][:160]}") from None

    batches = frames()
    return _numbered(source, next(batches).columns, batches, options)


def _numbered(
    source: str, columns: list[str], frames: Iterable[pl.DataFrame], options: TableOptions
) -> Table:
    def batches() -> Iterator[Rows]:
        done = 0
        for frame in frames:
            yield Rows(source, frame, np.arange(done + 1, done + 1 + len(frame)), "row")
            done += len(frame)

    return Table(source, columns, batches(), BadLines(options.bad_lines == "skip"))
