"""How much a recording vibrates."""

import math
from dataclasses import dataclass, replace

import numpy as np

from brinell.arrays import Floats
from brinell.physics.condition.severity import BAND_HZ, Zone, band_hz, limits_of, slowest_hz
from brinell.recording import Facts, Recording
from brinell.signal.velocity import LowSpectrum
from brinell.units import STANDARD_GRAVITY, find_unit

_BLOCK = 1 << 16
_INTEGRATIONS = {"acceleration": 1, "velocity": 0, "displacement": -1}
# A tone exactly on an edge of the band must not fall in or out by rounding.
_EDGE = 1.002


@dataclass(frozen=True, kw_only=True)
class Levels:
    """Overall levels about the mean. `rms` and `peak` are in `unit`, the recording's own.

    `kurtosis` is 3 for Gaussian noise. It, the peak and the crest factor need a waveform.
    `velocity_mm_s` is the RMS over `velocity_band_hz`, which is 10 to 1000 Hz, or from 2 Hz on a
    slow machine, where the record is long and fast enough. A slow machine also has the RMS
    `displacement_um` of its tones. Both need a known unit. The `zone` also needs the machine's
    class or own limits, which `standard` names.
    """

    unit: str | None
    rms: float
    peak: float | None
    crest_factor: float | None
    kurtosis: float | None
    velocity_mm_s: float | None = None
    velocity_band_hz: tuple[float, float] | None = None
    displacement_um: float | None = None
    zone: Zone | None = None
    standard: str | None = None

    @property
    def has_unit_of_motion(self) -> bool:
        """Without one there is no velocity, and no size can be judged."""
        return gives_velocity(self.unit)

    def in_g(self, value: float) -> float:
        """Return a value in this `unit` as g, or 0 if the unit is no acceleration."""
        unit = find_unit(self.unit)
        return (
            value * unit.in_si / STANDARD_GRAVITY if unit and unit.quantity == "acceleration" else 0
        )


def gives_velocity(unit_text: str | None) -> bool:
    unit = find_unit(unit_text)
    return unit is not None and unit.quantity in _INTEGRATIONS


def blocks(samples: Floats) -> list[Floats]:
    """Return views that fit in cache, so that a long recording is never copied whole."""
    return [samples[start : start + _BLOCK] for start in range(0, samples.size, _BLOCK)]


def as_velocity(spectrum: LowSpectrum | None, unit_text: str | None) -> LowSpectrum | None:
    """Return `spectrum` in mm/s, or None where the unit does not say how to get there."""
    unit = find_unit(unit_text)
    if spectrum is None or unit is None or unit.quantity not in _INTEGRATIONS:
        return None
    return spectrum.integrated(_INTEGRATIONS[unit.quantity], gain=1000 * unit.in_si)


def with_velocity(levels: Levels, facts: Facts, spectrum: LowSpectrum | None) -> Levels:
    """Add the velocity and the zone, from a `spectrum` in the measurement's own unit."""
    velocity = as_velocity(spectrum, facts.unit)
    if spectrum is None or velocity is None:
        return levels
    lowest_hz, highest_hz = band_hz(facts)
    low_hz, high_hz = max(lowest_hz, velocity.band_hz[0]), min(highest_hz, velocity.band_hz[1])
    if low_hz >= high_hz:
        return levels
    edges_hz = low_hz / _EDGE, high_hz * _EDGE
    velocity_mm_s, displacement_um = velocity.rms(*edges_hz), None
    if lowest_hz < BAND_HZ[0] and (tones := as_velocity(spectrum.of_tones(), facts.unit)):
        # Integrated twice, an accelerometer's own noise near 2 Hz would pass for movement.
        displacement_um = tones.integrated(1, gain=1000).rms(*edges_hz)
    limits = limits_of(facts)
    zone = limits.zone(velocity_mm_s, displacement_um) if limits else None
    # Part of the band gives a lower bound: enough to condemn a machine, but it clears one only
    # if it holds the shaft's first harmonics, where nearly all velocity lies.
    covers_low = low_hz <= max(lowest_hz, slowest_hz(facts) or 0)
    covers_low &= low_hz <= (facts.rpm or math.inf) / 60
    covers_high = high_hz >= highest_hz or 0 < 10 * (facts.rpm or 0) / 60 <= high_hz
    return replace(
        levels,
        velocity_mm_s=velocity_mm_s,
        velocity_band_hz=(low_hz, high_hz),
        displacement_um=displacement_um,
        zone=zone if zone in ("C", "D") or (covers_low and covers_high) else None,
        standard=limits.standard if limits else None,
    )


def overall_levels(recording: Recording) -> Levels:
    """Return the levels that need no spectrum."""
    return levels_of(recording.samples, recording.unit)


def levels_of(samples: Floats, unit: str | None = None) -> Levels:
    """Return the RMS, peak, crest factor and kurtosis. Those of a flat signal are all 0."""
    lowest, highest = float(samples.min()), float(samples.max())
    if lowest == highest:
        return Levels(unit=unit, rms=0.0, peak=0.0, crest_factor=0.0, kurtosis=0.0)
    mean = float(samples.mean(dtype=np.float64))
    peak = max(highest - mean, mean - lowest)
    second = fourth = 0.0
    for block in blocks(samples):
        # In shares of the peak, since the fourth power of a 32-bit count overflows float32.
        squares = np.square((block - mean) / peak)
        second += float(squares.sum()) / samples.size
        fourth += float(np.einsum("i,i", squares, squares)) / samples.size
    return Levels(
        unit=unit,
        rms=peak * math.sqrt(second),
        peak=peak,
        crest_factor=1 / math.sqrt(second),
        kurtosis=fourth / second**2,
    )
