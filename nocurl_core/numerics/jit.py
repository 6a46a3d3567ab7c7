"""Compile kernels with Numba and keep them on disk.

This package reaches into Numba, whose version is therefore bounded in pyproject.toml.
"""

from collections.abc import Callable
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit
from numba.core.runtime import rtsys

from nocurl_core.numerics import lanes, pipelines, struct
from nocurl_core.numerics.kernel_cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

# Numba compiles a kernel again for each width of integer that it is called with.
as_int = cast(type[int], np.int64)
# An index that cannot be negative spares the check for counting from the end.
unsigned = cast(type[int], np.uint32)


@cache
def _source(path: str) -> bytes:
    return Path(path).read_bytes()


# What these files teach Numba becomes part of the kernels.
_EXTENSIONS = b"".join(_source(module.__file__) for module in (lanes, pipelines, struct))


@cache
def _digest(function: Any) -> str:
    """A hash of a kernel's file, and of the constants and kernels that it names."""
    digest = sha256(_source(function.__code__.co_filename) + _EXTENSIONS)
    for value in map(function.__globals__.get, function.__code__.co_names):
        if isinstance(value, int | float):
            digest.update(repr(value).encode())
        elif getattr(value, "py_func", function) is not function:
            digest.update(_digest(value.py_func).encode())
    return digest.hexdigest()


class _CalleeAwareCache(KernelCache):
    """Numba notices edits only to a kernel's own file, not to the kernels that it calls."""

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        return (*super()._index_key(signature, codegen), _digest(self._py_func))

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba would first import all that it needs to compile, which outlasts a small fit.
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


# No flag that assumes away NaN or infinity: NaN marks a missing value.
_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "arcp", "nsz"},
    "forceinline": False,
    "no_cfunc_wrapper": True,
}
# Without allocation there is no need to count references to arrays.
_HOT = _OPTIONS | {"_nrt": False}
_PART = _HOT | {"no_cpython_wrapper": True, "pipeline_class": pipelines.Part}
_WHOLE = _HOT | {"pipeline_class": pipelines.ShortLoops}


def _compile(function: Function, options: dict[str, Any]) -> Function:
    # Read now, while the file still matches the code that was imported.
    _source(function.__code__.co_filename)
    compiled = njit(**options)(function)
    if options.get("pipeline_class") is not pipelines.Part:
        compiled._cache = _CalleeAwareCache(function)
    return cast(Function, compiled)


def kernel(function: Function) -> Function:
    """A kernel that may allocate."""
    return _compile(function, _OPTIONS)


def hot_kernel(function: Function) -> Function:
    """A kernel that allocates nothing."""
    return _compile(function, _HOT)


def inner_kernel(function: Function) -> Function:
    """A hot kernel that is compiled as part of those that call it. Python cannot call it."""
    return _compile(function, _PART)


def inline_kernel(function: Function) -> Function:
    """An inner kernel that is always written out where it is called."""
    return _compile(function, _PART | {"forceinline": True})


def search_kernel(function: Function) -> Function:
    """A hot kernel whose loops are short."""
    return _compile(function, _WHOLE)


def addressed_kernel(function: Function) -> Function:
    """A search kernel of one struct, which other kernels call by its `address_of`."""
    return _compile(function, _WHOLE | {"no_cpython_wrapper": True, "no_cfunc_wrapper": False})


def address_of(function: Any, state: struct.Struct) -> int:
    return _address(function, state._numba_type_)


@cache
def _address(function: Any, kind: Any) -> int:
    function.compile((kind,))
    compiled = function.overloads[kind,]
    return int(compiled.library.get_pointer_to_function(compiled.fndesc.llvm_cfunc_wrapper_name))
