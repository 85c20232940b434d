"""Numbers for ids, in the order in which they first appear."""

import numpy as np
import polars as pl

from icnsim.errors import require_memory

FREE = -1


class Numbering:
    """An open-addressing table, probed a whole batch at a time.

    It holds a 128-bit hash of each id and not the id, in a quarter of the memory that Polars's
    categories take. Among a billion ids, two share a hash with a chance of 1e-21.
    """

    def __init__(self) -> None:
        self.count = 0
        self._keys = np.zeros((0, 2), np.uint64)
        self._slots = np.full(1, FREE, np.int32)

    def number(self, keys: np.ndarray, all_new: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """Each id's number, and the positions of the ids that got a new one."""
        numbers = np.full(len(keys), FREE, np.int32) if all_new else self.find(keys)
        added = [np.empty(0, np.int64)]
        unknown = np.flatnonzero(numbers == FREE)
        while len(unknown):  # Once, unless two ids share half of their hash.
            is_first = pl.Series(keys[unknown, 0]).is_first_distinct().to_numpy()
            first, unknown = unknown[is_first], unknown[~is_first]
            numbers[first] = np.arange(self.count, self.count + len(first))
            self._add(keys.take(first, axis=0))
            numbers[unknown] = self.find(keys.take(unknown, axis=0))
            unknown = unknown[numbers[unknown] == FREE]
            added.append(first)
        return numbers, np.concatenate(added)

    def _home(self, keys: np.ndarray) -> np.ndarray:
        return keys[:, 0].view(np.int64) & (len(self._slots) - 1)

    def find(self, keys: np.ndarray) -> np.ndarray:
        """Each id's number, or FREE."""
        slots = self._home(keys)
        numbers = self._slots[slots]
        waiting = np.flatnonzero(numbers != FREE)
        while len(waiting):
            differs = self._keys.take(numbers[waiting], axis=0) ^ keys.take(waiting, axis=0)
            waiting = waiting[(differs[:, 0] | differs[:, 1]) != 0]
            slots[waiting] += 1
            numbers[waiting] = self._slots.take(slots[waiting], mode="wrap")
            waiting = waiting[numbers[waiting] != FREE]
        return numbers

    def _add(self, keys: np.ndarray) -> None:
        placed, self.count = self.count, self.count + len(keys)
        if self.count > len(self._keys):
            room = 2 ** (self.count.bit_length() + (self.count < 2**20))
            require_memory(64 * room, f"a table of over {self.count:,} distinct ids")
            self._keys.resize((room, 2), refcheck=False)
            self._slots, placed = np.full(2 * room, FREE, np.int32), 0
        self._keys[self.count - len(keys) : self.count] = keys
        for start in range(placed, self.count, 2**18):
            self._place(np.arange(start, min(start + 2**18, self.count), dtype=np.int32))

    def _place(self, numbers: np.ndarray) -> None:
        slots = self._home(self._keys[numbers[0] : numbers[-1] + 1])
        while len(numbers):
            free = self._slots[slots] == FREE
            self._slots[slots[free]] = numbers[free]  # Of rivals for a slot, one wins.
            lost = self._slots[slots] != numbers
            numbers, slots = numbers[lost], (slots[lost] + 1) & (len(self._slots) - 1)


def keys_of(ids: pl.Series) -> np.ndarray:
    return np.stack([ids.hash(seed).to_numpy() for seed in (1, 2)], axis=1)
