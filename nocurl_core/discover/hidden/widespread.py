"""Choose how many widespread causes there are: add those that show, drop those that do not pay."""

from math import ceil, log

import numpy as np

from nocurl_core.discover.descent.problem import REQUIRED, Graph, Problem
from nocurl_core.discover.hidden import signs
from nocurl_core.discover.hidden.joint import Joint, JointSearch
from nocurl_core.discover.hidden.posterior import Posterior
from nocurl_core.numerics.arrays import Bools, Floats

# Three columns are explained as well by edges among them.
FEWEST_CHILDREN = 4
# In many rows, any slight misfit is significant. A cause must give its children this much
# variance for each 1 of their noise.
_FAINT = 0.05
# For each child: no more than a tree has.
_FEW_EDGES = 1.0
# An eigenvalue of correlations that only an exact relation gives.
_SINGULAR = 1e-6
# A cause of more columns than this is not tried against the dense graph that it replaces.
CLEARLY_MANY = 20
_MOST_CAUSES, _MOST_AT_ONCE = 30, 10
# The share of its cause that a first guess is taken to miss, unless it clearly misses very little.
_DOUBT, _PRECISE_GUESS = 0.19, 0.008
# The search begins with only the edges that explain this share of a node, and then admits weaker
# ones step by step. Weak edges that came sooner would imitate the cause, and keep it from forming.
_FIRST_SHARE, _STEP = 0.1, 2.5
_MOST_STEPS = 7


def choose_causes(search: JointSearch, best: Joint) -> Joint:
    """The best fit with any number of causes, from one with fewer."""
    pilot, accepted = best.graph, best
    while best.causes < _MOST_CAUSES:
        before, most = best, min(_MOST_CAUSES - best.causes, _MOST_AT_ONCE)
        fitted, S = search.regress(best), search.unexplained(best)
        for sums in signs.guesses(search.problem, fitted, S, most):
            if search.should_stop(0.5):
                return accepted
            trial = _annealed(search, before, sums)
            if trial.score < best.score:
                trial = pruned(search, trial)
            if trial.causes > before.causes and trial.score < best.score:
                best = trial
                # Causes of so many columns come out the same from any start.
                if best.acts_on.sum(axis=1).min() >= CLEARLY_MANY:
                    break
        if best is not before and _simplifies(pilot, best):
            accepted = best
        # The graph stays dense while a cause is still missing, so one more round gets its chance.
        elif best is before or accepted is not before:
            break
    return accepted


def with_count(search: JointSearch, best: Joint, count: int) -> Joint:
    """A fit with just `count` causes, whether or not the data call for them."""
    while best.causes > count:
        best = _without(search, best, np.arange(best.causes) == best.acts_on.sum(axis=1).argmin())
    if best.causes < count:
        components, _ = signs.principal_components(search.unexplained(best), count - best.causes)
        best = _annealed(search, best, components)
    return best


def pruned(search: JointSearch, joint: Joint) -> Joint:
    """Without the causes that are in doubt, or that edges between measured nodes can replace."""
    while joint.causes:
        children = joint.acts_on.sum(axis=1)
        is_doubtful = _is_doubtful(search.information(joint))
        is_doubtful |= [_share_a_level(search.problem, children) for children in joint.acts_on]
        if is_doubtful.any():
            joint = _without(search, joint, is_doubtful)
            continue
        few = [cause for cause in np.argsort(children) if children[cause] < CLEARLY_MANY]
        trials = (_without(search, joint, np.arange(joint.causes) == cause) for cause in few)
        simpler = next((trial for trial in trials if trial.score <= joint.score), None)
        if simpler is None:
            break
        joint = simpler
    return joint


def _is_doubtful(information: Floats) -> Bools:
    """Whether each cause shows in too few columns, or more in one than in all the others."""
    is_faint = np.count_nonzero(information > _FAINT, axis=1) < FEWEST_CHILDREN
    return np.asarray(is_faint | (2 * information.max(axis=1) > information.sum(axis=1)))


def _share_a_level(problem: Problem, nodes: Bools) -> bool:
    """Whether some categories among `nodes` fix each other's levels, as "no contract" would.

    The other levels then apply in only some rows, and a cause would gain by merely saying which.
    """
    widths = np.diff(problem.start)
    features = np.flatnonzero(np.repeat(nodes & (widths > 1), widths))
    if not 0 < 2 * len(features) < problem.rows.min():
        return False
    return bool(np.linalg.eigvalsh(problem.S[0][np.ix_(features, features)])[0] < _SINGULAR)


def _simplifies(pilot: Graph, joint: Joint) -> bool:
    """Whether the causes halve the edges among their children, or leave few of them.

    Otherwise they only restate a part of a dense graph in fewer numbers.
    """
    is_child = np.append(joint.acts_on.any(axis=0), np.zeros(joint.causes, bool))
    before, after = (
        np.count_nonzero(is_child[graph.terms] & is_child[graph.children])
        for graph in (pilot, joint.graph)
    )
    return bool(after <= max(before / 2, _FEW_EDGES * is_child.sum()))


def _annealed(search: JointSearch, joint: Joint, sums: Floats) -> Joint:
    """The fit that grows from the causes of `joint`, first guesses at more, and no free edges."""
    S, known = search.problem.S[0], joint.posterior.weights
    # Take the known causes out of the guesses, and those out of each other.
    both = np.vstack([known, sums])
    root = np.linalg.cholesky(both @ S @ both.T + 1e-9 * np.eye(len(both)))
    weights = np.linalg.solve(root, both)[len(known) :]
    # Precise columns make a precise guess. Too little trust would let one of them take its place.
    noise = weights**2 @ np.maximum(S.diagonal() - ((weights @ S) ** 2).sum(axis=0), 1e-6)
    doubt = np.where(noise < _PRECISE_GUESS, noise, _DOUBT)
    joint = search.with_causes(
        joint, Posterior(np.sqrt(1 - doubt)[:, None] * weights, np.diag(doubt))
    )
    children, parents = np.nonzero(search.problem.rule == REQUIRED)
    joint = joint._replace(graph=Graph.of(joint.graph.order, parents, children))
    strictest = max(_FIRST_SHARE * search.rows / search.problem.penalties.usual, _STEP)
    steps = min(ceil(log(strictest, _STEP)), _MOST_STEPS)
    for strictness in np.geomspace(strictest, 1, steps + 1):
        if search.should_stop(0.5):
            return search.searched(joint)
        joint = search.loosened(search.searched(joint, strictness))
    return search.settled(search.searched(joint, persistence=1))


def _without(search: JointSearch, joint: Joint, is_dropped: Bools) -> Joint:
    joint = joint.keeping(np.flatnonzero(~is_dropped))
    return search.settled(search.searched(search.loosened(joint), persistence=0.5))
