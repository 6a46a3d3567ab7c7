"""From a table to its graph: read, describe, arrange, measure, search, fit, report."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from nocurl_core.data import remarks
from nocurl_core.data.context.arrange import arrange
from nocurl_core.data.context.wording import without_keys
from nocurl_core.data.dataset import Dataset
from nocurl_core.data.describe import Description, describe
from nocurl_core.data.rows import table_rows
from nocurl_core.discover.bootstrap import resample
from nocurl_core.discover.context.slow import without_slow_noise
from nocurl_core.discover.context.traits import with_traits
from nocurl_core.discover.counts.fit import search_counts, suits_counts
from nocurl_core.discover.found import search_published, search_refined
from nocurl_core.discover.rules import rules_for
from nocurl_core.errors import DataError, ParameterError
from nocurl_core.limits import Limits
from nocurl_core.model.check import check_graph
from nocurl_core.model.confidence import Part, with_confidence
from nocurl_core.model.edges import slope_resampler
from nocurl_core.model.report import report
from nocurl_core.numerics.blas import one_blas_thread
from nocurl_core.numerics.clock import READ, Clock, ProgressCallback
from nocurl_core.numerics.threads import using_threads
from nocurl_core.result import Result
from nocurl_core.spec.given import with_graph_file_read
from nocurl_core.spec.notes import Note, listing
from nocurl_core.spec.params import Params, parse_params
from nocurl_core.spec.result import ResultData
from nocurl_core.tables.reader import OnRead, open_table
from nocurl_core.tables.table import Table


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
    `threads` bounds the threads that large work is shared among, and never changes the result.
    Bad data raises `DataError` and bad parameters `ParameterError`; both are a `ValueError`.

    >>> rain, noise = np.random.default_rng(0).normal(size=(2, 500))
    >>> len(learn_dag(np.column_stack([rain, 2 * rain + noise])).edges)
    1
    """
    parsed = parse_params(with_graph_file_read(params))
    part = _learn(data, parsed, range(parsed.bootstrap), progress, threads, limits)
    return _answering(with_confidence([part]) if parsed.bootstrap else part.result)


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
    return _answering(with_confidence([Part.model_validate(part) for part in parts]))


def _answering(data: ResultData) -> Result:
    return Result.model_construct(**dict(data))


def warm_up() -> None:
    """Compile or load every kernel and the reader, so that the first real run is quick."""
    x = np.random.default_rng(0).exponential(size=(200, 4)).cumsum(axis=1)
    x[0, 0] = np.nan
    with TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        np.savetxt(path, x, delimiter=",", header="a,b,c,d", comments="")
        learn_dag(path)
    learn_dag(x, method="paper")
    # Each kind of hidden cause has kernels of its own.
    a, b, shared, *noise = np.random.default_rng(0).normal(size=(5, 2000))
    paired = np.column_stack([a, b, a + shared + noise[0], b + shared + noise[1]])
    learn_dag(paired)
    learn_dag(paired, hidden=1)
    # And so have many columns, curves, models that are not sound, and tables of categories.
    learn_dag(np.random.default_rng(0).normal(size=(100, 30)))
    learn_dag(np.column_stack([a, b, a * a + b + noise[0], a + noise[1] > 0]))
    learn_dag((paired > 0).astype(float))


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
    limits = limits or Limits()
    # Overflow and 0/0 arise only in columns that the survey then sets aside.
    with one_blas_thread(), using_threads(threads), np.errstate(all="ignore"):
        with clock.phase(READ, until=0.2):
            table, arranged = prepare(data, params, limits, clock)
            dataset = Dataset(arranged, clock.is_over_after_report)
            rules = rules_for(dataset, params, table.left_out)
            dataset, on_slow = without_slow_noise(dataset, rules, params, lambda _: clock.is_over())
            dataset, rule = with_traits(dataset, rules, params, lambda _: clock.is_over())
        if params.method == "paper":
            found = search_published(dataset, rule, params, clock)
        elif suits_counts(dataset, rule, rules.made, params):
            found = search_counts(dataset, rule, params, clock, rules.made)
        else:
            found = search_refined(dataset, rule, params, clock, rules.made)
        check = None if params.graph is None else check_graph(dataset, rule, params, clock)
        with clock.phase("fit", until=1.0):
            notes = without_keys(table.notes, dataset.context)
            notes += [*arranged.notes, *on_slow, *rules.notes]
            notes += dataset.background.notes(dataset.basis) if dataset.background else []
            notes += remarks.on_size(dataset.names, dataset.rows)
            result = report(dataset, rules, found, params, notes, clock)
            result.check = check
        drawn = []
        if resamples:
            slopes = slope_resampler(result, found)
            drawn = resample(dataset, found, slopes, params, resamples, threads, clock)
    result.diagnostics["seconds"] = clock.seconds
    return Part(result=result, resamples=drawn)


def prepare(data: Any, params: Params, limits: Limits, clock: Clock) -> tuple[Table, Description]:
    """Read, describe and arrange: the stages that a preview shares."""
    table, on_reading = _read(data, params, limits, clock.on_read)
    described = describe(table_rows(table, params), params)
    arranged = arrange(table, described, params, limits, clock)
    return table, arranged._replace(notes=[*on_reading, *described.notes, *arranged.notes])


def _read(data: Any, params: Params, limits: Limits, on_read: OnRead) -> tuple[Table, list[Note]]:
    labels = params.interventions.column if params.interventions else None
    open_as = partial(open_table, data, limits=limits, condition_column=labels, on_read=on_read)
    table = open_as(params)
    notes: list[Note] = []
    texts = [variable.name for variable in table.variables if variable.levels is not None]
    if params.method == "paper" and texts:
        numbers = [variable.name for variable in table.variables if variable.levels is None]
        message = f"Method 'paper' takes only numbers, so these are left out: {listing(texts)}."
        notes.append(Note(code="category_left_out", columns=texts, message=message))
        if len(numbers) < 2:
            raise ParameterError(f"{message} Fewer than two columns remain.")
        table = open_as(params.model_copy(update={"columns": numbers}))
    if not table.variables:
        reasons = " ".join(note.message for note in table.notes)
        raise DataError(f"A graph needs at least two columns, but none is usable. {reasons}")
    return table, notes
