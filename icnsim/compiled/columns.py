"""Rows with fixed columns, which compiled code reads as facts."""

from typing import Any

from numba import types
from numba.core import imputils
from numba.extending import models, register_model
from numba.np.arrayobj import record_getattr

from icnsim.compiled.linking import fact


class Hook(types.Integer):
    """A fixed column of 8 bytes holds hooks. Their type names it, for the fact of their method."""

    def __init__(self, column: str) -> None:
        super().__init__("int64")
        self.column = column

    @property
    def key(self) -> str:
        return self.column

    def can_convert_to(self, typing: Any, other: Any) -> Any:
        return typing.can_convert(types.int64, other)


class Columns(types.Record):
    def __init__(self, row: Any, fixed: tuple[str, ...]) -> None:
        self.fixed = fixed
        fields = [(name, field._asdict()) for name, field in row.fields.items()]
        super().__init__(fields, row.size, row.aligned)

    @property
    def key(self) -> Any:
        return super().key, self.fixed

    def typeof(self, key: str) -> Any:
        kind = super().typeof(key)
        return Hook(key) if key in self.fixed and kind == types.int64 else kind


register_model(Hook)(models.IntegerModel)
register_model(Columns)(models.RecordModel)


@imputils.lower_getattr_generic(Columns)
def _get(context: Any, builder: Any, kind: Columns, row: Any, name: str) -> Any:
    value = record_getattr(context, builder, kind, row, name)
    return fact(builder, name, value) if name in kind.fixed else value
