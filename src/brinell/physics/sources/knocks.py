"""Knocks that come once in each turn of a shaft or a belt, found by synchronous averaging.

The mesh and the other tones are removed. The power of what is left is averaged at each angle over
all turns, so that what keeps time with another shaft evens out.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise, product

import numpy as np

from brinell.arrays import Floats
from brinell.physics.condition.levels import Levels
from brinell.physics.evidence import BearingEvidence
from brinell.physics.sources.lines import Line, SpectrumPeak, Symptom
from brinell.physics.sources.shaft import HARMONICS, MOST_VANES
from brinell.recording import Recording
from brinell.signal.fourier import fast_length_from, irfft, rfft
from brinell.signal.prediction import error_filter, prediction_errors
from brinell.signal.synchronous import by_turn_and_angle, follow_tone

KNOCKING_KURTOSIS = 3.5  # noise has 3
_MESH_OVER_NEIGHBOURS = 4
# As modulation depths. Public recordings of sound gears reach 0.35, and of an eccentric one 0.7.
RATTLE_DEPTH, _GEAR_RATTLE_DEPTH = 0.5, 0.8
_ANGLES = 40
_FEWEST_TURNS = 6
_RECORDED_TURNS = _FEWEST_TURNS + 2  # since those at both ends may be cut short
_ORDER = 32
# Flattening further would lift the sensor's own noise, and with it knocks too small to matter.
_FLOOR = 0.01
# Of the loudest angle over the median one, in power.
_KNOCK_OVER_USUAL = 3.0
_BAND_EDGES_HZ = (200, 1000, 4000, np.inf)
# A damaged tooth is past within a fifth of a turn. An eccentric wheel or a load zone swells slowly,
# and sound gears in public recordings are rough all round, with at most 79% in any fifth.
_KNOCK_ANGLES, _KNOCK_SHARE = 8, 0.83
# Twice as loud as any of those gears, knocks may fill twice as many angles, anywhere in the turn.
_LOUD_KNOCK = 25.0
# More bursts in a turn than this are vanes' or a coupling's. Each has this share of the loudest.
_MOST_BURSTS, _BURST_SHARE = 3, 0.1
_WANDER = 0.02
_TONE_BINS, _TONE_WIDTH = 6, 0.002
# A minute holds turns enough for any shaft in the standard's scope.
_MOST_SAMPLES = 1 << 21


def are_likely(levels: Levels, evidence: BearingEvidence) -> bool:
    return bool(evidence.knocks) or (levels.kurtosis or 0) > KNOCKING_KURTOSIS


def symptom(
    recording: Recording,
    lines: Sequence[Line],
    peaks: Sequence[SpectrumPeak],
    levels: Levels,
    evidence: BearingEvidence,
) -> Symptom | None:
    """Return a knock in each turn of a shaft or belt. Its `size` is its power over the usual."""
    wheels = {name for line in lines if line.kind == "gear_mesh" for name, _ in line.sidebands}
    turning = [line for line in lines if line.kind in ("shaft", "belt")]
    may_knock = len(turning) > 1 or are_likely(levels, evidence)
    # A damaged inner race also strikes hardest once in each turn.
    is_explained = evidence.verdict == "inner" or (evidence.detected and not wheels)
    # As many bursts as there are pistons are theirs.
    shafts = recording.drivetrain.shafts if recording.drivetrain else ()
    bursts = min([_MOST_BURSTS, *(shaft.vanes - 1 for shaft in shafts if shaft.vanes)])
    found = (
        _find_knock(recording, turning, peaks, bursts) if may_knock and not is_explained else None
    )
    if not found:
        return _rattle(evidence, wheels)
    line, size = found
    mesh = None if recording.drivetrain else _likely_mesh(peaks)
    if line.kind == "belt":
        sign = "belt_knock"
    else:
        sign = "tooth" if line.source in wheels else "likely_tooth" if mesh else "knock"
    return Symptom(
        sign=sign,
        is_raised=True,
        source=line.source,
        spectrum="envelope",
        lines_hz=tuple(harmonic * line.frequency_hz for harmonic in (1, 2, 3)),
        size=size,
    )


def unseen(recording: Recording, lines: Sequence[Line]) -> Iterator[Symptom]:
    """Yield the slowest gear if it turns too few times to show a tooth."""
    wheels = [wheel for line in lines if line.kind == "gear_mesh" for wheel in line.sidebands]
    if wheels:
        name, hz = min(wheels, key=lambda wheel: wheel[1])
        if recording.longest_stretch_s < _RECORDED_TURNS / hz:
            yield Symptom(sign="few_turns", is_raised=True, source=name)


def _rattle(evidence: BearingEvidence, wheels: set[str]) -> Symptom | None:
    """Return deep impacts that keep step with a shaft or belt, but are not one short knock."""
    for knock in sorted(evidence.knocks, key=lambda knock: -knock.depth):
        line = knock.source
        if not line or line.kind not in ("shaft", "belt"):
            continue  # Vanes, pistons and teeth are meant to strike.
        if knock.depth >= (_GEAR_RATTLE_DEPTH if wheels else RATTLE_DEPTH):
            return Symptom(
                sign="rattle" if line.kind == "shaft" else "belt_rattle",
                is_raised=True,
                source=line.source,
                spectrum="envelope",
                lines_hz=(knock.frequency_hz, *(peak.frequency_hz for peak in knock.harmonics[1:])),
            )
    return None


def _likely_mesh(peaks: Sequence[SpectrumPeak]) -> bool:
    """Say whether a high whole order stands over its neighbours, as a gear's mesh does."""
    sizes = {peak.harmonic: peak.amplitude for peak in reversed(peaks) if peak.kind == "shaft"}
    return any(
        size >= _MESH_OVER_NEIGHBOURS * max(sizes.get(order + side, 0) for side in (-1, 1))
        and size >= max(sizes.values()) / 10
        for order, size in sizes.items()
        if order > MOST_VANES
    ) or any(peak.kind == "named" and (peak.order or 0) > MOST_VANES for peak in peaks)


def _find_knock(
    recording: Recording, lines: Sequence[Line], peaks: Sequence[SpectrumPeak], most_bursts: int
) -> tuple[Line, float] | None:
    """Return the one of `lines` that knocks most, and the knock's power over the usual."""
    samples = max(recording.stretches(), key=len)[:_MOST_SAMPLES]
    slowest_hz = min(line.frequency_hz for line in lines)
    lines = [
        line
        for line in lines
        if 2 * _ANGLES <= recording.rate_hz / line.frequency_hz <= samples.size / _RECORDED_TURNS
    ]
    if not lines or not samples.any():
        return None
    samples = samples / np.abs(samples).max()  # Squared, large counts would overflow.
    clocks = list(_clocks(samples, recording.rate_hz, peaks, slowest_hz))
    powers = [prediction_errors(samples, error_filter(samples, _ORDER, floor=_FLOOR)) ** 2]
    if any(peak.kind == "gear_mesh" for peak in peaks):
        powers += _band_powers(samples, recording.rate_hz, peaks)
    knocks = []
    for line, (times_s, steady_s) in product(lines, clocks):
        turns = (steady_s - steady_s[0]) * line.frequency_hz
        places = np.interp(np.arange(int(turns[-1]) + 1), turns, times_s) * recording.rate_hz
        places = places[places < powers[0].size - 1]
        for power in powers if places.size > _FEWEST_TURNS else ():
            knocks.append(
                (line, _knock_size(by_turn_and_angle(power, places, _ANGLES), most_bursts))
            )
    least = max(_KNOCK_OVER_USUAL, max((size for _, size in knocks), default=0) / 2)
    # A slow shaft's knock also shows in some turns of one that is a whole number of times as fast.
    found = (knock for knock in knocks if knock[1] >= least)
    return min(found, key=lambda knock: (knock[0].frequency_hz, -knock[1]), default=None)


def _band_powers(
    samples: Floats, rate_hz: float, peaks: Sequence[SpectrumPeak]
) -> Iterator[Floats]:
    """Yield the power in each band without the known tones.

    A tooth often rings one resonance, which linear prediction would remove with the tones.
    """
    length = fast_length_from(samples.size)
    spectrum, bins_per_hz = rfft(samples - samples.mean(), length), length / rate_hz
    for peak in peaks:
        # A knock's own lines are the shaft's high orders, or seem unexplained.
        if peak.kind not in ("unexplained", "bearing") and peak.harmonic <= HARMONICS:
            place = round(peak.frequency_hz * bins_per_hz)
            reach = _TONE_BINS + round(_TONE_WIDTH * place)
            spectrum[max(place - reach, 0) : place + reach + 1] = 0
    edges = np.minimum(np.array(_BAND_EDGES_HZ) * bins_per_hz, spectrum.size).astype(np.intp)
    for low, high in pairwise(edges):
        if high > 2 * low:
            yield irfft(np.pad(spectrum[low:high], (low, 0)), length) ** 2


def _clocks(
    samples: Floats, rate_hz: float, peaks: Sequence[SpectrumPeak], slowest_hz: float
) -> Iterator[tuple[Floats, Floats]]:
    """Yield times, and the same on the clock of a machine whose speed does not wander.

    The first is the recording's own, since a tone is hard to follow beside a near neighbour.
    """
    ends_s = np.array([0, samples.size / rate_hz])
    yield ends_s, ends_s
    locked = [peak for peak in peaks if peak.kind in ("shaft", "gear_mesh", "vane_pass")]
    if not locked:
        return
    peak = max(locked, key=lambda peak: peak.amplitude)
    hz = peak.harmonic * peak.line.frequency_hz if peak.line else peak.frequency_hz
    # Short of the nearest sideband, but wide enough for the tone's own width.
    reach_hz = min(_WANDER * hz + 2 * rate_hz / samples.size, slowest_hz / 2)
    times_s, cycles = follow_tone(samples, rate_hz, hz, reach_hz)
    yield times_s, np.maximum.accumulate(cycles) / hz


def _knock_size(power: Floats, most_bursts: int) -> float:
    """Return the loudest angle over the median one, or 0 unless it lies in short bursts."""
    # Without the loudest turns at each angle, so that one blow on the housing counts for nothing.
    average = np.sort(power, axis=0)[: -max(len(power) // 10, 1)].mean(axis=0)
    usual = float(np.median(average))
    excess = np.maximum(average - usual, 0)
    size, sums = float(average.max()) / (usual or np.inf), np.cumsum(np.r_[0, excess, excess])
    held = (sums[_KNOCK_ANGLES:] - sums[:-_KNOCK_ANGLES]).max()
    is_burst = excess > _BURST_SHARE * excess.max()
    if size >= _LOUD_KNOCK and np.sum(is_burst & ~np.roll(is_burst, 1)) <= most_bursts:
        held = np.sort(excess)[-2 * _KNOCK_ANGLES :].sum()
    return size if held >= _KNOCK_SHARE * excess.sum() else 0.0
