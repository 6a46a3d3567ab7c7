"""What the kernels stand on."""

from typing import NamedTuple

import numpy as np
import pytest

from nocurl_core.numerics.cholesky import factor, inverse
from nocurl_core.numerics.jit import hot_kernel
from nocurl_core.numerics.struct import Struct
from nocurl_core.numerics.threads import product, using_threads


class Inner(NamedTuple):
    table: np.ndarray
    factor: float


@hot_kernel
def scale_one_cell(struct):
    struct.total = struct.inner.table[struct.row, 2] * struct.inner.factor
    struct.marks[struct.row] = True
    struct.row += 1


def test_a_kernel_and_python_share_the_fields_of_a_struct():
    marks, table = np.zeros(3, bool), np.arange(12, dtype=np.int32).reshape(3, 4)
    struct = Struct(row=0, total=0.0, marks=marks, inner=Inner(table, 0.5))
    struct.row = 1
    scale_one_cell(struct)
    assert (struct.row, struct.total, marks.tolist()) == (2, 3.0, [False, True, False])
    with pytest.raises(AttributeError):
        struct.marks = marks


@pytest.mark.parametrize("m", [1, 8, 9, 17, 70])
def test_factors_and_inverses_agree_with_numpy(m):
    rng = np.random.default_rng(m)
    S, columns = np.cov(rng.normal(size=(80, 200))), rng.permutation(80)[:m]
    part, L, M = S[np.ix_(columns, columns)], np.zeros(m * m), np.zeros(m * m)
    factor(S, columns, m, L, M)
    assert np.allclose(M.reshape(m, m), np.linalg.inv(np.linalg.cholesky(part)))
    assert np.allclose(inverse(part), np.linalg.inv(part))


def test_a_product_is_the_same_on_any_threads():
    rng, found = np.random.default_rng(0), []
    left, right = rng.normal(size=(30, 20)), rng.normal(size=(20, 1500))
    for threads in (1, 3):
        with using_threads(threads):
            found.append(product(left, right))
    assert np.array_equal(*found)
    assert np.allclose(found[0], left @ right)
