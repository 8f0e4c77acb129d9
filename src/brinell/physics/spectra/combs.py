"""Find series of evenly spaced lines in the envelope spectra, and test them against noise.

Under noise alone, a bin's power over the floor follows a gamma distribution, and so does a sum of
bins. That gives each series a probability, which is multiplied by the number of series tried.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from brinell.arrays import Bools, Floats, Ints
from brinell.physics.spectra.envelopes import PADDING, Spectra
from brinell.signal.spectrum import leakage

HARMONICS = 5
FEWEST_REPEATS = 4.5  # with fewer in a block, one rate cannot be told from another
# In each view, of the last band. Its tones may be very even impacts, or may only beat.
WEIGHTS_OF_TONES = np.array([0, 0.7], np.float32)
_MOST_AVERAGES = 16  # beyond this the floor's own ripple outweighs that of the noise
_HEIGHT_STEPS = 200  # five heights of up to 32 then fit in 16 bits
_RATES_PER_POINT = 4  # so close together that the last harmonic misses no line
_log_gamma = np.vectorize(math.lgamma, otypes=[float])


class Series(NamedTuple):
    """The first `harmonics` of a rate that is known to within `doubt`, as a fraction."""

    rate_hz: float
    doubt: float
    harmonics: int


def surprise(total: Floats, count: Floats) -> Floats:
    """Return −log10 of the chance that `count` unit exponentials add up to `total` or more.

    The bound is tight in the tail, and does not underflow.

    >>> print(f"{surprise(np.array(23.0259), np.array(1)):.2f}")
    10.00
    """
    count = np.maximum(count, 1e-6)
    beyond = np.maximum(total, count)
    log_chance = count * np.log(beyond) - beyond - _log_gamma(count) - np.log(beyond - count + 1)
    scores: Floats = np.where(total > count, np.maximum(-log_chance / math.log(10), 0), 0)
    return scores


class Combs:
    """The envelope spectra in two views, and how well a series at each rate fits them.

    `ratios` is power over the floor, as (view, band, point). View 0 is the residue: its floor is
    raised under the lines of the `known` series, and it leaves out the band with tones. View 1 has
    every line.
    """

    def __init__(self, spectra: Spectra, known: Iterable[Series], *, fastest_hz: float) -> None:
        self.spectra = spectra
        self.averages = min(spectra.averages, _MOST_AVERAGES)
        self.clear_ratio = 1 + 4 / self.averages**0.6  # noise passes it about once in 150
        self.hump_ratio = 4 * self.clear_ratio  # capped at this, one line cannot pass for a hump
        self.last = spectra.envelopes.shape[1] - 1
        self.top_hz = (self.last - 1) * spectra.step_hz
        self.floor_bins = 0.6 * spectra.floor_width / PADDING
        self.ratios = np.stack([spectra.envelopes / self._raised_floor(known), spectra.ratios])
        self.rate_step_hz = spectra.step_hz / _RATES_PER_POINT
        self.fits = self._fits(min(max(fastest_hz, self.top_hz / 2), self.top_hz))

    def places(self, freqs_hz: Floats) -> Ints:
        places: Ints = np.minimum(np.abs(freqs_hz) / self.spectra.step_hz + 0.5, self.last).astype(
            np.intp
        )
        return places

    def best_rate(self, low_hz: float, high_hz: float, view: int) -> tuple[float, float]:
        """Return the rate within these bounds that fits best, and how well."""
        first = min(round(low_hz / self.rate_step_hz), self.fits.shape[1] - 1)
        best = first + int(self.fits[view, first : round(high_hz / self.rate_step_hz) + 1].argmax())
        return max(best * self.rate_step_hz, low_hz), float(self.fits[view, best])

    def free_rates(self, view: int, *, above_hz: float, most: int) -> list[float]:
        """Return the rates that fit best, of those that have a first harmonic of their own."""
        first = max(above_hz, FEWEST_REPEATS * PADDING * self.spectra.step_hz) / self.rate_step_hz
        fits = self.fits[view]
        at = 1 + np.flatnonzero((fits[1:-1] > fits[:-2]) & (fits[1:-1] >= fits[2:]))
        at = at[at > first]
        at = at[np.argsort(-fits[at])[: 40 * most]]
        at = at[
            self.ratios[view, : None if view else -1, self.places(at * self.rate_step_hz)].max(
                axis=1, initial=0
            )
            > 2 * self.clear_ratio
        ]
        chosen: list[int] = []
        for place in at.tolist():
            multiples = (
                (min(max(round(place / slower), 1), HARMONICS), slower) for slower in chosen
            )
            if all(
                abs(place - n * slower) > _RATES_PER_POINT * PADDING + 0.01 * place
                for n, slower in multiples
            ):
                chosen.append(place)
                if len(chosen) == most:
                    break
        return [place * self.rate_step_hz for place in chosen]

    def gamma(self, ratios: Floats) -> Floats:
        """Return `ratios` as gamma variables of shape `averages`.

        The floor is itself estimated, which fattens their tail. This maps the one onto the other.
        """
        fair: Floats = np.log1p(ratios / self.floor_bins) * (self.averages * self.floor_bins)
        return fair

    def _fits(self, fastest_hz: float) -> Floats:
        """Sum each rate's harmonics in its best band, compressed so that no one line decides."""
        heights = np.log1p(self.ratios * np.float32(0.5 / self.clear_ratio))
        heights[:, -1] *= WEIGHTS_OF_TONES[:, None]
        heights *= _HEIGHT_STEPS
        # As short integers with the bands side by side, they are gathered several times as fast.
        rows = np.ascontiguousarray(heights.astype(np.int16).reshape(-1, self.last + 1).T)
        rates = np.arange(int(fastest_hz / self.rate_step_hz) + 3) + _RATES_PER_POINT // 2
        sums = rows.take(rates // _RATES_PER_POINT, axis=0, mode="clip")
        for harmonic in range(2, HARMONICS + 1):
            places = np.arange(min(rates.size, _RATES_PER_POINT * self.last // harmonic))
            places = (harmonic * places + _RATES_PER_POINT // 2) // _RATES_PER_POINT
            sums[: places.size] += rows.take(places, axis=0)
        best = np.ascontiguousarray(sums.T).reshape(2, -1, rates.size).max(axis=1)
        fits: Floats = best / np.float32(_HEIGHT_STEPS)
        return fits

    def _raised_floor(self, known: Iterable[Series]) -> Floats:
        """Return a floor that covers the known lines and their skirts."""
        spectra, size = self.spectra, self.last + 1
        outline = np.maximum(spectra.outlines[1], spectra.ratios[-1])
        at = 1 + np.flatnonzero(outline[1:-1] > self.clear_ratio)
        at = at[lies_on(at * spectra.step_hz, known, 0.8 * spectra.step_hz)]
        power = spectra.envelopes
        is_crest = (power[:, at] > power[:, at - 1]) & (power[:, at] >= power[:, at + 1])
        crests = (power[:, at] - spectra.floor[:, at]) * (
            is_crest & (spectra.ratios[:, at] > self.clear_ratio)
        )
        is_line = crests.any(axis=0)
        distances = np.abs(np.arange(-size, size, dtype=np.float32)) / PADDING - np.float32(0.25)
        skirts = sliding_window_view(leakage(distances), size)[size - at[is_line]]
        floor: Floats = spectra.floor + crests[:, is_line] @ skirts
        return floor


def lies_on(freqs_hz: Floats, series: Iterable[Series], slack_hz: float) -> Bools:
    """Mark the frequencies that are a harmonic of any of the `series`."""
    return np.asarray(distances_hz(freqs_hz, series) <= slack_hz)


def distances_hz(freqs_hz: Floats, series: Iterable[Series]) -> Floats:
    """Return how far each frequency lies outside the doubt of the nearest of those harmonics."""
    rates_hz, doubts, counts = np.array(list(series), float).reshape(-1, 3).T[:, :, None]
    lines_hz = np.minimum(np.maximum(np.rint(freqs_hz / rates_hz), 1), counts) * rates_hz
    off_hz: Floats = (np.abs(freqs_hz - lines_hz) - doubts * lines_hz).min(axis=0, initial=np.inf)
    return np.maximum(off_hz, 0)
