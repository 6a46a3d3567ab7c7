"""The search and its score, against slow and plain ways to the same numbers."""

from functools import cache
from itertools import combinations, count

import numpy as np
import pytest

from nocurl_core import learn_dag
from nocurl_core.discover.descent import search as search_module
from nocurl_core.discover.descent.problem import (
    FORBIDDEN,
    REQUIRED,
    Graph,
    Penalties,
    Problem,
    Shapes,
)
from nocurl_core.discover.descent.regression import regress
from nocurl_core.discover.descent.score import gaussian_scorer
from nocurl_core.discover.descent.search import descend
from nocurl_core.discover.refined.fit import PERSISTENCE
from nocurl_core.simulate import linear_problem
from tests.discover.scorers import answer

ROWS, PRICE = 300, 9.0


def problem_of(S, widths, owner, partner=None, joining=0.0):
    d = max(owner) + 1
    zeros = np.zeros(d)
    penalties = Penalties(
        PRICE * np.arange(50.0),
        np.full(d, joining / 2),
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
        partner=np.array(partner or owner),
        rule=np.zeros((d, d), np.uint8),
        penalties=penalties,
        shapes=Shapes(np.zeros((0, 0)), np.zeros((0, 0)), np.zeros(0)),
    )


def parents_of(problem, terms):
    return {int(nodes[term]) for term in terms for nodes in (problem.owner, problem.partner)}


def plain_score(problem, node, terms):
    def columns(some):
        return [c for term in some for c in range(*problem.start[term : term + 2])]

    def log_det(some):
        return np.linalg.slogdet(problem.S[0][np.ix_(columns(some), columns(some))])[1]

    k = len(columns(terms))
    price = PRICE * k * len(columns([node])) + PRICE * k * (k + 2) / (ROWS - 2 - k)
    price += 2 * problem.penalties.end[0] * len(parents_of(problem, terms))
    return ROWS * (log_det([*terms, node]) - log_det(terms)) + price


def best_score(problem):
    """The optimum over all DAGs, by dynamic programming over sets of nodes."""

    @cache
    def best_family(node, others):
        terms = [t for t in range(len(problem.owner)) if parents_of(problem, [t]) <= set(others)]
        subsets = (s for size in range(len(terms) + 1) for s in combinations(terms, size))
        return min(plain_score(problem, node, subset) for subset in subsets)

    @cache
    def best(nodes):
        rests = [(last, tuple(n for n in nodes if n != last)) for last in nodes]
        return min((best(rest) + best_family(last, rest) for last, rest in rests), default=0.0)

    return best(tuple(range(len(problem.rows))))


def linear(d, seed, degree=3):
    rows, _ = linear_problem(d, degree, seed, suite="standard", n=ROWS)
    return problem_of(np.corrcoef(rows.T), [1] * d, list(range(d)))


def searched(problem, persistence, should_stop=lambda _: False, scorer=None):
    nothing = np.zeros(0, np.int64)
    start = Graph.of(np.arange(len(problem.rows)), nothing, nothing)
    return descend(scorer or problem, start, persistence, [0], should_stop)


def test_the_descent_finds_the_optimum_of_exhaustive_search():
    """A local search has no guarantee; this one misses about one problem in a hundred, narrowly."""
    problems = [linear(4 + seed % 4, seed) for seed in range(100)]
    gaps = np.array(
        [searched(problem, PERSISTENCE).score - best_score(problem) for problem in problems]
    )
    assert np.count_nonzero(np.abs(gaps) > 1e-5) <= 2
    assert -1e-5 < gaps.min() <= gaps.max() < PRICE


@pytest.mark.parametrize("seed", range(30))
def test_every_change_of_one_term_is_priced_as_a_refit_would(seed):
    rng = np.random.default_rng(seed)
    widths, owner, partner = [1, 2, 1, 3, 1, 2, 3], [0, 1, 2, 3, 4, 0, 2], [0, 1, 2, 3, 4, 0, 4]
    mixing = np.eye(13) + rng.normal(size=(13, 13)) * (rng.random((13, 13)) < 0.3)
    problem = problem_of(
        np.corrcoef(mixing @ rng.normal(size=(13, ROWS))), widths, owner, partner, 3.0
    )
    node = int(rng.integers(5))
    free = [term for term in range(7) if node not in parents_of(problem, [term])]
    terms = rng.permutation(free)[: rng.integers(4)].tolist()
    offered = None if seed % 2 else rng.permutation(5)[:3]

    score, removal, found = answer(gaussian_scorer(problem), node, terms, offered)

    assert score == pytest.approx(plain_score(problem, node, terms))
    gain = {term: score - plain_score(problem, node, set(terms) ^ {term}) for term in free}
    helpful = [term for term in terms if gain[term] > 0]
    assert removal == max(helpful, key=gain.get, default=-1)
    expected = {} if helpful else {term: value for term, value in gain.items() if value > 0}
    expected = {t: v for t, v in expected.items() if offered is None or owner[t] in offered}
    assert found == pytest.approx(expected, rel=1e-5)


def with_products(seed):
    """Five nodes, of which the last two follow a product each, and a third product of no use."""
    rng = np.random.default_rng(seed)
    x, pairs = rng.normal(size=(5, ROWS)), [[last, rng.integers(last)] for last in (2, 3, 4)]
    for node in range(1, 5):
        x[node] += (rng.uniform(0.4, 0.8, node) * (rng.random(node) < 0.4)) @ x[:node]
        x[node] += 0.6 * x[pairs[node - 3]].prod(axis=0) * (node >= 3)
    x, pairs = x[shuffled := rng.permutation(5)], np.argsort(shuffled)[np.array(pairs)]
    S = np.corrcoef([*x, *x[pairs].prod(axis=1)])
    return problem_of(S, [1] * 8, [*range(5), *pairs[:, 0]], [*range(5), *pairs[:, 1]], 3.0)


def test_products_reach_the_optimum_of_exhaustive_search():
    gaps = []
    for problem in map(with_products, range(40)):
        graph, score, _ = searched(problem, PERSISTENCE)
        parents, children = graph.pairs(problem.owner, problem.partner)
        assert (np.argsort(graph.order)[parents] < np.argsort(graph.order)[children]).all()
        gaps.append(score - best_score(problem))
    assert min(gaps) > -1e-5
    assert np.count_nonzero(np.array(gaps) > 1e-5) <= 2


def test_a_product_needs_both_of_its_parents_allowed():
    problem = with_products(0)
    graph = searched(problem, PERSISTENCE).graph
    at = np.argmax(graph.terms >= 5)
    child, partner = graph.children[at], problem.partner[graph.terms[at]]
    problem.rule[child, partner] = FORBIDDEN
    assert partner not in parents_of(problem, searched(problem, PERSISTENCE).graph.terms_of(child))


def test_each_edge_of_a_product_is_worth_all_that_involves_its_parent():
    S = np.corrcoef(np.random.default_rng(0).normal(size=(6, 6)) @ np.eye(6, 9) + np.eye(6, 9, 3))
    p = problem_of(S, [1] * 6, [0, 1, 2, 3, 0, 0], [0, 1, 2, 3, 1, 2])
    graph = Graph.of(np.arange(4), np.array([5, 1, 4]), np.array([3, 3, 3]))
    fitted = regress(p.S, p.group, p.start, p.owner, p.partner, graph)

    def residual(*columns):
        return 1 / np.linalg.inv(S[np.ix_([3, *columns], [3, *columns])])[0, 0]

    assert fitted.parents.tolist() == [0, 1, 2]
    assert (fitted.begin.tolist(), fitted.columns.tolist()) == ([0, 2, 3, 3], [4, 5, 1])
    expected = np.array([residual(1), residual(5), residual(1, 4)]) / residual(1, 4, 5)
    assert fitted.ratio == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("start", [[], [0, 1, 2]])
def test_an_exact_formula_is_a_sound_family_and_a_sound_parent(seed, start):
    a, b, noise, more = np.random.default_rng(seed).normal(size=(4, ROWS))
    S = np.corrcoef([a, b, a + b, a + b + noise, a - b + more])
    problem = problem_of(S, [1] * 5, [*range(5)])
    problem.rule[2] = REQUIRED, REQUIRED, FORBIDDEN, FORBIDDEN, FORBIDDEN
    first = Graph.of(np.arange(5), np.array([0, 1, *start]), np.array([2, 2] + [4] * len(start)))
    graph, score, _ = descend(problem, first, PERSISTENCE, [0], lambda _: False)
    assert np.isfinite(score)
    assert set(graph.terms_of(2)) == {0, 1}
    assert not any({0, 1, 2} <= set(graph.terms_of(node)) for node in range(5))
    assert len(graph.terms) <= 6


@pytest.mark.parametrize("seed", range(5))
def test_pauses_do_not_change_the_result(seed, monkeypatch):
    problem = linear(30, seed, degree=6)
    straight = searched(problem, 2)
    monkeypatch.setattr(search_module, "_WORK_BETWEEN_REPORTS", 50_000)
    paused = searched(problem, 2)
    assert all(map(np.array_equal, straight.graph, paused.graph))


@pytest.mark.parametrize("pauses", [0, 3, 30, 300])
def test_a_search_that_is_stopped_anywhere_leaves_a_true_score(pauses, monkeypatch):
    monkeypatch.setattr(search_module, "_WORK_BETWEEN_REPORTS", 50_000)
    problem, asked = linear(30, 0, degree=6), count()
    graph, score, converged = searched(problem, 10, lambda _: next(asked) >= pauses)
    place = np.argsort(graph.order)
    assert not converged
    assert (place[graph.terms] < place[graph.children]).all()
    assert score == pytest.approx(
        sum(plain_score(problem, n, graph.terms_of(n)) for n in range(30))
    )


@pytest.mark.parametrize("seed", range(5))
def test_a_wide_search_ends_where_no_change_of_one_term_helps(seed):
    problem = linear(60, seed)
    graph = searched(problem, 1, scorer=gaussian_scorer(problem)._replace(is_wide=True)).graph
    for place, node in enumerate(graph.order):
        terms = set(graph.terms_of(node))
        changed = [plain_score(problem, node, terms ^ {other}) for other in graph.order[:place]]
        assert plain_score(problem, node, terms) < min(changed, default=np.inf)


@pytest.mark.parametrize("bad", [-1.0, -1e200, np.nan, np.inf])
def test_a_search_ends_on_a_matrix_that_is_no_covariance(bad):
    problem = linear(12, 0, degree=5)
    problem.S[0, 3, 3] = problem.variance[0, 3] = problem.S[0, 5, 7] = problem.S[0, 7, 5] = bad
    graph, _, converged = searched(problem, 2)
    place = np.argsort(graph.order)
    assert converged
    assert (place[graph.terms] < place[graph.children]).all()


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
