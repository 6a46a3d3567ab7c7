"""Estimate an effect from a result alone: by its equations, corrected for what they leave out.

The equations give the effect's shape: curves, logarithms, chances and formulas. What they leave
unexplained in the target is then regressed on the source and on all that is adjusted for, which
restores effects and confounders too weak to be drawn. Where every path is straight, the two steps
add up to least squares on the target itself.
"""

from collections.abc import Collection

import numpy as np

from nocurl_core.discover.hidden.posterior import Posterior
from nocurl_core.model.effects.estimate import (
    NO_VARIATION,
    TERMS_PER_ROW,
    Adjustment,
    Comparison,
    Estimate,
    solve_gram,
)
from nocurl_core.model.effects.simulation import Simulation
from nocurl_core.model.equations import Equations, symmetric
from nocurl_core.model.mechanisms import Exact
from nocurl_core.model.one_hot import Indicator
from nocurl_core.numerics.arrays import Floats, Ints
from nocurl_core.spec.model import MomentData


class ModelEstimator:
    """Outcomes are measured in their columns' standard deviations throughout."""

    def __init__(
        self, equations: Equations, moments: MomentData, simulation: Simulation, given_hidden: bool
    ) -> None:
        self._equations, self._simulation, self._features = (
            equations,
            simulation,
            equations.features,
        )
        hidden = Posterior(moments.hidden_weights.unpacked(), moments.hidden_spread.unpacked())
        self._S = self._measured = symmetric(moments.covariance)
        self._causes = hidden.weights @ self._S[: hidden.weights.shape[1]]
        if given_hidden:
            self._S = hidden.removed_from(self._S[None])[0]
        self._rows, self._inflation = moments.rows.unpacked(), symmetric(moments.inflation)
        self._clusters = moments.clusters or np.inf
        ends = np.cumsum([equations.basis.size, *(len(self._own(node)) for node in moments.nodes)])
        self._bent = {node: np.arange(*ends[at : at + 2]) for at, node in enumerate(moments.nodes)}

    def estimate(
        self, asked: Comparison, way: Adjustment, is_blocked: bool = False
    ) -> Estimate | None:
        """None if the source cannot vary by itself. `is_blocked`: by a hidden cause of a pair."""
        source, target, S = asked.source, asked.target, self._S
        rows = float(self._rows[[source, target]].min())
        held = self._affordable(asked, way, rows)
        ends = {*held, *self._equations.members(source)}
        inner = [node for node in self._equations.ancestry([target], ends) if node not in ends]
        inner = inner or [target]
        ours, theirs = self._terms(source, held, inner, rows)
        terms = np.concatenate([ours, theirs])
        gram, contrast = S[np.ix_(terms, terms)], self._contrast(asked, terms, len(ours))
        weights, leading = solve_gram(gram, np.stack([contrast, terms == ours[0]], axis=1)).T
        alone = contrast[: len(ours)] @ solve_gram(
            gram[: len(ours), : len(ours)], contrast[: len(ours)]
        )
        if contrast @ weights * NO_VARIATION > alone:
            return None

        own = self._own(target)
        if self._is_straight(inner, source):
            change, uneven = np.zeros(len(own)), np.zeros((len(own), len(own)))
            left = np.eye(1, len(S), own[0]) * self._line_unit(target)
            inflation = self._straight_inflation(source, inner)
        else:
            change, uneven = self._simulation.change(asked, inner, rows)
            gains = self._simulation.gains(inner)
            parts = {node: gain @ self._residual(node) for node, gain in gains.items()}
            left = sum(parts.values(), np.zeros((len(own), len(S))))
            sizes = np.array([((part @ S) * part).sum() for part in parts.values()])
            inflation = self._mean_inflation(source, list(parts), sizes)

        slopes = solve_gram(gram, S[terms] @ left.T)
        freedom = max(rows - len(terms) - 1, 1)
        covariances = [S] if S is self._measured else [S, self._measured]
        # Hidden causes are only guessed, so they cannot make the answer surer than it is without.
        variance = max(
            (_sampling_variance(each, left, terms, contrast) for each in covariances),
            key=np.trace,
        )
        variance = variance * inflation / freedom + uneven
        variance += self._varying(terms, slopes, source, contrast) / rows
        if is_blocked:
            # Only the part of the source that measured columns explain is free of the cause.
            variance /= max(1 - 1 / leading[0], 1 / rows)
        return self._simulation.in_units(
            target, change + contrast @ slopes, variance, min(freedom, self._clusters - 1), held
        )

    def explained(self, causes: list[int], held: list[int]) -> float:
        """The least share of a hidden cause's variance that the held nodes give away."""
        lines = np.flatnonzero(np.isin(self._features.owner, held))
        lines = lines[lines < self._equations.basis.start[len(self._equations.columns)]]
        across = self._causes[np.ix_(causes, lines)]
        solved = solve_gram(self._measured[np.ix_(lines, lines)], across.T)
        return float((across * solved.T).sum(axis=1).min())

    def _own(self, node: int) -> Ints:
        return self._features.own(node)

    def _affordable(self, asked: Comparison, way: Adjustment, rows: float) -> list[int]:
        """With few rows, the others that go most closely with the source or the target."""
        equations, start = self._equations, self._equations.basis.start
        parents, others = way.parents, np.array(way.others, np.int64)
        if equations.columns[asked.source].formula:
            # Its inputs leave it no freedom, so only those with a path of their own are held.
            around = equations.ancestry([asked.target], [asked.source])
            parents = [parent for parent in parents if parent in around]
        links = np.abs(self._S[start[others]][:, start[[asked.source, asked.target]]]).max(axis=1)
        links += np.isin(others, equations.parents(asked.target))
        others, widths = others[np.argsort(-links, kind="stable")], np.diff(start)
        room = TERMS_PER_ROW * rows - widths[parents].sum()
        return sorted([*parents, *others[np.cumsum(widths[others]) <= room].tolist()])

    def _terms(
        self, source: int, held: list[int], inner: list[int], rows: float
    ) -> tuple[Ints, Ints]:
        """The features that move with the source, and those of the held nodes."""
        features, equations = self._features, self._equations
        is_held, is_used = (
            np.zeros(len(equations.columns), bool),
            np.zeros_like(features.owner, bool),
        )
        is_held[held] = True
        is_used[: equations.basis.start[len(is_held)]] = True
        for node in inner:
            is_used[equations.mechanism(node).terms] = True
        # The few splines that the search could afford would leave a bias, so a curve takes all.
        splines = equations.basis.columns_of(source)[len(self._own(source)) :]
        is_used[splines] = is_used[splines].any()
        is_used[equations.mechanism(source).terms] = True
        is_theirs = is_held[features.owner] & is_held[features.partner]
        if is_theirs.sum() > TERMS_PER_ROW * rows:
            is_theirs &= is_used
        is_held[source] = True
        is_of_source = (features.owner == source) | (features.partner == source)
        is_ours = is_of_source & is_used & is_held[features.owner] & is_held[features.partner]
        return np.flatnonzero(is_ours), np.flatnonzero(is_theirs)

    def _contrast(self, asked: Comparison, terms: Ints, moving: int) -> Floats:
        """How far each term moves. On average a product does not, since its partner is centred."""
        features, contrast = self._features, np.zeros(len(terms))
        single = np.flatnonzero(features.owner[terms[:moving]] == features.partner[terms[:moving]])
        ends = features.at(terms[single], {asked.source: np.array([asked.low, asked.high])}, 2)
        contrast[single] = ends[:, 1] - ends[:, 0]
        return contrast

    def _varying(self, terms: Ints, slopes: Floats, source: int, contrast: Floats) -> Floats:
        """The variance of the effect over rows that the source's products make."""
        owner, partner = self._features.owner[terms], self._features.partner[terms]
        at = np.flatnonzero((owner != partner) & ((owner == source) | (partner == source)))
        step = np.mean(contrast[: len(self._own(source))] ** 2)
        varying: Floats = step * slopes[at].T @ self._S[np.ix_(terms[at], terms[at])] @ slopes[at]
        return varying

    def _is_straight(self, inner: list[int], source: int) -> bool:
        among = set(inner)
        return all(
            node not in self._bent
            and not isinstance(mechanism := self._equations.mechanism(node), Exact)
            and all(map(mechanism.is_straight_in, among.intersection(mechanism.parents)))
            for node in inner
        )

    def _line_unit(self, node: int) -> float:
        """The node's standardised line, in standard deviations of the column."""
        basis, deviation = self._equations.basis, self._equations.profile.deviation[node]
        return float(basis.scale[node] / deviation * self._features.deviation[basis.start[node]])

    def _residual(self, node: int) -> Floats:
        """(outcomes, lines of the covariance): the node's residual as a sum of those lines."""
        mechanism, own = self._equations.mechanism(node), self._own(node)
        residual = np.zeros((len(own), len(self._S)))
        deviation = self._equations.profile.deviation
        if isinstance(mechanism, Indicator) and node == mechanism.reference:
            for sibling in set(self._equations.members(node)) - {node}:
                residual -= self._residual(sibling) * deviation[sibling] / deviation[node]
        elif node in self._bent:
            residual[:, self._bent[node]] = np.eye(len(own))
        elif not isinstance(mechanism, Exact):
            residual[0, own] = self._line_unit(node)
            residual[:, mechanism.terms] = -mechanism.coefficients / deviation[node]
        return residual

    def _straight_inflation(self, source: int, inner: list[int]) -> float:
        """Each node's noise counts by how much of the target it makes up."""
        shares = [self._residual(node)[0] @ self._S[:, self._own(inner[-1])[0]] for node in inner]
        spreads = self._equations.spread[inner] / self._equations.profile.deviation[inner]
        return self._mean_inflation(source, inner, (shares / np.maximum(spreads, 1e-30)) ** 2)

    def _mean_inflation(self, source: int, nodes: Collection[int], sizes: Floats) -> float:
        factors = self._inflation[source, list(nodes)]
        # A factor below 1 is more often chance than not.
        return max(float(np.average(factors, weights=np.abs(sizes) + 1e-300)), 1.0)


def _sampling_variance(S: Floats, left: Floats, terms: Ints, contrast: Floats) -> Floats:
    """For one row, of the contrast among the slopes of `left` on the terms."""
    across = S[terms] @ left.T
    solved = solve_gram(S[np.ix_(terms, terms)], np.column_stack([contrast, across]))
    variance: Floats = (left @ S @ left.T - across.T @ solved[:, 1:]) * (contrast @ solved[:, 0])
    return variance
