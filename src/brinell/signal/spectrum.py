"""Tapers, noise floors and peaks of power spectra. Frequency is on the last axis."""

from functools import lru_cache

import numpy as np

from brinell.arrays import Complexes, Floats

TINY = 1e-30
AROUND = np.array([[-1], [0], [1]])
# A peak is a side lobe if a higher line could have spilt this share of its power.
_LOBE_SHARE = 0.7


@lru_cache(maxsize=32)
def taper(length: int, ramp: float = 0.1) -> Floats:
    """Return a Tukey window that rises over `ramp` of its length. With 0.5 it is Hann's."""
    from_end = 0.5 - np.abs(np.arange(length, dtype=np.float32) / length - 0.5)
    window: Floats = np.sin(np.float32(np.pi / 2) * np.minimum(from_end / ramp, 1)) ** 2
    window.flags.writeable = False
    return window


def hann(length: int) -> Floats:
    """Return Hann's window without its zero ends, so that it is symmetric and wastes no sample.

    >>> hann(3).round(2).tolist()
    [0.5, 1.0, 0.5]
    """
    return taper(length + 1, 0.5)[1:]


def power_of(spectrum: Complexes) -> Floats:
    """Return the squared magnitude of complex values."""
    power: Floats = np.abs(spectrum)
    power *= power
    return power


def energy_of(spectrum: Complexes) -> Floats:
    """Return the sum of the squared magnitudes along the last axis."""
    energy: Floats = np.vecdot(spectrum, spectrum).real
    return energy


def floor_levels(power: Floats, width: int, *, averages: int = 1) -> Floats:
    """Return the mean noise power in each run of about `width` bins, ignoring any lines in it.

    `averages` is the number of independent spectra that were averaged into `power`.
    """
    runs = max(1, power.shape[-1] // width)
    width = power.shape[-1] // runs
    ordered = np.sort(power[..., : runs * width].reshape(*power.shape[:-1], runs, width))
    # The median of a gamma distribution over its mean, after Wilson and Hilferty.
    levels: Floats = ordered[..., width // 2] / (1 - 1 / (9 * averages)) ** 3 + TINY
    return levels


def spread(levels: Floats, bins: int) -> Floats:
    """Return a value for every bin, in straight lines between the middles of the runs."""
    *rows, runs = levels.shape
    width = bins // runs
    start, stop = width // 2, width // 2 + (runs - 1) * width
    rising = np.arange(width, dtype=levels.dtype) / width
    ends = np.array([levels[..., :-1].ravel(), levels[..., 1:].ravel()])
    ramps = ends.T @ np.array([1 - rising, rising])
    values = np.empty((*rows, bins), levels.dtype)
    values[..., :start], values[..., stop:] = levels[..., :1], levels[..., -1:]
    values[..., start:stop] = ramps.reshape(*rows, -1)
    return values


def noise_floor(power: Floats, width: int, *, averages: int = 1) -> Floats:
    """Return the mean noise power under every bin, from medians over `width` bins.

    >>> power = np.random.default_rng(0).exponential(2.0, 8000)
    >>> power[::100] = 1e6
    >>> print(f"{noise_floor(power, 2000).mean():.1f}")
    2.0
    """
    return spread(floor_levels(power, width, averages=averages), power.shape[-1])


def values_at(values: Floats, places: Floats) -> Floats:
    """Return the values at places between the points, joined by straight lines."""
    before = np.clip(places.astype(np.intp), 0, values.shape[-1] - 2)
    left, right = values.take(before, axis=-1), values.take(before + 1, axis=-1)
    between: Floats = left + (right - left) * (places - before).clip(0, 1).astype(np.float32)
    return between


def leakage(distance: Floats) -> Floats:
    """Return the most power that a line spills `distance` bins away, as a fraction of its own."""
    spilt: Floats = 1 / np.maximum(2.5 * distance, 1) ** 2
    return spilt


def find_peaks(
    ratio: Floats, *, above: float, most: int, points_per_bin: int = 1
) -> tuple[Floats, Floats]:
    """Return the places and powers of the highest lines in a spectrum, highest first.

    Places fall between the points. The side lobes of a higher line are left out.

    >>> find_peaks(np.array([1.0, 1, 9, 100, 9, 1, 1, 25, 25, 1]), above=10, most=5)
    (array([3. , 7.5]), array([100.,  25.]))
    """
    inner = ratio[1:-1]
    at = np.flatnonzero((inner > above) & (inner > ratio[:-2]) & (inner >= ratio[2:])) + 1
    at = at[np.argsort(-ratio[at])[:most]]
    powers = ratio[at]
    bins = at.astype(np.float32) / points_per_bin
    spilt = powers[:, None] * leakage(np.abs(bins[:, None] - bins)) * (powers[:, None] > powers)
    at = at[spilt.max(axis=0, initial=0) < _LOBE_SHARE * powers]
    return at + peak_offset(*np.sqrt(ratio[at + AROUND])), ratio[at]


def peak_offset(left: Floats, middle: Floats, right: Floats) -> Floats:
    """Return how far, in bins, a parabola through three levels peaks from the middle one."""
    curvature = np.maximum(2 * middle - left - right, TINY)
    offset: Floats = np.minimum(np.maximum((right - left) / (2 * curvature), -0.5), 0.5)
    return offset
