"""The search and its score, against slow and plain ways to the same numbers."""

from functools import cache
from itertools import combinations

import numpy as np
import pytest

from nocurl_core import learn_dag
from nocurl_core.discover.descent import search as search_module
from nocurl_core.discover.descent.cholesky import new_scratch
from nocurl_core.discover.descent.problem import Graph, Penalties, Problem, Shapes
from nocurl_core.discover.descent.score import evaluate
from nocurl_core.discover.descent.search import descend
from nocurl_core.discover.refined.fit import KICKS
from nocurl_core.simulate import linear_problem

ROWS, PRICE = 300, 9.0


def problem_of(S, widths, owner):
    d = max(owner) + 1
    zeros = np.zeros(d)
    penalties = Penalties(
        PRICE * np.arange(50.0),
        zeros,
        np.zeros(1),
        np.ones(d),
        np.zeros((0, 0), np.float32),
        PRICE,
        PRICE,
    )
    return Problem(
        S=S[None].copy(),
        variance=S.diagonal()[None].copy(),
        group=np.zeros(d, np.int64),
        rows=np.full(d, float(ROWS)),
        precision=zeros,
        start=np.cumsum([0, *widths]),
        owner=np.array(owner),
        rule=np.zeros((d, d), np.uint8),
        penalties=penalties,
        shapes=Shapes(np.zeros((0, 0)), np.zeros((0, 0)), np.zeros(0)),
    )


def plain_score(problem, node, terms):
    def columns(some):
        return [c for term in some for c in range(*problem.start[term : term + 2])]

    def log_det(some):
        return np.linalg.slogdet(problem.S[0][np.ix_(columns(some), columns(some))])[1]

    k = len(columns(terms))
    price = PRICE * k * len(columns([node])) + PRICE * k * (k + 2) / (ROWS - 2 - k)
    return ROWS * (log_det([*terms, node]) - log_det(terms)) + price


def best_score(problem):
    """The optimum over all DAGs, by dynamic programming over sets of nodes."""

    @cache
    def best_family(node, others):
        subsets = (s for size in range(len(others) + 1) for s in combinations(others, size))
        return min(plain_score(problem, node, subset) for subset in subsets)

    @cache
    def best(nodes):
        rests = [(last, tuple(n for n in nodes if n != last)) for last in nodes]
        return min((best(rest) + best_family(last, rest) for last, rest in rests), default=0.0)

    return best(tuple(range(len(problem.rows))))


def linear(d, seed, degree=3):
    rows, _ = linear_problem(d, degree, seed, suite="standard", n=ROWS)
    return problem_of(np.corrcoef(rows.T), [1] * d, list(range(d)))


def searched(problem, kicks):
    nothing = np.zeros(0, np.int64)
    start = Graph.of(np.arange(len(problem.rows)), nothing, nothing)
    return descend(problem, start, kicks, [0], lambda _: False)


def test_the_descent_finds_the_optimum_of_exhaustive_search():
    """A local search has no guarantee; this one misses about one problem in a hundred, narrowly."""
    problems = [linear(4 + seed % 4, seed) for seed in range(100)]
    gaps = np.array([searched(problem, KICKS).score - best_score(problem) for problem in problems])
    assert np.count_nonzero(np.abs(gaps) > 1e-5) <= 2
    assert -1e-5 < gaps.min() <= gaps.max() < PRICE


@pytest.mark.parametrize("seed", range(30))
def test_every_change_of_one_term_is_priced_as_a_refit_would(seed):
    rng = np.random.default_rng(seed)
    widths, owner = [1, 2, 1, 3, 1, 2, 3], [0, 1, 2, 3, 4, 0, 2]
    mixing = np.eye(13) + rng.normal(size=(13, 13)) * (rng.random((13, 13)) < 0.3)
    problem = problem_of(np.corrcoef(mixing @ rng.normal(size=(13, ROWS))), widths, owner)
    node = int(rng.integers(5))
    free = [term for term in range(7) if owner[term] != node]
    terms = rng.permutation(free)[: rng.integers(4)].tolist()
    wanted, gains = np.empty(8, np.int32), np.empty(8, np.float32)

    score, _, removal, count = evaluate(
        problem, new_scratch(problem), node, np.array(terms, np.int32), wanted, gains
    )

    assert score == pytest.approx(plain_score(problem, node, terms))
    gain = {term: score - plain_score(problem, node, set(terms) ^ {term}) for term in free}
    helpful = [term for term in terms if gain[term] > 0]
    assert removal == max(helpful, key=gain.get, default=-1)
    expected = {} if helpful else {term: value for term, value in gain.items() if value > 0}
    found = dict(zip(wanted[:count].tolist(), gains[:count].tolist(), strict=True))
    assert found == pytest.approx(expected, rel=1e-5)


def test_a_search_that_outgrows_its_memory_keeps_a_true_score(monkeypatch):
    monkeypatch.setattr(search_module, "_MOST_FAMILIES", 256)
    problem = linear(30, 0, degree=6)
    search = searched(problem, 10)
    graph, place = search.graph, np.argsort(search.graph.order)
    assert (place[graph.terms] < place[graph.children]).all()
    total = sum(plain_score(problem, node, graph.terms_of(node)) for node in range(30))
    assert search.score == pytest.approx(total)
    assert search.score < searched(problem, 0).score


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("options", [{}, {"noise": "equal"}, {"model": "additive"}])
def test_more_effort_never_gives_a_worse_score(seed, options):
    rows, _ = linear_problem(20, 8, seed, suite="standard", n=150)
    results = [learn_dag(rows, effort=effort, **options) for effort in (0, 0.1, 1, 3)]
    scores = [result.diagnostics["score"] for result in results]
    assert (np.diff(scores) < 1e-4).all()
