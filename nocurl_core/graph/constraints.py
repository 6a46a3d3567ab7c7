"""Turn knowledge, which speaks of names, into masks over the nodes."""

import fnmatch
import re
from collections import defaultdict
from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import chain, product
from typing import NamedTuple

import numpy as np

from nocurl_core.errors import ParameterError, suggest
from nocurl_core.numerics.arrays import Bools, Ints
from nocurl_core.spec.knowledge import Knowledge
from nocurl_core.spec.lag_names import split_lags
from nocurl_core.spec.notes import Note, listing

_MOST_REQUIRED = 200_000
_MOST_NAMED = 10
_NO_TIER = -1


class Constraints(NamedTuple):
    """Which edges may be in the graph, and which must. Every required edge is allowed."""

    allowed: Bools
    required: Bools
    notes: list[Note]


class _Meaning(NamedTuple):
    """What one name in the knowledge stands for."""

    nodes: list[int]  # those it spells out or matches
    with_past: list[int]  # the same, and their lagged copies
    left_out: list[str]
    precision: tuple[bool, bool, int]  # of two tiers that claim a node, the more precise has it


class _Names:
    """The names that knowledge may use."""

    def __init__(self, nodes: list[str], left_out: Sequence[str], lags: int) -> None:
        self.nodes = nodes
        self.left_out = dict.fromkeys(left_out)
        self.copies: dict[str, list[int]] = defaultdict(list)
        self.present: dict[str, int] = {}
        self.at_one_time: dict[str, int] = {}
        for index, (column, lag) in enumerate(split_lags(nodes, lags)):
            self.copies[column].append(index)
            if not lag:
                self.present[column] = index
            if lags:
                self.at_one_time[nodes[index] if lag else f"{column}[t]"] = index

    def read(self, name: str) -> _Meaning:
        is_exact = any(name in known for known in (self.present, self.at_one_time, self.left_out))
        # Only * is special: lagged nodes have brackets in their names.
        pattern = re.sub(r"[\[?]", r"[\g<0>]", name)

        def among(known: dict[str, int] | dict[str, None]) -> list[str]:
            if is_exact or "*" not in name:
                return [name] if name in known else []
            return list(filter(re.compile(fnmatch.translate(pattern)).match, known))

        columns, left_out = among(self.present), among(self.left_out)
        letters = len(name.replace("*", ""))
        if columns or left_out:
            with_past = [index for column in columns for index in self.copies[column]]
            present = [self.present[column] for column in columns]
            return _Meaning(present, with_past, left_out, (is_exact, False, letters))
        timed = [self.at_one_time[node] for node in among(self.at_one_time)]
        return _Meaning(timed, timed, [], (is_exact, True, letters))


def resolve(
    knowledge: Knowledge, nodes: list[str], *, left_out: Sequence[str] = (), lags: int = 0
) -> Constraints:
    """Check the knowledge against the nodes and itself, and return its masks.

    `left_out` holds the columns that are not nodes. With `lags`, a plain name covers the column's
    lagged copies too, except in a required edge; `x[t]` and `x[t-1]` each mean one node.
    """
    names = _Names(nodes, left_out, lags)
    meanings = _meanings(knowledge, names)
    _refuse_unknown(meanings, [*nodes, *left_out])

    required_edges = _required_edges(knowledge, meanings, names)
    required = np.zeros((len(nodes), len(nodes)), dtype=np.bool_)
    required[*required_edges.T] = True

    def refuse_conflicts(reason: str) -> None:
        refused = required_edges[~allowed[*required_edges.T]]
        if len(refused):
            source, target = refused[0]
            raise ParameterError(
                f"The knowledge requires {nodes[source]!r} → {nodes[target]!r}, but {reason}. "
                "Change one or the other."
            )

    allowed = _tier_mask(knowledge, meanings, names)
    refuse_conflicts("its tiers rule that edge out")
    _forbid(allowed, knowledge, meanings)
    refuse_conflicts("also forbids that edge")
    return Constraints(allowed, required, _left_out_notes(meanings))


def precedence(knowledge: Knowledge, nodes: list[str], lags: int) -> tuple[Bools, Ints]:
    """Of knowledge that a run has accepted: the allowed edges, and each node's tier or -1."""
    names = _Names(nodes, (), lags)
    meanings = _meanings(knowledge, names)
    allowed = _tier_mask(knowledge, meanings, names)
    _forbid(allowed, knowledge, meanings)
    return allowed, _tier_of_each_node(knowledge, meanings, nodes)


def _meanings(knowledge: Knowledge, names: _Names) -> dict[str, _Meaning]:
    used = chain(*knowledge.forbidden, *knowledge.required, *knowledge.tiers)
    return {name: names.read(name) for name in dict.fromkeys(used)}


def _forbid(allowed: Bools, knowledge: Knowledge, meanings: dict[str, _Meaning]) -> None:
    indices = {name: np.array(meaning.with_past, np.int64) for name, meaning in meanings.items()}
    for cause, effect in dict.fromkeys(knowledge.forbidden):
        allowed[indices[cause][:, None], indices[effect]] = False


def _refuse_unknown(meanings: dict[str, _Meaning], known: list[str]) -> None:
    # Skipping a misspelt name would quietly drop a constraint that the user relies on.
    unknown = [name for name, meaning in meanings.items() if not meaning.nodes + meaning.left_out]
    if not unknown:
        return
    faults = [
        f"{name!r} {'matches' if '*' in name else 'is'} no column.{suggest(name, known)}"
        for name in unknown[:_MOST_NAMED]
    ]
    if len(unknown) > _MOST_NAMED:
        faults.append(f"Nor are {len(unknown) - _MOST_NAMED} more names found.")
    raise ParameterError(f"Correct or remove these names in the knowledge. {' '.join(faults)}")


def _left_out_notes(meanings: dict[str, _Meaning]) -> list[Note]:
    ignored = (meaning.left_out for meaning in meanings.values() if not meaning.nodes)
    columns = list(dict.fromkeys(chain(*ignored)))
    if not columns:
        return []
    message = f"The knowledge about {listing(columns)} has no effect: not part of the graph."
    return [Note(code="knowledge_ignored", columns=columns, message=message)]


def _required_edges(knowledge: Knowledge, meanings: dict[str, _Meaning], names: _Names) -> Ints:
    """The required edges as rows of (source, target), known to form a DAG that follows time."""
    present = set(names.present.values())
    edges: list[tuple[int, int]] = []
    for cause, effect in knowledge.required:
        sources, targets = meanings[cause].nodes, meanings[effect].nodes
        demand = f"The knowledge requires {cause!r} → {effect!r}"
        if not sources or not targets:
            raise ParameterError(
                f"{demand}, but {effect if sources else cause!r} is left out of the graph. "
                "Use that column, or drop the edge."
            )
        if len(sources) == 1 and sources == targets:
            raise ParameterError(f"{demand}, but nothing causes itself. Drop the edge.")
        if not present.issuperset(targets):
            raise ParameterError(f"{demand}, but every edge ends in the present. Drop that lag.")
        if len(edges) + len(sources) * len(targets) > _MOST_REQUIRED:
            raise ParameterError(
                f"{demand}, which makes over {_MOST_REQUIRED:,} required edges. Require fewer."
            )
        edges += [pair for pair in product(sources, targets) if pair[0] != pair[1]]
    refuse_cycles(edges, names.nodes, "The required edges")
    return np.array(edges, dtype=np.int64).reshape(-1, 2)


def refuse_cycles(edges: list[tuple[int, int]], nodes: list[str], whose: str) -> None:
    sorter: TopologicalSorter[int] = TopologicalSorter()
    for source, target in edges:
        sorter.add(target, source)
    try:
        sorter.prepare()
    except CycleError as error:
        cycle = " → ".join(repr(nodes[index]) for index in error.args[1])
        raise ParameterError(f"{whose} form a cycle: {cycle}. Drop one of them.") from None


def _tier_mask(knowledge: Knowledge, meanings: dict[str, _Meaning], names: _Names) -> Bools:
    tier = _tier_of_each_node(knowledge, meanings, names.nodes)
    is_closed = np.isin(tier, knowledge.closed_tiers)
    as_target = np.where(tier == _NO_TIER, len(knowledge.tiers), tier)
    allowed: Bools = (tier + is_closed)[:, None] <= as_target
    for copies in names.copies.values():
        # A closed tier parts its columns from each other, not from their own past.
        if len(copies) > 1:
            allowed[np.ix_(copies, copies)] = tier[copies, None] <= as_target[copies]
    np.fill_diagonal(allowed, False)
    return allowed


def _tier_of_each_node(
    knowledge: Knowledge, meanings: dict[str, _Meaning], nodes: list[str]
) -> Ints:
    claims = [
        (meanings[name].precision, position, name)
        for position, members in enumerate(knowledge.tiers)
        for name in dict.fromkeys(members)
    ]
    winners: dict[int, tuple[tuple[bool, bool, int], int, str]] = {}
    tier = np.full(len(nodes), _NO_TIER)
    for claim in sorted(claims, reverse=True):
        precision, position, name = claim
        for node in meanings[name].with_past:
            best_precision, best_position, rival = winners.setdefault(node, claim)
            if precision == best_precision and position != best_position:
                cause = "" if name == rival else f", as {name!r} and as {rival!r}"
                raise ParameterError(
                    f"The knowledge puts {nodes[node]!r} in two tiers{cause}. Name it in just one."
                )
            tier[node] = best_position
    return tier
