"""Named arrays and numbers that kernels receive as one pointer.

Numba passes a tuple by value, seven words an array, which for the search's forty arrays took
longer both to compile and to run than the work itself. Its own StructRef counts references.
"""

from functools import cache
from hashlib import sha256
from typing import Any, dataclass_transform

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    intrinsic,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    unbox,
)

_WORD, _POINTER = ir.IntType(64), ir.IntType(8).as_pointer()


@dataclass_transform(kw_only_default=True)
class Struct:
    """Subclasses declare their fields as a dataclass does.

    A field is an integer, a float, a C-contiguous array, a struct or a named tuple of these.
    Kernels and Python may both assign to the numbers. The other fields are never replaced.
    """

    def __init__(self, **fields: Any) -> None:
        words: list[int] = []
        kinds: list[tuple[str, int, Any]] = []
        for name, value in fields.items():
            place = len(words)
            if isinstance(value, tuple):
                value = Struct(**value._asdict())  # type: ignore[attr-defined]
            if isinstance(value, Struct):
                kind, vars(self)[name] = value._numba_type_, value
                words.append(value.address)
            elif isinstance(value, np.ndarray):
                value = vars(self)[name] = np.ascontiguousarray(value)
                kind = value.dtype, value.ndim
                words += [value.ctypes.data, *value.shape]
            elif isinstance(value, float | np.floating):
                kind = types.float64
                words.append(int(np.float64(value).view(np.int64)))
            else:
                kind = types.int64
                words.append(value)
            kinds.append((name, place, kind))
        memory = np.array(words, np.int64)
        vars(self).update(
            _memory=memory, address=memory.ctypes.data, _numba_type_=_type_of(tuple(kinds))
        )

    def __getattr__(self, name: str) -> Any:
        return self._number(name).item()

    def __setattr__(self, name: str, value: Any) -> None:
        self._number(name)[0] = value

    def _number(self, name: str) -> Any:
        place, kind = self._numba_type_.fields.get(name, (0, None))
        if not isinstance(kind, types.Number):
            raise AttributeError(name)
        return self._memory[place : place + 1].view(kind.name)


class _StructType(types.Type):  # type: ignore[misc]
    """`fields` gives each name's first word and its type. An array is its data, then its shape."""

    def __init__(self, fields: dict[str, tuple[int, Any]]) -> None:
        self.fields = fields
        super().__init__(f"Struct{sha256(repr(fields).encode()).hexdigest()[:12]}")


@cache
def _type_of(kinds: tuple[tuple[str, int, Any], ...]) -> _StructType:
    def typed(kind: Any) -> Any:
        return types.Array(from_dtype(kind[0]), kind[1], "C") if isinstance(kind, tuple) else kind

    return _StructType({name: (place, typed(kind)) for name, place, kind in kinds})


class _Fields(AttributeTemplate):  # type: ignore[misc]
    key = _StructType

    def generic_resolve(self, struct: _StructType, name: str) -> Any:
        return struct.fields.get(name, (0, None))[1]


def _word(builder: Any, struct: Any, place: int, kind: Any) -> Any:
    word = builder.gep(builder.bitcast(struct, _WORD.as_pointer()), [_WORD(place)])
    return builder.bitcast(word, kind.as_pointer())


def _get(context: Any, builder: Any, struct_type: _StructType, struct: Any, name: str) -> Any:
    def fixed(place: int, kind: Any) -> Any:
        # Told that it never changes, LLVM need not load it again after each store to an array.
        value = builder.load(_word(builder, struct, place, kind))
        value.set_metadata("invariant.load", builder.module.add_metadata([]))
        return value

    place, kind = struct_type.fields[name]
    if isinstance(kind, types.Number):
        return builder.load(_word(builder, struct, place, context.get_value_type(kind)))
    if isinstance(kind, _StructType):
        return fixed(place, _POINTER)
    array = context.make_array(kind)(context, builder)
    shape = [fixed(place + 1 + axis, _WORD) for axis in range(kind.ndim)]
    strides = [_WORD(context.get_abi_sizeof(context.get_data_type(kind.dtype)))]
    for length in shape[:0:-1]:
        strides.insert(0, builder.mul(strides[0], length))
    data = fixed(place, array.data.type)
    context.populate_array(
        array, data=data, shape=shape, strides=strides, itemsize=strides[-1], meminfo=None
    )
    return array._getvalue()


def _set(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    place, kind = signature.args[0].fields[name]
    value = context.cast(builder, args[1], signature.args[1], kind)
    builder.store(value, _word(builder, args[0], place, value.type))


def _unbox(_: _StructType, struct: Any, c: Any) -> Any:
    address = c.pyapi.object_getattr_string(struct, "address")
    pointer = c.pyapi.long_as_voidptr(address)
    c.pyapi.decref(address)
    return NativeValue(pointer)


register_model(_StructType)(models.OpaqueModel)
infer_getattr(_Fields)
lower_getattr_generic(_StructType)(_get)
lower_setattr_generic(_StructType)(_set)
unbox(_StructType)(_unbox)


@intrinsic  # type: ignore[untyped-decorator]
def call(_: Any, function: Any, struct: Any) -> Any:
    """In a kernel: call what `jit.address_of` gave, on the struct at the address `struct`."""

    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> None:
        kind = ir.FunctionType(ir.VoidType(), [_POINTER]).as_pointer()
        builder.call(builder.inttoptr(args[0], kind), [builder.inttoptr(args[1], _POINTER)])

    return types.void(types.int64, types.int64), emit
