"""Say an effect in plain words."""

from nocurl_core.model.effects.effect import Effect


def describe(effect: Effect, levels: dict[str, list[str]]) -> str:
    """One or two sentences, with any doubt first. `levels` holds those of each category."""
    source, target = effect.source, effect.target
    if not effect.paths:
        finding = f"no path leads from {source!r} to {target!r}, so the effect is 0."
    elif effect.effect is None:
        finding = (
            f"the effect of {source!r} on {target!r} has no single number, because it involves "
            "a category of more than two levels."
        )
    else:
        finding = _change(effect, effect.effect, levels)
    if effect.open_edge is None:
        return finding[0].upper() + finding[1:]
    return (
        "The effect is undetermined: it depends on the direction between "
        f"{source!r} and {effect.open_edge[1]!r}, which the data cannot tell. "
        f"With the edges as drawn, {finding}"
    )


def _change(effect: Effect, total: float, levels: dict[str, list[str]]) -> str:
    source, target = effect.source, effect.target
    action, outcome = f"raising {source!r} by 1", repr(target)
    if source in levels:
        action = f"changing {source!r} from {levels[source][0]!r} to {levels[source][-1]!r}"
    if target in levels:
        outcome = f"the probability that {target!r} is {levels[target][-1]!r}"
    amount = f"{'about ' if effect.approximate else ''}{abs(total):.3g}"
    sentence = f"{action} {'lowers' if total < 0 else 'raises'} {outcome} by {amount}"
    if effect.interval:
        low, high = sorted(-end if total < 0 else end for end in effect.interval)
        sentence += f" (95% interval {low:.3g} to {high:.3g})"
    if effect.approximate:
        return f"{sentence} on average. A path is curved, so it depends on the starting point."
    return f"{sentence}."
