"""Everything about a machine that is not its bearing: the symptoms of each source."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from brinell.arrays import Floats
from brinell.physics.condition.levels import Levels, as_velocity
from brinell.physics.condition.severity import BAND_HZ, slowest_hz, zone_c_mm_s
from brinell.physics.evidence import BearingEvidence, LineEvidence
from brinell.physics.peaks import explain, tuned_lines
from brinell.physics.sources import (
    belt,
    fluid,
    gear,
    harshness,
    knocks,
    motor,
    named,
    shaft,
    sway,
    thresholds,
)
from brinell.physics.sources.lines import (
    UNDESCRIBED,
    Line,
    SpectrumPeak,
    Symptom,
    families,
    rms_of,
)
from brinell.recording import Facts, Recording
from brinell.signal.synchronous import at_even_angles
from brinell.signal.velocity import SEGMENT_S, LowSpectrum, low_spectrum
from brinell.units import MM_S2_IN_G, find_unit

_MOST_PEAKS = 80
_SMALLEST_PEAK = 0.01  # of the velocity at which zone C begins
# Half orders must lie well over a window's width apart.
_FEWEST_BINS_PER_ORDER = 6
_SEGMENT_TURNS = 32
# Parts a motor's pole-pass sidebands from 1× down to a third of its usual slip.
_MOTOR_SEGMENT_S = 10.0
# A sine has a kurtosis of 1.5, and noise 3.
_TONAL_KURTOSIS = 2.2
# With no unit, a pattern must hold this share of the velocity's power, and 1× must be this large
# against the noise. A lone tone must hold that same share of everything.
_NEARLY_ALL, _1X_OVER_NOISE = 0.85, 0.35
# A shaft that strays by less than this part of a turn leaves even its 50th order sharp.
_STEADY_TURNS = 0.02


@dataclass(frozen=True)
class Inspection:
    """The `symptoms` of every source, raised or not, and the lines that the user named.

    `is_too_short` tells that the spectrum could not part one shaft order from the next.
    """

    symptoms: tuple[Symptom, ...] = ()
    lines: tuple[LineEvidence, ...] = ()
    is_too_short: bool = False


def spectrum_of(recording: Recording, levels: Levels, *, is_damaged: bool) -> LowSpectrum | None:
    """Return as much of the spectrum as can hold a symptom, since its top costs the most time."""
    machine, unit = recording.drivetrain, find_unit(recording.unit)
    is_loud = levels.in_g(levels.rms) > fluid.LEAST_NOISY_G or (
        unit and unit.quantity == "velocity"
    )
    is_tonal = (levels.kurtosis or 3) < _TONAL_KURTOSIS
    is_whole = machine or recording.lines or (not is_damaged and (is_loud or is_tonal))
    segment_s = max(
        _MOTOR_SEGMENT_S if machine and machine.motor else SEGMENT_S,
        _SEGMENT_TURNS / (slowest_hz(recording) or math.inf),
    )
    return low_spectrum(
        _at_steady_speed(recording),
        recording.rate_hz,
        top_hz=recording.rate_hz / 2 if is_whole else BAND_HZ[1],
        segment_s=segment_s,
    )


def inspect(
    facts: Facts,
    spectrum: LowSpectrum,
    levels: Levels,
    evidence: BearingEvidence,
    recording: Recording | None = None,
) -> Inspection:
    """Look at a `spectrum` in the measurement's own unit, and for knocks at the `recording`."""
    limit_mm_s = zone_c_mm_s(facts)
    if _is_quiet(facts, spectrum, levels, evidence, limit_mm_s):
        return Inspection()
    shaft_hz = shaft.known_shaft_hz(facts, evidence)
    spectrum = spectrum.with_clear_tones(below_hz=sway.slope_hz(facts))
    doubt = shaft.STATED_DOUBT if evidence.speed_source in ("stated", None) else 0
    lines, speeds = tuned_lines(facts, shaft_hz, spectrum.tones, spectrum.step_hz, doubt=doubt)
    shaft_hz = next(iter(speeds.values()), None)

    measured = tuple(named.measure(line, spectrum, shaft_hz) for line in facts.lines if shaft_hz)
    if shaft_hz and shaft_hz < _FEWEST_BINS_PER_ORDER * spectrum.step_hz:
        noise = _noise(facts, spectrum, evidence, shaft_hz)
        noise += _harsh(noise, spectrum, levels, evidence, (), shaft_hz)
        return Inspection(tuple(noise), measured, is_too_short=True)

    # With no unit, the likeliest reading is an acceleration, and only proportions count.
    velocity = as_velocity(spectrum.of_tones(), facts.unit)
    tones = velocity or spectrum.of_tones().integrated(1)
    sizes = np.sqrt(tones.power) * (
        tones.freqs_hz >= max(sway.lowest_hz(facts), spectrum.band_hz[0])
    )
    least = _SMALLEST_PEAK * (limit_mm_s if velocity else sizes.max(initial=0))
    chosen = np.argsort(-sizes)[: min(_MOST_PEAKS, np.count_nonzero(sizes > least))]
    drift = 0.0 if evidence.speed_source == "tachometer" else evidence.speed_drift
    peaks = explain(
        tones.freqs_hz[chosen], sizes[chosen], lines, speeds, spectrum.step_hz, drift=drift
    )

    symptoms: list[Symptom] = []
    if velocity:
        symptoms += _of_lines(facts, peaks, lines, levels, limit_mm_s, spectrum.step_hz, shaft_hz)
        if not evidence.detected:
            symptoms += shaft.whirl(_unclaimed(peaks, symptoms), limit_mm_s=limit_mm_s)
        left = _unclaimed(peaks, symptoms)
        symptoms += _unexplained(left, levels, limit_mm_s, spectrum, facts, evidence, shaft_hz)
        symptoms += list(sway.symptoms(facts, spectrum, symptoms, limit_mm_s=limit_mm_s))
    else:
        symptoms += _without_unit(facts, peaks, spectrum, levels, shaft_hz)
    knock = (
        knocks.symptom(recording, lines, peaks, levels, evidence)
        if recording and shaft_hz
        else None
    )
    symptoms += [knock] if knock else _noise(facts, spectrum, evidence, shaft_hz)
    symptoms += knocks.unseen(recording, lines) if recording and not knock else ()
    symptoms += _harsh(symptoms, spectrum, levels, evidence, peaks, shaft_hz)
    return Inspection(tuple(symptoms), measured)


def _harsh(
    symptoms: Sequence[Symptom],
    spectrum: LowSpectrum,
    levels: Levels,
    evidence: BearingEvidence,
    peaks: Sequence[SpectrumPeak],
    shaft_hz: float | None,
) -> list[Symptom]:
    """Return large acceleration, unless something that was found already accounts for it."""
    is_named = any(one.is_raised and one.spectrum != "velocity" for one in symptoms)
    if is_named or evidence.detected or evidence.impacts or evidence.is_irregular:
        return []
    # The spectrum leaves out a sensor's drift, which the overall RMS holds.
    peak_g, rms_g = (
        levels.in_g(size or 0) for size in (levels.peak, spectrum.rms(BAND_HZ[0], math.inf))
    )
    # Sound teeth strike too, but so often that the signal stays as even as noise.
    sharp = evidence.knocks if (levels.kurtosis or 0) > knocks.KNOCKING_KURTOSIS else ()
    found = harshness.symptoms(sharp, peaks, peak_g=peak_g, rms_g=rms_g, shaft_hz=shaft_hz)
    return list(found)


def _is_quiet(
    facts: Facts,
    spectrum: LowSpectrum,
    levels: Levels,
    evidence: BearingEvidence,
    limit_mm_s: float,
) -> bool:
    """Say whether no symptom could be raised, which saves most recordings the search."""
    is_whole = facts.drivetrain or facts.lines or spectrum.band_hz[1] > BAND_HZ[1]
    if is_whole or (knocks.are_likely(levels, evidence) and not evidence.detected):
        return False
    if velocity := as_velocity(spectrum, facts.unit):
        most_mm_s = velocity.rms(sway.lowest_hz(facts), BAND_HZ[1])
        return most_mm_s < thresholds.FAULT_LINE * limit_mm_s and not levels.displacement_um
    return bool(spectrum.power.sum() < (_1X_OVER_NOISE * levels.rms / 2) ** 2)


def _at_steady_speed(recording: Recording) -> list[Floats]:
    """Return the stretches, at even steps of the shaft's angle if a tachometer saw drift."""
    turns_s = recording.turn_times_s
    if turns_s is None or turns_s.size < 8 or recording.gaps:
        return recording.stretches()
    steady_s = np.linspace(turns_s[0], turns_s[-1], turns_s.size)
    if np.abs(turns_s - steady_s).max() < _STEADY_TURNS * (steady_s[1] - steady_s[0]):
        return recording.stretches()
    return [at_even_angles(recording.samples, turns_s * recording.rate_hz)]


def _of_lines(
    facts: Facts,
    peaks: Sequence[SpectrumPeak],
    lines: Sequence[Line],
    levels: Levels,
    limit_mm_s: float,
    step_hz: float,
    shaft_hz: float | None,
) -> Iterator[Symptom]:
    machine, overall_mm_s = facts.drivetrain or UNDESCRIBED, levels.velocity_mm_s or 0
    meshes = [line for line in lines if line.kind == "gear_mesh"]
    electrical = list(
        motor.symptoms(peaks, machine, shaft_hz, limit_mm_s=limit_mm_s, step_hz=step_hz)
    )
    yield from shaft.symptoms(
        peaks, limit_mm_s=limit_mm_s, overall_mm_s=overall_mm_s, is_axial=facts.direction == "axial"
    )
    yield from electrical
    yield from gear.symptoms(peaks, meshes, limit_mm_s=limit_mm_s)
    yield from belt.symptoms(_unclaimed(peaks, electrical), limit_mm_s=limit_mm_s)
    yield from fluid.symptoms(peaks, limit_mm_s=limit_mm_s)
    for line, own in families(peaks, "named").items():
        yield Symptom(sign="named", is_raised=False, source=line.name, peaks=own)


def _unclaimed(peaks: Sequence[SpectrumPeak], symptoms: Sequence[Symptom]) -> list[SpectrumPeak]:
    claimed = {peak.frequency_hz for one in symptoms if one.is_raised for peak in one.peaks}
    return [peak for peak in peaks if peak.frequency_hz not in claimed]


def _unexplained(
    peaks: Sequence[SpectrumPeak],
    levels: Levels,
    limit_mm_s: float,
    spectrum: LowSpectrum,
    facts: Facts,
    evidence: BearingEvidence,
    shaft_hz: float | None,
) -> Iterator[Symptom]:
    """Yield the largest tones that no sound part of the machine makes."""
    dominant = math.sqrt(thresholds.DOMINANT_SHARE)
    least_mm_s = max(thresholds.UNEXPLAINED * limit_mm_s, dominant * (levels.velocity_mm_s or 0))
    least_mm_s = min(least_mm_s, thresholds.NORMAL_LINE * limit_mm_s)
    for own in families(peaks, "mains").values():
        yield Symptom(sign="hum", is_raised=rms_of(own) >= least_mm_s, peaks=own)
    for line, own in families(peaks, "bearing").items():
        is_raised = rms_of(own) >= least_mm_s and not evidence.detected
        yield Symptom(sign="bearing_tones", is_raised=is_raised, source=line.source, peaks=own)

    strays = [peak for peak in peaks if peak.kind == "unexplained"]
    if not strays:
        return
    # With no speed every line is unexplained, and with a damaged bearing many are its sidebands.
    can_tell = bool(shaft_hz) and not evidence.detected
    is_raised = can_tell and strays[0].amplitude >= least_mm_s
    yield Symptom(sign="tone" if shaft_hz else "no_speed", is_raised=is_raised, peaks=(strays[0],))
    whine = max(strays, key=lambda peak: peak.in_g)
    whine_g = whine.in_g
    is_loud = can_tell and not is_raised and whine_g >= fluid.noise_limit_g(shaft_hz) / 2
    if is_loud and whine_g >= dominant * _in_g(spectrum, facts.unit, (BAND_HZ[0], math.inf)):
        yield Symptom(
            sign="whine",
            is_raised=True,
            spectrum="acceleration",
            lines_hz=(whine.frequency_hz,),
            size=whine_g,
        )


def _without_unit(
    facts: Facts,
    peaks: Sequence[SpectrumPeak],
    spectrum: LowSpectrum,
    levels: Levels,
    shaft_hz: float | None,
) -> Iterator[Symptom]:
    """Yield what is wrong at any scale. Each `size` is a share of the power."""
    if not shaft_hz or not peaks:
        return

    def as_recorded(some: Sequence[SpectrumPeak]) -> float:
        return math.hypot(*(2 * math.pi * peak.frequency_hz * peak.amplitude for peak in some))

    overall = spectrum.integrated(1).rms(min(BAND_HZ[0], 0.9 * shaft_hz), BAND_HZ[1])
    noise = math.sqrt(max(levels.rms**2 - spectrum.tones.power.sum(), 0))
    is_axial = facts.direction == "axial"
    for found in shaft.symptoms(peaks, limit_mm_s=0, overall_mm_s=0, is_axial=is_axial):
        if found.sign in ("vane_order", "mesh_order"):
            continue
        share = min(rms_of(found.peaks) / overall, 1) ** 2
        is_1x = found.sign in ("unbalance", "axial_1x")
        least = (
            _1X_OVER_NOISE * noise if is_1x else math.sqrt(thresholds.DOMINANT_SHARE) * levels.rms
        )
        if share >= _NEARLY_ALL and as_recorded(found.peaks) >= least:
            yield replace(found, spectrum="acceleration", size=share)
    loudest = max(peaks, key=lambda peak: peak.amplitude * peak.frequency_hz)
    share = min(as_recorded([loudest]) / levels.rms, 1) ** 2
    if loudest.kind in ("unexplained", "bearing") and share >= _NEARLY_ALL:
        yield Symptom(
            sign="tone", is_raised=True, spectrum="acceleration", peaks=(loudest,), size=share
        )


def _in_g(spectrum: LowSpectrum, unit: str | None, band_hz: tuple[float, float]) -> float:
    velocity = as_velocity(spectrum, unit)
    return velocity.integrated(-1, gain=1 / MM_S2_IN_G).rms(*band_hz) if velocity else 0.0


def _noise(
    facts: Facts, spectrum: LowSpectrum, evidence: BearingEvidence, shaft_hz: float | None
) -> list[Symptom]:
    """Return the hiss between the tones, in g, unless a damaged bearing accounts for it."""
    unit = find_unit(facts.unit)
    # A displacement probe's own noise, differentiated twice, would be louder than any machine.
    can_hear = unit and unit.quantity != "displacement" and spectrum.band_hz[1] > BAND_HZ[1]
    if evidence.detected or not can_hear:
        return []
    noise_g = _in_g(spectrum.of_noise(), facts.unit, fluid.NOISE_BAND_HZ)
    is_raised = noise_g >= fluid.noise_limit_g(shaft_hz)
    return [Symptom(sign="friction", is_raised=is_raised, spectrum="acceleration", size=noise_g)]
