"""Tables whose columns are all categories."""

from benchmarks import datasets
from benchmarks.methods import boss, nocurl
from benchmarks.report import Target
from benchmarks.trials import Problem, comparison, try_methods
from nocurl_core.simulate.categories import category_problem

_MECHANISMS = {"tables": "random tables", "any_cause": "noisy or", "additive": "logistic"}
_NETWORKS = ("alarm", "child", "insurance", "win95pts")
# The sum, over those four, of the errors of the best peer on each.
_BEST_PEERS = 59


def _bdeu():
    """It takes every column as a category, and refuses to be told so."""
    peer = boss("BOSS, BDeu", "BDeu")
    return peer._replace(learn=lambda problem, n: peer.learn(problem._replace(categories=()), n))


def categories(setup):
    cases = {
        f"20 columns, {label}": [
            Problem(*category_problem(20, 4, seed, mechanism), range(20))
            for seed in setup.seeds(10)
        ]
        for mechanism, label in setup.cases(list(_MECHANISMS.items()))
    }
    for name in _NETWORKS if setup.data else ():
        network = datasets.measured(setup.data / f"bn_{name}")
        cases[name] = [network._replace(categories=range(len(network.truth)))]
    cases = {
        label: [each._replace(rows=each.rows.astype(float)) for each in problems]
        for label, problems in cases.items()
    }
    methods = [nocurl(), nocurl('model="linear"', model="linear", hidden=0), _bdeu().within(3, 10)]
    trials_of = {label: try_methods(setup, label, methods, cases[label]) for label in cases}
    yield from comparison("Tables of categories", trials_of)
    if setup.data:
        total = sum(trials_of[name][0].errors for name in _NETWORKS)
        goal = f"Four expert networks: at most {_BEST_PEERS} errors in all"
        yield Target(goal, f"{total:.0f}", total <= _BEST_PEERS)
