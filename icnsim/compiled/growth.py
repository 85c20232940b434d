"""Lengthens tables, and lays those of one block side by side.

Waiting for memory is the main cost of a large run. So the tables of a block, whoever owns them,
are columns of one array, and all that is known of one thing arrives in a few cache lines.
"""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from icnsim.compiled.rows import LINE_BYTES
from icnsim.compiled.tables import Block, Tables

MOST_SPARE_BYTES = 2**30


def resize(owners: Iterable[Tables], rows: int, *things: str) -> None:
    """Give so many rows to each table that has a row per one of `things`. New rows are zero."""
    blocks = defaultdict[Block, list[tuple[Tables, str]]](list)
    for owner in owners:
        for field in owner.tables_per(*things):
            blocks[field.block or Block(f"{id(owner)}.{field.name}")].append((owner, field.name))
    for block, members in blocks.items():
        olds = [getattr(owner, name) for owner, name in members]
        rooms = [_room(owner, name) for owner, name in members]
        if any(len(room) < rows for room in rooms):
            rooms = _new_rooms(olds, rows, block.row_bytes)
        for (owner, name), room in zip(members, rooms, strict=True):
            setattr(owner, name, room[:rows])
            owner._rooms[name] = room, getattr(owner, name)


def aligned_zeros(rows: int, dtype: np.dtype, row_bytes: int = 0) -> np.ndarray:
    """They start at a cache line."""
    size = row_bytes or dtype.itemsize
    memory = np.zeros(rows * size + LINE_BYTES, np.uint8)
    return np.ndarray(rows, dtype, memory, -memory.ctypes.data % LINE_BYTES, (size,))


def _room(owner: Tables, name: str) -> np.ndarray:
    """The array that a table is the start of, unless its owner has replaced the table since."""
    table = getattr(owner, name)
    room, given = owner._rooms.get(name, (table, table))
    return room if given is table else table


def _new_rooms(olds: list[np.ndarray], rows: int, row_bytes: int) -> list[np.ndarray]:
    """A table that grows again gets room to spare, which takes no memory until it is written."""
    order = sorted(range(len(olds)), key=lambda index: -olds[index].dtype.alignment)
    row = np.dtype([(str(i), olds[i].dtype, olds[i].shape[1:]) for i in order], align=True)
    size = row_bytes or row.itemsize
    assert size >= row.itemsize
    if len(olds) > 1 and -size % LINE_BYTES <= size // 4:
        size += -size % LINE_BYTES
    if len(olds[0]):
        rows += min(63 * rows, MOST_SPARE_BYTES // max(size, 1))
    block = aligned_zeros(rows, row, size)
    rooms = [block[str(index)] for index in range(len(olds))]
    for room, old in zip(rooms, olds, strict=True):
        room[: len(old)] = old
    return rooms
