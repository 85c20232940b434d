"""Calls from compiled code to an address that is known only at run time.

The packet loop reaches every policy this way, so it compiles once. Exceptions pass through.
`ask(hook, ...)` returns the callee's integer, and `tell` is for callees that return nothing. A hook
comes from `Tables.hook`: it is the address of two words, a method's address and its object's.
"""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from icnsim.compiled.columns import Hook
from icnsim.compiled.convention import invoke
from icnsim.compiled.linking import fact, invariant
from icnsim.compiled.plain import object_at, or_plain


def _call_compiled(returns: Any) -> Any:
    """Make `call(hook, *args)`."""

    def call(typing: Any, address: Any, *args: Any) -> Any:
        wide = [types.int64 if isinstance(kind, types.Integer) else kind for kind in args]

        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            takes = [types.int64, *wide]
            words = builder.inttoptr(values[0], values[0].type.as_pointer())
            method, owner = (
                invariant(builder, builder.gep(words, [cgutils.intp_t(i)])) for i in (0, 1)
            )
            if isinstance(hook, Hook):
                method = fact(builder, f"{hook.column}.method", method)
            pointer = context.call_conv.get_function_type(returns, takes).as_pointer()
            callee = builder.inttoptr(method, pointer)
            given = zip(cgutils.unpack_tuple(builder, values[1]), args, wide, strict=True)
            passed = [owner, *(context.cast(builder, *argument) for argument in given)]
            return invoke(context, builder, callee, returns(*takes), passed)

        hook = address if isinstance(address, Hook) else types.int64
        return returns(hook, types.StarArgTuple.from_types(args)), generate

    return or_plain(intrinsic(call), _call_plainly)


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

    return or_plain(intrinsic(call), _call_plainly)


def _call_plainly(address: int, *args: Any) -> Any:
    return object_at(address)(*args)


ask, tell = _call_compiled(types.int64), _call_compiled(types.none)
ask_python, tell_python = _call_python(types.int64), _call_python(types.none)
