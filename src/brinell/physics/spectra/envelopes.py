"""Reduce a recording of any length to a few averaged spectra, block by block."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from brinell.arrays import Complexes, Floats
from brinell.physics.sources.mains import is_hum
from brinell.physics.spectra.blocks import Clock, plan_blocks
from brinell.recording import Recording
from brinell.signal.envelope import (
    design_bank,
    envelope_spectra,
    remove_taper,
    unwhitened_envelopes,
)
from brinell.signal.fourier import fast_length_from, irfft, rfft
from brinell.signal.spectrum import AROUND, TINY, noise_floor, power_of, taper
from brinell.signal.whitening import moving_tones, whitening_gain

PADDING = 2  # points of the spectra in each independent bin
_BATCH_SAMPLES = 2**18
_GUIDE_ORDERS = 10
# Of the fastest fault rate. The spectra reach its fourth harmonic with a sideband, and a band must
# hold three or four of an impact's lines to show it.
_TOP_HARMONIC, _NARROWEST_BAND = 4.3, 3.5
_EMPTY_BAND = 3e-5  # of the loudest noise: 45 dB down
_PLAIN_FROM_HZ = 1200  # above most of what shafts, vanes and the mains put out
_GAUSSIAN_FLOOR = 1.15  # squared depth × bins: 4 × 0.25 for a Rayleigh envelope, over the taper


class TallTones(NamedTuple):
    """The lines that stand highest over the noise, with their RMS in the recording's unit."""

    freqs_hz: Floats
    rms: Floats


@dataclass(frozen=True, eq=False)
class Spectra:
    """Power spectra that share one axis, in steps of `step_hz`, averaged over `averages` blocks.

    `envelopes` has a row for each of `bands_hz`: the squared depth of modulation. Its last two rows
    are of all the high frequencies as recorded, without and with their tones. `vibration` is the
    low end of the ordinary spectrum, `noise` the floor of all of it in coarse steps, and `tones`
    its tallest lines. `guides` keeps each block's low spectrum and broadband envelope spectrum with
    their phases, from which changes of speed can be read.
    """

    step_hz: float
    averages: int
    bands_hz: Floats
    envelopes: Floats
    vibration: Floats
    noise: Floats
    tones: TallTones
    floor_width: int
    starts_s: Floats
    guides: Complexes
    clock: Clock | None

    @property
    def block_s(self) -> float:
        return 1 / (PADDING * self.step_hz)

    @cached_property
    def floor(self) -> Floats:
        """The noise under `envelopes`."""
        floor = noise_floor(self.envelopes, self.floor_width, averages=self.averages)
        # A level that wanders lifts the slowest rates, too steeply for that wide window.
        slow = floor[:, : self.floor_width]
        steep = noise_floor(self.envelopes[:, : slow.shape[1]], 32, averages=self.averages)
        np.maximum(slow, 0.8 * steep, out=slow)
        return floor

    @cached_property
    def ratios(self) -> Floats:
        """`envelopes` over their floor."""
        return self.envelopes / self.floor

    @cached_property
    def outlines(self) -> tuple[Floats, Floats]:
        """`vibration` over its floor, and the highest of `ratios` at each frequency."""
        floor = noise_floor(self.vibration, self.floor_width // 2, averages=self.averages)
        return self.vibration / floor, self.ratios[:-1].max(axis=0)

    @cached_property
    def roughness(self) -> Floats:
        """Each band's floor over that of Gaussian noise: 1, or more with irregular impacts."""
        widths_hz = self.bands_hz[:-2, 1] - self.bands_hz[:-2, 0]
        middle = self.floor[:-2, self.floor.shape[1] // 16 : self.floor.shape[1] // 4].mean(axis=1)
        roughness: Floats = middle * widths_hz * self.block_s / _GAUSSIAN_FLOOR
        return roughness

    @property
    def bandwidth_hz(self) -> float:
        """Where the spectrum falls away for good."""
        loudest = self.noise[self.noise.size // 128 :].max()
        last = np.flatnonzero(self.noise >= _EMPTY_BAND * loudest)[-1]
        return float((last + 1) / self.noise.size * self.bands_hz[-1, 1])

    @cached_property
    def loudness(self) -> Floats:
        """The noise in each band, as a multiple of that in all the high frequencies."""
        edges = (self.bands_hz / self.bands_hz[-1, 1] * (self.noise.size - 1)).astype(np.intp)
        running = np.cumulative_sum(self.noise, dtype=float, include_initial=True)
        means = (running[edges[:, 1] + 1] - running[edges[:, 0]]) / (edges[:, 1] + 1 - edges[:, 0])
        loudness: Floats = means / means[-1]
        return loudness

    def band_hz(self, band: int) -> tuple[float, float]:
        low, high = self.bands_hz[band].tolist()
        return low, high


def measure_spectra(
    recording: Recording,
    *,
    shaft_hz: tuple[float, float],
    fastest_hz: float,
    block_s: float,
    clock: Clock | None = None,
) -> Spectra:
    """Measure impacts that repeat at up to `fastest_hz`, with the speed within `shaft_hz`."""
    length, starts = plan_blocks(recording, block_s)
    block_s = length / recording.rate_hz
    bins = min(max(int(_TOP_HARMONIC * fastest_hz * block_s), 128), length // 4)
    bins = fast_length_from(bins)
    bank = design_bank(length // 2, max(int(_NARROWEST_BAND * fastest_hz * block_s), 64))
    turns = shaft_hz[1] * block_s
    scale = 1 / max(float(recording.samples.max()), -float(recording.samples.min()), TINY)
    window = taper(length) * np.float32(scale)
    high = int(min(_PLAIN_FROM_HZ * block_s, length / 6))
    starts_s = np.array(starts) / recording.rate_hz
    envelopes = np.zeros((len(bank.weights), PADDING * bins), np.float32)
    unwhitened = np.zeros((3, PADDING * bins), np.float32)
    guides, noises = [], []
    per_batch = max(_BATCH_SAMPLES // length, 1)
    for first in range(0, len(starts), per_batch):
        batch = slice(first, first + per_batch)
        blocks = np.stack([recording.samples[start : start + length] for start in starts[batch]])
        blocks -= blocks.mean(axis=1, keepdims=True)
        blocks *= window
        spectra = rfft(blocks)
        low = spectra[:, None, :bins] / length
        if clock:
            for spectrum, start_s in zip(spectra, starts_s[batch], strict=True):
                times_s = start_s + np.arange(length + 1) / recording.rate_hz
                spectrum -= moving_tones(spectrum, clock.steady_at(times_s), shaft_hz=shaft_hz)
        gain, noise, places = whitening_gain(spectra, shaft_bins=(shaft_hz[0] * block_s, turns))
        if not first:
            tones = TallTones(places / block_s, _rms_at(spectra, places, window))
        broad = unwhitened_envelopes(spectra[:, high:], gain[:, high:] > 0, bins)
        spectra *= gain
        bands = np.concatenate([broad, envelope_spectra(spectra, bank.octaves, bins)], axis=1)
        remove_taper(bands)
        if clock and clock.smears_mains:
            # Their lines go now, while they still stand in one place.
            bands[..., is_hum(np.arange(bins) / block_s, 5 / block_s)] = 0
        rows = np.concatenate([low, bands], axis=1)
        guide = rows[..., : int(_GUIDE_ORDERS * turns) + 1]
        guides.append(np.stack([guide[:, 0], guide[:, 3:].mean(axis=1)], axis=1))
        noises.append(noise)
        rows = _interpolate(rows, clock, starts_s[batch], block_s)
        unwhitened += power_of(rows[:, :3]).sum(axis=0)
        for block in rows[:, 3:].view(np.float32):  # One at a time, they stay in cache.
            envelopes += power_of((bank.weights @ block).view(np.complex64))
    return Spectra(
        step_hz=1 / (PADDING * block_s),
        averages=len(starts),
        bands_hz=np.vstack([bank.edges, [[high, length // 2]] * 2]) / block_s,
        envelopes=np.vstack([envelopes, unwhitened[:0:-1]]) * (4 / len(starts)),
        vibration=unwhitened[0] / len(starts),
        noise=np.mean(noises, axis=0),
        tones=tones,
        floor_width=PADDING * min(max(int(1.5 * turns), 48), 128),
        starts_s=starts_s,
        guides=np.concatenate(guides),
        clock=clock,
    )


def _rms_at(spectra: Complexes, places: Floats, window: Floats) -> Floats:
    around = np.clip(np.rint(places).astype(np.intp) + AROUND, 0, spectra.shape[1] - 1)
    power = power_of(spectra[:, around]).sum(axis=1).mean(axis=0).astype(float)
    # The taper's ramps take away an eighth of the power.
    rms: Floats = np.sqrt(2 * power / 0.875) / (window.size * float(window[window.size // 2]))
    return rms


def _interpolate(
    rows: Complexes, clock: Clock | None, starts_s: Floats, block_s: float
) -> Complexes:
    """Return spectra with `PADDING` points a bin, as they would be at a steady speed."""
    bins = rows.shape[-1]
    length = bins * (6 if clock else 2)  # resampling needs a wave dense enough for straight lines
    waves = irfft(rows, length)
    if clock:
        steady = np.zeros((*rows.shape[:2], PADDING * length), np.float32)
        for block, start_s in enumerate(starts_s):
            resampled = clock.resample(waves[block], start_s, block_s / length)
            steady[block, :, : resampled.shape[-1]] = resampled
        waves = steady
    return rfft(waves, PADDING * length, bins=PADDING * bins)
