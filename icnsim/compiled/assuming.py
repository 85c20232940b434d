"""Code that is compiled for tables in which some things are known to be zero.

The source stays the same, and the compiler drops every branch that those zeros rule out.
"""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from numba import types
from numba.core import imputils
from numba.extending import lower_cast, models, register_model
from numba.np.arrayobj import record_getattr

from icnsim.compiled.rows import Rows
from icnsim.compiled.tables import Field, Number, Tables, TablesType


class Assuming:
    """Mix into a subclass of some `Tables`, and use that in annotations. It has no instances.

    `zero` names numbers that are 0 and tables that are empty, and `zero_columns` columns that are
    0 in every row. The compiled function must not change them.
    """

    zero: ClassVar[tuple[str, ...]]
    zero_columns: ClassVar[Mapping[str, tuple[str, ...]]]
    fields: ClassVar[dict[str, Any]]

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        for name in cls.zero:
            cls.fields[name] = Zero(cls.fields[name])
        for name, columns in cls.zero_columns.items():
            cls.fields[name] = PartlyZero(cls.fields[name], columns)

    @classmethod
    def holds_for(cls, tables: Tables) -> bool:
        values = (getattr(tables, name) for name in cls.zero)
        if any(len(value) if isinstance(value, np.ndarray) else value for value in values):
            return False
        columns = cls.zero_columns.items()
        return not any(getattr(tables, name)[one].any() for name, own in columns for one in own)


class Zero(Field):
    def __init__(self, field: Any) -> None:
        self.field, self.numba_type = field, field.numba_type

    def load(self, context: Any, builder: Any, word: Any) -> Any:
        if isinstance(self.field, Number):
            return context.get_constant(self.numba_type, 0)
        return context.get_constant_null(self.numba_type)


class PartlyZero(Field):
    def __init__(self, field: Any, columns: tuple[str, ...]) -> None:
        self.field, rows = field, field.numba_type
        self.numba_type = Rows(ZeroColumns(rows.dtype, columns), rows.ndim, rows.layout)

    def load(self, context: Any, builder: Any, word: Any) -> Any:
        return self.field.load(context, builder, word)


class ZeroColumns(types.Record):
    def __init__(self, row: Any, columns: tuple[str, ...]) -> None:
        self.columns = columns
        fields = [(name, field._asdict()) for name, field in row.fields.items()]
        super().__init__(fields, row.size, row.aligned)

    @property
    def key(self) -> Any:
        return super().key, self.columns


register_model(ZeroColumns)(models.RecordModel)


@imputils.lower_getattr_generic(ZeroColumns)
def _get(context: Any, builder: Any, kind: ZeroColumns, row: Any, name: str) -> Any:
    if name in kind.columns:
        return context.get_constant(kind.typeof(name), 0)
    return record_getattr(context, builder, kind, row, name)


@lower_cast(TablesType, TablesType)
def _forget(context: Any, builder: Any, given: Any, wanted: Any, address: Any) -> Any:
    return address
