"""A race whose damage no longer strikes, but hums: tones at its rate in the ordinary spectrum.

Late damage has worn smooth, and shakes the machine at the first harmonics. Fluting, the washboard
that an electric current etches, whines in a mound of high ones. Sound races are wavy and make both
series too, so it is their size that tells, and that needs a unit.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, product

import numpy as np

from brinell.arrays import Floats
from brinell.machine.geometry import Part
from brinell.physics.condition.levels import as_velocity
from brinell.physics.evidence import RaceTones
from brinell.physics.hypotheses import SLIP
from brinell.physics.sources import belt
from brinell.physics.spectra.combs import Series, lies_on
from brinell.physics.spectra.envelopes import Spectra
from brinell.physics.speed.shaft import Speed
from brinell.recording import Facts
from brinell.signal.velocity import LowSpectrum
from brinell.units import MM_S2_IN_G

# Half of what ISO 10816-3 allows a whole new machine.
LATE_MM_S = 0.7
# Seven times the whole level of the sound CWRU and IMS bearings, whose races hum plainly.
FLUTING_G = 0.5
_LOW_HARMONICS = 8
# Harmonics side by side. A gear's lines can meet a few multiples by chance, but not in a row.
_FEWEST_PAIRS = {False: 2, True: 6}
# The orders that a race can have, on a shaft from a fifth of the first one's speed up.
_ORDERS = (0.5, 20.0)
# An unexplained series that is slower than this is some shaft's, or a mesh's sidebands.
_LEAST_RACE_ORDER = 2.3
_LINE_DOUBT = 0.005
_MOST_TONES = 12
_SHARPNESS = 0.0002
_SLOWEST_HZ = 2.0  # integrated, a sensor's drift below this would pass for movement
_RACES: tuple[Part, ...] = ("outer", "inner")


def race_tones(
    spectra: Spectra, facts: Facts, speed: Speed, known: Sequence[Series]
) -> RaceTones | None:
    """Return a series as large as damage makes it: a race's, or else one that nothing explains."""
    freqs_hz, rms = spectra.tones
    tones = LowSpectrum(freqs_hz, rms**2, _SLOWEST_HZ, (_SLOWEST_HZ, spectra.bands_hz[-1, 1]))
    velocity = as_velocity(tones, facts.unit)
    if not velocity or speed.is_range:
        return None
    acceleration = velocity.integrated(-1, gain=1 / MM_S2_IN_G)
    mm_s, g = np.sqrt(velocity.power), np.sqrt(acceleration.power)
    is_left = ~lies_on(freqs_hz, [Series(speed.hz, speed.doubt, 2)], spectra.step_hz)
    if np.linalg.norm(mm_s[is_left]) < LATE_MM_S and np.linalg.norm(g) < FLUTING_G:
        return None
    # Vanes and teeth make series as large, and behind a belt their rates are known only roughly.
    has_belt = facts.drivetrain and any(one.pulleys_mm for one in facts.drivetrain.shafts)
    doubt = speed.doubt + (belt.SLIP if has_belt else _LINE_DOUBT)
    own = [Series(line.order * speed.hz, doubt, 1) for line in facts.machine_lines()]
    found = [
        series
        for series in _series(spectra, mm_s, g, speed)
        if not lies_on(np.array([series.frequency_hz]), [*known, *own], 0.5 * spectra.step_hz)[0]
    ]
    matched = (on_race for series in found for on_race in _on_races(series, facts, speed))
    strays = (series for series in found if series.frequency_hz > _LEAST_RACE_ORDER * speed.hz)
    return next(chain(matched, strays), None)


def _series(spectra: Spectra, mm_s: Floats, g: Floats, speed: Speed) -> Iterator[RaceTones]:
    """Yield the harmonic series that are large enough, the longest first."""
    freqs_hz = spectra.tones.freqs_hz
    # The gap between two large tones suggests a rate, and the higher tone makes that exact.
    largest = freqs_hz[np.union1d(np.argsort(-mm_s)[:_MOST_TONES], np.argsort(-g)[:_MOST_TONES])]
    gaps_hz = largest[:, None] - largest
    upper, lower = np.nonzero((gaps_hz > _ORDERS[0] * speed.hz) & (gaps_hz < _ORDERS[1] * speed.hz))
    rates_hz = largest[upper] / np.rint(largest[upper] / gaps_hz[upper, lower])
    harmonics = np.rint(freqs_hz / rates_hz[:, None])
    misses_hz = np.abs(freqs_hz - harmonics * rates_hz[:, None])
    is_on = (misses_hz < 1.5 * spectra.step_hz + _SHARPNESS * freqs_hz) & (harmonics > 0)
    for is_fluting, sizes, least in ((False, mm_s, LATE_MM_S), (True, g, FLUTING_G)):
        members = is_on & ((harmonics > _LOW_HARMONICS) == is_fluting)
        totals = np.sqrt(members @ sizes**2)
        longest = np.argsort(-members.sum(axis=1))
        for row in longest[totals[longest] >= least][:_MOST_TONES].tolist():
            own = members[row]
            pairs = np.count_nonzero(np.diff(np.unique(harmonics[row, own])) == 1)
            if pairs >= _FEWEST_PAIRS[is_fluting]:
                yield RaceTones(
                    is_fluting=is_fluting,
                    frequency_hz=float(freqs_hz[own].sum() / harmonics[row, own].sum()),
                    harmonics_hz=tuple(np.sort(freqs_hz[own]).tolist()),
                    size=float(totals[row]),
                )


def _on_races(series: RaceTones, facts: Facts, speed: Speed) -> Iterator[RaceTones]:
    """Yield the series as that of each race whose rate it has."""
    for mounting in facts.mountings():
        for bearing, part in product((mounting.bearing, *mounting.bearing.alternatives), _RACES):
            first_hz = series.frequency_hz / (bearing.impact_order(part) * mounting.speed_ratio)
            if speed.low_hz * (1 - SLIP) < first_hz < speed.high_hz * (1 + SLIP):
                yield replace(series, part=part, bearing=bearing, speed_ratio=mounting.speed_ratio)
