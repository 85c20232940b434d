"""Calls of compiled functions that cost nothing where they are not made.

Numba gives each call two stack slots, which it clears whenever the calling function is entered. The
packet loop has dozens of calls that it hardly ever makes.
"""

from collections.abc import Sequence
from typing import Any

from numba.core import callconv, cgutils


def invoke(
    context: Any,
    builder: Any,
    callee: Any,
    signature: Any,
    values: Sequence[Any],
    cold: bool = False,
) -> Any:
    """The callee writes any exception straight to where this function's caller will look."""
    convention = context.call_conv
    with builder.goto_entry_block():
        result = builder.alloca(convention.get_return_type(signature.return_type).pointee)
    packed = context.get_arg_packer(signature.args).as_arguments(builder, values)
    status = builder.call(callee, [result, builder.function.args[1], *packed])
    if cold:  # llvmlite's own `add` does not know this attribute of LLVM's.
        status.attributes.update(("cold", "noinline"))
    failed = builder.and_(
        builder.icmp_signed("!=", status, callconv.RETCODE_OK),
        builder.icmp_signed("!=", status, callconv.RETCODE_NONE),
    )
    with cgutils.if_unlikely(builder, failed):
        builder.ret(status)
    return context.get_returned_value(builder, signature.return_type, builder.load(result))
