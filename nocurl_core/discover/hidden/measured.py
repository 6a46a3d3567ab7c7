"""Prefer a measured explanation: a cause that one column accounts for is that column.

A hub that is read with a little noise, or that acts through a curve, leaves its children related
as a hidden cause would. Such a cause is not claimed, but the edges that it explained stay out.
"""

from math import isqrt

import numpy as np

from nocurl_core.data.dataset import Dataset
from nocurl_core.discover.descent.problem import FORBIDDEN, FREE, Rule
from nocurl_core.discover.hidden.joint import Joint, JointSearch
from nocurl_core.discover.hidden.widespread import CLEARLY_MANY
from nocurl_core.numerics.arrays import Floats

# A column is the cause if it reads it with this ratio of signal to noise, and this much better
# than the next. Of several equally good readings, none can be called the cause of the others.
_PRECISE, _AHEAD = 24.0, 1.25
# The share of a cause that a curve of one column explains beyond a line. Skewed and two-valued
# causes reach 0.15, since the best guess at them from a noisy effect is curved too.
_BENT = 0.22
# A gentler curve must explain this much of what the line leaves. And a true effect would have
# inherited the cause's kurtosis, so the column's must be this far from that.
_MOST_OF_THE_REST, _OTHER_SHAPE = 0.6, 0.5
# A curve is a mean for each bin of x, up to this many deviations out.
_REACH, _MOST_BINS = 3, 48
# For each bin, somewhat more than noise explains, since the best of many columns is taken.
_CHANCE = 2


def stand_ins(dataset: Dataset, search: JointSearch, joint: Joint) -> dict[int, int]:
    """The node that accounts for each cause, for those that have one."""
    nodes = np.flatnonzero(dataset.is_number)
    features, found = dataset.basis.start[nodes], {}
    information, S = search.information(joint), search.completed(joint.causes).S[0]
    z = dataset.z_scores
    for cause, guess in enumerate(joint.posterior.weights @ z):
        second, best = np.sort(information[cause])[-2:]
        if best > max(_PRECISE, _AHEAD * second):
            found[cause] = int(information[cause].argmax())
            continue
        variance = S[len(z) + cause, len(z) + cause]
        reliability = 1 - joint.posterior.spread[cause, cause] / variance
        guess = guess / guess.std()
        rest = 1 - S[len(z) + cause, features] ** 2 / variance
        bent = np.array([_bend(z[feature], guess) for feature in features]) / reliability
        if joint.acts_on[cause].sum() >= CLEARLY_MANY:
            # So clear a cause yields only to a column that tells most of it.
            bent[1 - rest + bent < 0.5] = 0
        for at in np.argsort(-bent)[:3]:
            inherited = ((1 - rest[at]) / reliability) ** 2 * (np.mean(guess**4) - 3)
            is_unlike = abs(np.mean(z[features[at]] ** 4) - 3 - inherited) > _OTHER_SHAPE
            if bent[at] > _BENT or (is_unlike and bent[at] > _MOST_OF_THE_REST * rest[at]):
                found[cause] = int(nodes[at])
                break
    # A curve breaks a tie between readings: the children bend with the column that causes them.
    for node in list(found.values()):
        found = (
            dict.fromkeys(np.flatnonzero(information[:, node] > _PRECISE).tolist(), node) | found
        )
    return found


def _bend(x: Floats, y: Floats) -> float:
    """The share of y that a curve of x explains beyond a line and chance; both are z-scores."""
    rest = y - x * (x @ y) / (x @ x + 1e-12)
    last = min(isqrt(len(x)), _MOST_BINS) - 1
    bins = np.rint(np.clip((x / _REACH + 1) / 2, 0, 1) * last).astype(np.intp)
    counts = np.bincount(bins)
    explained = (np.bincount(bins, rest) ** 2 / np.maximum(counts, 1)).sum()
    return float(explained - _CHANCE * np.count_nonzero(counts) * rest.var()) / len(x)


def rule_without(rule: Rule, joint: Joint, stand_ins: dict[int, int]) -> Rule:
    """Forbid the edges that these causes made needless, but not those at their stand-ins."""
    d, graph = joint.measured, joint.graph
    is_needless = np.zeros((d, d), bool)
    for cause in stand_ins:
        is_needless |= np.outer(joint.acts_on[cause], joint.acts_on[cause])
    hubs = list(stand_ins.values())
    is_needless[hubs], is_needless[:, hubs] = False, False
    is_measured = np.maximum(graph.terms, graph.children) < d
    parents, children = graph.terms[is_measured], graph.children[is_measured]
    is_needless[parents, children] = is_needless[children, parents] = False
    return np.where(is_needless & (rule == FREE), np.uint8(FORBIDDEN), rule)
