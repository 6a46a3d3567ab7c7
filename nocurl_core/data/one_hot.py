"""Find sets of yes/no columns that spell out one category, with or without its last level."""

import re
from collections.abc import Container

import numpy as np

from nocurl_core.numerics.arrays import Floats
from nocurl_core.spec.notes import Note, listing
from nocurl_core.spec.schema import Column

# Independent columns would say yes together this often, and fail to once in some 20,000 pairs.
_EXPECTED_CLASHES = 10


def with_one_hot_sets(
    columns: list[Column], values: Floats, named: Container[str]
) -> tuple[list[Column], list[Note]]:
    """`values` is the sample. Columns that the user has `named` a kind for stay as they are."""
    nodes = [
        node
        for node, column in enumerate(columns)
        if column.kind == "yes_no" and column.name not in named and not column.is_unused
    ]
    if len(nodes) < 2:
        return columns, []
    last = np.array([columns[node].codes[-1] for node in nodes])
    is_yes = (values[nodes] == last[:, None]).astype(np.float32)
    is_seen = (~np.isnan(values[nodes])).astype(np.float32)
    clashes = is_yes @ is_yes.T
    shares = clashes.diagonal() / is_seen.sum(axis=1)
    expected = np.outer(shares, shares) * (is_seen @ is_seen.T)

    columns, notes, is_free = list(columns), [], np.ones(len(nodes), bool)
    by_share = np.argsort(-shares, kind="stable")
    for first in by_share[(clashes[by_share] == 0).any(axis=1)]:
        members = [first]
        for other in (
            by_share[(is_free & (clashes[first] == 0))[by_share]] if is_free[first] else ()
        ):
            if not clashes[other, members].any():
                members.append(other)
        names = [columns[nodes[member]].name for member in sorted(members)]
        stem = _stem(names)
        is_complete = (is_yes[members].sum(axis=0) >= is_seen[members].min(axis=0)).all()
        # One of just two may as well prevent the other, as a vaccine does an illness.
        is_plausible = len(members) > 2 or is_complete or bool(stem)
        if (
            is_plausible
            and expected[np.ix_(members, members)][np.triu_indices(len(members), 1)].sum()
            > _EXPECTED_CLASHES
        ):
            is_free[members] = False
            is_named = stem and all(column.one_hot != stem for column in columns)
            update = {"role": "indicator", "one_hot": stem if is_named else " / ".join(names[:3])}
            for node in (nodes[member] for member in members):
                columns[node] = columns[node].model_copy(update=update)
            notes.append(_note(names, columns[nodes[first]].name if is_complete else None))
    return columns, notes


def _stem(names: list[str]) -> str:
    """What the names share before a separator, as "region" in "region_north"."""
    stems = {re.split(r"[_.:=\[ -]", name)[0] for name in names}
    return stems.pop() if len(stems) == 1 else ""


def _note(names: list[str], reference: str | None) -> Note:
    base = f"{reference!r}, the commonest" if reference else "the rows that have none of them"
    message = (
        f"No row has two of {listing(names)}, so they act as one category. Their weights are "
        f"differences from {base}. To part them, give them the kind 'yes_no'."
    )
    return Note(code="one_hot", columns=names, message=message)
