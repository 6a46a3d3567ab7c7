"""Numba's cache of kernels, for a process that may be able to read it but not to write it."""

from contextlib import suppress
from typing import Any

from numba.core import caching


class _Unchecked:
    """Numba passes over a folder that it cannot write, even one that is full of kernels."""

    def ensure_cache_path(self) -> None:
        pass


class _GivenFolder(_Unchecked, caching.UserProvidedCacheLocator):  # type: ignore[misc]
    pass


class _SourceFolder(_Unchecked, caching.InTreeCacheLocator):  # type: ignore[misc]
    pass


class _FirstChoice(caching.CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = (_GivenFolder, _SourceFolder)


class _FirstWritable(caching.CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = (*caching.CompileResultCacheImpl._locator_classes, _SourceFolder)


class _FirstChoiceCache(caching.FunctionCache):  # type: ignore[misc]
    _impl_class = _FirstChoice


class KernelCache(caching.FunctionCache):  # type: ignore[misc]
    """Saves wherever it can, if anywhere, and also loads from where it could not save."""

    _impl_class = _FirstWritable

    def _load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(OSError):
            if (own := super()._load_overload(signature, context)) is not None:
                return own
            shared = _FirstChoiceCache(self._py_func)
            shared._index_key = self._index_key
            return shared._load_overload(signature, context)
        return None

    def save_overload(self, signature: Any, data: Any) -> None:
        with suppress(OSError):  # A read-only or full disk costs only time.
            super().save_overload(signature, data)
