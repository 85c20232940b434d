"""What Numba does not make quick by itself: small matrix products, logarithms and bits."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from icnsim.compiled.jit import compiled

LANES = 32  # Sums that `add_product` keeps in registers.
F = np.float32


@intrinsic
def add_product(typing: Any, sums: Any, inputs: Any, matrix: Any, stride: Any) -> Any:
    """For each lane j, add to `sums[j]` every `inputs[i] * matrix[i * stride + j]`.

    All `LANES` lanes are read and written, so the arrays, of float32, must have room for them.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        sums, inputs, matrix = (
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(signature.args[:3], args, strict=False)
        )
        vector = ir.VectorType(ir.FloatType(), LANES)
        everywhere = ir.VectorType(ir.IntType(32), LANES)(None)
        home = builder.bitcast(sums.data, vector.as_pointer())
        total = cgutils.alloca_once_value(builder, builder.load(home, align=4))
        with cgutils.for_range(builder, inputs.nitems) as loop:
            one = builder.load(builder.gep(inputs.data, [loop.index]))
            one = builder.insert_element(vector(None), one, cgutils.int32_t(0))
            start = builder.gep(matrix.data, [builder.mul(loop.index, args[3])])
            row = builder.load(builder.bitcast(start, vector.as_pointer()), align=4)
            term = builder.fmul(
                builder.shuffle_vector(one, one, everywhere), row, flags=["contract"]
            )
            builder.store(builder.fadd(builder.load(total), term, flags=["contract"]), total)
        builder.store(builder.load(total), home, align=4)
        return context.get_dummy_value()

    return types.none(sums, inputs, matrix, types.intp), generate


@intrinsic
def lowest_bit(typing: Any, word: Any) -> Any:
    """The place of the lowest bit that is set."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], context.get_constant(types.boolean, False))

    return word(word), generate


@compiled
def quick_log(x: Any) -> Any:
    """The logarithm of a positive float32, to 1e-5. Unlike `np.log`, a loop of it uses vectors."""
    bits = F(x).view(np.int32)
    exponent = np.int32((bits - 0x3F3504F3) >> 23)  # It leaves a factor within a root of 2 of 1.
    rest = np.int32(bits - (exponent << 23)).view(F)
    z = (rest - F(1)) / (rest + F(1))
    return F(exponent) * F(np.log(2)) + z * (F(2) + z * z * (F(2 / 3) + z * z * F(2 / 5)))


@compiled
def quick_exp(x: Any) -> Any:
    """The same for the exponential, to 1e-4 of its value. `x` is clipped to ±40."""
    x = min(max(x, F(-40)), F(40))
    exponent = np.rint(x * F(1 / np.log(2)))
    z = x - exponent * F(np.log(2))
    rest = F(1) + z * (F(1) + z * (F(1 / 2) + z * (F(1 / 6) + z * F(1 / 24))))
    return rest * np.int32((np.int32(exponent) + 127) << 23).view(F)


@compiled
def mean_decay(x: Any) -> Any:
    """(1 - exp(-x)) / x for a float32, to 2%: the mean of an exponential decay from 0 to `x`."""
    x = min(x, F(1e8))
    rising = F(1) + x * (F(1 / 2) + x * (F(1 / 6) + x * F(1 / 24)))
    return rising / (F(1) + x * rising)
