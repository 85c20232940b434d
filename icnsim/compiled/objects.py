"""Calls from compiled code that hand Python an object which exists already, by its `id`.

Unlike `ask_python`, these need no Python function in between to turn a number into the object.
"""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from icnsim.compiled.plain import object_at, or_plain


@intrinsic
def _call_object(typing: Any, function: Any, argument: Any) -> Any:
    """The `id` of `function(argument)`, which stays alive until it is given to `drop_object`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        python = context.get_python_api(builder)
        callee, given = (builder.inttoptr(value, python.pyobj) for value in values)
        answer = python.call_function_objargs(callee, [given])
        with cgutils.if_unlikely(builder, cgutils.is_null(builder, answer)):
            context.call_conv.return_exc(builder)
        return builder.ptrtoint(answer, values[0].type)

    return types.int64(types.int64, types.int64), generate


@intrinsic
def _drop_object(typing: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        python = context.get_python_api(builder)
        python.decref(builder.inttoptr(values[0], python.pyobj))
        return context.get_dummy_value()

    return types.none(types.int64), generate


def _call_plainly(function: int, argument: int) -> int:
    _answers.append(object_at(function)(object_at(argument)))
    return id(_answers[-1])


_answers: list[Any] = []
call_object = or_plain(_call_object, _call_plainly)
drop_object = or_plain(_drop_object, lambda address: _answers.pop())
