"""Compiled code as plain Python, for a debugger. Set NUMBA_DISABLE_JIT=1.

Tables then give rows whose columns read as attributes, and Python's own numbers.
"""

import ctypes
from collections.abc import Callable
from typing import Any

import numba
import numpy as np

UNCOMPILED = bool(numba.config.DISABLE_JIT)


def or_plain[Function: Callable[..., Any]](
    intrinsic: Function, plain: Callable[..., Any]
) -> Function:
    """A function that exists only as machine code, or else one that does the same in Python."""
    return plain if UNCOMPILED else intrinsic  # type: ignore[return-value]


def object_at(address: int) -> Any:
    """The living object with this `id`."""
    return ctypes.cast(int(address), ctypes.py_object).value


class PlainTable(np.ndarray):
    def __getitem__(self, index: Any) -> Any:
        return _plain(super().__getitem__(index))

    def __setitem__(self, index: Any, value: Any) -> None:
        super().__setitem__(index, value._row if isinstance(value, Row) else value)

    def __iter__(self) -> Any:
        return (self[index] for index in range(len(self)))

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else array


class Row:
    """NumPy's own rows will not do: they have attributes such as `size`."""

    _row: np.void

    def __init__(self, row: np.void) -> None:
        vars(self)["_row"] = row

    def __getitem__(self, column: Any) -> Any:
        return _plain(self._row[column])

    def __setitem__(self, column: str, value: Any) -> None:
        self._row[column] = value

    __getattr__, __setattr__ = __getitem__, __setitem__

    def __repr__(self) -> str:
        return repr(dict(zip(self._row.dtype.names or (), self._row.tolist(), strict=True)))


def _plain(value: Any) -> Any:
    if isinstance(value, np.void):
        return Row(value)
    return value.item() if isinstance(value, np.signedinteger | np.bool_) else value
