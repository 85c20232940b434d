"""What Numba does not make quick by itself: logarithms, exponentials, hashes and bits.

The functions of numbers take a float32, or a vector of `lanes.py`.
"""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from icnsim.compiled.jit import compiled
from icnsim.compiled.lanes import F, bits_of, larger, smaller, truncated, with_bits
from icnsim.compiled.plain import or_plain

BIAS, UNIT = F(127), F(2**23)  # Of the exponent in a float32's bits.


@intrinsic
def _lowest_bit(typing: Any, word: Any) -> Any:
    """The place of the lowest bit that is set."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], context.get_constant(types.boolean, False))

    return word(word), generate


lowest_bit = or_plain(_lowest_bit, lambda word: (int(word) & -int(word)).bit_length() - 1)


@compiled
def without_lowest_bit(word: int) -> int:
    return word & -2 << lowest_bit(word)  # `word - 1` would overflow for the highest.


@compiled
def scramble(key: int) -> int:
    """A hash of 34 bits. The product is unsigned: LLVM assumes that signed ones never wrap."""
    product = np.multiply(np.uint64(key & 2**63 - 1), np.uint64(0x2545F4914F6CDD1D))
    return int(np.int64(product >> np.uint64(30)))


@compiled
def quick_log(x: Any) -> Any:
    """The logarithm of a number from 1e-37 to 1e37, to 1e-5."""
    exponent = truncated(bits_of(x) * (F(1) / UNIT) + F(2 - np.sqrt(2)))
    rest = x * with_bits((BIAS + BIAS - exponent) * UNIT)  # Within a root of 2 of 1.
    z = (rest - F(1)) / (rest + F(1))
    return (exponent - BIAS) * F(np.log(2)) + z * (F(2) + z * z * (F(2 / 3) + z * z * F(2 / 5)))


@compiled
def above_log2(x: float) -> float:
    """Over the logarithm to base 2 of a number from 1e-37 to 1e37, by at most 0.11."""
    return bits_of(F(x)) / UNIT - BIAS + 0.1


@compiled
def quick_exp(x: Any) -> Any:
    """The exponential, to 1e-4 of its value. `x` is clipped to ±40."""
    x = smaller(larger(x, F(-40)), F(40))
    exponent = truncated(x * F(1 / np.log(2)) + (BIAS + F(0.5)))
    z = x - (exponent - BIAS) * F(np.log(2))
    rest = F(1) + z * (F(1) + z * (F(1 / 2) + z * (F(1 / 6) + z * F(1 / 24))))
    return rest * with_bits(exponent * UNIT)


@compiled
def mean_decay(x: Any) -> Any:
    """(1 - exp(-x)) / x, to 2%: the mean of an exponential decay from 0 to `x`."""
    x = smaller(x, F(1e8))
    rising = F(1) + x * (F(1 / 2) + x * (F(1 / 6) + x * F(1 / 24)))
    return rising / (F(1) + x * rising)
