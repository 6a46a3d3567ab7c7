"""Test whether the noise of one equation is still what it was.

Each test gives a score: its statistic over the bar that chance seldom passes. Unlike a p-value,
that allows for long tails and still tells a large change from an enormous one.
"""

from collections.abc import Mapping
from math import sqrt
from typing import NamedTuple

import numpy as np
from scipy.special import betainc, ndtri, rel_entr, stdtrit

from nocurl_core.numerics.arrays import Floats
from nocurl_core.spec.answers import Change

# With fewer rows, a spread or a slope cannot be told from an odd row.
_FEWEST_FOR_SHAPE = 8
# A column that is stuck counts as this much less varied, since ties are common in normal running.
_STUCK = 0.01
_MOST_PERSISTENCE = 0.999
# In standard deviations of a column. Tighter relations count as this tight in the ranking.
_LEAST_NOISE = 0.5


class Finding(NamedTuple):
    """`size` is in standard deviations of the noise; a ratio for a spread; a share for a level of
    a discrete column. `about` is the cause whose slope changed, or the level."""

    score: float = 0.0
    change: Change = "level"
    size: float = 0.0
    about: int | None = None

    def tempered(self, noise: float) -> "Finding":
        """`noise` is the equation's, in standard deviations of its column.

        A nearly exact relation breaks by any number of its own errors when its column has hardly
        moved. That is a change, but no larger one than the column's own size allows.
        """
        excess = max(self.score - 1, 0) * (1 - min(noise / _LEAST_NOISE, 1))
        return self._replace(score=self.score - excess)


class Noise(NamedTuple):
    """An equation's noise as learned, standardised. `chance` is that of a false alarm in one test,
    and `reach` is how far the noise went each way with that chance. `terms` were fitted to `rows`.
    """

    rows: float
    chance: float
    kurtosis: float = 0.0
    autocorrelation: float = 0.0
    reach: tuple[float, float] = (0.0, 0.0)
    terms: int = 0

    def independent(self, rows: float) -> float:
        """What consecutive rows are worth to their mean, in independent rows."""
        rho = min(max(self.autocorrelation, 0), _MOST_PERSISTENCE)
        return max(rows * (1 - rho) / (1 + rho), 1)

    def error(self, rows: float) -> float:
        """Of the difference between the mean of new rows and the mean as learned."""
        return sqrt(1 / self.independent(rows) + 1 / self.independent(self.rows))

    def bar(self, rows: float = 1, tries: int = 1) -> float:
        """In standard errors, for a mean of rows: Student's t with that mean's kurtosis."""
        # A short table hides long tails, so the kurtosis is taken two standard errors higher.
        kurtosis = max(self.kurtosis, 0) + 2 * sqrt(24 / self.rows)
        freedom, tail = 4 + 6 * rows / kurtosis, self.chance / tries / 2
        # Coefficients fitted to few rows flatter those rows, and miss new ones.
        spare = max(self.rows - self.terms - 1, 1)
        few_rows = stdtrit(max(self.independent(spare), 2), tail) / ndtri(tail) * self.rows / spare
        return float(-stdtrit(freedom, tail) * sqrt(1 - 2 / freedom) * few_rows)


def judge(line: Floats, noise: Noise, doubt: Floats, parts: Mapping[int, Floats]) -> Finding:
    """The clearest change in a standardised residual, which is NaN where it is not known.

    `doubt` is how wrong the prediction may be: [0] on the whole, then in each row.
    `parts` are the causes' parts of the prediction.
    """
    is_known = ~np.isnan(line) if np.isnan(line).any() else slice(None)
    line, overall, doubt = line[is_known], float(doubt[0]), doubt[1:][is_known]
    if not len(line):
        return Finding()
    findings = [_level(line, noise, overall)]
    if len(line) > 1:
        findings.append(_odd_rows(line, noise, doubt))
    if len(line) >= _FEWEST_FOR_SHAPE:
        spread = _spread(line, noise, overall)
        if spread.size < 1 < findings[0].score:
            # Stuck at another level, it is the level that matters.
            spread = findings[0]._replace(score=spread.score)
        findings.append(spread)
        findings += [_slope(line, each, parts[each][is_known], noise, overall) for each in parts]
    return max(findings, key=lambda finding: finding.score)


def judge_level(
    level: int,
    is_level: Floats,
    chances: Floats,
    noise: Noise,
    doubt: float,
    parts: Mapping[int, Floats],
) -> Finding:
    """The clearest change in one level of a discrete column. Either line may hold NaN."""
    is_known = ~np.isnan(is_level + chances)
    is_level, chances = is_level[is_known], chances[is_known]
    if not len(chances):
        return Finding()
    least = 1 / (noise.rows + 2)
    share = float(chances.mean().clip(least, 1 - least))
    # A straight line can leave 0 to 1, and how far it does so is noise too.
    possible = chances.clip(least, 1 - least)
    variance = float(np.mean(possible * (1 - possible) + (chances - possible) ** 2))
    trials = share * (1 - share) / (variance * (noise.error(len(chances)) ** 2 + doubt**2))
    seen = float(is_level.mean())
    findings = [Finding(_binomial(seen, share, trials, noise), "level", seen - share, level)]
    if len(chances) >= _FEWEST_FOR_SHAPE:
        line = (is_level - chances) / sqrt(variance)
        findings += [_slope(line, each, parts[each][is_known], noise, doubt) for each in parts]
    return max(findings, key=lambda finding: finding.score)


def novelty(count: int, rows: int, noise: Noise, rarest: float) -> Finding:
    """For `count` rows with a value that was never seen: as far out as if it had been seen once.

    `rarest` is the share of the levels that were seen only once, which is how often the next row
    brings a new one (Good and Turing).
    """
    once = noise._replace(kurtosis=noise.rows, autocorrelation=0)
    score = 1 + count / rows * sqrt(noise.rows) / once.error(rows) / once.bar()
    if rarest:
        trials = once.error(rows) ** -2
        score = min(score, _binomial(max(count / rows, rarest), rarest, trials, noise))
    return Finding(score, "new_value", count / rows)


def _level(line: Floats, noise: Noise, doubt: float) -> Finding:
    mean, rows = float(line.mean()), len(line)
    bar = noise.bar(noise.independent(rows)) * sqrt(noise.error(rows) ** 2 + doubt**2)
    # A sum that one row of normal running could have made is no news.
    return Finding(abs(mean) / max(bar, noise.reach[mean > 0] / rows), "level", mean)


def _odd_rows(line: Floats, noise: Noise, doubt: Floats) -> Finding:
    bars = noise.bar(tries=len(line)) * np.sqrt(1 + doubt**2)
    below, above = (np.maximum(bars, reach) for reach in noise.reach)
    scores = np.maximum(line / above, -line / below)
    return Finding(float(scores.max()), "odd_rows", float(line[scores.argmax()]))


def _spread(line: Floats, noise: Noise, doubt: float) -> Finding:
    """A variance's cube root is nearly normal (Wilson and Hilferty)."""
    squares = np.square(line - line.mean())
    variance = max(float(squares.sum()) / (len(line) - 1), _STUCK)
    kurtosis = _mean_square(squares) / variance**2 - 3
    error = sqrt(max(kurtosis, noise.kurtosis, 0) + 2) * noise.error(len(line) - 1)
    # Slow noise varies less within a short run of rows.
    expected = 1 - 1 / noise.independent(len(line)) + 1 / len(line) if variance < 1 else 1
    distance = 3 * abs(min(variance / expected, max(variance, 1)) ** (1 / 3) - 1)
    score = distance / (noise.bar(len(line)) * sqrt(error**2 + (2 * doubt) ** 2))
    return Finding(score, "spread", sqrt(variance))


def _slope(line: Floats, cause: int, part: Floats, noise: Noise, doubt: float) -> Finding:
    """Whether the residual follows a cause's part. `size` is how far, for a usual move of it."""
    low, high = part.min(), part.max()
    if not high - low > 1e-9 * max(high, -low):
        return Finding()
    part, line = part - part.mean(), line - line.mean()
    part /= np.sqrt(_mean_square(part))
    size = float(part @ line) / len(line)

    def score(errors: Floats) -> float:
        # The larger of the usual error and the one that holds up under uneven noise.
        error = sqrt(max(_mean_square(part * errors), 1)) * noise.error(len(line))
        return abs(size) / (noise.bar(len(line)) * sqrt(error**2 + doubt**2))

    # A new slope can pass through one far row, so errors about it only count once it is certain.
    plain = score(line)
    return Finding(
        max(plain, score(line - size * part)) if plain > 1 else plain, "slope", size, cause
    )


def _mean_square(line: Floats) -> float:
    return float(line @ line) / len(line)


def _binomial(seen: float, expected: float, trials: float, noise: Noise) -> float:
    """The score of a share, by the normal distance that has the same tail."""
    if seen < expected:
        seen, expected = 1 - seen, 1 - expected
    tail = betainc(seen * trials, (1 - seen) * trials + 1, expected)
    # Where the tail underflows, the deviance gives the same distance.
    surprise = rel_entr(seen, expected) + rel_entr(1 - seen, 1 - expected)
    distance = abs(ndtri(min(tail, 0.5))) if tail > 0 else sqrt(2 * trials * surprise)
    return float(distance / -ndtri(noise.chance / 2))
