"""Sixteen floats at a time, held in registers, for kernels.

The rows of a family are short and of changing length, so the loops that LLVM vectorises by itself
spend most of their time on checks and remainders. LLVM maps these to any processor's vectors.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

LANES = 16
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_FLAGS = ("contract",)


class _LanesType(types.Type):  # type: ignore[misc]
    pass


Lanes = Any
_LANES = _LanesType("Lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _vector(builder: Any, value: Any) -> Any:
    """A float fills every lane."""
    if value.type == _VECTOR:
        return value
    zero = ir.IntType(32)(0)
    first = builder.insert_element(_VECTOR(None), value, zero)
    return builder.shuffle_vector(first, first, ir.VectorType(zero.type, LANES)(None))


def _pointer(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), _VECTOR.as_pointer())


def _load(_: Any, array: Any, at: Any) -> Any:
    """array.flat[at:at + LANES], unchecked."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_pointer(context, builder, signature, args), align=8)

    return _LANES(array, types.int64), emit


def _store(_: Any, array: Any, at: Any, value: Any) -> Any:
    """array.flat[at:at + LANES] = value, unchecked."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(_vector(builder, args[2]), _pointer(context, builder, signature, args), 8)

    return types.void(array, types.int64, value), emit


def _times(_: Any, left: Any, right: Any) -> Any:
    """left · right"""

    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.fmul(*(_vector(builder, each) for each in args))

    return _LANES(left, right), emit


def _less_product(_: Any, total: Any, left: Any, right: Any) -> Any:
    """total - left · right"""

    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        total, left, right = (_vector(builder, each) for each in args)
        return builder.fsub(total, builder.fmul(left, right, flags=_FLAGS), flags=_FLAGS)

    return _LANES(total, left, right), emit


load, store, times, less_product = map(intrinsic, (_load, _store, _times, _less_product))
