"""A sensor's drift, which integration turns into a steep slope at the foot of the velocity.

A machine cannot travel far, so its acceleration falls away towards 0 Hz. That of drift rises.
"""

from dataclasses import replace

import numpy as np

from brinell.physics.condition.levels import Levels, as_velocity, with_velocity
from brinell.physics.condition.severity import band_hz, zone_c_mm_s
from brinell.recording import Facts
from brinell.signal.velocity import LowSpectrum

# In power, over two octaves. An offset that wanders or recovers gives 16 or more.
_RISE = 4
_FOOT_SHARE = 0.5  # of the velocity's power, in the band's first octave
_REACH = 10  # times the band's lower edge, up to which the slope's ripples may pass for tones


def has_ski_slope(facts: Facts, levels: Levels, spectrum: LowSpectrum) -> bool:
    """Say whether a velocity of zone C or D is mostly the foot of such a slope."""
    velocity_mm_s, low_hz = levels.velocity_mm_s or 0, band_hz(facts)[0]
    if velocity_mm_s < zone_c_mm_s(facts) or not (velocity := as_velocity(spectrum, facts.unit)):
        return False
    freqs_hz, acceleration = velocity.freqs_hz, velocity.integrated(-1).power
    parts = [
        acceleration[(first * low_hz <= freqs_hz) & (freqs_hz < last * low_hz)]
        for first, last in ((0, 1 / 2), (1 / 2, 1), (1, 2))
    ]
    if not all(part.size for part in parts):
        return False
    lowest, below, foot = parts[0].mean(), parts[1].mean(), np.median(parts[2])
    is_most = velocity.rms(low_hz, 2 * low_hz) ** 2 > _FOOT_SHARE * velocity_mm_s**2
    return bool(lowest > max(below, _RISE * foot) and is_most)


def without_drift(
    facts: Facts, levels: Levels, spectrum: LowSpectrum
) -> tuple[Levels, LowSpectrum]:
    """Return what stands clear of a ski slope. That may condemn a machine, but never clears one."""
    spectrum = spectrum.with_clear_tones(below_hz=_REACH * band_hz(facts)[0])
    unjudged = replace(
        levels, velocity_mm_s=None, velocity_band_hz=None, displacement_um=None, zone=None
    )
    of_tones = with_velocity(unjudged, facts, spectrum.of_tones())
    is_high = (of_tones.velocity_mm_s or 0) >= zone_c_mm_s(facts)
    return of_tones if is_high else unjudged, spectrum
