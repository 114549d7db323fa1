"""Short vectors that a kernel holds in registers.

The compiler vectorises only an innermost loop, so a sum over words for each of many SNPs would
pass through memory at every word. With lanes, a kernel takes a block of SNPs at once, and LLVM maps
them to whatever vectors the processor has. Lanes hold int64, uint64 or float64. They take
`+ - * / & | ^ >>`, `min` and `max`, with other lanes or with a number on the right.
"""

import math
import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

WIDTH = 32
"""Several registers' worth, which keeps the processor busy. It divides the padding of 64."""

Lanes = Any
"""For annotations: lanes exist only inside kernels."""

_CACHE_LINE = 64
_WORDS = ir.VectorType(ir.IntType(64), WIDTH)
_FLOATS = ir.VectorType(ir.DoubleType(), WIDTH)


def aligned_zeros(shape: tuple[int, ...], dtype: type) -> NDArray[Any]:
    """Of a 64-bit type. Lanes that straddle two cache lines take a third longer."""
    spare: NDArray[Any] = np.zeros(math.prod(shape) + _CACHE_LINE // 8, dtype)
    return np.ndarray(shape, dtype, spare, -spare.ctypes.data % _CACHE_LINE)


class _LanesType(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = types.float64 if isinstance(dtype, types.Float) else types.int64
        super().__init__(f"Lanes({self.dtype})")

    @property
    def vector(self) -> Any:
        return _FLOATS if self.dtype == types.float64 else _WORDS


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _LanesType) -> None:
        super().__init__(manager, kind, kind.vector)


def _as_lanes(context: Any, builder: Any, value: Any, kind: Any, lanes: _LanesType) -> Any:
    if kind == lanes:
        return value
    blank, number = lanes.vector(None), context.cast(builder, value, kind, lanes.dtype)
    first = builder.insert_element(blank, number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, blank, ir.VectorType(ir.IntType(32), WIDTH)(None))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Of the lanes that start at an index (the second argument) of an array (the first)."""
    kind, index = signature.args[0], cgutils.unpack_tuple(builder, arguments[1])
    array = context.make_array(kind)(context, builder, arguments[0])
    first = cgutils.get_item_pointer(context, builder, kind, array, index)
    return builder.bitcast(first, _LanesType(kind.dtype).vector.as_pointer())


@intrinsic
def repeated(typing_context: Any, number: Any) -> Any:
    """The number in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _as_lanes(context, builder, arguments[0], number, signature.return_type)

    return _LanesType(number)(number), generate


@intrinsic
def load(typing_context: Any, array: Any, index: Any) -> Any:
    """From a tuple of indices onwards, along the last axis, which must be long enough."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=8)

    return _LanesType(array.dtype)(array, index), generate


@intrinsic
def store(typing_context: Any, array: Any, index: Any, lanes: Any) -> Any:
    """The reverse of `load`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=8)

    return types.none(array, index, _LanesType(array.dtype)), generate


@intrinsic
def popcounts(typing_context: Any, words: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        function = ir.FunctionType(_WORDS, [_WORDS])
        name = f"llvm.ctpop.v{WIDTH}i64"
        return builder.call(
            cgutils.get_or_insert_function(builder.module, function, name), arguments
        )

    return words(words), generate


@intrinsic
def floats(typing_context: Any, counts: Any) -> Any:
    """Counts from 0 to 2⁵², put in a float's mantissa: few processors convert 64-bit lanes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        offset = _FLOATS([2.0**52] * WIDTH)
        shifted = builder.or_(arguments[0], builder.bitcast(offset, _WORDS))
        return builder.fsub(builder.bitcast(shifted, _FLOATS), offset)

    return _LanesType(types.float64)(counts), generate


@intrinsic
def lane_sum(typing_context: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (vector,) = arguments
        add = builder.add if lanes.vector == _WORDS else builder.fadd
        while (half := vector.type.count // 2) > 0:
            picks = ir.VectorType(ir.IntType(32), half)
            halves = (picks(list(range(first, first + half))) for first in (0, half))
            vector = add(*(builder.shuffle_vector(vector, vector, one) for one in halves))
        return builder.extract_element(vector, ir.IntType(32)(0))

    return lanes.dtype(lanes), generate


def _define(function: Any, build: Any) -> None:
    """Make `function` of lanes, and of lanes or a number, `build(builder, left, right)`."""

    @type_callable(function)
    def result_type(typing_context: Any) -> Any:
        def of(left: Any, right: Any) -> Any:
            fits = right == left or isinstance(right, types.Number)
            return left if isinstance(left, _LanesType) and fits else None

        return of

    @lower_builtin(function, _LanesType, types.Any)
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes, kind = signature.args
        return build(builder, arguments[0], _as_lanes(context, builder, arguments[1], kind, lanes))


def _instruction(on_words: str, on_floats: str = "") -> Any:
    def build(builder: Any, left: Any, right: Any) -> Any:
        return getattr(builder, on_words if left.type == _WORDS else on_floats)(left, right)

    return build


def _choice(comparison: str) -> Any:
    def build(builder: Any, left: Any, right: Any) -> Any:
        compare = builder.icmp_signed if left.type == _WORDS else builder.fcmp_ordered
        return builder.select(compare(comparison, left, right), left, right)

    return build


for _name, _build in {
    "add": _instruction("add", "fadd"),
    "sub": _instruction("sub", "fsub"),
    "mul": _instruction("mul", "fmul"),
    "truediv": _instruction("", "fdiv"),
    "and": _instruction("and_"),
    "or": _instruction("or_"),
    "xor": _instruction("xor"),
    "rshift": _instruction("lshr"),
}.items():
    _define(getattr(operator, f"__{_name}__"), _build)
    _define(getattr(operator, f"__i{_name}__"), _build)
_define(min, _choice("<"))
_define(max, _choice(">"))
