"""Say which column of an exact relation is the computed one."""

import numpy as np

from nocurl_core.data.dataset import Dataset
from nocurl_core.data.relations import Relation, formula_of, relations
from nocurl_core.discover.derived.formulas import Derived, with_formulas
from nocurl_core.discover.descent.problem import FORBIDDEN, FREE, REQUIRED, Graph, Rule
from nocurl_core.discover.descent.search import descend
from nocurl_core.discover.refined.penalties import Charges
from nocurl_core.discover.refined.scoring import Scoring
from nocurl_core.numerics.arrays import Ints
from nocurl_core.spec.notes import Note, listing

# Each candidate costs a search of the relation's neighbourhood, so these bound the work.
_NEIGHBOURS, _MOST_TRIALS = 8, 40


def find_formulas(
    dataset: Dataset, rule: Rule, tolerance: float, may_draw: bool
) -> tuple[list[Derived], list[int], list[Note]]:
    """The formulas, the nodes that are left out in their place, and the notes on both.

    A node is left out if its formula may not be drawn, and the rule does not require the node.
    """
    derived: list[Derived] = []
    left_out: list[int] = []
    notes: list[Note] = []
    trials = 0
    present = len(rule) // (dataset.lags + 1)

    def take_out(relation: Relation) -> int:
        nonlocal trials
        members = _totals_first(relation)
        if min(members) >= present:
            return max(members)
        options = [
            each
            for node in members
            if may_draw and (each := _option(relation, node, dataset, rule))
        ]
        if not options:
            free = [n for n in members if REQUIRED not in rule[n] and REQUIRED not in rule[:, n]]
            left_out.extend(free[:1])
            notes.extend(_on_leaving(dataset.names, node, members) for node in free[:1])
            return [*free, *members][0]
        sizes = [0] * len(options)
        if len(options) > 1 and len(members) > 2 and trials + len(options) <= _MOST_TRIALS:
            trials += len(options)
            near = _neighbourhood(dataset, relation.members, [each.node for each in derived])
            sizes = [_edges_around(dataset, rule, near, each) for each in options]
        best = options[sizes.index(min(sizes))]._replace(is_sure=sizes.count(min(sizes)) == 1)
        derived.append(best)
        notes.append(_on_formula(dataset.names[best.node], best))
        return best.node

    is_single = dataset.is_number & [column.role != "indicator" for column in dataset.columns]
    if dataset.background:
        is_single &= ~np.tile(dataset.background.is_fixed, dataset.lags + 1)
    relations(dataset, np.flatnonzero(is_single), tolerance, take_out)
    return derived, left_out, notes


def _totals_first(relation: Relation) -> list[int]:
    """A total stands alone on its side of the equation; of two copies the later one comes first."""
    _, members, weights = relation
    is_alone = [np.count_nonzero(weights * each > 0) == 1 for each in weights]
    return list(members[np.lexsort((members, np.abs(weights).round(4), is_alone))[::-1]].tolist())


def _option(relation: Relation, node: int, dataset: Dataset, rule: Rule) -> Derived | None:
    """`node` as the formula, unless the rule has other parents in mind for it, or it for them."""
    inputs = relation.members[relation.members != node]
    if (rule[node, inputs] == FORBIDDEN).any() or REQUIRED in np.delete(rule[node], inputs):
        return None
    reached = newly = rule[:, node] == REQUIRED
    while newly.any():
        newly = (rule[:, newly] == REQUIRED).any(axis=1) & ~reached
        reached = reached | newly
    if reached[inputs].any() or not (formula := formula_of(relation, node, dataset)):
        return None
    may_cause = rule[:, node].copy()
    # A copy explains nothing that its original does not.
    may_cause[inputs if len(inputs) > 1 else may_cause == FREE] = FORBIDDEN
    return Derived(node, inputs, formula, may_cause, is_sure=True)


def _neighbourhood(dataset: Dataset, members: Ints, taken: list[int]) -> Ints:
    first = dataset.basis.start[: len(dataset.names)]
    closeness = np.abs(dataset.moments.S[0][np.ix_(first[members], first)]).max(axis=0)
    closeness[taken] = -1
    near = np.argsort(-closeness, kind="stable")[: len(members) + _NEIGHBOURS]
    return np.union1d(near[closeness[near] > 0], members)


def _edges_around(dataset: Dataset, rule: Rule, near: Ints, option: Derived) -> int:
    """The size of the best graph over the nodes `near`, with `option` as the formula."""
    local, d = np.full_like(rule, FORBIDDEN), len(rule)
    local[np.ix_(near, near)] = rule[np.ix_(near, near)]
    graph = Graph.of(
        np.argsort(np.isin(np.arange(d), near), kind="stable"), *np.zeros((2, 0), np.int64)
    )
    scoring = Scoring(dataset, dataset.basis, local, Charges.strict(dataset, rule, 1), np.zeros(d))
    # The first search finds the children of its inputs, which the second may give to the formula.
    for _ in range(2):
        local, graph = with_formulas(local, graph, [option], dataset.basis.owners)
        problem = scoring._replace(rule=local).problem(dataset.moments)
        graph = descend(problem, graph, 1, [0], lambda _: False).graph
    return len(graph.terms)


def _on_formula(name: str, derived: Derived) -> Note:
    inputs = list(derived.formula.inputs)
    message = f"{name!r} is an exact {derived.formula.form} of {listing(inputs)}: a formula."
    if len(inputs) == 1:
        message = f"{name!r} is {inputs[0]!r} on another scale, and is joined to it alone."
    if not derived.is_sure:
        message += " The data cannot tell which was computed from which; knowledge can."
    return Note(code="dependent_columns", columns=[name, *inputs], message=message)


def _on_leaving(names: list[str], node: int, members: list[int]) -> Note:
    others = [names[member] for member in sorted(members) if member != node]
    message = (
        f"{names[node]!r} is an exact function of {listing(others)}, so it is left "
        "unconnected. Exclude one of the others to keep it instead."
    )
    return Note(code="dependent_columns", columns=[names[node], *others], message=message)
