"""Vibration below the standard's band, where it must be told from the sensor's own drift."""

import math
from collections.abc import Iterator, Sequence

from brinell.physics.condition.levels import as_velocity
from brinell.physics.condition.severity import band_hz, slowest_hz
from brinell.physics.sources import thresholds
from brinell.physics.sources.lines import Symptom
from brinell.recording import Facts
from brinell.signal.velocity import LowSpectrum

_LOWEST_HZ = 2.0  # few accelerometers are quiet below this
_UNDER_SLOWEST_SHAFT = 0.9
# Drift has most of its acceleration in the lowest bins, and sway next to none.
_DRIFT_BINS, _SWAY_OVER_DRIFT = 2.5, 6
_SLOPE_REACH = 2  # times the band's lower edge; only a ski slope reaches further


def lowest_hz(facts: Facts) -> float:
    """Return the frequency from which tones count, which takes in even the slowest shaft."""
    return min(_LOWEST_HZ, _UNDER_SLOWEST_SHAFT * (slowest_hz(facts) or math.inf))


def slope_hz(facts: Facts) -> float:
    """Return how far the ripples of drift may reach. Near a shaft's speed, a tone is likelier."""
    low_hz = band_hz(facts)[0]
    return min(max((slowest_hz(facts) or 0) / 2, low_hz), _SLOPE_REACH * low_hz)


def symptoms(
    facts: Facts, spectrum: LowSpectrum, others: Sequence[Symptom], *, limit_mm_s: float
) -> Iterator[Symptom]:
    """Yield heavy vibration below the band, unless a ski slope or one of the `others` is that."""
    velocity, top_hz = as_velocity(spectrum, facts.unit), band_hz(facts)[0]
    named_hz = [peak.frequency_hz for one in others if one.is_raised for peak in one.peaks]
    if (
        not velocity
        or spectrum.slope_hz > slope_hz(facts)
        or min(named_hz, default=top_hz) < top_hz
    ):
        return
    low_hz = max(_LOWEST_HZ, _DRIFT_BINS * spectrum.step_hz)
    sway_mm_s, acceleration = velocity.rms(low_hz, top_hz), velocity.integrated(-1)
    is_drift = acceleration.rms(low_hz, top_hz) <= _SWAY_OVER_DRIFT * acceleration.rms(0, low_hz)
    if sway_mm_s >= thresholds.SWAY * limit_mm_s and not is_drift:
        yield Symptom(sign="sway", is_raised=True, size=sway_mm_s)
