"""What is measured of a window: its spectrum, modulation, impulsiveness and level.

All are natural logarithms. Training, the model file and the check for novelty share this one
definition. Model files store their means: changing a constant here needs a new format version.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import cast

import numpy as np

from brinell.arrays import Floats, Ints
from brinell.errors import BrinellError
from brinell.model.runtime import Runtime
from brinell.model.tracing import filter_bank, power_spectrum, sum_of_squares, trace
from brinell.signal.spectrum import taper

SHORTEST_WINDOW = 128
# Above this share of the Nyquist frequency, a spectrum shows the recorder's filter.
TOP = 0.9
_SPECTRUM_BANDS = 160
_MODULATION_CARRIERS = 3
_IMPULSE_CARRIERS = 7
_ENVELOPE_RATE_HZ = 750
_TINY = 1e-30
# Floors under each logarithm, at unit power. They keep an empty band from counting for much.
_LEAST_BAND, _LEAST_ENVELOPE, _LEAST_MODULATION, _LEAST_IMPULSE = 1e-11, 1e-9, 1e-4, 0.01
# What stands out within this share of the sample rate is a line. Some lines are the mains' or a
# drive's, which do not move with the shaft, so only this share of each is moved.
_LINE_WIDTH, _MOVING_SHARE = 0.005, 0.7
# Power grows as the cube of the speed. A smaller change of log speed than this is slip under load.
_POWER_BY_SPEED, _MOST_SLIP = 3, 0.06


@dataclass(frozen=True)
class Features:
    """The features of `window` samples, whose envelope is taken every `hop` samples.

    - `spectrum`: power in bands 10% wide at low frequencies, and of equal width above.
    - `modulation`: the envelope spectra of three wide carrier bands, in bands 5% wide.
    - `impulses`: how far the envelopes of seven carrier bands fall and peak.
    - `level`: the window's power.
    """

    window: int
    hop: int

    @classmethod
    def choose(cls, window: int, rate_hz: float | None) -> "Features":
        if window < SHORTEST_WINDOW:
            raise BrinellError(
                f"Windows of {window} samples are too short to show a spectrum. "
                f"Use {SHORTEST_WINDOW} or more."
            )
        wanted = rate_hz / _ENVELOPE_RATE_HZ if rate_hz else window / 128
        # A power of two, from 8 samples to a sixteenth of the window.
        return cls(window, int(2 ** np.clip(np.log2(wanted).round(), 3, np.log2(window) // 1 - 4)))

    @cached_property
    def _spectrum_edges(self) -> Floats:
        top = TOP * self.window / 2
        return _edges(top, relative=0.1, narrowest=1, widest=max(top / _SPECTRUM_BANDS, 1))

    @cached_property
    def _modulation_edges(self) -> Floats:
        return _edges(TOP * self._frames, relative=0.05, narrowest=2, widest=np.inf)

    @property
    def _frames(self) -> int:
        return self.window // self.hop - 1

    @property
    def frequencies(self) -> Floats:
        """The centres of the spectrum's bands, as shares of the sample rate."""
        return self._spectrum_edges[1:-1] / self.window

    @property
    def repetitions(self) -> Floats:
        """The centres of one carrier's modulation bands, as shares of the sample rate."""
        return self._modulation_edges[1:-1] / (2 * self._frames * self.hop)

    @cached_property
    def spectrum(self) -> slice:
        return slice(0, self.frequencies.size)

    @cached_property
    def modulation(self) -> slice:
        start = self.spectrum.stop
        return slice(start, start + _MODULATION_CARRIERS * self.repetitions.size)

    @cached_property
    def impulses(self) -> slice:
        return slice(self.modulation.stop, self.modulation.stop + 2 * _IMPULSE_CARRIERS)

    @property
    def envelope(self) -> slice:
        """The modulation and the impulses together."""
        return slice(self.modulation.start, self.impulses.stop)

    @property
    def level(self) -> int:
        return int(self.impulses.stop)

    @property
    def size(self) -> int:
        return self.level + 1

    def measure(self, windows: Floats) -> Floats:
        """Return `(n, size)` features of float32 `(n, window)` windows."""
        return _runtime(self).run(windows, "features")[0]

    def of(self, windows: Floats) -> Floats:
        """The definition of `measure`, from which its graph is traced."""
        x = windows - windows.mean(axis=-1, keepdims=True)
        energy = sum_of_squares(x, keepdims=True) + _TINY
        # At unit power, the floors below mean the same in any unit.
        x = x * np.sqrt(self.window / energy)
        gain = np.log(energy * (1 / self.window))
        bands = self._band_powers(x) + _LEAST_BAND
        spectrum = np.log(bands) + gain
        level = np.log(bands @ (2 * np.gradient(self.frequencies)[:, None])) + gain
        carriers = self._carrier_powers(x)
        parts = [spectrum, self._modulation(carriers), *self._impulses(carriers), level]
        return np.concatenate(parts, axis=1)

    def _band_powers(self, x: Floats) -> Floats:
        """White noise has its variance in every band."""
        # In a long window, bins above the narrow bands are first averaged in groups.
        group = max(self.window // 2048, 1)
        single = self.window // 32
        groups = (self.window // 2 - single) // group
        power: Floats = power_spectrum(x * _unit_taper(self.window), single + groups * group)
        if group > 1:
            high = power[:, single : self.window].reshape(-1, groups, group).mean(axis=2)
            power = np.concatenate([power[:, 0:single], high], axis=1)
        counts = np.repeat([1, group], [single, groups])
        return power @ _triangles(self._spectrum_edges, counts.cumsum() - (counts + 1) / 2, counts)

    @property
    def _carrier_bins(self) -> Ints:
        return np.arange(1, int(TOP * self.hop) + 1)

    def _carrier_powers(self, x: Floats) -> Floats:
        """Return `(n, 2 * bins, frames)`: a spectrogram's squared cosine parts, then sine parts."""
        time = (np.arange(2 * self.hop) + 0.5) / (2 * self.hop)
        y: Floats = filter_bank(
            x, _waves(self._carrier_bins, time) * np.sin(np.pi * time), self.hop
        )
        return y * y

    def _envelopes(self, powers: Floats, carriers: int) -> Floats:
        """Return `(n, carriers, frames)`: the power in bands of equal width, over its mean."""
        bins = self._carrier_bins
        member = (bins - 1) * carriers // bins.size == np.arange(carriers)[:, None]
        power = np.tile(member, 2) @ powers + _LEAST_ENVELOPE
        return cast(Floats, power / power.mean(axis=-1, keepdims=True))

    def _modulation(self, powers: Floats) -> Floats:
        amplitude = np.sqrt(self._envelopes(powers, _MODULATION_CARRIERS))
        swing = amplitude / amplitude.mean(axis=-1, keepdims=True) - 1
        frames, lines = self._frames, np.arange(int(self._modulation_edges[-1]) + 1)
        parts = swing @ (_waves(lines, np.arange(frames) / (2 * frames)) * _unit_taper(frames)).T
        bands = np.tile(_triangles(self._modulation_edges, lines, np.ones(lines.size)), (2, 1))
        modulation: Floats = np.log((parts * parts) @ bands + _LEAST_MODULATION)
        return modulation.reshape(-1, self.modulation.stop - self.modulation.start)

    def _impulses(self, powers: Floats) -> list[Floats]:
        power = self._envelopes(powers, _IMPULSE_CARRIERS)
        falls = _LEAST_IMPULSE - np.log(power + _LEAST_IMPULSE / 10).mean(axis=-1)
        peaks = (power * power).mean(axis=-1) - (1 - _LEAST_IMPULSE)
        return [np.log(falls), np.log(peaks)]

    def at_speeds(self, means: Floats, ratios: Floats) -> Floats:
        """Return `(ratios, n, size)`: what `(n, size)` features become at other shaft speeds.

        Modulations and lines move with the shaft, resonances stay put, and the level grows.
        """
        result = np.repeat(means[None], len(ratios), axis=0)
        spectrum, frequencies = means[:, self.spectrum], self.frequencies
        blur = np.exp(-0.5 * (np.subtract.outer(frequencies, frequencies) / _LINE_WIDTH) ** 2)
        blur *= np.gradient(frequencies)[:, None]
        lines = spectrum - spectrum @ (blur / blur.sum(axis=0))
        result[..., self.spectrum] += _MOVING_SHARE * (_stretch(lines, frequencies, ratios) - lines)
        modulations = means[:, self.modulation].reshape(-1, self.repetitions.size)
        moved = _stretch(modulations, self.repetitions, ratios)
        result[..., self.modulation] = moved.reshape(len(ratios), len(means), -1)
        changes = np.log(ratios) * (np.abs(np.log(ratios)) > _MOST_SLIP)
        result[..., self.level] += _POWER_BY_SPEED * changes[:, None]
        return result


@lru_cache(maxsize=4)
def _runtime(features: Features) -> Runtime:
    from brinell.model.graph import GraphBuilder

    widths = {"features": features.size}
    return Runtime.of(trace(lambda x: [features.of(x)], GraphBuilder(features.window), widths))


@lru_cache(maxsize=4)
def of_white_noise(features: Features) -> Floats:
    noise = np.random.default_rng(0).standard_normal((48, features.window), dtype=np.float32)
    return np.asarray(features.of(noise).mean(axis=0))


def _edges(top: float, *, relative: float, narrowest: float, widest: float) -> Floats:
    edges = [1.0]
    while edges[-1] < top:
        edges.append(edges[-1] + min(max(edges[-1] * relative, narrowest), widest))
    return np.array(edges[:-1])


def _triangles(edges: Floats, positions: Floats | Ints, counts: Floats | Ints) -> Floats:
    """Return weights that average the bins at `positions` into overlapping triangular bands."""
    place = np.interp(positions, edges, np.arange(edges.size))
    weights = np.maximum(1 - np.abs(place[:, None] - np.arange(1, edges.size - 1)), 0)
    weights *= counts[:, None]
    return np.asarray(weights / weights.sum(axis=0))


def _unit_taper(size: int) -> Floats:
    """Return a symmetric taper of unit energy. It is mostly flat, so that few impacts are lost."""
    window = taper(2 * size, 0.075)[1::2].astype(float)
    return np.asarray(window / np.linalg.norm(window))


def _waves(cycles: Ints, time: Floats) -> Floats:
    phase = 2 * np.pi * np.outer(cycles, time)
    return np.concatenate([np.cos(phase), np.sin(phase)])


def _stretch(values: Floats, axis: Floats, ratios: Floats) -> Floats:
    """Return `(ratios, n, axis)`: each row of `values` with its axis multiplied by each ratio."""
    place = np.interp(axis / ratios[:, None], axis, np.arange(axis.size))
    below = np.minimum(place.astype(int), axis.size - 2)
    share = place - below
    return np.asarray(values[:, below] * (1 - share) + values[:, below + 1] * share).swapaxes(0, 1)
