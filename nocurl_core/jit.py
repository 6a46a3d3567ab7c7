"""Compile kernels with Numba and keep them on disk."""

from collections.abc import Callable
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])


class _FolderCache(FunctionCache):  # type: ignore[misc]
    """Numba notices edits only to a kernel's own file, not to the kernels that it calls."""

    def __init__(self, function: Callable[..., Any], sources: list[Path]) -> None:
        super().__init__(function)
        self._sources = sources

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        digest = sha256(b"".join(path.read_bytes() for path in self._sources)).hexdigest()
        return (*super()._index_key(signature, codegen), digest)


def _compile(function: Function, **options: Any) -> Function:
    compiled = njit(nogil=True, error_model="numpy", **options)(function)
    source = Path(function.__code__.co_filename)
    is_alone = source.parent == Path(__file__).parent
    compiled._cache = _FolderCache(
        function, [source] if is_alone else sorted(source.parent.glob("*.py"))
    )
    return cast(Function, compiled)


# No flag that assumes away NaN or infinity: NaN marks a missing value.
_REORDER = {"reassoc", "contract", "arcp", "nsz"}


def kernel(function: Function) -> Function:
    """A kernel that may allocate. It may call kernels of its own file or subpackage only."""
    return _compile(function, fastmath=_REORDER)


def hot_kernel(function: Function) -> Function:
    """A kernel that allocates nothing, and so can skip reference counts on its arrays."""
    return _compile(function, fastmath=_REORDER, _nrt=False)
