"""What the text of one cell can be. The patterns suit both Python and Polars."""

import re
from collections.abc import Iterable

# Missing in any column.
BLANKS = frozenset(
    {"", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", "NaT", "?", "\\N"}
    | {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"}
)
# Missing among numbers, in lower case. In a category, "none" or "-" is a level.
MISSING = frozenset(
    {mark.lower() for mark in BLANKS}
    | {"none", "nil", "missing", "n.a.", "n.a", "-nan", "nan(ind)", "-nan(ind)"}
    | {"-", "--", "---", "–", "—", ".", "..", "*", "#spill!", "#calc!"}
    | {"#nv", "#wert!", "#zahl!", "#bezug!", "#valeur!", "#n/d", "#¡div/0!", "#¡valor!"}
)

GROUP_SPACES = " \u00a0\u202f\u2009'’"
CURRENCIES = "$€£¥₹"
# As East Asian keyboards type them.
FULL_WIDTH = dict(zip("０１２３４５６７８９．，－＋％", "0123456789.,-+%", strict=True))
_NARROW = str.maketrans(FULL_WIDTH)


def _number_pattern(decimal: str, thousands: str) -> str:
    group = f"[{thousands}{GROUP_SPACES}]"
    # Groups of two before the last group are the Indian way: 12,34,567.
    whole = f"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:(?:{group}[0-9]{{3}})+|(?:,[0-9]{{2}})+,[0-9]{{3}}))"
    if decimal == ",":
        whole = f"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}})+)"
    digits = f"(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:(?:[eE][-+]?|D[-+])[0-9]+)?"
    amount = rf"(?:[{CURRENCIES}]\s*[-−]?)?{digits}(?:\s*[%{CURRENCIES}])?"
    return rf"^(?:'?[-+−]?{amount}'?|[{CURRENCIES}]?\s*\({amount}\))$"


NUMBER = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
_IS_NUMBER = {mark: re.compile(pattern).match for mark, pattern in NUMBER.items()}
_IS_INFINITE = re.compile(r"[-+]?(inf|infinity|∞)$", re.IGNORECASE).match

MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = f"(?:{'|'.join(MONTHS)})[a-z]*\\.?"
_DATE = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d)|(?:19|20)\d\d[-/][01]\d"
    r"|(?:19|20)\d\d[- ]?q[1-4]|q[1-4][-/ ](?:19|20)\d\d|(?:19|20)\d\d-?w[0-5]\d"
    rf"|(?:\d\d?[-./ ] ?)?{_MONTH}[-/ ](?:\d{{4}}|\d\d)|{_MONTH} \d\d?,? \d{{4}}"
)
CLOCK = (
    r"(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))?\s*([ap]m)?\s*(?:z|utc|gmt)?(?:([-+]\d\d):?(\d\d)?)?"
)
WEEKDAY = r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? "
_IS_TIMESTAMP = re.compile(
    rf"(?:{WEEKDAY})?(?:(?:{_DATE})(?:(?:t|,?\s+){CLOCK})?|{CLOCK})$", re.IGNORECASE
).match


def is_missing(cell: str) -> bool:
    return cell.lower() in MISSING


def is_number(cell: str) -> bool:
    cell = cell.translate(_NARROW)
    return bool(_IS_NUMBER["."](cell) or _IS_NUMBER[","](cell) or _IS_INFINITE(cell))


def is_timestamp(cell: str) -> bool:
    return _IS_TIMESTAMP(cell) is not None


def decimal_shown(cells: Iterable[str], enough: int = 20) -> str | None:
    """The decimal mark of most cells that can be read one way only; 1.234 and 12 tell nothing."""
    lead = 0
    for cell in cells:
        if "." in cell or "," in cell:
            lead += bool(_IS_NUMBER["."](cell)) - bool(_IS_NUMBER[","](cell))
            if abs(lead) == enough:
                break
    return None if lead == 0 else "." if lead > 0 else ","
