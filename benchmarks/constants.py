"""What each tuned constant of the model's choice is for: switch it off, and count again."""

from functools import partial
from math import inf
from unittest.mock import patch

import numpy as np
import polars as pl

from benchmarks.claims import by_nocurl, record
from benchmarks.report import Table
from nocurl_core.simulate import additive_problem, everyday, hub_problem, linear_problem
from nocurl_core.simulate.frames import Simulated


def _framed(rows, truth):
    names = [f"v{node}" for node in range(len(truth))]
    return Simulated(pl.DataFrame(rows, names, orient="row"), truth != 0)


def _linear(seed, d=50, degree=4, **options):
    return _framed(*linear_problem(d, degree, seed, suite="standard", **options))


def _unrelated_tails(seed):
    return _framed(np.random.default_rng(seed).standard_t(2, (500, 60)), np.zeros((60, 60)))


_TABLES = {
    "Gaussian": _linear,
    "no edges": partial(_linear, degree=0),
    "weak edges": lambda seed: _framed(*hub_problem(50, seed)),
    "exponential noise": partial(_linear, noise="exponential"),
    "Gumbel noise": partial(_linear, noise="gumbel"),
    "Gumbel noise, 300 rows": partial(_linear, noise="gumbel", n=300),
    "curves, 400 rows": lambda seed: _framed(*additive_problem(20, 2, seed, n=400)),
    "long tails, no edges": _unrelated_tails,
    "curves": lambda seed: _framed(*additive_problem(20, 4, seed)),
    "ratings, 30,000 rows": partial(everyday.ratings, n=30_000),
    "counts, 30,000 rows": partial(everyday.counts, n=30_000),
    **{kind.__name__: kind for kind in (*everyday.EVERYDAY, everyday.bowls, everyday.survey)},
}
# A constant, the value that switches it off, and the tables that need it.
_OFF = [
    ("data.kinds._ZIGZAG", inf, "assorted"),
    ("data.straighten._LEAST_SKEW", 0, "curves"),
    ("data.straighten._GAIN_IN_COMPANY", 0, "exponential noise"),
    ("data.straighten._GAIN_ALONE", 0, "exponential noise"),
    ("discover.refined.penalties._ODDS", 0.3, "Gaussian"),
    ("discover.refined.penalties._SCARCE", 20, "no edges"),
    ("discover.refined.penalties._WEAK_RANGE", 0, "weak edges"),
    ("discover.refined.penalties._DISCOUNTED_PARENTS", 2, "weak edges"),
    ("discover.refined.penalties._COINCIDENCE", 0, "long tails, no edges"),
    ("discover.refined.penalties._JOINING", 0, "curves"),
    ("discover.refined.penalties._TERM_MARGIN", 0, "Gaussian"),
    ("discover.refined.terms._MOSTLY_PLAIN", 0, "yes_no"),
    ("discover.refined.terms._EVEN", inf, "spread"),
    ("discover.refined.curves._WIDESPREAD", inf, "curves, 400 rows"),
    ("discover.refined.curves._VISIBLE", 0, "counts, 30,000 rows"),
    ("discover.refined.curves._ESSENTIAL_SHARE", 0, "counts, 30,000 rows"),
    ("discover.refined.curves._DOMINANT", inf, "bowls"),
    ("discover.refined.products._ESSENTIAL_SHARE", 0, "spread"),
    ("discover.refined.products._VISIBLE", 0, "spread"),
    ("discover.refined.scoring._CHANCE", 0, "curves, 400 rows"),
    ("discover.refined.residuals._CHANCE", 0, "Gumbel noise, 300 rows"),
    ("discover.refined.penalties._MOST_LEAK", 0, "ratings, 30,000 rows"),
    ("discover.refined.leaks._LEAK", 0, "ratings"),
    ("discover.refined.leaks._CROSS_LEAK", 0, "ratings, 30,000 rows"),
    ("discover.refined.colliders._DOUBT", 0, "survey"),
    ("discover.refined.colliders._DENSE", inf, "survey"),
    ("discover.refined.colliders._FAINT", 0, "survey"),
    ("discover.refined.orient._SUFFICIENT", inf, "Gumbel noise"),
    ("discover.refined.orient._DECISIVE", 0, "products"),
    ("discover.refined.orient._MOST_HETEROSCEDASTICITY", inf, "spread"),
]


def constants(setup):
    rows, defaults = [], {}
    for name, value, label in setup.cases(_OFF):
        if label not in defaults:
            tables = [_TABLES[label](seed) for seed in setup.seeds(10)]
            by_nocurl(tables[0])
            defaults[label] = tables, record(by_nocurl, tables)
        tables, default = defaults[label]
        with patch(f"nocurl_core.{name}", value):
            rows.append([name, value, label, default, record(by_nocurl, tables)])
    header = ["constant", "off at", "tables", "with it", "without"]
    yield Table("As wrong pairs / right arrows / wrong arrows:", header, rows)
