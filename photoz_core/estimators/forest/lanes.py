"""A vector of 32 floats for use inside kernels.

A tree node weighs 32 cuts at once, and their running sums must stay in registers while its rows
stream past. numba will not arrange that for arrays, but LLVM does for its vector type, on any CPU.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

GROUPS = 4
GROUP_WIDTH = 8
WIDTH = GROUPS * GROUP_WIDTH

_INDEX = ir.IntType(32)
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


LANES = _Lanes()


def _repeat(builder: Any, scalars: list[Any]) -> Any:
    vector = ir.Constant(_VECTOR, ir.Undefined)
    for lane in range(WIDTH):
        vector = builder.insert_element(vector, scalars[lane * len(scalars) // WIDTH], _INDEX(lane))
    return vector


@intrinsic
def everywhere(typing: Any, value: Any) -> Any:
    """`value` in every lane."""
    return LANES(types.float32), lambda _, builder, __, args: _repeat(builder, list(args))


@intrinsic
def by_group(typing: Any, first: Any, second: Any, third: Any, fourth: Any) -> Any:
    """Each value in all the lanes of its own group."""
    signature = LANES(*[types.float32] * GROUPS)
    return signature, lambda _, builder, __, args: _repeat(builder, list(args))


@intrinsic
def load(typing: Any, array: Any) -> Any:
    """The contents of a contiguous float32 array of `WIDTH` values."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        return builder.load(builder.bitcast(data, _VECTOR.as_pointer()), align=4)

    return LANES(array), emit


@intrinsic
def where_at_most(typing: Any, left: Any, right: Any, value: Any) -> Any:
    """`value` in the lanes where left <= right, and zero in the others."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        chosen = builder.fcmp_ordered("<=", args[0], args[1])
        return builder.select(chosen, args[2], ir.Constant(_VECTOR, None))

    return LANES(LANES, LANES, LANES), emit


@intrinsic
def largest(typing: Any, lanes: Any) -> Any:
    """The first lane that holds the largest value, and that value. No lane may be NaN."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        reduce_max = cgutils.get_or_insert_function(
            builder.module,
            ir.FunctionType(ir.FloatType(), [_VECTOR]),
            f"llvm.vector.reduce.fmax.v{WIDTH}f32",
        )
        top = builder.call(reduce_max, args, fastmath=("nnan",))
        at_top = builder.fcmp_ordered("==", args[0], _repeat(builder, [top]))
        lane = builder.cttz(builder.bitcast(at_top, ir.IntType(WIDTH)), cgutils.false_bit)
        return context.make_tuple(builder, signature.return_type, [lane, top])

    return types.Tuple((types.uint32, types.float32))(LANES), emit


def _define_arithmetic(operation: Callable[..., Any], instruction: str) -> None:
    @intrinsic
    def apply(typing: Any, left: Any, right: Any) -> Any:
        return LANES(LANES, LANES), lambda _, builder, __, args: getattr(builder, instruction)(
            *args
        )

    @overload(operation, jit_options={"forceinline": True})
    def dispatch(left, right):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202
        # numba wants this signature and the lambda's to be identical.
        return (lambda left, right: apply(left, right)) if left == right == LANES else None


_define_arithmetic(operator.add, "fadd")
_define_arithmetic(operator.sub, "fsub")
_define_arithmetic(operator.mul, "fmul")
_define_arithmetic(operator.truediv, "fdiv")
