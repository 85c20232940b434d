"""Requests as read, kept in a temporary file so that memory does not grow with their number."""

import tempfile
import weakref
from collections.abc import Iterator
from typing import Any

import numpy as np

from icnsim.errors import InputError, require_memory
from icnsim.workload.stream import CHUNK


class Spool:
    """Records whose fields are those of the first columns that are appended."""

    def __init__(self) -> None:
        self.dtype = np.dtype([])
        self.count = 0
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def append(self, columns: dict[str, np.ndarray] | np.ndarray) -> None:
        names = list(columns) if isinstance(columns, dict) else list(columns.dtype.names or ())
        self.dtype = np.dtype([(name, columns[name].dtype) for name in names])
        records = np.empty(len(columns[names[0]]), self.dtype)
        for name in names:
            records[name] = columns[name]
        try:
            self._file.write(records.data)
            self._file.flush()
        except OSError as error:
            folder = tempfile.gettempdir()
            raise InputError(f"{folder}: {error.strerror}: set TMPDIR to a larger folder") from None
        self.count += len(records)

    def __reduce__(self) -> tuple[Any, ...]:
        return Spool, (), list(self.chunks())

    def __setstate__(self, chunks: list[np.ndarray]) -> None:
        for records in chunks:
            self.append(records)

    def chunks(self) -> Iterator[np.ndarray]:
        for start in range(0, self.count, CHUNK):
            yield np.array(self._map(start, min(CHUNK, self.count - start)))

    def column(self, name: str) -> np.ndarray:
        """Mapped, and so read only where it is used."""
        return np.asarray(self._map(0, self.count))[name]

    def by_time(self) -> Spool:
        """Equal times keep their order."""
        require_memory(self.count * 24, f"sorting {self.count:,} requests by time")
        records, result = self._map(0, self.count), Spool()
        order = np.argsort(records["time"], kind="stable")
        for start in range(0, self.count, CHUNK):
            result.append(records.take(order[start : start + CHUNK]))
        return result

    def _map(self, start: int, count: int) -> np.ndarray:
        return np.memmap(self._file, self.dtype, "r", start * self.dtype.itemsize, count)
