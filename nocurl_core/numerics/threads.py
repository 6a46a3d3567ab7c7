"""Share out pieces of work whose bounds, and so whose sums, do not depend on the threads."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from nocurl_core.numerics.clock import give_up_if_late

Result = TypeVar("Result")
Matrix = NDArray[Any]

# Enough lines for BLAS to be quick.
LINES = 256
# Enough work to be worth a second thread.
_MULTIPLICATIONS, _CELLS = 20_000_000, 150_000

_pool = ContextVar[ThreadPoolExecutor | None]("pool", default=None)


@contextmanager
def using_threads(threads: int | None) -> Iterator[None]:
    """Within this, `in_slabs` uses so many threads; None is one for each core."""
    helpers = (threads or os.cpu_count() or 1) - 1
    with ThreadPoolExecutor(max(helpers, 1)) as pool:
        token = _pool.set(pool if helpers else None)
        try:
            yield
        finally:
            _pool.reset(token)


def in_slabs(work: Callable[[slice], Result], length: int, most: int = LINES) -> list[Result]:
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
    futures = [pool.submit(context.copy().run, in_time, slab) for slab in slabs[:-1]]
    try:
        # This thread works from the far end, until it meets the others.
        own = [context.run(in_time, slabs.pop())]
        while futures and futures[-1].cancel():
            futures.pop()
            own.append(context.run(in_time, slabs.pop()))
        return [future.result() for future in futures] + own[::-1]
    finally:
        wait([future for future in futures if not future.cancel()])


def in_slabs_of_lines(work: Callable[[slice], Result], lines: int, cells: int) -> list[Result]:
    """`in_slabs`, for some passes over so many `lines` of so many `cells` each."""
    is_worth_two = lines * cells >= _CELLS
    return in_slabs(work, lines, min(-(-lines // 2), LINES) if is_worth_two else LINES)


def product(left: Matrix, right: Matrix) -> Matrix:
    """left @ right, shared out along its longer side."""
    if len(left) < right.shape[1]:
        return product(right.T, left.T).T
    out = np.empty((len(left), right.shape[1]), left.dtype)
    most = max(LINES, _MULTIPLICATIONS // max(right.size, 1))
    in_slabs(lambda lines: np.matmul(left[lines], right, out=out[lines]), len(left), most)
    return out
