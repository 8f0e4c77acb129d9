"""How far a bearing's damage has gone, in the four stages that analysts use.

1. Impacts show in the envelope of some band, and hardly in the signal itself.
2. They are plain in the signal.
3. They are large, or have spread into the velocity as tones and a raised floor.
4. They are very large, or are large enough to have spread far into the velocity.
"""

import math

import numpy as np

from brinell.physics.condition.levels import Levels, as_velocity
from brinell.physics.condition.severity import BAND_HZ
from brinell.physics.evidence import BearingEvidence, FamilyEvidence
from brinell.signal.velocity import LowSpectrum
from brinell.units import find_unit

# From this modulation depth on, the signal's peaks are the impacts themselves.
_PLAIN_DEPTH = 0.3
# Peak acceleration in g at ordinary speeds: of impacts that show, that are large, and very large.
_SHOWING_G, _LARGE_G, _VERY_LARGE_G = 2.0, 6.0, 20.0
# Between these speeds those limits hold. Outside them, impacts shrink and grow with the speed.
_ORDINARY_HZ, _SPEED_EXPONENT = (15.0, 65.0), 0.75
# The bearing's share of the velocity: half of what ISO 10816-3 allows a whole new machine, and all.
_SPREAD_MM_S, _FAR_SPREAD_MM_S = 0.7, 1.4
_LINE_DOUBT = 0.004


def is_faint(family: FamilyEvidence) -> bool:
    """Whether the impacts hardly show in the signal as recorded. A cage's swell counts half."""
    return family.plain_depth < _PLAIN_DEPTH * (2 if family.part == "cage" else 1)


def at_ordinary_speed(peak_g: float, shaft_hz: float | None) -> float:
    """Return the size that these impacts would have at the nearest ordinary speed."""
    if not shaft_hz:
        return peak_g
    ordinary_hz = min(max(shaft_hz, _ORDINARY_HZ[0]), _ORDINARY_HZ[1])
    return peak_g * math.pow(ordinary_hz / shaft_hz, _SPEED_EXPONENT)


def damage_stage(
    evidence: BearingEvidence, levels: Levels, spectrum: LowSpectrum | None
) -> int | None:
    """Return the stage of the worst damage, or None where there is none or no unit to size it."""
    if not (evidence.detected and spectrum and (unit := find_unit(levels.unit))):
        return None
    tones, floor = (
        as_velocity(part, unit.name) for part in (spectrum.of_tones(), spectrum.of_noise())
    )
    if not (tones and floor):
        return None
    family = max(evidence.detected, key=lambda family: family.plain_depth)
    shaft_hz = family.shaft_hz or _ORDINARY_HZ[0]
    # Where the impacts modulate the signal only a little, most of it is something else's.
    share = min(family.plain_depth / _PLAIN_DEPTH, 1)
    impacts_g = share * at_ordinary_speed(levels.in_g(levels.peak or 0), shaft_hz)
    floor_mm_s = share * floor.rms(max(BAND_HZ[0], spectrum.slope_hz), BAND_HZ[1])
    spread_mm_s = math.hypot(_own_mm_s(tones, family, shaft_hz), floor_mm_s)
    if impacts_g >= _VERY_LARGE_G or (impacts_g >= _SHOWING_G and spread_mm_s >= _FAR_SPREAD_MM_S):
        return 4
    if impacts_g >= _LARGE_G or spread_mm_s >= _SPREAD_MM_S or evidence.race_tones:
        return 3
    return 1 if is_faint(family) and impacts_g < _SHOWING_G else 2


def _own_mm_s(tones: LowSpectrum, family: FamilyEvidence, shaft_hz: float) -> float:
    """Return the RMS of the defect's own tones."""
    harmonics, orders = (np.rint(tones.freqs_hz / hz) for hz in (family.frequency_hz, shaft_hz))
    off_hz = np.abs(tones.freqs_hz - harmonics * family.frequency_hz)
    is_own = (off_hz < _LINE_DOUBT * tones.freqs_hz) & (
        off_hz < np.abs(tones.freqs_hz - orders * shaft_hz)
    )
    return math.sqrt(tones.power[is_own & (tones.freqs_hz < BAND_HZ[1])].sum())
