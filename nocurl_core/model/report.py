"""Put what was learned into a result."""

from itertools import compress

import numpy as np

from nocurl_core.data.dataset import Dataset
from nocurl_core.discover.found import Found
from nocurl_core.discover.rules import Rules
from nocurl_core.graph.hodge import potential_of
from nocurl_core.model.edges import edges_of
from nocurl_core.model.fit import fit_model
from nocurl_core.model.hidden import hidden_causes
from nocurl_core.numerics.clock import Clock
from nocurl_core.spec.notes import Note
from nocurl_core.spec.params import Params
from nocurl_core.spec.result import ResultData
from nocurl_core.spec.versions import RESULT_VERSION
from nocurl_core.version import __version__


def report(
    dataset: Dataset, rules: Rules, found: Found, params: Params, notes: list[Note], clock: Clock
) -> ResultData:
    """`notes` are those of the earlier stages."""
    names, notes = dataset.names, list(notes)
    regression = found.weigh(found.moments)
    model, sample = fit_model(dataset, rules.columns, found, regression, params.method == "paper")
    potential = potential_of(len(names), regression.parents, regression.children)
    if clock.ran_out:
        message = (
            f"The time limit of {params.time_limit:g} s was reached; this is the best graph so far."
        )
        notes.append(Note(code="time_limit", message=message))
    elif not found.diagnostics["converged"]:
        notes.append(
            Note(code="not_converged", message="The optimiser stopped before it converged.")
        )
    if not len(regression.parents):
        bar = (
            "has a weight above the threshold"
            if params.method == "paper"
            else "stands out from noise"
        )
        notes.append(Note(code="no_edges", message=f"No edges were drawn: none {bar}."))
    levels = {v.name: list(v.levels) for v in rules.columns if v.levels is not None}
    scales = zip(names, model.profile.deviation.unpacked().tolist(), strict=True)
    is_single = (np.diff(found.basis.start)[: len(names)] == 1).tolist()
    result = ResultData(
        version=RESULT_VERSION,
        nodes=names,
        edges=[],
        hidden=hidden_causes(dataset, found),
        order=[names[node] for node in np.argsort(potential, kind="stable")],
        potential=dict(zip(names, potential.tolist(), strict=True)),
        columns=rules.columns,
        rows_used=dataset.rows,
        notes=notes,
        params=params.to_dict(),
        diagnostics=found.diagnostics
        | {
            "scales": dict(compress(scales, is_single)),
            "version": __version__,
        },
        context=dataset.context,
        levels=levels or None,
        model=model,
    )
    result.edges = edges_of(result, dataset, found, regression, rules.rule, sample)
    return result
