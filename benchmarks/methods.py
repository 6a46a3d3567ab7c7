"""nocurl and its peers behind one interface. Each peer is imported only when it is asked for."""

import logging
import os
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from benchmarks.baseline import untuned_nocurl
from nocurl_core import Result, learn_dag

CORES = os.cpu_count()
# DAGMA draws progress bars, and has no switch for them.
os.environ["TQDM_DISABLE"] = "1"


class Method(NamedTuple):
    """`learn(problem, threads)` returns a Result, or a matrix with open edges set both ways.

    It runs with the fastest of `threads`. No new run starts once it has spent `budget` seconds
    on one kind of problem, and a run is stopped after `limit` seconds.
    """

    name: str
    learn: Callable[..., Result | np.ndarray]
    gives_dag: bool = True
    threads: tuple[int, ...] = (1, CORES)
    budget: float = np.inf
    limit: float = 600
    is_peer: bool = True

    def within(self, budget, limit=600):
        return self._replace(budget=budget, limit=limit)


def nocurl(name="nocurl", threads=CORES, **params):
    def learn(problem, threads):
        names = [f"x{column}" for column in problem.categories]
        options = params | {"categorical": names} if names else params
        return learn_dag(problem.rows, threads=threads, **options)

    return Method(name, learn, threads=(threads,), is_peer=False)


def nocurl_on_one_thread(**params):
    return nocurl("nocurl, 1 thread", 1, **params)


def baseline():
    # Its loop alternates between the thread pools of NumPy and SciPy, which slow each other.
    return Method("untuned NoCurl", lambda problem, _: untuned_nocurl(problem.rows), threads=(1,))


def flop(restarts):
    import flopsearch

    def learn(problem, _):
        return flopsearch.flop(problem.rows, 2.0, restarts=restarts)

    return Method(f"FLOP, {restarts or 'no'} restarts", learn, gives_dag=False, threads=(1,))


def boss(name="BOSS", score="BIC_from_cov", penalty=2):
    return _andrey(name, "boss", score_func=f"local_score_{score}", lambda_value=penalty)


def ges():
    return _andrey("GES", "ges", score_func="local_score_BIC_from_cov", lambda_value=2)


def pc():
    return _andrey("PC", "pc")


def direct_lingam():
    return _andrey("DirectLiNGAM", "direct_lingam")._replace(gives_dag=True)


def _andrey(name, function, **options):
    import andrey

    search, tail = getattr(andrey, function), 1

    def learn(problem, threads):
        declared = {"categorical": problem.categories} if problem.categories else {}
        # Left to choose, it imports PyTorch in the middle of a run to look for a GPU.
        with andrey.config(backend="numpy", num_workers=threads):
            return search(problem.rows, **options, **declared).structure.to_numpy() == tail

    return Method(name, learn, gives_dag=False)


def dagma():
    from dagma.linear import DagmaLinear

    def learn(problem, _):
        # It centres its input in place.
        return DagmaLinear("l2").fit(problem.rows.copy(), lambda1=0.02)

    return Method("DAGMA", learn, threads=(1,))


def notears():
    return _castle("NOTEARS", "Notears")


def notears_mlp():
    return _castle("NOTEARS-MLP", "NotearsNonlinear")


def _castle(name, model_class):
    # It logs every iteration, on the root logger.
    logging.disable(logging.INFO)
    import torch
    from castle import algorithms

    def learn(problem, threads):
        torch.set_num_threads(threads)
        torch.manual_seed(0)
        model = getattr(algorithms, model_class)()
        model.learn(problem.rows)
        return np.asarray(model.causal_matrix)

    return Method(name, learn, threads=(1,))
