"""Describe the hidden causes in the data's own units."""

from itertools import count

import numpy as np

from nocurl_core.data.dataset import Dataset
from nocurl_core.discover.found import Found
from nocurl_core.spec.hidden import HiddenCause


def hidden_causes(dataset: Dataset, found: Found) -> list[HiddenCause]:
    """In the order of `found.hidden`."""
    basis, names, hidden = found.basis, dataset.names, found.hidden
    first = basis.start[: len(names)]
    is_single = np.diff(basis.start)[: len(names)] == 1
    units = basis.units * found.moments.deviation[first]
    labels = (label for number in count(1) if (label := f"hidden {number}") not in names)
    causes = []
    for loadings, ratio, is_pair in zip(hidden.loadings, hidden.ratio, hidden.is_pair, strict=True):
        children = np.argsort(-ratio.round(9), kind="stable")[
            : np.count_nonzero(ratio > 1)
        ].tolist()
        sizes, strengths = (loadings[first] * units).tolist(), np.sqrt(1 - 1 / ratio).tolist()
        cause = HiddenCause(
            name=next(labels),
            kind="pair" if is_pair else "widespread",
            columns=[names[node] for node in children],
            loadings={names[node]: sizes[node] if is_single[node] else None for node in children},
            strengths={names[node]: strengths[node] for node in children},
        )
        causes.append(cause)
    return causes
