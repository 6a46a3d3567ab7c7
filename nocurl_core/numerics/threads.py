"""Share out pieces of work whose bounds, and so whose sums, do not depend on the threads."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from nocurl_core.numerics.clock import give_up_if_late

Result = TypeVar("Result")
Matrix = NDArray[Any]

# Enough lines of a product for BLAS to be quick, and enough multiplications to be worth a thread.
_LINES, _MULTIPLICATIONS = 256, 20_000_000

_pool = ContextVar[ThreadPoolExecutor | None]("pool", default=None)


@contextmanager
def using_threads(threads: int | None) -> Iterator[None]:
    """Within this, `in_slabs` uses so many threads; None is one for each core."""
    threads = threads or os.cpu_count() or 1
    with ThreadPoolExecutor(threads) as pool:
        token = _pool.set(pool if threads > 1 else None)
        try:
            yield
        finally:
            _pool.reset(token)


def in_slabs(work: Callable[[slice], Result], length: int, most: int) -> list[Result]:
    """`work` on even slices of at `most` so many indices.

    Ctrl+C, and the time limit of work done `unless_late`, wait only for those under way.
    """

    def in_time(slab: slice) -> Result:
        give_up_if_late()
        return work(slab)

    count = -(-length // most)
    slabs = [slice(length * at // count, length * (at + 1) // count) for at in range(count)]
    if count <= 1 or (pool := _pool.get()) is None:
        return list(map(in_time, slabs))
    # The context holds NumPy's handling of 0/0. A slab that waited for the pool would block it.
    context = copy_context()
    context.run(_pool.set, None)
    return list(pool.map(lambda each: context.copy().run(in_time, each), slabs))


def product(left: Matrix, right: Matrix) -> Matrix:
    """left @ right, shared out along its longer side."""
    if len(left) < right.shape[1]:
        return product(right.T, left.T).T
    out = np.empty((len(left), right.shape[1]), left.dtype)
    most = max(_LINES, _MULTIPLICATIONS // max(right.size, 1))
    in_slabs(lambda lines: np.matmul(left[lines], right, out=out[lines]), len(left), most)
    return out
