"""Vectors of float32 that stay in registers. Numba makes no vector of a short loop.

Arithmetic works on vectors of one length, and on a vector and a number. So do the functions below,
which also take a float32 alone. Uncompiled, a vector is a NumPy array, and the results are the same
if each number is a literal or a float32.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from icnsim.compiled.plain import or_plain

F = np.float32
WHOLE = ir.IntType(32)


class Vector(types.Type):
    def __init__(self, lanes: int) -> None:
        self.lanes = lanes
        super().__init__(f"vector{lanes}")


@register_model(Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vector) -> None:
        super().__init__(manager, kind, ir.VectorType(ir.FloatType(), kind.lanes))


def _pointer(context: Any, builder: Any, signature: Any, args: Any, vector: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, args[0])
    return builder.bitcast(builder.gep(array.data, [args[1]]), vector.as_pointer())


def loader(lanes: int) -> Any:
    """Make `load(array, start)`. Nothing checks that the array, of float32, is long enough."""

    def load(typing: Any, array: Any, start: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            vector = context.get_value_type(signature.return_type)
            return builder.load(_pointer(context, builder, signature, args, vector), align=4)

        return Vector(lanes)(array, types.intp), generate

    return or_plain(intrinsic(load), lambda array, start: np.resize(array[start:][:lanes], lanes))


@intrinsic
def _store(typing: Any, array: Any, start: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _pointer(context, builder, signature, args, args[2].type), align=4)
        return context.get_dummy_value()

    return types.none(array, types.intp, vector), generate


def _store_plainly(array: np.ndarray, start: int, vector: np.ndarray) -> None:
    array[start : start + len(vector)] = vector


@intrinsic
def _positives(typing: Any, vector: Any) -> Any:
    """A bit for each lane that is above zero."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        above = builder.fcmp_ordered(">", args[0], args[0].type(None))
        return builder.zext(builder.bitcast(above, ir.IntType(vector.lanes)), ir.IntType(64))

    return types.int64(vector), generate


def _lanewise(build: Callable[..., Any]) -> Any:
    """A function of vectors or numbers, from one of LLVM's builder and values of one type."""

    def call(typing: Any, *kinds: Any) -> Any:
        result = next((kind for kind in kinds if isinstance(kind, Vector)), types.float32)

        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            wanted, values = context.get_value_type(result), []
            for kind, value in zip(kinds, cgutils.unpack_tuple(builder, args[0]), strict=True):
                if not isinstance(kind, Vector):
                    value = context.cast(builder, value, kind, types.float32)
                if value.type != wanted:
                    first = builder.insert_element(wanted(None), value, WHOLE(0))
                    value = builder.shuffle_vector(first, first, _whole(first)(None))
                values.append(value)
            return build(builder, *values)

        return result(types.StarArgTuple.from_types(kinds)), generate

    return intrinsic(call)


def _whole(value: Any) -> Any:
    return (
        ir.VectorType(WHOLE, value.type.count) if isinstance(value.type, ir.VectorType) else WHOLE
    )


def _define(operations: tuple[Any, ...], instruction: str) -> None:
    apply = _lanewise(lambda builder, a, b: getattr(builder, instruction)(a, b))

    def choose(a, b):  # type: ignore[no-untyped-def]  # Numba compares the two signatures.
        return (lambda a, b: apply(a, b)) if Vector in (type(a), type(b)) else None

    for operation in operations:
        overload(operation, jit_options={"forceinline": True, "_nrt": False})(choose)


_define((operator.add, operator.iadd), "fadd")
_define((operator.sub, operator.isub), "fsub")
_define((operator.mul, operator.imul), "fmul")
_define((operator.truediv, operator.itruediv), "fdiv")


def _choice(test: str) -> Any:
    return _lanewise(lambda builder, a, b: builder.select(builder.fcmp_ordered(test, a, b), a, b))


store = or_plain(_store, _store_plainly)
positives = or_plain(
    _positives, lambda x: sum(1 << lane for lane in np.flatnonzero(x > 0).tolist())
)
larger, smaller = or_plain(_choice(">"), np.maximum), or_plain(_choice("<"), np.minimum)
# A float32's bits as a whole number, and back, and a number without its fraction.
bits_of = or_plain(
    _lanewise(lambda builder, x: builder.sitofp(builder.bitcast(x, _whole(x)), x.type)),
    lambda x: F(F(x).view(np.int32)),
)
with_bits = or_plain(
    _lanewise(lambda builder, x: builder.bitcast(builder.fptosi(x, _whole(x)), x.type)),
    lambda x: np.int32(x).view(F),
)
truncated = or_plain(
    _lanewise(lambda builder, x: builder.sitofp(builder.fptosi(x, _whole(x)), x.type)), np.trunc
)
