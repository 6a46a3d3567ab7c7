"""Share out pieces of work whose bounds, and so whose sums, do not depend on the threads."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Result = TypeVar("Result")
Matrix = NDArray[Any]

# Enough lines of a product to outlast the start of a thread.
_SLAB = 640

_threads = ContextVar("threads", default=1)


@contextmanager
def using_threads(threads: int | None) -> Iterator[None]:
    """Within this, `in_slabs` uses so many threads; None is one for each core."""
    token = _threads.set(threads or os.cpu_count() or 1)
    try:
        yield
    finally:
        _threads.reset(token)


def in_slabs(work: Callable[[slice], Result], length: int, slab: int) -> list[Result]:
    """`work` on each slice of `slab` indices. Ctrl+C waits only for those under way."""
    slabs = [slice(low, min(low + slab, length)) for low in range(0, length, slab)]
    if min(_threads.get(), len(slabs)) <= 1:
        return list(map(work, slabs))
    pool, context = ThreadPoolExecutor(_threads.get()), copy_context()
    try:
        # The context holds NumPy's handling of 0/0.
        return list(pool.map(lambda each: context.copy().run(work, each), slabs))
    finally:
        pool.shutdown(cancel_futures=True)


def product(left: Matrix, right: Matrix) -> Matrix:
    """left @ right, shared out along its longer side."""
    if len(left) < right.shape[1]:
        return product(right.T, left.T).T
    out = np.empty((len(left), right.shape[1]), left.dtype)
    in_slabs(lambda lines: np.matmul(left[lines], right, out=out[lines]), len(left), _SLAB)
    return out
