"""A what-if in a few numbers and a sentence."""

from nocurl_core.model.what_if import WhatIf
from nocurl_core.spec.answers import Moved, WhatIfSummary

_MOST_NAMED = 3


def summary_of(found: WhatIf) -> WhatIfSummary:
    changes = [Moved(**mean._asdict()) for mean in found.means]
    followers = [each for each in changes if not each.is_set and each.after != each.before]
    statement = "No other column would move."
    if followers:
        named = "; ".join(map(_phrase, followers[:_MOST_NAMED]))
        statement = f"On average, {named}{'; and more' if followers[_MOST_NAMED:] else ''}."
    return WhatIfSummary(
        statement=statement, rows=len(found.frame), changes=changes, notes=found.notes
    )


def _phrase(moved: Moved) -> str:
    if moved.level is None:
        return f"{moved.column!r} would go from {moved.before:.4g} to {moved.after:.4g}"
    return (
        f"{moved.column!r} would be {moved.level!r} in {moved.after:.1%} of the rows, "
        f"where it was in {moved.before:.1%}"
    )
