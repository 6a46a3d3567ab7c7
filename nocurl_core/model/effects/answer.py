"""Turn estimates into an `Effect`, in the units that the question asked for."""

from math import sqrt
from typing import Literal, NamedTuple

import numpy as np

from nocurl_core.model.confidence import central_interval
from nocurl_core.model.effects.contrast import Contrast
from nocurl_core.model.effects.effect import Alternative, Effect
from nocurl_core.model.effects.estimate import Comparison, Estimate
from nocurl_core.model.effects.graph import Flow
from nocurl_core.model.equations import Equations
from nocurl_core.model.mechanisms import is_discrete
from nocurl_core.spec.result import ResultData


class Answer(NamedTuple):
    """`ways` has the open edges as directed, each with its estimate, or None for exactly 0.

    By the method "edges", None says instead that no single number can be had.
    """

    asked: Comparison
    contrast: Contrast
    method: Literal["known", "edges", "model", "rows"]
    ways: list[tuple[list[tuple[int, int]], Estimate | None]]

    @property
    def clarity(self) -> float:
        """The largest t. The edges alone may compare levels that no rows could tell apart."""
        sizes = [np.abs(e.change / (e.error + 1e-300)).max() for _, e in self.ways if e][:1]
        return float(-1 / (1 + sum(sizes)) if self.method == "edges" else sum(sizes))


def effect_of(
    result: ResultData,
    equations: Equations | None,
    answer: Answer,
    flow: Flow | None,
    open_start: str | None,
) -> Effect:
    """All but the statement and the hidden causes."""
    asked, contrast, names = answer.asked, answer.contrast, result.nodes
    source, target = result.columns[asked.source], result.columns[asked.target]
    main = next((estimate for _, estimate in answer.ways if estimate), None)
    outcome = int(np.abs(main.change).argmax()) if main and len(main.change) > 2 else -1
    bound = 1.0 if is_discrete(target) and equations else np.inf

    def shown(change: float) -> float:
        return float(np.clip(change, -bound, bound) / contrast.divisor + 0.0)

    alternatives = [
        Alternative(
            required=[(names[cause], names[effect]) for cause, effect in directions],
            effect=shown(estimate.change[outcome]) if estimate else 0.0,
            interval=tuple(map(shown, estimate.interval(outcome))) if estimate else (0.0, 0.0),
        )
        for directions, estimate in answer.ways
    ]
    ends = [end for each in alternatives for end in each.interval]
    interval: tuple[float, float] | None = (min(ends), max(ends))
    size = shown(main.change[outcome]) if main else None if answer.method == "edges" else 0.0
    if size is None:
        interval = None
    elif answer.method == "edges" and flow and flow.resamples is not None and not flow.is_bent:
        stretch = (contrast.high - contrast.low) / contrast.divisor
        low, high = sorted(stretch * central_interval(np.atleast_1d(flow.resamples)))
        interval = float(low), float(high)

    standardized = None
    if size is not None:
        standardized = _standardized(result, equations, answer, size, outcome)
    importance = abs(standardized or 0.0)
    # A U-shaped curve matters although its two ends are level.
    if flow and (standardized is None or flow.is_curved):
        importance = max(importance, flow.routes[0].size)
    levels, is_averaged = target.levels or (), contrast.is_per_unit or equations is None
    return Effect(
        source=source.name,
        target=target.name,
        effect=size,
        interval=interval,
        contrast=None if contrast.is_per_unit else contrast.shown(source),
        usual_range=contrast[:2] if contrast.is_per_unit and equations else None,
        level=levels[outcome] if is_discrete(target) and size is not None else None,
        by_level=dict(zip(levels, map(shown, main.change), strict=True))
        if main and len(main.change) > 2
        else None,
        adjusted_for=[names[node] for node in main.adjusted_for] if main else [],
        method=answer.method,
        overlap=main.overlap if main else None,
        standardized=standardized,
        importance=importance,
        determined=open_start is None,
        open_edge=None if open_start is None else (source.name, open_start),
        alternatives=alternatives if len(alternatives) > 1 else [],
        approximate=flow is not None and flow.is_bent and size is not None and is_averaged,
        paths=[route.path(source.name) for route in flow.routes] if flow else [],
        statement="",
    )


def _standardized(
    result: ResultData, equations: Equations | None, answer: Answer, size: float, outcome: int
) -> float | None:
    """Two levels of a category count as a column that takes just those two."""
    asked, contrast = answer.asked, answer.contrast
    source, target = result.columns[asked.source], result.columns[asked.target]
    if equations is None:
        scales = result.diagnostics.get("scales", {})
        cause, effect = scales.get(source.name), scales.get(target.name)
    else:
        cause, effect = equations.profile.deviation[[asked.source, asked.target]].tolist()
        if is_discrete(source):
            levels = np.searchsorted(source.codes, [asked.low, asked.high])
            first, second = equations.shares(asked.source)[levels]
            cause = sqrt(first * second / (first + second + 1e-300)) * abs(asked.high - asked.low)
        if is_discrete(target):
            share = equations.shares(asked.target)[outcome]
            effect = sqrt(share * (1 - share))
    if not cause or not effect:
        return None
    step = asked.high - asked.low
    per_unit = size * contrast.divisor / (abs(step) if source.kind == "category" else step)
    return float(per_unit * cause / effect)
