"""The low end of the spectrum, where vibration is judged as velocity."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Self

import numpy as np

from brinell.arrays import Floats
from brinell.signal.fourier import fast_length_within, rfft
from brinell.signal.spectrum import power_of, taper
from brinell.signal.tones import Tones, find_tones
from brinell.signal.windows import cut_windows

SEGMENT_S = 4.0
_FEWEST_SAMPLES = 16
# A tone of fewer cycles cannot be told from drift.
_FEWEST_CYCLES = 2
_POINTS_PER_CYCLE = 2.5
_HANN_POWER = 3 / 8
# A tone has this many times the median power from half its frequency to one and a half times it,
# which is then mostly not its own. A slope of noise does that once in a million bins.
_OVER_SLOPE, _FEWEST_SLOPE_BINS = 25, 8


@dataclass(frozen=True, eq=False)
class LowSpectrum:
    """Mean-square `power` in each bin, and the frequency at which that power really lies.

    A window smears a tone over several bins, `step_hz` apart. Each is given the tone's own
    frequency, so integration is exact and band edges are sharp even in a record of a few cycles.
    `band_hz` is the range that the record is long and fast enough to show. Below `slope_hz`, a
    tone counts only if it stands clear of the slope that a sensor's drift would make.
    """

    freqs_hz: Floats
    power: Floats
    step_hz: float
    band_hz: tuple[float, float]
    slope_hz: float = 0.0

    @cached_property
    def tones(self) -> Tones:
        """Best found before integration, whose slope would hide the floor at low frequencies."""
        tones = find_tones(self.freqs_hz, self.power)
        is_kept = np.ones(tones.freqs_hz.size, bool)
        for at in np.flatnonzero(tones.freqs_hz < self.slope_hz):
            is_kept[at] = self._is_clear_of_slope(tones.freqs_hz[at])
        return tones.only(is_kept)

    def with_clear_tones(self, *, below_hz: float) -> Self:
        return replace(self, slope_hz=max(below_hz, self.slope_hz))

    def of_tones(self) -> Self:
        """Return the spectrum that has one bin for each tone, and no noise."""
        return replace(self, freqs_hz=self.tones.freqs_hz, power=self.tones.power)

    def _is_clear_of_slope(self, tone_hz: float) -> bool:
        near = self.power[np.abs(self.freqs_hz - tone_hz) <= (tone_hz + self.step_hz) / 2]
        own = self.power[np.abs(self.freqs_hz - tone_hz) <= self.step_hz].max(initial=0)
        is_wide = near.size >= _FEWEST_SLOPE_BINS
        return is_wide and bool(own > _OVER_SLOPE * np.sort(near)[near.size // 2])

    def of_noise(self) -> Self:
        return replace(self, power=self.tones.floor)

    def rms(self, low_hz: float, high_hz: float) -> float:
        inside = (low_hz <= self.freqs_hz) & (self.freqs_hz <= high_hz)
        return float(np.sqrt(self.power[inside].sum()))

    def integrated(self, times: int, *, gain: float = 1.0) -> Self:
        """Return the spectrum of the integral over time; `times` = -1 differentiates."""
        radians_per_s = 2 * np.pi * np.maximum(self.freqs_hz, self.step_hz)
        return replace(self, power=self.power * gain**2 * np.square(radians_per_s) ** -times)


def low_spectrum(
    stretches: Sequence[Floats], rate_hz: float, *, top_hz: float, segment_s: float = SEGMENT_S
) -> LowSpectrum | None:
    """Average overlapping segments of unbroken `stretches`; None if all are too short.

    >>> time_s = np.arange(2560) / 25_600
    >>> acceleration = 2 * np.pi * 37 * np.sin(2 * np.pi * 37 * time_s) + 50 + 90 * time_s
    >>> velocity = low_spectrum([acceleration], 25_600, top_hz=1000).integrated(1)
    >>> print(f"{velocity.rms(20, 1000):.2f}")
    0.71
    """
    length = min(max(map(len, stretches)), round(segment_s * rate_hz))
    if length < _FEWEST_SAMPLES:
        return None
    length = fast_length_within(length)
    step_hz = rate_hz / length
    bins = np.arange(1, min(int(top_hz / step_hz) + 4, length // 2))
    segments = [
        stretch[start : start + length]
        for stretch in stretches
        if (spare := len(stretch) - length) >= 0
        for start in np.linspace(0, spare, round(1.5 * spare / length) + 1, dtype=int)
    ]
    power, pull = np.zeros(bins.size), np.zeros(bins.size)
    for segment in segments:
        unwindowed = rfft(_without_drift(segment), bins=bins.size + 2).astype(complex)
        # A Hann window and its derivative are three taps each. Their ratio says how many bins
        # away the power lies (Auger and Flandrin's reassignment).
        hann = 2 * unwindowed[1:-1] - unwindowed[:-2] - unwindowed[2:]
        power += np.abs(hann) ** 2
        pull += ((unwindowed[:-2] - unwindowed[2:]) * hann.conj()).real
    offsets = np.divide(pull, power, out=np.zeros(bins.size), where=power > 0)
    band_hz = (_FEWEST_CYCLES * step_hz, min(top_hz, rate_hz / 2))
    mean_square = power / (3 * len(segments) * length**2)
    return LowSpectrum((bins + offsets) * step_hz, mean_square, step_hz, band_hz)


def frame_spectra(
    samples: Floats, rate_hz: float, length: int, *, top_hz: float
) -> tuple[Floats, LowSpectrum]:
    """Return the middles, in seconds, of frames that overlap by half, and a spectrum of each.

    Its `power` has a row for each frame. It is only rough near `top_hz`, since samples are first
    averaged in runs to save time.
    """
    run = max(int(rate_hz / (_POINTS_PER_CYCLE * top_hz)), 1)
    means = cut_windows(samples, run) @ np.full(run, 1 / run, samples.dtype)
    length = fast_length_within(length // run)
    count, spare = 2 * means.size // length, means.size - length
    starts = np.arange(count) * spare // max(count - 1, 1)
    frames = _without_drift(means[starts[:, None] + np.arange(length)]) * taper(length, 0.5)
    step_hz = rate_hz / run / length
    spectra = rfft(frames, bins=int(top_hz / step_hz) + 1)
    power = power_of(spectra).astype(float) * (2 / _HANN_POWER / length**2)
    freqs_hz = np.arange(power.shape[1]) * step_hz
    times_s = (starts + length / 2) * run / rate_hz
    return times_s, LowSpectrum(freqs_hz, power, step_hz, (_FEWEST_CYCLES * step_hz, top_hz))


def _without_drift(segments: Floats) -> Floats:
    ramp, mean_weights, slope_weights = _line_fit(segments.shape[-1])
    centred: Floats = segments - np.einsum("...i,i", segments, mean_weights)[..., None]
    centred -= np.einsum("...i,i", centred, slope_weights)[..., None] * ramp
    return centred


@lru_cache(maxsize=8)
def _line_fit(length: int) -> tuple[Floats, Floats, Floats]:
    """Return a ramp and the weights that fit a line. They taper, so that tones barely tilt it."""
    ramp = np.linspace(-1, 1, length, dtype=np.float32)
    taper = (1 - ramp**2) ** 2
    return ramp, taper / taper.sum(), taper * ramp / (taper * ramp**2).sum()
