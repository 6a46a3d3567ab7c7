"""The paper's problems: equal noise variances, in raw units."""

from benchmarks import datasets
from benchmarks.methods import baseline, dagma, ges, nocurl, notears
from benchmarks.report import Table, Target
from benchmarks.trials import (
    by_drawn_dag,
    comparison,
    errors_target,
    speed_target,
    total_errors,
    try_methods,
)

_SIZES = [
    (10, 3, "er", "gauss"),
    (30, 4, "er", "gauss"),
    (50, 4, "sf", "gumbel"),
    (100, 4, "er", "gauss"),
]
_GRAPHS = [(3, "er", "gauss"), (4, "er", "gauss"), (6, "er", "gauss"), (4, "sf", "gumbel")]


def _trials(setup, methods, d, degree, kind, noise):
    label, problems = datasets.linear(setup.seeds(), d, degree, kind, "paper", noise=noise)
    return label, try_methods(setup, label, methods, problems, by_drawn_dag)


def _as_published():
    return nocurl('method="paper", 1 thread', 1, method="paper")


def paper(setup):
    methods = [nocurl('noise="equal"', noise="equal"), _as_published()]
    methods += [baseline(), dagma().within(8)]
    trials_of = dict(_trials(setup, methods, *case) for case in setup.cases(_SIZES))
    yield from comparison("Equal noise variances", trials_of)

    label, (_, published, untuned, _) = list(trials_of.items())[-1]
    goal = f'method="paper", {label}'
    yield speed_target(f"{goal}: 100× untuned NoCurl", published, untuned, 100)
    yield errors_target(f"{goal}: at most a tenth more errors", published, untuned, 1.1)
    equal, _, untuned, rival = zip(*trials_of.values(), strict=True)
    ours, theirs = total_errors(equal, untuned)
    goal = 'noise="equal": a tenth of the errors of untuned NoCurl, in total'
    yield Target(goal, f"{ours} against {theirs}", ours <= theirs / 10)
    ours, theirs = total_errors(equal, rival)
    goal = 'noise="equal": fewer errors than DAGMA, in total'
    yield Target(goal, f"{ours} against {theirs}", ours < theirs)


def experiment(setup):
    trials_of = {}
    for d in setup.cases([10, 30, 50, 100]):
        for graph in _GRAPHS:
            methods = [_as_published(), ges().within(0.5, 3)]
            # One run of NOTEARS takes minutes on the larger and denser problems.
            if d <= 30 or graph == _GRAPHS[0]:
                methods.append(notears().within(2, 120))
            label, trials_of[label] = _trials(setup, methods, d, *graph)
    yield from comparison("The paper's experiment", trials_of)
    rows = [
        [label, speed_target("", ours, others[0], 10).measured]
        for label, (ours, _, *others) in trials_of.items()
        if others
    ]
    yield Table("Speed beside NOTEARS:", ["problem", "times as fast"], rows)
