"""The problems: simulated ones by their names, and public ones from the folder `--data`."""

import numpy as np
import polars as pl

from benchmarks.trials import Problem
from nocurl_core.simulate import linear_problem, sample_network


def linear(seeds, d, degree, kind="er", suite="standard", **options):
    """A label, and a problem for each seed."""
    noise = f", {options['noise']} noise" if options.get("noise", "gauss") != "gauss" else ""
    return f"{d} variables, {kind.upper()} {degree}{noise}", [
        Problem(*linear_problem(d, degree, seed, suite=suite, kind=kind, **options))
        for seed in seeds
    ]


def measured(folder):
    """A table with a known graph, from data.csv and truth.csv (source, target)."""
    table = pl.read_csv(folder / "data.csv", infer_schema_length=None)
    table = table.drop("condition", strict=False)
    return Problem(table.to_numpy().astype(float), _matrix(folder / "truth.csv", table.columns))


def network(folder, seeds):
    """1000 rows for each seed, from nodes.csv (name, variance) and edges.csv (with a weight)."""
    nodes = pl.read_csv(folder / "nodes.csv")
    weights = _matrix(folder / "edges.csv", nodes["name"].to_list())
    variances = nodes["variance"].to_numpy()
    return [
        standardised(Problem(sample_network(weights, variances, 1000, seed), weights != 0))
        for seed in seeds
    ]


def standardised(problem):
    rows = np.ascontiguousarray(problem.rows)
    return problem._replace(rows=(rows - rows.mean(axis=0)) / rows.std(axis=0))


def _matrix(path, names):
    matrix = np.zeros((len(names), len(names)))
    for edge in pl.read_csv(path).iter_rows(named=True):
        matrix[names.index(edge["source"]), names.index(edge["target"])] = edge.get("weight", 1)
    return matrix
