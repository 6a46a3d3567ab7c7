"""Read the unit and the time of each row, once their columns are chosen."""

from collections.abc import Callable, Iterable
from typing import NoReturn

import numpy as np

from nocurl_core.errors import ParameterError
from nocurl_core.spec.notes import Note, listing
from nocurl_core.tables.keys.candidates import FEWEST_UNITS, Candidates
from nocurl_core.tables.keys.choice import Choice
from nocurl_core.tables.keys.units import cells_of, labelled
from nocurl_core.tables.kinds import NUMBER, Verdict
from nocurl_core.tables.source import Batch
from nocurl_core.tables.table import Keys

# Takes a batch, the rows above it, a row in it, a position, and what the cell should be.
Refuse = Callable[[Batch, int, int, int, str], NoReturn]


def as_keys(
    choice: Choice, candidates: Candidates, is_named: bool, kept: set[int]
) -> dict[int, Verdict]:
    """The verdicts that take the chosen columns out of the graph, but for those `kept` in it."""
    verdicts = {}
    for position in choice.time.positions if choice.time else ():
        if position not in kept and candidates.kind(position) != "timestamp":
            verdicts[position] = Verdict("timestamp", is_numeric=True)
    for position in choice.unit:
        verdict = candidates.verdicts.get(position, NUMBER)
        if verdict.kind == "nested":
            raise ParameterError(f"unit names {candidates.names[position]!r}, which has no labels.")
        if verdict.levels:
            is_ordinary = len(verdict.levels.names) < FEWEST_UNITS
        else:
            is_ordinary = (
                candidates.is_whole and candidates.codes(position).max() < FEWEST_UNITS - 1
            )
        is_node = verdict.kind in ("number", "category")
        if is_node and position not in kept and (is_named or not is_ordinary):
            verdicts[position] = Verdict("id", is_numeric=verdict.is_numeric)
    return verdicts


def on_rivals(choice: Choice, names: list[str]) -> list[Note]:
    if not choice.rivals:
        return []
    rivals = [names[at] for at in choice.rivals]
    taken = [
        f"{listing([names[at] for at in positions])} as the {role}"
        for role, positions in (
            ("unit", choice.unit),
            ("time", choice.time and choice.time.positions),
        )
        if positions
    ]
    message = (
        f"Took {' and '.join(taken)}, though {listing(rivals)} would fit as well. "
        "Set unit or time to choose."
    )
    return [Note(code="other_keys", columns=rivals, message=message)]


def read_keys(choice: Choice, batches: Iterable[Batch], refuse: Refuse | None) -> Keys:
    """A time that cannot be read counts as blank, unless there is a way to `refuse` it."""
    cells, times, above = [], [], 0
    for batch in batches:
        cells.append([cells_of(batch, position) for position in choice.unit])
        if choice.time:
            read = choice.time.read(batch)
            is_bad = np.isinf(read)
            if refuse and is_bad.any():
                refuse(batch, above, int(is_bad.argmax()), choice.time.positions[0], "a time")
            times.append(np.where(is_bad, np.nan, read))
        above += len(batch)
    units, labels = labelled(list(zip(*cells, strict=True))) if choice.unit else (None, [])
    in_seconds = choice.time is not None and choice.time.in_seconds
    return Keys(above, units, labels, np.concatenate(times) if times else None, in_seconds)
