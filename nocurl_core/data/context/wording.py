"""Tell the user what was taken as unit and time, and what followed from it."""

from nocurl_core.spec.context import Allowance, Context
from nocurl_core.spec.notes import Note, listing
from nocurl_core.spec.params import Params

_SECONDS = {
    "year": 31_556_952,
    "month": 2_629_746,
    "day": 86_400,
    "hour": 3600,
    "minute": 60,
    "second": 1,
}
_IN_TIME: dict[Allowance, str] = {
    "trend": "a trend",
    "daily": "a daily cycle",
    "weekend": "another daily cycle at weekends",
    "weekly": "a weekly cycle",
    "yearly": "a yearly cycle",
    "cycle": "a cycle",
    "unit_patterns": "each unit's own trend or cycle",
    "shared_shocks": "shocks that all rows of one time share",
    "slow_disturbances": "disturbances that fade slowly",
}


def on_context(context: Context, in_seconds: bool, params: Params, gaps: int) -> list[Note]:
    chosen = [_on_chosen_lags(context.lags)] if params.lags == "auto" else []
    return [*_on_unit(context), *_on_time(context, in_seconds, gaps), *chosen]


def _on_unit(context: Context) -> list[Note]:
    if not context.unit:
        return []
    found = f"{listing(context.unit)} was taken as the unit, of which there are {context.units:,}. "
    if "unit_levels" in context.allowed_for:
        found += "Each has its own levels, and edges rest on changes within units. "
    if context.constant_in_units:
        found += (
            f"Constant within units, so judged on one row a unit, and never drawn as the effect of "
            f"a column that changes: {listing(context.constant_in_units)}. "
        )
    if context.lags:
        found += "Lags stay within a unit. "
    message = found + "Set unit to null to pool the rows, or to another column."
    return [Note(code="unit", columns=context.unit, message=message)]


def _on_time(context: Context, in_seconds: bool, gaps: int) -> list[Note]:
    allowed = [text for name, text in _IN_TIME.items() if name in context.allowed_for]
    if not (context.time or allowed):
        return []
    message = "The order of the rows was taken as the time. "
    if context.step:
        step = _duration(context.step) if in_seconds else f"{context.step:g}"
        message = f"{listing(context.time)} was taken as the time, with a usual step of {step}. "
    if allowed:
        message += f"Allowed for, and so not drawn as edges: {'; '.join(allowed)}. "
    if context.lags:
        message += f"Gaps, which no lag reaches across: {gaps:,}. "
        message += "Set time to null to take the rows as they come, and allow for nothing."
        return [Note(code="time_order", columns=context.time, message=message)]
    if "slow_disturbances" in context.allowed_for:
        message += "Effects that take a step or more are not shown; lags='auto' looks for them. "
    message += "Set time to null to take the rows as independent."
    return [Note(code="time", columns=context.time, message=message)]


def _duration(seconds: float) -> str:
    name = next((name for name, length in _SECONDS.items() if seconds > 0.97 * length), "second")
    count = f"{seconds / _SECONDS[name]:.2g}" if seconds < 1 else f"{seconds / _SECONDS[name]:.1f}"
    count = count.removesuffix(".0")
    return f"{count} {name}{'' if count == '1' else 's'}"


def _on_chosen_lags(lags: int) -> Note:
    found = f"chose {lags}: no row further back" if lags else "chose 0: no earlier row"
    return Note(code="lags", message=f"lags='auto' {found} says something new of the present.")


def on_rows(context: Context, unplaced: int, unexplained: int, kept: float) -> list[Note]:
    """`kept` is the share of the table that was held in memory."""
    notes, keys = [], context.unit + context.time
    if unplaced:
        message = f"{unplaced:,} rows lack a value in {listing(keys)}, and were left out."
        notes.append(Note(code="blank_keys", columns=keys, message=message))
    if kept < 1:
        message = (
            f"Rows that depend on each other are held in memory, so {kept:.0%} of them were used: "
            "whole units and long runs of time, spread over the table."
        )
        notes.append(Note(code="rows_thinned", message=message))
    if context.lags or unexplained:
        message = f"{unexplained:,} rows have too few rows directly before them to be explained."
        notes.append(Note(code="lag_rows", message=message))
    return notes


def on_explained(names: list[str]) -> list[Note]:
    message = (
        f"The unit, the time or earlier rows fix {listing(names)} entirely, so no edge can be told "
        "apart from those. Set unit or time to null to see its edges."
    )
    return [Note(code="fixed_by_background", columns=names, message=message)] if names else []


def without_keys(notes: list[Note], context: Context | None) -> list[Note]:
    """The reader's notes, but for those that call the unit or the time left out."""
    keys = {*context.unit, *context.time} if context else set()
    return [
        note
        for note in notes
        if not (note.code.endswith("_column") and note.columns and keys.issuperset(note.columns))
    ]
