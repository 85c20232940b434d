"""What packets and caches deal in: a row for each content or, with `chunk_bytes`, for each chunk.

The workload's contents come first. Clients and policies may name others during the run. Chunk k of
the content `x` has the id `x#k`, counted from 0.
"""

from bisect import bisect_right
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from icnsim.engine.state import NONE
from icnsim.errors import InputError, require_memory
from icnsim.settings import Settings
from icnsim.workload.stream import MOST_CONTENTS, Workload, stable_hash

GOLDEN = 0x9E3779B9  # Steps of this spread a content's chunks evenly over the hashes.


@dataclass
class Batch:
    """Contents that are added together. With chunks, `starts` has each one's row, and the end."""

    rows: slice
    names: Any  # A series or a list.
    starts: np.ndarray | None
    is_workload: bool = False

    def spread(self, values: Any) -> Any:
        """From a value for each content to one for each row."""
        return values if self.starts is None else np.repeat(values, np.diff(self.starts), axis=0)

    @cached_property
    def series(self) -> pl.Series:
        return pl.Series(self.names).cast(pl.String)

    def hashes(self) -> np.ndarray:
        hashes = self.spread(stable_hash(self.series))
        if self.starts is None:
            return hashes
        chunks = np.arange(self.rows.start, self.rows.stop) - self.spread(self.starts[:-1])
        return (hashes + np.uint64(GOLDEN) * chunks.astype(np.uint64)) % np.uint64(2**32)

    def ids(self) -> list[str]:
        names = self.series.to_list() if self.is_workload else self.names
        if self.starts is None:
            return list(names)
        require_memory(80 * (self.rows.stop - self.rows.start), "the ids of all chunks")
        counts = zip(names, np.diff(self.starts).tolist(), strict=True)
        return [f"{name}#{chunk}" for name, count in counts for chunk in range(count)]


class Contents:
    def __init__(self, workload: Workload, settings: Settings) -> None:
        self.workload, self.default_bytes = workload, settings.content_bytes
        self.chunk_bytes = settings.chunk_bytes
        self.count = 0
        sizes = self.sizes if self.chunk_bytes else None
        self.batches = [self._batch(workload.contents["content"], sizes, is_workload=True)]
        self.added: dict[str, tuple[int, int]] = {}  # Each one's first row, and size.
        self._ids: list[str] | None = None

    def __len__(self) -> int:
        return self.count

    @cached_property
    def sizes(self) -> np.ndarray:
        """Of the workload's contents: the largest that is asked for, or else the mean of those."""
        workload = self.workload
        if workload.player:
            return np.resize(workload.player.sizes, len(workload.contents))
        sizes = np.full(len(workload.contents), NONE)
        if not self.has_sizes:
            return np.full_like(sizes, self.default_bytes)
        for chunk in workload.chunks():
            np.maximum.at(sizes, chunk.content, np.asarray(chunk.size, np.int64))
        return np.where(sizes == NONE, int(sizes[sizes != NONE].mean()), sizes)

    @cached_property
    def has_sizes(self) -> bool:
        return self._first_sizes is not None

    @cached_property
    def _first_sizes(self) -> np.ndarray | None:
        return next((chunk.size for chunk in self.workload.chunks() if len(chunk.time)), None)

    @cached_property
    def mean_bytes(self) -> int:
        """About the mean size of a row, from the first thousand requests, and at least 1."""
        mean = self.default_bytes if self._first_sizes is None else self._first_sizes[:1000].mean()
        return max(int(min(mean, self.chunk_bytes or mean)), 1)

    @property
    def smallest_bytes(self) -> int:
        return int(self.smallest_sizes.min()) if self.workload.requests else 1

    @cached_property
    def smallest_sizes(self) -> np.ndarray:
        """Of each of the workload's rows."""
        if not self.chunk_bytes:
            varies = self.has_sizes and not self.workload.player
            return self.workload.sizes(self.default_bytes) if varies else self.sizes
        batch = self.batches[0]
        left = batch.spread(self.sizes + self.chunk_bytes * self.first_rows)
        return np.minimum(left - self.chunk_bytes * np.arange(len(left)), self.chunk_bytes)

    @cached_property
    def first_rows(self) -> np.ndarray:
        """Of each of the workload's contents."""
        starts = self.batches[0].starts
        return np.arange(len(self.workload.contents)) if starts is None else starts[:-1]

    @property
    def ids(self) -> list[str]:
        """One list, which grows."""
        if self._ids is None:
            self._ids = [name for batch in self.batches for name in batch.ids()]
        return self._ids

    def whole(self, name: str) -> tuple[int, int] | None:
        """A content's first row and size, if it is known."""
        if name in self.added or (place := self.workload.rows.get(name)) is None:
            return self.added.get(name)
        return int(self.first_rows[place]) if self.chunk_bytes else place, int(self.sizes[place])

    def add(self, name: str, size_bytes: int) -> Batch:
        self.added[name] = self.count, size_bytes
        self.batches.append(batch := self._batch([name], np.array([size_bytes])))
        if self._ids is not None:
            self._ids += batch.ids()
        return batch

    def find(self, content: Hashable) -> int:
        """The row of a content or chunk, or NONE."""
        name = str(content)
        if not self.chunk_bytes:
            row = self.workload.rows.get(name)
            return self.added.get(name, (NONE,))[0] if row is None else row
        name, _, chunk = name.rpartition("#")
        found = self.whole(name) if chunk.isdecimal() else None
        return found[0] + int(chunk) if found and int(chunk) < self.chunks_in(found[1]) else NONE

    def row(self, content: Hashable) -> int:
        if (row := self.find(content)) == NONE:
            kind = "chunk" if self.chunk_bytes else "content"
            raise InputError(f"{self.workload.name} has no {kind} {str(content)!r}")
        return row

    def rows_of(self, content: Hashable) -> Sequence[int]:
        """The rows of a whole content, or else that of one chunk."""
        found = self.whole(str(content))
        return (
            range(found[0], found[0] + self.chunks_in(found[1])) if found else [self.row(content)]
        )

    def chunks_in(self, size_bytes: Any) -> Any:
        return np.maximum(-(-size_bytes // self.chunk_bytes), 1) if self.chunk_bytes else 1

    def size(self, row: int) -> int:
        batch, place, chunk = self._locate(row)
        size = int(self.sizes[place]) if batch.is_workload else self.added[batch.names[0]][1]
        return min(size - chunk * self.chunk_bytes, self.chunk_bytes) if self.chunk_bytes else size

    def hash(self, content: Hashable) -> int:
        if (row := self.find(content)) == NONE:
            return int(stable_hash(pl.Series([str(content)]))[0])
        batch, place, chunk = self._locate(row)
        hashes = self._hashes if batch.is_workload else stable_hash(batch.series)
        return (int(hashes[place]) + GOLDEN * chunk) % 2**32

    def features(self, row: int) -> dict[str, Any]:
        """A content that the workload does not name has None for each."""
        batch, place, _ = self._locate(row)
        frame, known = self.workload.contents, batch.is_workload
        return {name: frame[place, name] if known else None for name in self.workload.features}

    def in_rows(self, chunks: Iterator[Any]) -> Iterator[Any]:
        """The workload's requests, each for its content's first row."""
        if not self.chunk_bytes:
            return chunks
        return (chunk._replace(content=self.first_rows[chunk.content]) for chunk in chunks)

    @cached_property
    def _hashes(self) -> np.ndarray:
        return self.workload.hashes()

    def _locate(self, row: int) -> tuple[Batch, int, int]:
        """A row's batch, its content's place in that, and its chunk."""
        batch = self.batches[bisect_right(self.batches, row, key=lambda b: b.rows.start) - 1]
        if batch.starts is None:
            return batch, row - batch.rows.start, 0
        place = int(batch.starts.searchsorted(row, "right")) - 1
        return batch, place, row - int(batch.starts[place])

    def _batch(self, names: Any, sizes: Any, is_workload: bool = False) -> Batch:
        first, starts, end = self.count, None, self.count + len(names)
        if self.chunk_bytes:
            counts = self.chunks_in(sizes)
            if first + counts.sum(dtype=float) > MOST_CONTENTS:
                raise InputError(f"over {MOST_CONTENTS:,} chunks in all: give a larger chunk_bytes")
            starts = np.cumsum(np.append(first, counts))
            end = int(starts[-1])
        self.count = end
        return Batch(slice(first, end), names, starts, is_workload)
