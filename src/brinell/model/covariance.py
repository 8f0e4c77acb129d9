"""How far a window's features may lie from their template.

The covariance is what windows showed in training, plus what physics says another load will do.
"""

from typing import NamedTuple

import numpy as np

from brinell.arrays import Floats
from brinell.model.features import Features
from brinell.model.reference import NEAR_SPEEDS, Reference

# Standard deviations between conditions, in natural logarithms of power: 1 is 4.3 dB.
_SPECTRUM = {"band": 0.4, "region": 0.1, "all": 3.0}
_MODULATION = {"band": 0.3, "region": 0.6, "all": 1.0}
_IMPULSES = 0.15
# A region of the spectrum is this share of the sample rate, and of a modulation spectrum, a fifth.
_REGION_WIDTH, _MODULATION_REGIONS = 0.05, 5
# Covariances of distant bands are mostly chance, so only this share of them is believed.
_DISTANT_SPECTRUM, _DISTANT_ENVELOPE = 0.8, 0.3
# A band that holds a line is uncertain by this share of what slip would do to it.
_SLIP_SHARE = 0.5


class Whitening(NamedTuple):
    """For each noise level, a triangular matrix that gives these features unit covariance."""

    spectrum: Floats
    envelope: Floats


def whitening_for(reference: Reference, scatter: Floats | None = None) -> Whitening:
    """`scatter` is the windows' covariance at each noise level. Without it, features vary alone."""
    features = reference.features
    if scatter is None:
        scatter = reference.variances[:, None] * np.eye(features.size)
    spectra = [
        _spectrum_covariance(features, means, reference.means[0], each)
        for means, each in zip(reference.means, scatter, strict=True)
    ]
    part = features.envelope
    envelopes = [_envelope_covariance(features, each[part, part]) for each in scatter]
    factors = (np.linalg.cholesky(np.array(each)) for each in (spectra, envelopes))
    return Whitening(*(np.linalg.inv(factor).mT for factor in factors))


def _spectrum_covariance(
    features: Features, means: Floats, clean: Floats, scatter: Floats
) -> Floats:
    bands = features.spectrum
    # Only the machine's share of a band changes with load; added noise does not.
    share = np.exp(np.minimum(clean - means, 0))[:, bands]
    change = _change(features.frequencies / _REGION_WIDTH, _SPECTRUM | {"all": 0})
    slipped = (features.at_speeds(means, NEAR_SPEEDS) - means)[..., bands]
    return np.asarray(
        scatter[bands, bands] * np.interp(_neighbours(bands.stop), [0, 1], [_DISTANT_SPECTRUM, 1])
        + change * (share.T @ share / len(share))
        + _SPECTRUM["all"] ** 2
        + _SLIP_SHARE * np.diag(np.square(slipped).mean(axis=(0, 1)))
    )


def _envelope_covariance(features: Features, scatter: Floats) -> Floats:
    bands = features.repetitions.size
    size = features.modulation.stop - features.modulation.start
    carriers = size // bands
    kept, change = np.ones_like(scatter), _IMPULSES**2 * np.eye(len(scatter))
    kept[:size], kept[:, :size] = 0, 0
    kept[:size, :size] = np.tile(_neighbours(bands), (carriers, carriers))
    change[:size, :size] = np.kron(
        (1 + np.eye(carriers)) / 2,
        _change(np.arange(bands) * _MODULATION_REGIONS / bands, _MODULATION),
    )
    return np.asarray(scatter * np.interp(kept, [0, 1], [_DISTANT_ENVELOPE, 1]) + change)


def _change(places: Floats, deviations: dict[str, float]) -> Floats:
    """Return the covariance of bands that change alone, with others within 1, and all together."""
    nearness = np.exp(-np.abs(np.subtract.outer(places, places)))
    alone, region, together = (deviations[key] ** 2 for key in ("band", "region", "all"))
    return np.asarray(alone * np.eye(places.size) + region * nearness + together)


def _neighbours(size: int) -> Floats:
    """Return 1 for a band with itself, a half with the next, and 0 with any other."""
    return np.eye(size) + (np.eye(size, k=1) + np.eye(size, k=-1)) / 2
