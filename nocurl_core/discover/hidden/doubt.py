"""Reasons not to claim a hidden cause, though it improves the score."""

import numpy as np

from nocurl_core.data.dataset import Dataset
from nocurl_core.discover.hidden.joint import Joint, JointSearch
from nocurl_core.numerics.arrays import Bools


def is_doubtful(dataset: Dataset, search: JointSearch, joint: Joint) -> Bools:
    fitted, d = search.regress(joint), search.d
    is_loading = (fitted.parents >= d) & (fitted.children < d)
    information = np.zeros((joint.causes, d))
    information[fitted.parents[is_loading] - d, fitted.children[is_loading]] = (
        fitted.ratio[is_loading] - 1
    )
    best = information.max(axis=1)
    return np.asarray(best > 3 * (information.sum(axis=1) - best))
