"""A dataset with the widespread causes taken out, so that later stages need not know of them."""

from collections.abc import Sequence

import numpy as np

from nocurl_core.data.basis import Basis
from nocurl_core.data.covariance import Weighting
from nocurl_core.data.dataset import Dataset, Moments
from nocurl_core.discover.hidden.posterior import Posterior
from nocurl_core.numerics.arrays import Floats


def moments_given(posterior: Posterior, moments: Moments) -> Moments:
    """The partial covariances, standardised again."""
    if not len(posterior.weights):
        return moments
    S = posterior.removed_from(moments.S)
    shrink = np.sqrt(S[0].diagonal())
    S /= shrink
    S /= shrink[:, None]
    return moments._replace(S=S, deviation=moments.deviation * shrink)


class GivenCauses(Dataset):
    """Its features and moments are what the causes leave unexplained of those of `dataset`."""

    def __init__(self, dataset: Dataset, posterior: Posterior) -> None:
        self._guesses = posterior.weights @ dataset.z_scores
        vars(self).update(vars(dataset))
        del self.z_scores
        self._dataset, self._posterior = dataset, posterior
        self._measured = {dataset.basis: dataset.moments}
        self._features: dict[Basis, Floats] = {}
        self.moments = self.measure(self.basis)

    def measured(self, basis: Basis) -> Moments:
        """The moments with the causes left in. Those of the last basis are kept."""
        if basis not in self._measured:
            self._measured = {basis: self._dataset.measure(basis)}
        return self._measured[basis]

    def measure(self, basis: Basis) -> Moments:
        return moments_given(self._posterior, self.measured(basis))

    def remeasure(self, basis: Basis, resamples: Sequence[Weighting]) -> list[Moments]:
        measured = self._dataset.remeasure(basis, resamples)
        return [moments_given(self._posterior, moments) for moments in measured]

    def features(self, basis: Basis) -> Floats:
        if basis not in self._features:
            features, guesses = self._dataset.features(basis), self._guesses
            centred = np.nan_to_num(features - np.nanmean(features, axis=1, keepdims=True))
            own = guesses @ guesses.T + guesses.shape[1] * self._posterior.spread
            slopes = np.linalg.solve(own, guesses @ centred.T)
            self._features = {basis: features - slopes.T @ guesses}
        return self._features[basis]
