"""Which columns become variables, and why the others do not."""

from collections import defaultdict

from nocurl_core.errors import DataError, ParameterError, suggest
from nocurl_core.spec.notes import Note, listing
from nocurl_core.spec.read_options import ReadOptions
from nocurl_core.tables.keys.request import KeyRequest
from nocurl_core.tables.kinds import MOST_LABELS, MOST_LEVELS, Verdict

_REASONS = {
    "id": "an id or a row number",
    "timestamp": "a timestamp",
    "text": f"text with over {MOST_LEVELS} different values, or nearly one for each row",
    "nested": "lists, or other values that are not numbers, text or times",
}
_REMEDIES = {
    "id": " To use a numeric one, name it in columns or categorical.",
    "timestamp": " To use a numeric one, name it in columns.",
    "text": " To use one as a category, name it in categorical.",
    "nested": "",
}


class Selection:
    """The user's choice of columns, by position."""

    def __init__(
        self, names: list[str], options: ReadOptions, condition: str | None, request: KeyRequest
    ) -> None:
        self._names, self.request = names, request
        self.unit, self.time = (
            None if named is None else sorted(self._find(parameter, named))
            for parameter, named in (("unit", request.unit), ("time", request.time))
        )
        self.named = None if options.columns is None else self._find("columns", options.columns)
        self.excluded = self._find("exclude", options.exclude or [])
        self.labels = self._find("categorical", options.categorical or [])
        self.condition = None
        if condition is not None:
            (self.condition,) = self._find("interventions", [condition])
            self.labels.add(self.condition)

    def _find(self, parameter: str, wanted: list[str]) -> set[int]:
        position_of = {name: at for at, name in enumerate(self._names)} if wanted else {}
        for name in wanted:
            if name not in position_of:
                raise ParameterError(
                    f"{parameter} names {name!r}, which is not a column."
                    + (suggest(name, self._names) or f" The columns are {listing(self._names)}.")
                )
        return {position_of[name] for name in wanted}

    def to_classify(self) -> list[int]:
        """The condition, the chosen columns, and those that may be the unit or the time."""
        chosen = set(range(len(self._names)))
        if self.named is not None and not self.request.for_lags:
            chosen = self.named | {at for at in chosen if self.request.may_want(self._names[at])}
        needed = {*(self.unit or ()), *(self.time or ())}
        if self.condition is not None:
            needed.add(self.condition)
        return sorted((chosen - self.excluded) | needed)

    def offered_as_keys(self, verdicts: dict[int, Verdict]) -> list[int]:
        """The columns among which to look for a unit and a time. A plain array has none."""
        is_numbered = all(name[-1].isdigit() for name in self._names)
        if not self.request.looks or (is_numbered and not verdicts and not self.request.named):
            return []
        return [at for at in self.to_classify() if at not in self.excluded and at != self.condition]

    def leave_out(
        self, verdicts: dict[int, Verdict], keys: list[str]
    ) -> tuple[dict[int, str], list[Note]]:
        """The reason for each column that is not a variable, and notes on those not by choice.

        The unit and the time, or `keys`, get notes of their own, which a run drops if it uses them.
        """
        reasons = dict.fromkeys(self.excluded, "excluded")
        if self.named is not None:
            others = set(range(len(self._names))) - self.named
            reasons = dict.fromkeys(others, "not among the chosen columns") | reasons
        if self.condition is not None:
            reasons[self.condition] = "labels each row's condition"
        unusable = defaultdict(list)
        for position, verdict in sorted(verdicts.items()):
            name = self._names[position]
            is_named = self.named is not None and position in self.named
            if position in self.labels and verdict.kind == "text":
                raise DataError(
                    f"Column {name!r} has over {MOST_LABELS:,} different values, "
                    "which is too many for labels."
                )
            if position in reasons or verdict.kind not in _REASONS:
                continue
            if not (is_named and verdict.is_numeric):
                reasons[position] = _REASONS[verdict.kind]
                unusable[verdict.kind, name in keys].append(name)
        return reasons, [
            Note(
                code=f"{kind}_column",
                columns=names,
                message=f"Left out as {_REASONS[kind]}: {listing(names)}.{_REMEDIES[kind]}",
            )
            for (kind, _), names in unusable.items()
        ]
