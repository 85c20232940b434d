"""The page's data, compressed, within a budget of bytes."""

import base64
import json
import zlib
from collections.abc import Iterable
from typing import Any


class Pack:
    """Lines of `kind key JSON`, in one zlib stream that the browser unpacks."""

    def __init__(self, budget: int) -> None:
        self.budget = budget
        self._stream, self._bytes = zlib.compressobj(), bytearray()

    def add(self, kind: str, pieces: Iterable[tuple[Any, Any]]) -> int:
        """Takes them until one does not fit, and gives their number."""
        taken = 0
        for key, value in pieces:
            line = f"{kind} {key} {json.dumps(value, separators=(',', ':'), allow_nan=False)}\n"
            trial = self._stream.copy()
            packed = trial.compress(line.encode()) + trial.flush(zlib.Z_SYNC_FLUSH)
            if len(self._bytes) + len(packed) > self.budget:
                break
            self._stream, taken = trial, taken + 1
            self._bytes += packed
        return taken

    def text(self) -> str:
        return base64.b64encode(self._bytes + self._stream.flush()).decode()
