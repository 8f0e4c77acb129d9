"""Which frequency bands drove a verdict."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from brinell.arrays import Floats
from brinell.model.features import Features
from brinell.units import plain

_REGIONS = 16
# So many bands are listed, of those with at least this share of the strongest one's evidence.
_MOST_BANDS, _LEAST_SHARE = 4, 0.25
_MOST_SAMPLES = 1 << 13


@dataclass(frozen=True)
class Band:
    """`share` is this band's part of all the evidence, from 0 to 1."""

    low_hz: float
    high_hz: float
    share: float


@dataclass(frozen=True, eq=False)
class Spectra:
    """A recording's power density beside that of class `typical_of`, moved to the same level."""

    freqs_hz: Floats
    measured_db: Floats
    typical_db: Floats
    typical_of: str


def regions(features: Features) -> Floats:
    """Return the edges of the bands that evidence is given in, as shares of the sample rate."""
    freqs = features.frequencies
    edges = np.interp(np.linspace(0, 1, _REGIONS + 1), np.linspace(0, 1, freqs.size), freqs)
    edges[0] = 0
    return np.asarray(edges)


def support(
    probabilities: Callable[[Floats], Floats],
    windows: Floats,
    label: int,
    *,
    features: Features,
    others: Floats,
) -> Floats:
    """Return how far the model's odds for `label` fall when each region is taken away.

    The region is replaced by noise with the log spectrum `others`, that of the other classes.
    This asks the model itself, whatever its method, and removes a band's modulation with its level.
    """
    size = features.window
    count = np.clip(_MOST_SAMPLES // size, 1, len(windows))
    spectra = np.fft.rfft(windows[np.linspace(0, len(windows) - 1, count).astype(int)])
    freqs = np.fft.rfftfreq(size)
    phases = np.exp(2j * np.pi * np.random.default_rng(0).random(spectra.shape))
    filler = phases * np.sqrt(size * np.exp(np.interp(freqs, features.frequencies, others)))
    # The last variant replaces nothing.
    replaced = np.digitize(freqs, regions(features)) == np.r_[1 : _REGIONS + 1, -1][:, None, None]
    variants = np.fft.irfft(np.where(replaced, filler.astype(spectra.dtype), spectra), size)
    logs = np.log(probabilities(variants.reshape(-1, size)) + 1e-37)
    odds = logs[:, label] - np.logaddexp.reduce(np.delete(logs, label, axis=1), axis=1)
    odds = odds.reshape(_REGIONS + 1, count).mean(axis=1)
    return np.asarray(odds[-1] - odds[:-1])


def departure(measured: Floats, typical: Floats, *, features: Features) -> Floats:
    """Return each region's squared difference between two log spectra."""
    squares = np.square(measured - typical)
    return np.histogram(features.frequencies, regions(features), weights=squares)[0]


def strongest(weights: Floats, edges_hz: Floats) -> tuple[Band, ...]:
    """Return the few regions that hold most of the positive `weights`, strongest first.

    >>> strongest(np.array([1.0, -2, 3]), np.array([0.0, 10, 20, 30]))[0]
    Band(low_hz=20.0, high_hz=30.0, share=0.75)
    """
    shares = np.maximum(weights, 0) / (np.maximum(weights, 0).sum() or 1)
    edges = edges_hz.round().tolist()
    return tuple(
        Band(edges[each], edges[each + 1], round(float(shares[each]), 3))
        for each in np.argsort(-shares)[:_MOST_BANDS]
        if shares[each] > _LEAST_SHARE * shares.max()
    )


def where(bands: tuple[Band, ...]) -> str:
    """Name the strongest band."""
    return f"{plain(bands[0].low_hz)} to {plain(bands[0].high_hz)} Hz" if bands else "no one band"
