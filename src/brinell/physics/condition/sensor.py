"""Whether a recording shows a running machine at all, and shows it faithfully."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from brinell.arrays import Floats
from brinell.physics.condition.levels import Levels, blocks
from brinell.physics.condition.severity import BAND_HZ
from brinell.physics.condition.ski_slope import has_ski_slope
from brinell.physics.evidence import BearingEvidence
from brinell.physics.sources.mains import MAINS_HZ, is_hum
from brinell.physics.sources.shaft import HARMONICS, STATED_DOUBT, known_shaft_hz
from brinell.recording import Facts, Recording
from brinell.signal.velocity import LowSpectrum, low_spectrum
from brinell.signal.windows import cut_windows
from brinell.units import find_unit

# Below these, in m/s² or m/s RMS, a machine at 600 rpm or more is as quiet as a sensor at rest.
_QUIET_SI = {"acceleration": 0.05, "velocity": 5e-5}
_QUIET_RPM = 600
_NEARLY_QUIET = 4
_FEW_STEPS = 8
_FEWEST_CLIPPED = 5
_LEAST_CLIPPED_SHARE = 1e-4
_DROPOUT_S = 0.05
# In power, against the floor. Noise does this about once in a million bins.
_TONE_OVER_FLOOR = 25
_HUM_SHARE = 0.5
_SLOWEST_TONE_HZ = 8  # Below this, a sensor's own drift makes peaks.


@dataclass(frozen=True)
class Sensor:
    """What the sensor heard: a `running` machine, a `stopped` one, or nothing at all (`dead`).

    It is `humming` if it picks up the mains and no machine, as through a broken cable.
    `clipped_share` is the share of samples piled up at the ends of its range, and `dropout_share`
    the share of time for which it froze. If it `is_drifting`, its own slow swings would put the
    machine in zone C or D.
    """

    state: Literal["running", "stopped", "dead", "humming"] = "running"
    clipped_share: float = 0.0
    dropout_share: float = 0.0
    is_drifting: bool = False


def check_sensor(
    recording: Recording, levels: Levels, spectrum: LowSpectrum | None, evidence: BearingEvidence
) -> Sensor:
    """Judge one recording, with no history to compare it with.

    A stated speed is no proof of running, and a low level alone is no proof of a stop.
    """
    samples = recording.samples
    if levels.rms == 0:
        return Sensor("dead")
    loudness = loudness_of(recording, levels)
    if (
        recording.rpm == 0
        or ((loudness or 0) < _NEARLY_QUIET and _within_last_steps(samples, levels.rms))
        or (loudness is not None and loudness < 1 and not _turns(recording, spectrum, evidence))
    ):
        return Sensor("stopped")
    if spectrum and _only_hums(recording, levels, spectrum, evidence):
        return Sensor("humming")
    pieces = cut_windows(samples, max(round(_DROPOUT_S * recording.rate_hz), 64))
    frozen = pieces.min(axis=1) == pieces.max(axis=1)
    return Sensor(
        clipped_share=_clipped_share(samples),
        dropout_share=float(frozen.sum() / max(frozen.size, 1)),
        is_drifting=bool(spectrum and has_ski_slope(recording, levels, spectrum)),
    )


def loudness_of(recording: Facts, levels: Levels) -> float | None:
    """Return the level as a multiple of a sensor's at rest, where the unit is known."""
    unit = find_unit(recording.unit)
    if unit is None or unit.quantity not in _QUIET_SI:
        return None
    rpm = recording.rpm or (recording.rpm_range or (_QUIET_RPM,))[0]
    return levels.rms * unit.in_si / (_QUIET_SI[unit.quantity] * min(rpm / _QUIET_RPM, 1) ** 2)


def _turns(recording: Recording, spectrum: LowSpectrum | None, evidence: BearingEvidence) -> bool:
    if evidence.detected or evidence.impacts or evidence.speed_source == "tachometer":
        return True
    if spectrum is None:
        return False
    tones_hz = _machine_tones_hz(spectrum, known_shaft_hz(recording, evidence))
    if not (shaft_hz := known_shaft_hz(recording, evidence)):
        return bool(tones_hz.size)
    orders = tones_hz / shaft_hz
    whole = np.rint(orders).clip(1, HARMONICS)
    return bool((np.abs(orders - whole) <= STATED_DOUBT * np.minimum(whole, 2)).any())


def has_tone(recording: Recording) -> bool:
    """Say whether a line stands out that is not the mains'. At rest, a sensor hisses and hums."""
    spectrum = low_spectrum(recording.stretches(), recording.rate_hz, top_hz=BAND_HZ[1])
    return bool(spectrum and _machine_tones_hz(spectrum).size)


def _machine_tones_hz(spectrum: LowSpectrum, shaft_hz: float | None = None) -> Floats:
    tones = spectrum.tones
    slowest_hz = max(min(_SLOWEST_TONE_HZ, (shaft_hz or np.inf) / 2), spectrum.band_hz[0])
    is_clear = (tones.prominence > _TONE_OVER_FLOOR) & (tones.freqs_hz > slowest_hz)
    return tones.freqs_hz[is_clear & ~is_hum(tones.freqs_hz, spectrum.step_hz)]


def _only_hums(
    recording: Recording, levels: Levels, spectrum: LowSpectrum, evidence: BearingEvidence
) -> bool:
    """Say whether the mains make most of the signal, and nothing else in it is a tone."""
    least = _HUM_SHARE * levels.rms**2
    if evidence.detected or spectrum.power.sum() < least:
        return False
    tones = spectrum.tones
    hum = tones.power[is_hum(tones.freqs_hz, spectrum.step_hz)].sum()
    if hum < least:
        return False
    # A motor's own pull comes at twice the mains, and a broken cable's hum at odd multiples.
    loudest_hz = float(tones.freqs_hz[tones.power.argmax()])
    shaft_hz = known_shaft_hz(recording, evidence)
    if not any(abs(loudest_hz / hz % 2 - 1) < 0.05 for hz in MAINS_HZ):
        return False
    if _machine_tones_hz(spectrum, shaft_hz).size:
        return False
    # A two-pole motor turns at nearly that rate, so only silence beside it tells hum from 1×.
    rest = replace(levels, rms=float(np.sqrt(max(levels.rms**2 - hum, 0))))
    may_be_shaft = not shaft_hz or abs(loudest_hz / shaft_hz - 1) < STATED_DOUBT
    return not may_be_shaft or (loudness_of(recording, rest) or 1) < 1


def _within_last_steps(samples: Floats, rms: float) -> bool:
    """Say whether the converter only flickers between a few neighbouring codes."""
    values = samples[:0]
    for block in (samples[:256], *blocks(samples)):
        values = np.union1d(values, block)
        if values.size > _FEW_STEPS:
            return False
    return samples.size > 256 and rms < 1.2 * float(np.diff(values).min())


def _clipped_share(samples: Floats) -> float:
    lowest, highest = float(samples.min()), float(samples.max())
    margin = 1e-3 * (highest - lowest)
    share = (
        _piled_up(samples, highest, margin) + _piled_up(samples, lowest, margin)
    ) / samples.size
    return share if share >= _LEAST_CLIPPED_SHARE else 0.0


def _piled_up(samples: Floats, limit: float, margin: float) -> int:
    """Count the samples at `limit`, if they far outnumber those just short of it.

    A clean tone also returns to its peak, but it spends about as long just below.
    """

    def count_within(distance: float) -> int:
        near = (np.abs(block - limit) <= distance for block in blocks(samples))
        return int(sum(map(np.count_nonzero, near)))

    piled = count_within(margin)
    if piled < _FEWEST_CLIPPED:
        return 0
    gaps = (np.abs(block - limit) for block in blocks(samples))
    next_gap = min(float(gap.min(where=gap > margin, initial=np.inf)) for gap in gaps)
    return piled if piled > 3 * (count_within(2.5 * next_gap) - piled) else 0
