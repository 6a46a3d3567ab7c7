"""From a table to its graph: read, learn, describe."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from nocurl_core.blas import one_blas_thread
from nocurl_core.bootstrap import Part, resample, with_confidence
from nocurl_core.clock import Clock
from nocurl_core.descent.problem import Rule
from nocurl_core.edges import EdgeWriter
from nocurl_core.errors import DataError, ParameterError
from nocurl_core.fitted import Fitted, fit_published, fit_refined
from nocurl_core.hodge import potential_of
from nocurl_core.limits import Limits
from nocurl_core.moments import remarks
from nocurl_core.moments.dataset import Dataset
from nocurl_core.moments.lags import with_lags
from nocurl_core.moments.rows import table_rows
from nocurl_core.notes import Note, listing
from nocurl_core.params import Params, parse_params
from nocurl_core.progress import ProgressCallback
from nocurl_core.result import Result
from nocurl_core.rules import apply_rules
from nocurl_core.tables.reader import open_table
from nocurl_core.version import __version__


def learn_dag(
    data: Any,
    *,
    progress: ProgressCallback | None = None,
    threads: int | None = None,
    limits: Limits | None = None,
    **params: Any,
) -> Result:
    """Learn a causal graph over the columns of a table.

    `data` is an array of shape (rows, columns), a dataframe or a path, and is never changed.
    `params` are the fields of `Params`. `progress` is called with a `Progress` now and then.
    `threads` bounds the threads of a bootstrap, and never changes the result.
    Bad data raises `DataError` and bad parameters `ParameterError`; both are a `ValueError`.

    >>> rain, noise = np.random.default_rng(0).normal(size=(2, 500))
    >>> len(learn_dag(np.column_stack([rain, 2 * rain + noise])).edges)
    1
    """
    parsed = parse_params(params)
    part = _learn(data, parsed, range(parsed.bootstrap), progress, threads, limits)
    return with_confidence([part]) if parsed.bootstrap else part.result


def learn_part(
    data: Any,
    resamples: range,
    *,
    progress: ProgressCallback | None = None,
    threads: int | None = None,
    limits: Limits | None = None,
    **params: Any,
) -> dict[str, Any]:
    """One machine's share of a bootstrap, as JSON data for `join_parts`."""
    part = _learn(data, parse_params(params), resamples, progress, threads, limits)
    return part.model_dump(mode="json")


def join_parts(parts: list[dict[str, Any]]) -> Result:
    """What `learn_dag` returns, from parts that cover its resamples in order."""
    return with_confidence([Part.model_validate(part) for part in parts])


def warm_up() -> None:
    """Compile or load every kernel and the reader, so that the first real run is quick."""
    x = np.random.default_rng(0).exponential(size=(200, 4)).cumsum(axis=1)
    x[0, 0] = np.nan
    with TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        np.savetxt(path, x, delimiter=",", header="a,b,c,d", comments="")
        learn_dag(path)
    learn_dag(x, method="paper")


def _learn(
    data: Any,
    params: Params,
    resamples: range,
    progress: ProgressCallback | None,
    threads: int | None,
    limits: Limits | None,
) -> Part:
    if threads is not None and threads < 1:
        raise ParameterError("threads must be at least 1.")
    clock = Clock(progress, params.time_limit, fit_share=1 / (1 + len(resamples) / 3))
    # Overflow and 0/0 arise only in columns that the survey then sets aside.
    with one_blas_thread(), np.errstate(all="ignore"):
        with clock.phase("read", until=0.2):
            dataset, left_out = _read(data, params, limits or Limits(), clock)
            rule = apply_rules(dataset, params, left_out)
        method = fit_published if params.method == "paper" else fit_refined
        fitted = method(dataset, rule, params, clock)
        with clock.phase("fit", until=1.0):
            result = _describe(dataset, rule, fitted, params, clock)
        found = []
        if resamples:
            with clock.phase("bootstrap") as should_stop:
                found = resample(dataset, fitted, params, resamples, threads, should_stop)
    result.diagnostics["seconds"] = clock.seconds
    return Part(result=result, resamples=found)


def _read(data: Any, params: Params, limits: Limits, clock: Clock) -> tuple[Dataset, list[str]]:
    labels = params.interventions.column if params.interventions else None
    open_as = partial(
        open_table, data, limits=limits, condition_column=labels, want_times=params.lags > 0
    )
    table = open_as(params)
    notes: list[Note] = []
    is_published = params.method == "paper"
    if is_published and (texts := [v.name for v in table.variables if v.levels is not None]):
        numbers = [variable.name for variable in table.variables if variable.levels is None]
        message = f"Method 'paper' takes only numbers, so these are left out: {listing(texts)}."
        notes.append(Note(code="category_left_out", columns=texts, message=message))
        if len(numbers) < 2:
            raise ParameterError(f"{message} Fewer than two columns remain.")
        table = open_as(params.model_copy(update={"columns": numbers}))
    if not table.variables:
        reasons = " ".join(note.message for note in table.notes)
        raise DataError(f"A graph needs at least two columns, but none is usable. {reasons}")
    rows = table_rows(table, params.interventions)
    if params.lags:
        rows, lag_notes = with_lags(table, rows, params.lags, limits.max_columns)
        notes += lag_notes
    dataset = Dataset(rows, len(table.variables), clock.is_over, keep_wild_cells=is_published)
    on_rows = remarks.on_rows(dataset.names, dataset.sample, dataset.rows, params.lags)
    dataset.notes = [*table.notes, *notes, *dataset.notes, *on_rows]
    return dataset, table.left_out


def _describe(dataset: Dataset, rule: Rule, fitted: Fitted, params: Params, clock: Clock) -> Result:
    names, notes = dataset.names, dataset.notes
    regression = fitted.weigh(fitted.moments)
    edges = EdgeWriter(dataset, fitted).edges(regression, rule)
    potential = potential_of(len(names), regression.parents, regression.children)
    if clock.ran_out:
        message = (
            f"The time limit of {params.time_limit:g} s was reached; this is the best graph so far."
        )
        notes.append(Note(code="time_limit", message=message))
    elif not fitted.diagnostics["converged"]:
        notes.append(
            Note(code="not_converged", message="The optimiser stopped before it converged.")
        )
    if not edges:
        bar = (
            "has a weight above the threshold"
            if params.method == "paper"
            else "stands out from noise"
        )
        notes.append(Note(code="no_edges", message=f"No edges were drawn: none {bar}."))
    levels = {v.name: list(v.levels) for v in dataset.basis.variables if v.levels is not None}
    scales = zip(names, np.where(dataset.basis.is_idle, 0, dataset.scales).tolist(), strict=True)
    return Result(
        nodes=names,
        edges=edges,
        order=[names[node] for node in np.argsort(potential, kind="stable")],
        potential=dict(zip(names, potential.tolist(), strict=True)),
        rows_used=dataset.rows,
        notes=notes,
        params=params.to_dict(),
        diagnostics=fitted.diagnostics
        | {
            "scales": {name: scale for name, scale in scales if len(levels.get(name, ())) <= 2},
            "version": __version__,
        },
        levels=levels or None,
    )
