"""Calls from compiled code to an address that is known only at run time.

The packet loop reaches every policy this way, so it compiles once. Exceptions pass through.
`ask` returns the callee's integer; `tell` is for callees that return nothing.
"""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


def _call_compiled(returns: Any) -> Any:
    """Make `call(address, *args)`, where the address comes from `address_of`."""

    def call(typing: Any, address: Any, *args: Any) -> Any:
        wide = [types.int64 if isinstance(kind, types.Integer) else kind for kind in args]

        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            convention = context.call_conv
            pointer = convention.get_function_type(returns, wide).as_pointer()
            callee = builder.inttoptr(values[0], pointer)
            given = zip(cgutils.unpack_tuple(builder, values[1]), args, wide, strict=True)
            passed = [context.cast(builder, *argument) for argument in given]
            status, result = convention.call_function(builder, callee, returns, wide, passed)
            with cgutils.if_unlikely(builder, status.is_error):
                convention.return_status_propagate(builder, status)
            return result

        return returns(types.int64, types.StarArgTuple.from_types(args)), generate

    return intrinsic(call)


def _call_python(returns: Any) -> Any:
    """Make `call(id(function), *numbers)`. The caller keeps the function alive."""

    def call(typing: Any, address: Any, *args: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            python = context.get_python_api(builder)
            given = zip(args, cgutils.unpack_tuple(builder, values[1]), strict=True)
            boxed = [python.from_native_value(types.unliteral(t), value) for t, value in given]
            answer = python.call_function_objargs(builder.inttoptr(values[0], python.pyobj), boxed)
            for item in boxed:
                python.decref(item)
            with cgutils.if_unlikely(builder, cgutils.is_null(builder, answer)):
                context.call_conv.return_exc(builder)
            wanted = returns != types.none
            result = python.long_as_longlong(answer) if wanted else context.get_dummy_value()
            python.decref(answer)
            return result

        return returns(types.int64, types.StarArgTuple.from_types(args)), generate

    return intrinsic(call)


ask, tell = _call_compiled(types.int64), _call_compiled(types.none)
ask_python, tell_python = _call_python(types.int64), _call_python(types.none)
