"""Say what was found, in plain words."""

import numpy as np

from nocurl_core.model.explain.batch import Batch
from nocurl_core.model.explain.readings import Reading
from nocurl_core.model.explain.shares import Shift
from nocurl_core.spec.answers import Cause
from nocurl_core.spec.notes import Note, listing

_MOST_DESCRIBED = 3


def on_change(batch: Batch, node: int, reading: Reading) -> str:
    """For a column that changed."""
    column, (_, change, size, about) = batch.columns[node], reading.finding
    name, profile = repr(column.name), batch.equations.profile
    if change == "new_value":
        unseen = list(batch.unseen[node])
        if column.role == "constant" and not column.levels:
            return f"{name} was always {profile.mean[node]:.10g}, and now takes {unseen[0]}."
        return f"{name} has a level that was never seen: {listing(unseen, 3)}."
    if change == "slope" and about is not None:
        return f"{name} no longer responds to {batch.columns[about].name!r} as it did."
    mechanism = batch.equations.mechanism(node)
    is_followed = bool(mechanism.parents) and not reading.reversed
    than = "than its causes explain" if is_followed else "than usual"
    if change == "spread":
        return f"{name} varies {'more' if size > 1 else 'less'} {than}."
    if mechanism.is_discrete and column.levels and about is not None:
        level = column.levels[about]
        return f"{name} is {level!r} {'more' if size > 0 else 'less'} often {than}."
    way = "higher" if size > 0 else "lower"
    if change == "odd_rows":
        return f"{name} is far {way} {than} in some rows."
    is_known = ~np.isnan(batch.values[node])
    now, expected = batch.values[node, is_known].mean(), profile.mean[node]
    if is_followed:
        expected = mechanism.predict(batch.values)[is_known].mean()
    figures = f": {_number(now)} against {_number(expected)}"
    # What the unit and the time add is in neither figure.
    return f"{name} is {way} {than}{'' if batch.usual[node].any() else figures}."


def on_steady(batch: Batch, node: int) -> str:
    """For a column that did not change."""
    name = repr(batch.columns[node].name)
    if not batch.filled[node]:
        return f"{name} has no value in these rows."
    if batch.columns[node].role == "empty":
        return f"{name} had too few values to learn what is usual."
    if node in batch.unseen:
        return f"{name} has a new level, but no more often than rare levels came before."
    if batch.has_moved(node):
        return f"{name} moved, but no more than other columns explain."
    return f"{name} shows no change of its own."


def on_whole(
    rows: int,
    causes: list[Cause],
    rivals: list[str],
    hidden: list[str],
    target: str | None,
    shift: Shift | None,
) -> str:
    changed = [cause for cause in causes if cause.changed]
    sentences = [f"A hidden cause moved: {listing(hidden)}."] if hidden else []
    if changed:
        doubt = f", though an open direction leaves {listing(rivals)} possible" if rivals else ""
        sentences.append(f"The likeliest root is {changed[0].column!r}{doubt}.")
    sentences += [cause.statement for cause in changed[:_MOST_DESCRIBED]]
    if others := [cause.column for cause in changed[_MOST_DESCRIBED:]]:
        sentences.append(f"Also changed: {listing(others, 5)}.")
    these = "this row is" if rows == 1 else f"these {rows:,} rows are"
    sentences = sentences or [f"Nothing changed: {these} within what was seen before."]
    if target is not None and shift:
        sentences.append(_on_target(target, shift, causes))
    return " ".join(sentences)


def _on_target(name: str, shift: Shift, causes: list[Cause]) -> str:
    subject = repr(name) if shift.level is None else f"The share of {shift.level!r} in {name!r}"
    way = "above" if shift.size > 0 else "below"
    parts = [
        f"{cause.column!r} {'raises' if cause.contribution > 0 else 'lowers'} it by "
        f"{_number(abs(cause.contribution))}"
        for cause in causes[:_MOST_DESCRIBED]
        if cause.changed and cause.contribution
    ]
    sentence = f"{subject} is {_number(abs(shift.size))} {way} its mean"
    return f"{sentence}: {', and '.join(parts)}." if parts else f"{sentence}."


def on_rows(batch: Batch) -> list[Note]:
    blank = (node for node in batch.nodes if not batch.filled[node] and node not in batch.unseen)
    absent = [batch.columns[node].name for node in blank if batch.columns[node].role != "empty"]
    message = (
        f"These rows have no value of {listing(absent)}. A change there shows in the columns "
        "that it affects."
    )
    return [Note(code="not_judged", columns=absent, message=message)] if absent else []


def _number(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:.4g}"
