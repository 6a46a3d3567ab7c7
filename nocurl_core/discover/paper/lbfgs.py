"""L-BFGS with a diagonal preconditioner that follows the objective's curvature.

SciPy's L-BFGS-B takes no preconditioner, and on 50 variables is 15 times slower.
"""

from collections.abc import Callable, Iterator
from itertools import islice
from math import isfinite
from typing import NamedTuple

import numpy as np

from nocurl_core.numerics.arrays import Floats
from nocurl_core.numerics.clock import unless_late
from nocurl_core.numerics.jit import kernel

# Only the order of the prediction is kept, and that settles early: a longer memory or a finer
# tolerance makes the final graph no better.
_MEMORY = 4
_TOLERANCE = 5e-4
_CALM_STEPS = 3
_MAX_STEPS = 2000
_MAX_BACKTRACKS = 30
_SUFFICIENT_DECREASE = 1e-4
_FIRST_MOVE = 0.1


class Point(NamedTuple):
    """An objective at x. `curvature` is about its Hessian's diagonal; `scale` measures a fall."""

    x: Floats
    value: float
    gradient: Floats
    curvature: Floats
    scale: float


class Minimum(NamedTuple):
    """The lowest point found; not `converged` if stopped, stuck or out of steps."""

    x: Floats
    converged: bool
    evaluations: int


Function = Callable[[Floats], Point]


def minimise(objective: Function, start: Floats, should_stop: Callable[[int], bool]) -> Minimum:
    """Descend until several steps in a row gain little. `should_stop` gets the steps so far."""
    so_far, step = Minimum(start, False, 0), 0
    with unless_late(lambda: should_stop(step)):
        for step, so_far in enumerate(islice(_steps(objective, start), _MAX_STEPS)):
            if so_far.converged or should_stop(step):
                break
    return so_far


def _steps(objective: Function, start: Floats) -> Iterator[Minimum]:
    here, evaluations = objective(start), 1
    # A ring of pairs: a move in x, and the change in the gradient along it.
    history, products = np.empty((_MEMORY, 2, start.size)), np.empty(_MEMORY)
    pairs = calm = 0
    while True:
        direction, slope = _direction(here.gradient, here.curvature, history, products, pairs)
        yield Minimum(here.x, slope == 0 or calm == _CALM_STEPS, evaluations)
        length = 1.0 if pairs else min(1.0, _FIRST_MOVE / np.abs(direction).max())
        there, tries = _line_search(objective, here, direction, slope, length)
        evaluations += tries
        if there is here:
            if not pairs:
                return
            pairs = 0
            continue
        pairs += _remember(
            here.x, there.x, here.gradient, there.gradient, history, products, pairs % _MEMORY
        )
        calm = calm + 1 if here.value - there.value <= _TOLERANCE * there.scale else 0
        here = there


def _line_search(
    objective: Function, here: Point, direction: Floats, slope: float, length: float
) -> tuple[Point, int]:
    """Backtrack to a point that is low enough, or else return `here`; and count the tries."""
    for tries in range(1, _MAX_BACKTRACKS + 1):
        there = objective(here.x + length * direction)
        rise, promised = float(there.value - here.value), length * slope
        if rise <= _SUFFICIENT_DECREASE * promised:
            return there, tries
        to_vertex = promised / (2 * (promised - rise)) if isfinite(rise) and rise > 0 else 0.0
        length *= max(to_vertex, 0.1)
    return here, _MAX_BACKTRACKS


@kernel
def _remember(
    old_x: Floats,
    new_x: Floats,
    old_gradient: Floats,
    new_gradient: Floats,
    history: Floats,
    products: Floats,
    slot: int,
) -> bool:
    """Store a pair, unless the objective curves down along it."""
    move, change = new_x.ravel() - old_x.ravel(), new_gradient.ravel() - old_gradient.ravel()
    product = _dot(move, change)
    if not product > 0:
        return False
    for k in range(len(move)):
        history[slot, 0, k], history[slot, 1, k] = move[k], change[k]
    products[slot] = product
    return True


@kernel
def _direction(
    gradient: Floats, curvature: Floats, history: Floats, products: Floats, pairs: int
) -> tuple[Floats, float]:
    """The two-loop recursion: a direction of descent, and the slope along it."""
    direction, diagonal = -gradient.ravel(), curvature.ravel()
    shares = np.empty(_MEMORY)
    oldest = max(pairs - _MEMORY, 0)
    for pair in range(pairs - 1, oldest - 1, -1):
        slot = pair % _MEMORY
        shares[slot] = _dot(history[slot, 0], direction) / products[slot]
        _add_multiple(direction, -shares[slot], history[slot, 1])
    stretch = 1.0
    if pairs:
        slot = (pairs - 1) % _MEMORY
        stretch = products[slot] / _dot(history[slot, 1], history[slot, 1] / diagonal)
    for k in range(len(direction)):
        direction[k] *= stretch / diagonal[k]
    for pair in range(oldest, pairs):
        slot = pair % _MEMORY
        back = _dot(history[slot, 1], direction) / products[slot]
        _add_multiple(direction, shares[slot] - back, history[slot, 0])
    return direction.reshape(gradient.shape), _dot(direction, gradient.ravel())


@kernel
def _dot(left: Floats, right: Floats) -> float:
    # In a kernel, np.dot would load SciPy's BLAS and its second pool of threads.
    total = 0.0
    for k in range(len(left)):
        total += left[k] * right[k]
    return total


@kernel
def _add_multiple(total: Floats, factor: float, term: Floats) -> None:
    for k in range(len(total)):
        total[k] += factor * term[k]
