"""Tell the user what was taken as unit and time, and what followed from it."""

from datetime import timedelta

from nocurl_core.spec.context import Allowance, Context
from nocurl_core.spec.notes import Note, listing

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


def on_unit(context: Context) -> list[Note]:
    if not context.unit:
        return []
    found = f"{listing(context.unit)} was taken as the unit, of which there are {context.units:,}. "
    if "unit_levels" in context.allowed_for:
        found += "Each has its own levels, and edges rest on changes within units. "
    if context.constant_in_units:
        found += f"Edges of {listing(context.constant_in_units)} rest on one row for each unit. "
    if context.lags:
        found += "Lags stay within a unit. "
    message = found + "Set unit to null to pool the rows, or to another column."
    return [Note(code="unit", columns=context.unit, message=message)]


def on_time(context: Context, in_seconds: bool, gaps: int) -> list[Note]:
    if not context.time:
        return []
    step = context.step or 1
    spelled = f"{timedelta(seconds=min(step, 1e13))}".removesuffix(", 0:00:00")
    message = (
        f"{listing(context.time)} was taken as the time, with a usual step of "
        f"{spelled if in_seconds else format(step, 'g')}. "
    )
    if allowed := [text for name, text in _IN_TIME.items() if name in context.allowed_for]:
        message += f"Allowed for, and so not drawn as edges: {'; '.join(allowed)}. "
    if context.lags:
        message += f"Gaps, which no lag reaches across: {gaps:,}. "
    elif "slow_disturbances" in context.allowed_for:
        message += "Effects that take a step or more are not shown; lags='auto' looks for them. "
    order = "in the order given" if context.lags else "as independent"
    message += f"Set time to null to take the rows {order}."
    return [
        Note(code="time_order" if context.lags else "time", columns=context.time, message=message)
    ]


def on_chosen_lags(lags: int) -> Note:
    found = f"looks {lags} back, the farthest" if lags else "takes none, as it found no earlier row"
    return Note(code="lags", message=f"lags='auto' {found} that says something new of the present.")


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
