"""Compile kernels with Numba and keep them on disk."""

from collections.abc import Callable
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit
from numba.core.runtime import rtsys

from nocurl_core.numerics.kernel_cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

# Numba compiles a kernel again for each width of integer that it is called with.
as_int = cast(type[int], np.int64)


@cache
def _source(path: str) -> bytes:
    return Path(path).read_bytes()


@cache
def _digest(function: Any) -> str:
    """A hash of a kernel's file, and of the constants and kernels that it names."""
    digest = sha256(_source(function.__code__.co_filename))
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


def _compile(function: Function, **options: Any) -> Function:
    # Read now, while the file still matches the code that was imported.
    _source(function.__code__.co_filename)
    compiled = njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(function)
    compiled._cache = _CalleeAwareCache(function)
    return cast(Function, compiled)


# No flag that assumes away NaN or infinity: NaN marks a missing value.
_REORDER = {"reassoc", "contract", "arcp", "nsz"}


def kernel(function: Function) -> Function:
    """A kernel that may allocate."""
    return _compile(function, fastmath=_REORDER)


def hot_kernel(function: Function) -> Function:
    """A kernel that allocates nothing, and so can skip reference counts on its arrays."""
    return _compile(function, fastmath=_REORDER, _nrt=False)


def inline_kernel(function: Function) -> Function:
    """A hot kernel that is written out in the kernels that call it. Python cannot call it."""
    return _compile(
        function, fastmath=_REORDER, _nrt=False, inline="always", no_cpython_wrapper=True
    )
