"""The default classifier: the likeliest template, whatever the speed, the noise and the gain.

Each class is a mixture of Gaussians over the features: one for each of its templates, at each
noise level and shaft speed. Nothing is optimized, so no weight can latch on to a line that later
moves. This module is the only statement of it: the model file's graph is traced from here.
"""

from typing import NamedTuple

import numpy as np

from brinell.arrays import Floats
from brinell.model.covariance import Whitening
from brinell.model.reference import Reference
from brinell.model.tracing import affine, best_of_each_class, softmax, sum_of_squares

# Standard deviations between conditions: of the log level, of that for each unit of log speed,
# and of the log speed through slip alone.
_LEVEL, _LEVEL_BY_SPEED, _SLIP = 0.2, 2.0, 0.03
# The envelope repeats part of what the spectrum says, so it counts for less.
_SPECTRUM_WEIGHT, _ENVELOPE_WEIGHT, _LEVEL_WEIGHT = 1.0, 0.75, 3.0
# How much better, in log-likelihood, another speed or added noise must explain a window.
_FAR_SPEED_COST, _NOISE_COST = 8.0, 16.0
# The odds against a class grow as this power of how far it is behind, from this far on.
_TAIL_POWER, _TAIL_START = 5.0, 8.0
_OUTWEIGHS_ALL = 1e5
_LEVEL_DEGREES_OF_FREEDOM = 3


class _Gaussians(NamedTuple):
    """A row for each template at each noise level and speed. Templates change fastest."""

    rows: Floats
    biases: Floats
    levels: Floats
    level_precisions: Floats


class TemplateClassifier:
    def __init__(self, reference: Reference, whitening: Whitening) -> None:
        self._local = reference.select(reference.claim_radii > 0)
        self._mixture = mixture = reference.select(~reference.is_local)
        self._centre = mixture.means.mean(axis=(0, 1))
        features = reference.features
        self._blocks = (
            (features.spectrum, whitening.spectrum, _SPECTRUM_WEIGHT),
            (features.envelope, whitening.envelope, _ENVELOPE_WEIGHT),
        )
        variants = [self._gaussians(noise, *each) for noise, each in enumerate(mixture.variants())]
        self._all = _Gaussians(*map(np.concatenate, zip(*variants, strict=True)))
        self.classes = int(mixture.labels.max()) + 1

    def probabilities(self, features: Floats) -> Floats:
        """Return `(n, classes)` probabilities for the features of `n` windows."""
        labels, each = self._mixture.labels, self._shapes(features) - self._level_costs(features)
        by_template = each.reshape(-1, len(self._all.rows) // labels.size, labels.size)
        scores = best_of_each_class(by_template.max(axis=1), labels)
        if self._local.labels.size:
            scores = scores + self._claims(features)
        # No real signal is this Gaussian: heavy tails keep the probabilities from saturating.
        behind = scores.max(axis=1, keepdims=True) - scores
        probabilities: Floats = softmax(np.log(behind + _TAIL_START) * -_TAIL_POWER)
        return probabilities

    def _shapes(self, features: Floats) -> Floats:
        """Return each Gaussian's log density over the spectrum and the envelope.

        Its exponent, -|x W - m W|² / 2, is x W Wᵀ mᵀ - |x W|² / 2 - |m W|² / 2. That is linear in
        x and in |x W|², so one matrix product scores every template at every speed and noise level.
        """
        x = features - self._centre
        squares = [sum_of_squares(x[:, part] @ w).transpose() for part, w, _ in self._blocks]
        joined = np.concatenate([x, *squares], axis=1)
        densities: Floats = affine(joined, self._all.rows, self._all.biases)
        return densities

    def _level_costs(self, features: Floats) -> Floats:
        """The level has Student's tails, so that another sensor's gain cannot outvote the rest."""
        level = self._mixture.features.level
        change = features[:, level : level + 1] - self._all.levels
        costs: Floats = np.log(change * change * self._all.level_precisions + 1) * _LEVEL_WEIGHT
        return costs

    def _claims(self, features: Floats) -> Floats:
        """Return scores that outweigh all others, for windows within a local template's radius."""
        local = self._local
        change = features.reshape(-1, 1, local.features.size) - local.means[0]
        distances = (change * change / (local.variances[0] + 1e-9)).mean(axis=2)
        depths: Floats = np.maximum(1 - distances / local.claim_radii, 0)
        return depths @ (_OUTWEIGHS_ALL * np.eye(self.classes)[local.labels])

    def _gaussians(self, noise: int, ratios: Floats, means: Floats) -> _Gaussians:
        """Return those of one noise level, given its `(speed ratios, templates, features)`."""
        features, noises = self._mixture.features, len(self._mixture.means)
        log_ratios = np.log(ratios)[:, None]
        biases = -np.minimum(0.5 * (log_ratios / _SLIP) ** 2, _FAR_SPEED_COST)
        biases -= _NOISE_COST * (noise > 0)
        rows = np.zeros((*means.shape[:2], features.size + len(self._blocks) * noises))
        for number, (part, whitening, weight) in enumerate(self._blocks):
            white = (means - self._centre)[..., part] @ whitening[noise]
            rows[..., part] = weight * white @ whitening[noise].T
            rows[..., features.size + number * noises + noise] = -weight / 2
            height = np.log(whitening[noise].diagonal()).sum()
            biases = biases + weight * (height - np.square(white).sum(axis=2) / 2)
        # How fast the level grows with speed differs between machines.
        variance = self._mixture.variances[noise, features.level] + _LEVEL**2
        variance += np.square(_LEVEL_BY_SPEED * log_ratios)
        return _Gaussians(
            rows.reshape(-1, rows.shape[2]),
            biases.ravel(),
            means[..., features.level].ravel(),
            np.broadcast_to(1 / (_LEVEL_DEGREES_OF_FREEDOM * variance), biases.shape).ravel(),
        )
