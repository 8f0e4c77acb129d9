"""Demodulate a whitened spectrum in a bank of bands."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from brinell.arrays import Bools, Complexes, Floats
from brinell.signal.fourier import envelope_of, fast_length_from, rfft
from brinell.signal.spectrum import TINY, energy_of, taper

Octaves = tuple[tuple[int, Sequence[int]], ...]
_MOST_OCTAVES = 7


@dataclass(frozen=True, eq=False)
class Bank:
    """Half-overlapping bands that widen with frequency, and unions of their neighbours.

    `octaves` holds each width with the first bins of its bands. `weights` has a row for each band
    and union, and a column for each band. `edges` holds the first and last bin of each row.
    """

    octaves: Octaves
    weights: Floats
    edges: Floats


@lru_cache(maxsize=64)
def design_bank(bins: int, narrowest: int) -> Bank:
    """Cover a spectrum with bands about a third as wide as their frequency, or `narrowest`."""
    halves = [bins // min(max(2 * bins // narrowest, 2), 8)]
    while halves[0] >= narrowest and len(halves) < _MOST_OCTAVES:
        halves.insert(0, halves[0] // 2)
    octaves = tuple(
        (2 * half, range(3 * half if octave else 0, min(6 * half, bins - 2 * half) + 1, half))
        for octave, half in enumerate(halves)
    )
    bands = np.array([(start, start + width) for width, starts in octaves for start in starts])
    count = len(bands)
    runs = {
        (max(stop - size, 0), stop)
        for size, step in ((1, 1), (3, 2), (7, 4), (count, count))
        for stop in range(count, min(size, count) - step, -step)
    }
    weights = np.zeros((len(runs), count), np.float32)
    edges = np.empty((len(runs), 2))
    for row, (first, stop) in enumerate(sorted(runs)):
        widths = np.diff(bands[first:stop])[:, 0]
        weights[row, first:stop] = widths / widths.sum()
        edges[row] = bands[first, 0], bands[stop - 1, 1]
    return Bank(octaves, weights, edges)


def envelope_spectra(spectra: Complexes, octaves: Octaves, bins: int) -> Complexes:
    """Return the first `bins` Fourier coefficients of each band's envelope.

    `spectra` is (blocks, frequencies), complex, with noise of unit power. The result is
    (blocks, bands, bins), as fractions of the mean envelope.
    """
    parts = []
    for width, starts in octaves:
        length = fast_length_from(max(width + bins, 2 * bins))
        bands = np.zeros((len(spectra), len(starts), length), np.complex64)
        for band, start in enumerate(starts):
            bands[:, band, :width] = spectra[:, start : start + width]
        part = rfft(envelope_of(bands), bins=bins)
        # A band with nothing in it must stay quiet, and not be scaled up.
        means = np.maximum(part[..., :1].real, 0.4 * width**0.5)
        parts.append(part * (1 / means).astype(np.complex64))
    return np.concatenate(parts, axis=1)


def unwhitened_envelopes(spectra: Complexes, is_noise: Bools, bins: int) -> Complexes:
    """Return the unwhitened envelope spectrum with the tones, and without them.

    Unwhitened, a narrow resonance that stands high above the noise is not lost in a wide band.
    """
    both = np.concatenate([spectra, spectra * is_noise])
    both *= (energy_of(both)[:, None] / both.shape[1] + TINY).astype(np.complex64) ** -0.5
    envelopes = envelope_spectra(both, ((both.shape[1], [0]),), bins)
    return envelopes.reshape(2, -1, bins).swapaxes(0, 1)


def remove_taper(spectra: Complexes) -> None:
    """Take out the mean envelope, whose tapered ends would tower over the slowest lines."""
    shapes = _taper_shapes()[: spectra.shape[-1]]
    slow = spectra[..., : len(shapes)]
    slow -= (slow.real @ shapes) @ shapes.T


@cache
def _taper_shapes() -> Floats:
    """Return a basis for the spectra of the taper, as whitening may have bent it."""
    bent = taper(1024) ** np.array([[0], [0.5], [1], [2]])
    return np.linalg.qr(rfft(bent).real[:, :32].T)[0].astype(np.float32)
