"""Synchronous averaging: what happens at the same angle in every turn of a shaft."""

import numpy as np

from brinell.arrays import Floats
from brinell.signal.fourier import fast_length_from, rfft
from brinell.signal.spectrum import hann

_POINTS_PER_CYCLE = 8
_BLOCK, _MARGIN = 1 << 18, 32


def follow_tone(
    samples: Floats, rate_hz: float, tone_hz: float, reach_hz: float
) -> tuple[Floats, Floats]:
    """Return times, and the cycles that a tone has made by each, as it wanders by `reach_hz`.

    >>> time_s = np.arange(4000) / 1000
    >>> times_s, cycles = follow_tone(np.sin(2 * np.pi * (99 + time_s / 5) * time_s), 1000, 100, 4)
    >>> np.diff(np.interp([1, 2, 3], times_s, cycles)).round(1).tolist()
    [99.6, 100.0]
    """
    length = fast_length_from(samples.size * 5 // 4)
    centre = round(tone_hz * length / rate_hz)
    reach = max(min(round(reach_hz * length / rate_hz), centre - 1, length // 2 - centre), 1)
    band = rfft(samples - samples.mean(), length, bins=centre + reach + 1)[centre - reach :]
    points = _POINTS_PER_CYCLE * band.size
    steps = np.arange(points * samples.size // length + 1)
    slow = np.fft.ifft(band * hann(band.size) ** 0.5, points)[: steps.size]
    cycles = np.unwrap(np.angle(slow)) / (2 * np.pi) + (centre - reach) * steps / points
    return steps * length / points / rate_hz, cycles


def by_turn_and_angle(values: Floats, turn_places: Floats, angles: int) -> Floats:
    """Return the mean of `values` in equal sectors of each turn, one turn to a row.

    `turn_places` are the places, in samples, at which the turns begin.

    >>> by_turn_and_angle(np.tile([4.0, 4, 0, 0], 3), np.array([0, 4, 8]), 2).tolist()
    [[4.0, 0.0], [4.0, 0.0]]
    """
    turns = np.arange(turn_places.size)
    edges = np.rint(np.interp(np.arange(turns[-1] * angles + 1) / angles, turns, turn_places))
    sums = np.add.reduceat(values, edges.astype(np.intp))[:-1]
    means: Floats = sums / np.maximum(np.diff(edges), 1)
    return means.reshape(-1, angles)


def at_even_angles(samples: Floats, turn_places: Floats) -> Floats:
    """Return the samples of whole turns, as they would be had the shaft kept its mean speed.

    >>> at_even_angles(np.arange(40.0), np.array([16, 18, 24])).round(1).tolist()
    [16.0, 16.5, 17.0, 17.5, 18.0, 19.5, 21.0, 22.5]
    """
    from scipy.ndimage import map_coordinates

    count = round(turn_places[-1] - turn_places[0])
    turns, resampled = np.arange(turn_places.size), np.empty(count, samples.dtype)
    for start in range(0, count, _BLOCK):
        steps = np.arange(start, min(start + _BLOCK, count))
        places = np.interp(steps * turns[-1] / count, turns, turn_places)
        first = max(int(places[0]) - _MARGIN, 0)
        near = samples[first : int(places[-1]) + _MARGIN]
        # A cubic spline, since straight lines would fade the mesh lines near the top of the band.
        resampled[steps] = map_coordinates(near, [places - first], mode="mirror")
    return resampled
