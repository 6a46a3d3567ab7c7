"""Effects in simulated studies, beside the true adjustment and DoWhy; and what-if."""

import logging
import warnings
from time import process_time

import numpy as np

from benchmarks.report import Table, Target, duration
from nocurl_core import learn_dag
from nocurl_core.simulate.studies import STUDIES, TIERS, worlds

_WAYS = ("the result", "the rows")


def _by_nocurl(study, result, with_rows):
    """The error, the interval and the seconds."""
    start = process_time()
    data = study.frame if with_rows else None
    effect = result.effect("treatment", "outcome", contrast=study.contrast, data=data)
    return effect.effect - study.effect, *effect.interval, process_time() - start


def _true_width(study):
    """Of the robust interval of least squares on the true terms."""
    design = np.column_stack([study.terms, np.ones(len(study.terms))])
    outcome, solver = study.frame["outcome"].to_numpy(), np.linalg.pinv(design)
    pulls = np.append(study.steps, 0) @ solver * (outcome - design @ (solver @ outcome))
    return 2 * 1.96 * np.sqrt(pulls @ pulls * len(design) / (len(design) - design.shape[1]))


def _runs(setup, name, count):
    for seed in setup.seeds(count):
        study = STUDIES[name](seed)
        yield study, learn_dag(study.frame, knowledge=TIERS)


def effects(setup):
    rows, covered, widths = [], [], []
    for name in setup.cases(list(STUDIES)):
        holds, ratios = [], []
        for study, result in _runs(setup, name, 100):
            ends = np.array([_by_nocurl(study, result, way)[1:3] for way in (False, True)])
            holds.append((ends[:, 0] <= study.effect) & (study.effect <= ends[:, 1]))
            ratios.append((ends[:, 1] - ends[:, 0]) / _true_width(study))
        covered.append(np.mean(holds, axis=0))
        widths.append(np.mean(ratios, axis=0))
        cells = (f"{c:.0%} ({w:.2f})" for c, w in zip(covered[-1], widths[-1], strict=True))
        rows.append([name.replace("_", " "), *cells])
    yield Table(
        "How often the 95% interval holds the true effect, and its width over that of least "
        "squares on the true terms:",
        ["study", *(f"from {way}" for way in _WAYS)],
        rows,
    )
    for way, shares, ratios in zip(_WAYS, np.transpose(covered), np.transpose(widths), strict=True):
        measured = f"{shares.mean():.1%}; {shares.min():.0%} in the worst kind"
        yield Target(f"intervals from {way} cover in 92%", measured, shares.mean() >= 0.92)
        goal = f"intervals from {way} at most 1.3 times as wide"
        yield Target(goal, f"{ratios.max():.2f} at most", ratios.max() <= 1.3)


def _by_dowhy(study, is_timed):
    """It is given the true graph, and regresses on what that says to adjust for.

    By default it takes many seconds to find that among 30 confounders, so only a timed run does.
    """
    import networkx
    from dowhy import CausalModel

    pair, frame = ("treatment", "outcome"), study.frame.to_pandas()
    graph = networkx.DiGraph([pair, *((x, end) for x in study.confounders for end in pair)])
    start = process_time()
    model = CausalModel(frame[list(graph)], *pair, graph=graph)
    estimate = model.estimate_effect(
        model.identify_effect(proceed_when_unidentifiable=True, optimize_backdoor=not is_timed),
        method_name="backdoor.linear_regression",
        control_value=study.contrast[0],
        treatment_value=study.contrast[1],
        confidence_intervals=True,
    )
    return estimate.value - study.effect, process_time() - start


def dowhy(setup):
    logging.getLogger("dowhy").setLevel(logging.ERROR)
    rows, errors, seconds = [], [], []
    for name in setup.cases(list(STUDIES)):
        runs = []
        for study, result in _runs(setup, name, 20):
            ours = [_by_nocurl(study, result, way)[::3] for way in (False, True)]
            with warnings.catch_warnings(action="ignore"):
                runs.append([*ours, _by_dowhy(study, is_timed=len(runs) == 1 and not setup.quick)])
        errors.append(np.sqrt(np.mean(np.square(runs)[:, :, 0], axis=0)))
        seconds.append(np.array(runs)[1, :, 1])
        cells = (f"{e:.3f} ({duration(s)})" for e, s in zip(errors[-1], seconds[-1], strict=True))
        rows.append([name.replace("_", " "), *cells])
    header = ["study", *(f"from {way}" for way in _WAYS), "DoWhy"]
    yield Table("The root mean square error of an effect, and the time of one run:", header, rows)
    error, speed = np.mean(errors, axis=0), np.exp(np.mean(np.log(seconds), axis=0))
    for at, way in enumerate(_WAYS):
        measured, ratio = f"{error[at]:.3f} against {error[2]:.3f}", speed[2] / speed[at]
        yield Target(f"error from {way} no larger than DoWhy's", measured, error[at] <= error[2])
        yield Target(f"20 times DoWhy's speed from {way}", f"{ratio:.1f} times", ratio >= 20)


def _in_order(frame):
    return learn_dag(frame, knowledge={"tiers": [[name] for name in frame.columns]})


def _misses(seed, mixed):
    """For each column that follows, the root mean square error in its standard deviations."""
    seen, changes, unseen = worlds(seed, mixed)
    found = _in_order(seen).what_if(seen, changes)
    moved = [name for name in seen.columns if not seen[name].equals(unseen[name])]
    return [
        ((found[name] - unseen[name]) ** 2).mean() ** 0.5 / seen[name].std()
        for name in moved
        if name not in changes
    ]


def what_if(setup):
    misses = {
        name: np.concatenate([_misses(seed, mixed) for seed in setup.seeds()])
        for name, mixed in (("curved", False), ("mixed", True))
    }
    yield Table(
        "How far each column that follows is from its true counterfactual, in standard deviations:",
        ["problem", "mean", "median", "worst"],
        [[k, *(f"{f(v):.2f}" for f in (np.mean, np.median, max))] for k, v in misses.items()],
    )
    for name, each in misses.items():
        yield Target(f"what-if within 0.15 on {name}", f"{each.mean():.2f}", each.mean() <= 0.15)

    seen, changes, _ = worlds(setup.seeds()[0], mixed=True)
    result, seconds = _in_order(seen), []
    for count in (10_000, 100_000) if setup.quick else (100_000, 1_000_000):
        rows = seen.sample(count, with_replacement=True, seed=0)
        start = process_time()
        result.what_if(rows, changes)
        seconds.append(process_time() - start)
    measured = f"{duration(seconds[1])} for {count:,} rows, {seconds[1] / seconds[0]:.1f} times"
    yield Target(
        "ten times the rows in under 15 times as long", measured, seconds[1] < 15 * seconds[0]
    )
