"""Say an effect in plain words."""

from collections.abc import Iterable

from nocurl_core.model.effects.effect import Alternative, Effect
from nocurl_core.spec.hidden import HiddenCause
from nocurl_core.spec.notes import listing
from nocurl_core.spec.result import ResultData

# Below this share of rows with a fair chance of either level, the estimate leans on its model.
_POOR_OVERLAP = 0.8
_MOST_COLUMNS = 4


def describe(
    effect: Effect, result: ResultData, hidden: list[HiddenCause], cautions: list[str]
) -> str:
    """A few sentences, with any doubt first."""
    finding = _finding(effect, result)
    if effect.open_edge is not None:
        sentences = _doubt(effect, effect.open_edge, finding)
    else:
        sentences = [finding[0].upper() + finding[1:]]
    pair = f"{effect.source!r} and {effect.target!r}"
    for cause in hidden:
        if cause.kind == "pair":
            sentences.insert(
                0,
                f"A hidden cause ({cause.name}) blocks the answer: it confounds {pair}, and no "
                "column measures it. What follows holds only if the graph is right; an experiment "
                "would settle it.",
            )
        else:
            sentences.append(f"It allows for {cause.name}, a hidden cause that confounds {pair}.")
    if effect.adjusted_for:
        sentences.append(f"Adjusted for {listing(effect.adjusted_for, _MOST_COLUMNS)}.")
    if effect.overlap is not None and effect.overlap < _POOR_OVERLAP:
        sentences.append(
            f"The rows at the two levels hardly overlap: only {effect.overlap:.0%} of all rows had "
            "a fair chance of either, so the estimate leans on its model."
        )
    if effect.method == "edges" and effect.effect is not None and effect.paths:
        sentences.append("It rests on the drawn edges alone, and misses any too weak to draw.")
    return " ".join([*sentences, *cautions])


def _finding(effect: Effect, result: ResultData) -> str:
    source, target = effect.source, effect.target
    if effect.method == "known":
        unused = [c.name for c in result.columns if c.is_unused and c.name in (source, target)]
        if unused:
            return f"{unused[0]!r} never varies in the data, so no effect can be seen."
        return (
            f"the effect of {source!r} on {target!r} is 0: {target!r} comes first, or the "
            "knowledge leaves no path to it."
        )
    if effect.effect is None:
        return (
            f"the effect of {source!r} on {target!r} involves a category of more than two levels, "
            "which this result of an earlier version cannot weigh. Run the job again."
        )
    if effect.method == "edges" and not effect.paths and effect.interval:
        return (
            f"no path leads from {source!r} to {target!r}. An effect too weak to be drawn may be "
            f"as large as ±{_number(effect.interval[1])}."
        )
    outcome, unit = repr(target), ""
    if effect.level is not None:
        outcome = f"the probability that {target!r} is {effect.level!r}"
    elif any(c.name == target and c.levels and not c.values for c in result.columns):
        unit = " levels"
    size, action = effect.effect, f"raising {source!r} by 1"
    if effect.contrast:
        low, high = (end if isinstance(end, str) else _number(end, 6) for end in effect.contrast)
        quoted = (
            f"{low!r} to {high!r}" if isinstance(effect.contrast[0], str) else f"{low} to {high}"
        )
        action = f"changing {source!r} from {quoted}"
    interval, about = _interval_of(effect), "about " if effect.approximate else ""
    is_unclear = interval is not None and interval[0] <= 0 <= interval[1]
    # "Lowers by" takes the sign out of the numbers, which is clear only if they all share it.
    verb, sign = ("changes", 1) if is_unclear else ("lowers", -1) if size < 0 else ("raises", 1)
    sentence = f"{action} {verb} {outcome} by {about}{_number(sign * size)}{unit}"
    if interval:
        sentence += f" (95% interval {_span(sign * end for end in interval)})"
    if effect.approximate:
        span = "the data"
        if effect.usual_range:
            span = f"its usual range, {_span(effect.usual_range)}"
        sentence += f", on average over {span}"
    if is_unclear:
        sentence += ", which may be no effect at all"
    return f"{sentence}."


def _main(effect: Effect) -> Alternative | None:
    return next((each for each in effect.alternatives if each.effect == effect.effect), None)


def _interval_of(effect: Effect) -> tuple[float, float] | None:
    """That of the alternative that the headline is taken from."""
    main = _main(effect)
    return main.interval if main else effect.interval


def _doubt(effect: Effect, open_edge: tuple[str, str], finding: str) -> list[str]:
    source, neighbour = open_edge
    opening = (
        f"The effect is undetermined: it depends on the direction between {source!r} and "
        f"{neighbour!r}, which the data cannot tell."
    )
    if (main := _main(effect)) is None:
        return [opening, f"With the edges as drawn, {finding}"]
    arrow = next((pair for pair in main.required if neighbour in pair), main.required[0])
    further = " and so on" if len(main.required) > 1 else ""
    sizes = [each.effect for each in effect.alternatives]
    other = next(each for each in effect.alternatives if each is not main)
    others = f"Otherwise the effect is {_number(other.effect)}."
    if len(sizes) > 2:
        others = f"With other directions the effect runs from {_span([min(sizes), max(sizes)])}."
    return [
        opening,
        f"If {arrow[0]!r} → {arrow[1]!r}{further}, {finding}",
        f"{others} To settle it, give tiers or require the right direction.",
    ]


def _span(ends: Iterable[float]) -> str:
    return " to ".join(map(_number, sorted(ends)))


def _number(value: float, digits: int = 3) -> str:
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value + 0.0:.{digits}g}"
