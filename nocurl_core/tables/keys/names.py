"""What a column's name suggests about units and times."""

import re

_NUMBERED = r"([\W_]?(id|no\.?|nr\.?|num|number|index|idx|code|name))?"
_IS_UNIT = re.compile(
    r"(?i)(patient|subject|subj|participant|person|individual|respondent|household|student|pupil"
    r"|employee|worker|player|customer|client|user|account|store|shop|branch|outlet|firm|company"
    r"|ticker|school|hospital|clinic|machine|engine|device|sensor|station|meter|vehicle|animal"
    rf"|unit|entity|series|run){_NUMBERED}"
).fullmatch
_IS_PLACE = re.compile(
    rf"(?i)(country|state|province|county|district|region|city|site|plant|product|item|sku|id)"
    rf"{_NUMBERED}"
).fullmatch
_IS_COUNTER = re.compile(
    r"(?i)(t|time([\W_]?(step|point|period))?|period|step|tick|wave|visit|round|cycle|session)"
    rf"{_NUMBERED}|(t|time|elapsed)[\W_]+(m?s|secs?|seconds|mins?|minutes|h|hours|days)\W?"
).fullmatch
_HAS_DATE = re.compile(r"(?i)date|time|datum|zeit|(^|[\W_])(ts|ds|dt)($|[\W_])|_at$").search
_HAS_ID = re.compile(r"(?i:[\W_]id$|^id[\W_])|[a-z]I[dD]$").search
_PARTS = {
    "year": r"((fiscal|calendar|survey|school)[\W_]?)?f?year|yr|jahr",
    "quarter": "quarter|qtr",
    "month": "month|mnth|monat",
    "week": r"week([\W_]?of[\W_]?year)?|wk",
    "day": r"day([\W_]?of[\W_]?(month|year))?|tag",
    "hour": r"hour([\W_]?of[\W_]?day)?|hr|stunde",
    "minute": "minute",
    "second": "second",
}
_PART = re.compile(
    "(?i)(?:" + "|".join(f"(?P<{part}>{names})" for part, names in _PARTS.items()) + f"){_NUMBERED}"
).fullmatch


def is_unit(name: str) -> bool:
    """Whether the name is that of a thing that is measured again and again."""
    return _IS_UNIT(name) is not None


def is_counter(name: str) -> bool:
    """Whether the name is that of a time with no calendar, such as a period or a visit."""
    return _IS_COUNTER(name) is not None


def part_of_date(name: str) -> str | None:
    """Which part of a date the name stands for: year, quarter, month, week, day, hour and so on."""
    match = _PART(name)
    return next(part for part in _PARTS if match[part]) if match else None


def may_be_key(name: str) -> bool:
    """Whether a column that was not chosen, or a level of an index, is worth a look."""
    tests = (_IS_UNIT, _IS_PLACE, _IS_COUNTER, _PART, _HAS_DATE, _HAS_ID)
    return any(test(name) for test in tests)
