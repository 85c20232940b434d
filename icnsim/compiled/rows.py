"""An array type whose indices are not tested for being negative at run time.

Those tests are a third of the packet loop. A negative constant still counts from the end; any
other negative index is out of bounds, and `NUMBA_BOUNDSCHECK=1` reports it.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model
from numba.np import arrayobj

from icnsim.compiled.jit import compiled
from icnsim.compiled.plain import or_plain

LINE_BYTES = 64  # What a processor's cache loads at once.


class Rows(types.Array):
    def __init__(self, dtype: Any, ndim: int, layout: str) -> None:
        super().__init__(dtype, ndim, layout, name=f"rows({dtype}, {ndim}d, {layout})")

    @property
    def key(self) -> Any:
        return "rows", self.dtype, self.ndim, self.layout

    @property
    def mangling_args(self) -> Any:
        return "Rows", [self.dtype, self.ndim, self.layout]


register_model(Rows)(models.ArrayModel)


def _as_unsigned(context: Any, builder: Any, signature: Any, args: Any) -> tuple[Any, Any]:
    """The same access with unsigned indices, which Numba never wraps."""
    (rows, given, *rest), (array, index, *values) = signature.args, args
    is_tuple = isinstance(given, types.BaseTuple)
    kinds = list(given) if is_tuple else [given]
    indices = cgutils.unpack_tuple(builder, index) if is_tuple else [index]
    shape = cgutils.unpack_tuple(builder, context.make_array(rows)(context, builder, array).shape)
    for axis, kind in enumerate(kinds):
        if isinstance(kind, types.Integer):
            at = context.cast(builder, indices[axis], kind, types.intp)
            signature_of_test = ir.FunctionType(ir.IntType(1), [at.type])
            test = builder.module.declare_intrinsic(
                "llvm.is.constant", [at.type], signature_of_test
            )
            wraps = builder.and_(builder.call(test, [at]), cgutils.is_neg_int(builder, at))
            indices[axis] = builder.select(wraps, builder.add(at, shape[axis]), at)
            kinds[axis] = types.uintp
    kind = types.Tuple(kinds)
    plain = signature.return_type(rows.copy(), kind, *rest)
    return plain, [array, context.make_tuple(builder, kind, indices), *values]


@lower_builtin(operator.getitem, Rows, types.Integer)
@lower_builtin(operator.getitem, Rows, types.BaseTuple)
def _get(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    access = _as_unsigned(context, builder, signature, args)
    return arrayobj.getitem_array_tuple(context, builder, *access)


@lower_builtin(operator.setitem, Rows, types.Integer, types.Any)
@lower_builtin(operator.setitem, Rows, types.BaseTuple, types.Any)
def _set(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    access = _as_unsigned(context, builder, signature, args)
    return arrayobj.setitem_array(context, builder, *access)


@intrinsic
def _prefetch_at(typing: Any, address: Any) -> Any:
    """Hint that memory will be used soon. It is not read, so any address is safe."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        hint = [builder.inttoptr(args[0], cgutils.voidptr_t), *map(cgutils.int32_t, (0, 3, 1))]
        kind = ir.FunctionType(ir.VoidType(), [value.type for value in hint])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), hint)
        return context.get_dummy_value()

    return types.none(types.intp), generate


prefetch_at = or_plain(_prefetch_at, lambda address: None)


@compiled
def prefetch(table: Any, row: int) -> None:
    prefetch_at(np.intp(table.ctypes.data) + row * table.strides[0])


@compiled
def prefetch_row(table: Any, row: int) -> None:
    """For a table that starts a block: its row of each table there."""
    size = table.strides[0]
    start = np.intp(table.ctypes.data) + row * size
    for offset in range(0, size, LINE_BYTES):
        prefetch_at(start + offset)
    if size % LINE_BYTES:
        prefetch_at(start + size - 1)
