"""Check a given graph against the data, by letting the search add to it.

Testing pairs one by one would blame a single missing edge on all its ancestors too. The search
names the few edges that mend the graph, and the given edges are then judged beside them.
"""

from math import sqrt
from typing import NamedTuple

import numpy as np

from nocurl_core.data.dataset import Dataset
from nocurl_core.discover.descent.problem import FORBIDDEN, REQUIRED, Rule
from nocurl_core.discover.found import Found, search_refined
from nocurl_core.discover.rules import rules_for
from nocurl_core.numerics.clock import Clock
from nocurl_core.spec.given import Check
from nocurl_core.spec.params import Params

# The chance that a true graph is said to lack some edge, and that a needless edge escapes.
_FALSE_ALARM = 0.01
# An edge of this strength explains a hundredth of what its target's other causes leave.
# With enough rows every model is significantly wrong, so a weaker one is not called missing.
_TRIVIAL = 0.1
_ONE_SIDED_95 = 1.645
_MOST_NAMED = 3


class _Evidence(NamedTuple):
    """`chance` is that of a gain as large where there is no edge."""

    ends: list[str]
    is_given: bool
    strength: float
    chance: float
    rows: float

    @property
    def margin(self) -> float:
        """How far off the strength may be, in either direction."""
        return _ONE_SIDED_95 / sqrt(self.rows)


def check_graph(dataset: Dataset, rule: Rule, params: Params, clock: Clock) -> Check:
    """`rule` requires the given edges."""
    mended = _mended(dataset, rule, params, clock)
    is_complete = not clock.ran_out
    edges = sorted(_evidence(dataset, rule, mended), key=lambda edge: -edge.strength)
    d = np.count_nonzero(~dataset.is_unused)
    bar = _FALSE_ALARM / max(d * (d - 1) / 2, 1)
    added = (edge for edge in edges if not edge.is_given and edge.chance < bar)
    missing = [edge.ends for edge in added if edge.strength - edge.margin > _TRIVIAL]
    needless = [edge for edge in reversed(edges) if edge.is_given and edge.chance > _FALSE_ALARM]
    # Few rows show no sign of many a true edge, which is no disagreement.
    is_refuted = any(edge.strength + edge.margin < _TRIVIAL for edge in needless)
    unsupported = [edge.ends for edge in needless]
    consistent = is_complete and not missing and not is_refuted
    return Check(
        consistent=consistent,
        missing=missing,
        unsupported=unsupported,
        statement=_statement(consistent, missing, unsupported, is_complete),
    )


def _mended(dataset: Dataset, rule: Rule, params: Params, clock: Clock) -> Found:
    """The given edges, and those that a search adds where it could have drawn any."""
    # A hidden cause that was not asked for would stand in for the edges that are missing.
    hidden = 0 if params.hidden == "auto" else params.hidden
    unbound = params.model_copy(update={"graph": None, "hidden": hidden})
    relaxed = np.where(rule == REQUIRED, rule, rules_for(dataset, unbound, []).rule)
    relaxed[rule.T == REQUIRED] = FORBIDDEN
    return search_refined(dataset, relaxed, unbound, clock)


def _evidence(dataset: Dataset, rule: Rule, found: Found) -> list[_Evidence]:
    from scipy.special import chdtrc

    fitted, names = found.weigh(found.moments), dataset.names
    parents, children = fitted.parents, fitted.children
    widths = np.maximum(np.diff(fitted.begin), 1)
    spent = np.bincount(children, widths, len(names))[children]
    rows = found.moments.rows[dataset.group[children]]
    rows = np.maximum(rows * dataset.observed[parents] * dataset.observed[children] - spent, 1)
    chances = chdtrc(widths * np.diff(found.basis.start)[children], rows * np.log(fitted.ratio))
    strengths = np.sqrt(np.clip(1 - 1 / fitted.ratio, 0, 1))
    return [
        _Evidence([names[parent], names[child]], rule[child, parent] == REQUIRED, *figures)
        for parent, child, *figures in zip(parents, children, strengths, chances, rows, strict=True)
    ]


def _statement(
    consistent: bool, missing: list[list[str]], unsupported: list[list[str]], is_complete: bool
) -> str:
    verdict = f"The data {'agrees' if consistent else 'does not agree'} with the graph."
    sentences = [verdict if is_complete else "Time ran out before the graph was fully checked."]
    if missing:
        sentences.append(
            f"It calls for {_edges(missing)}. A reversed edge or a hidden cause can look the same."
        )
    if unsupported:
        doubt = ", though more rows might" if consistent else ""
        sentences.append(f"It shows no sign of {_edges(unsupported)}{doubt}.")
    return " ".join(sentences)


def _edges(pairs: list[list[str]]) -> str:
    shown = ", ".join(f"{cause!r} → {effect!r}" for cause, effect in pairs[:_MOST_NAMED])
    return shown if len(pairs) <= _MOST_NAMED else f"{shown} and {len(pairs) - _MOST_NAMED} more"
