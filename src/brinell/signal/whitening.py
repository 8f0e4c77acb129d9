"""Flatten a spectrum and take out its tones, which leaves noise and impacts.

Tones from gears, shafts and drives beat with each other, and a beat looks like a repeating impact
once it is demodulated. Yet impacts that repeat very evenly are tones too. What tells them apart
is that theirs lie on whole multiples of their rate, and add up to a sudden rise and a slow fall.
The tones of a wavy but sound race have the first mark, and lack the second.
"""

import numpy as np

from brinell.arrays import Bools, Complexes, Floats
from brinell.signal.fourier import envelope_of, fast_length_from, irfft, rfft
from brinell.signal.spectrum import (
    TINY,
    energy_of,
    find_peaks,
    floor_levels,
    power_of,
    spread,
    values_at,
)

_TONE_OVER_FLOOR = 16.0  # summed over three bins; noise gets there in one bin of 10,000
_DYNAMIC_RANGE = 1e-6  # further below the loudest noise lie only stop bands and rounding
_PRECISION = 1e-11  # of float32, below the strongest tone
_MOST_TONES = 96
_SKIRTED_TONE = 100.0  # over the floor; a lesser tone's skirts sink into the noise
_DENSER = 3  # a wave with this many more points can be read along straight lines

_IMPACT_ORDERS = (1.5, 25.0)  # of the shaft's speed, between which a bearing's parts strike
_MOST_SERIES = 3  # both races, and one source besides
_SHORT_SERIES = 4  # fewer tones in a row are met by chance
_LONG_SERIES = 10  # more than a drive's carrier has sidebands
_SERIES_MISS_BINS = 0.6
_TRAIN_MARGIN_BINS, _TOWERING_MARGIN_BINS = 16, 24
# The mean square of an envelope's power is 1.5 for two tones, and 2 for many at random phases.
_BEATING, _PEAKED = 1.5, 3.5
# An impact rises faster than it falls, which skews the envelope's slope. The less peaked the
# envelope is, the more skew it takes.
_LEAST_SKEW, _LEAST_SKEW_BY_PEAKS = 0.15, 0.35
_LOUD_SHARE, _WIDE_SHARE = 0.4, 0.4  # of the power from its first tone up, and of the spectrum


def whitening_gain(
    spectra: Complexes, *, shaft_bins: tuple[float, float]
) -> tuple[Floats, Floats, Floats]:
    """Return the gain that whitens each row of `spectra`, their noise floor, and their tones' bins.

    `shaft_bins` bounds the shaft's speed, whose own harmonics are never kept as impacts.
    """
    power = power_of(spectra)
    bins = power.shape[-1]
    levels = floor_levels(power, min(max(bins // 32, 48), 192))
    least = np.maximum(
        _DYNAMIC_RANGE * levels[:, levels.shape[1] // 64 :].max(axis=1, keepdims=True),
        _PRECISION * power.max(axis=1, keepdims=True),
    )
    gain = spread(1 / np.sqrt(np.maximum(levels, least)), bins)
    ratio = power * gain
    ratio *= gain
    tone = np.zeros(power.shape, bool)
    tone[:, 1:-1] = ratio[:, :-2] + ratio[:, 1:-1] + ratio[:, 2:] > _TONE_OVER_FLOOR
    tone[:, 1:] |= tone[:, :-1]
    tone[:, :-1] |= tone[:, 1:]
    mean_ratio = ratio.mean(axis=0)
    places, heights = find_peaks(mean_ratio, above=_TONE_OVER_FLOOR, most=_MOST_TONES)
    # The skirts of strong tones would still beat, so they go as far as the taper lets them reach.
    strong = heights > _SKIRTED_TONE
    skirts = places[strong] + np.outer([-1, 1], (100 * heights[strong]) ** (1 / 6))
    is_skirt = np.zeros(bins, bool)
    for first, last in np.maximum(np.rint(skirts), 0).astype(np.intp).T.tolist():
        is_skirt[first : last + 1] = True
    tone |= is_skirt
    gain *= ~tone | _impact_train(spectra[0], places, heights, shaft_bins)
    return gain, levels.mean(axis=0), places


def moving_tones(
    spectrum: Complexes, steady_s: Floats, *, shaft_hz: tuple[float, float]
) -> Complexes:
    """Return the part of a spectrum that is tones which follow a changing speed.

    `steady_s` is the shaft's angle, in seconds at its mean speed, at every sample and one beyond.
    """
    length, span_s = steady_s.size - 1, steady_s[-1] - steady_s[0]
    evenly = np.arange(length + 1.0)
    angles = (steady_s - steady_s[0]) * (length / span_s)
    steady = _reread(spectrum, np.interp(evenly, angles, evenly)[:-1])
    gain, *_ = whitening_gain(steady[None], shaft_bins=(shaft_hz[0] * span_s, shaft_hz[1] * span_s))
    return _reread(steady * (gain[0] == 0), angles[:-1])


def _reread(spectrum: Complexes, places: Floats) -> Complexes:
    """Return the spectrum of the same wave, sampled at other places."""
    # Straight lines between the points of a denser wave dull high frequencies by a known amount.
    dulling = np.sinc(np.arange(spectrum.size, dtype=np.float32) / (_DENSER * places.size)) ** 2
    wave = irfft(spectrum * (_DENSER / dulling), _DENSER * places.size)
    reread: Complexes = rfft(values_at(wave, _DENSER * places))
    return reread


def _impact_train(
    spectrum: Complexes, places: Floats, heights: Floats, shaft_bins: tuple[float, float]
) -> Bools:
    """Mark the bins around a long harmonic series of tones, if they add up to impacts."""
    train = np.zeros(spectrum.size, bool)
    if places.size < _SHORT_SERIES:
        return train
    ascending = np.argsort(places)
    places, heights = places[ascending], heights[ascending]
    of_shaft, in_a_row = _longest_series(places, *shaft_bins)
    if in_a_row >= _LONG_SERIES:
        places, heights = places[~of_shaft], heights[~of_shaft]
    left = np.ones(places.size, bool)
    slowest, fastest = _IMPACT_ORDERS[0] * shaft_bins[0], _IMPACT_ORDERS[1] * shaft_bins[1]
    tallest = 0.0
    for _ in range(_MOST_SERIES):
        tones = places[left]
        members, in_a_row = _longest_series(tones, slowest, fastest)
        if in_a_row < _SHORT_SERIES:
            break
        if _is_impulsive(spectrum, tones[members], in_a_row):
            train[_around(tones[members][0], tones[members][-1], _TRAIN_MARGIN_BINS)] = True
            tallest = max(tallest, heights[left][members].max())
        left[left] = ~members
    # Sidebands between the members stay too, but not another tone that towers over them.
    for place in places[heights > 2 * tallest] if tallest else ():
        train[_around(place, place, _TOWERING_MARGIN_BINS)] = False
    return train


def _around(first: float, last: float, margin: int) -> slice:
    return slice(max(int(first) - margin, 0), int(last) + margin + 1)


def _is_impulsive(spectrum: Complexes, tones: Floats, in_a_row: int) -> bool:
    """Whether the tones' phases agree, so that their joint envelope is a row of impacts."""
    bins = (tones[:, None] + np.arange(-1, 3)).astype(np.intp).clip(0, spectrum.size - 1)
    first, span = int(bins[0, 0]), int(bins[-1, -1] - bins[0, 0])
    alone = np.zeros(fast_length_from(3 * span), np.complex64)
    alone[bins - first] = spectrum[bins]
    power = envelope_of(alone) ** 2
    power *= power.size / (power.sum() + TINY)
    slope = power[1:] - power[:-1]
    peakedness = power @ power / power.size
    skew = (slope * slope) @ slope * slope.size**0.5 / ((slope @ slope) ** 1.5 + TINY)
    rings_down = skew > _LEAST_SKEW and skew * (peakedness - _BEATING) > _LEAST_SKEW_BY_PEAKS
    if in_a_row >= _LONG_SERIES:
        return bool(rings_down or (peakedness > _PEAKED and in_a_row >= 2 * _LONG_SERIES))
    # A resonance has wide skirts, so loud impacts make a long series wherever there is room.
    is_loud = energy_of(alone) > _LOUD_SHARE * energy_of(spectrum[first:])
    return bool(rings_down and (not is_loud or span > _WIDE_SHARE * spectrum.size))


def _longest_series(tones: Floats, low: float, high: float) -> tuple[Bools, int]:
    """Mark ascending tones on multiples of one spacing within bounds. Count their longest run."""
    gaps = tones[:, None] - tones
    is_within = (max(low, 4) <= gaps) & (gaps <= high)
    uppers, gaps = tones.repeat(is_within.sum(axis=1)), gaps[is_within]
    spacings = uppers / np.rint(uppers / gaps)
    spacings = spacings[np.abs(spacings - gaps) < 0.5]
    if not spacings.size:
        return np.zeros(tones.size, bool), 0
    spacings = spacings[:: spacings.size // 256 + 1, None]
    multiples = np.rint(tones / spacings)
    hits = np.abs(tones - multiples * spacings) < _SERIES_MISS_BINS
    # A fraction of the true spacing hits the same tones, but never two multiples in a row.
    latest = np.maximum.accumulate(multiples.astype(np.int32) * hits, axis=1)
    best = (latest[:, 1:] - latest[:, :-1] == 1).sum(axis=1).argmax()
    ranks = multiples[best, hits[best]]
    runs = np.bincount((ranks - np.concatenate([[0], ranks[:-1]]) > 1).cumsum())
    return hits[best], int(runs.max())
