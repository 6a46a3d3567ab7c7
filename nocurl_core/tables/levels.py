"""From a column's labels to its levels: which labels are one level, and in what order."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from nocurl_core.tables import scales
from nocurl_core.tables.cells import is_missing
from nocurl_core.tables.labels import label_of

_PLAIN_NUMBER = re.compile(r"[-+]?[0-9]*\.?[0-9]+([eE][-+]?[0-9]+)?")


class Levels(NamedTuple):
    """code_of: each label's index among `names`, or NaN for a label that means missing."""

    names: tuple[str, ...]
    code_of: Mapping[str, float]
    is_ordered: bool = False


def as_written(labels: Iterable[str]) -> Levels:
    """Every label is a level: numbers by value, then words by alphabet."""
    names = sorted(
        labels, key=lambda t: (0, float(t), t) if _PLAIN_NUMBER.fullmatch(t) else (1, 0, t)
    )
    return Levels(tuple(names), {name: code for code, name in enumerate(names)})


def unordered_levels(counts: Counter[str]) -> Levels:
    """As written, but labels that read the same are one level. Case counts: Aa is not AA."""
    reading = {label: _reading(label) for label in counts}
    name_of = {reading[label]: label for label in _rarest_first(counts)}
    names, code_of, _ = as_written(name_of.values())
    return Levels(names, {label: code_of[name_of[reading[label]]] for label in counts})


def _reading(label: str) -> str:
    return " ".join(unicodedata.normalize("NFC", label).removesuffix(".").split())


def _rarest_first(counts: Counter[str]) -> list[str]:
    """A level goes by the last of its labels in this order."""
    return sorted(counts, key=lambda label: (counts[label], label))


def evident_levels(counts: Counter[str], stated_order: Sequence[object] = ()) -> Levels | None:
    """Levels from least to most, if the labels or the table's own type show an order."""
    answers = [label for label in counts if not is_missing(label)]
    ranks: Mapping[str, int] | None
    if scales.are_yes_and_no(answers):
        ranks = {label: scales.answer_of(label) or 0 for label in answers}
    else:
        ranks = {label_of(value) or "": rank for rank, value in enumerate(stated_order)}
        if not counts.keys() <= ranks.keys():
            ranks = scales.ranks_on_a_scale(counts)
    if not ranks:
        return None
    ranked = {ranks[label]: label for label in _rarest_first(counts) if label in ranks}
    name_at = dict(sorted(ranked.items()))
    if len(name_at) < 2:
        return None
    code_at = {rank: code for code, rank in enumerate(name_at)}
    codes = {label: code_at[ranks[label]] if label in ranks else float("nan") for label in counts}
    return Levels(tuple(name_at.values()), codes, is_ordered=True)


def find_level(levels: Sequence[str], value: object) -> int | None:
    """The index of the level that `value` spells: 1, True and "Y" all find "yes"."""
    if (label := label_of(value)) is None:
        return None
    if label in levels:
        return levels.index(label)
    if scales.are_yes_and_no(levels) and (answer := scales.answer_of(label)) is not None:
        return [scales.answer_of(level) for level in levels].index(answer)
    alike = [at for at, level in enumerate(levels) if scales.fold(level) == scales.fold(label)]
    return alike[0] if len(alike) == 1 else None
