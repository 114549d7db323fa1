"""Numba's options, set in one place, and the bit operations that kernels share."""

from functools import partial
from typing import Any

import numba
from numba.extending import intrinsic

from shic.utils.memory import reuse_freed_memory

reuse_freed_memory()  # Kernels are fed many short-lived arrays.


def kernel(function: Any = None, **options: Any) -> Any:
    """`numba.njit`, cached on disk. Use bare, or with further Numba options."""
    if function is None:
        return partial(kernel, **options)
    options = {"error_model": "numpy"} | options
    try:
        return numba.njit(**{"cache": True} | options)(function)
    except RuntimeError:
        # The code is in no file, as at a prompt, or there is nowhere to write.
        return numba.njit(**options)(function)


@intrinsic
def popcount(typing_context: Any, word: Any) -> Any:
    """The number of set bits in a 64-bit word, inside a kernel."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return numba.int64(numba.uint64), generate


@intrinsic
def lowest_set_bit(typing_context: Any, word: Any) -> Any:
    """The index of a 64-bit word's lowest set bit (64 for zero), inside a kernel."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(numba.boolean, False))

    return numba.int64(numba.uint64), generate
