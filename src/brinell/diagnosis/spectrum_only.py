"""Diagnosing a measurement of which only the spectrum was kept."""

import math
from dataclasses import replace

from brinell.diagnosis.conclusion import conclude
from brinell.diagnosis.findings import drift_finding, with_unit
from brinell.diagnosis.machine_findings import machine_findings
from brinell.diagnosis.result import Certainty, Diagnosis, Finding
from brinell.machine.geometry import PART_NAMES
from brinell.physics.condition.levels import Levels, with_velocity
from brinell.physics.condition.sensor import Sensor, loudness_of
from brinell.physics.condition.ski_slope import has_ski_slope, without_drift
from brinell.physics.evidence import BearingEvidence, FamilyEvidence, Obstacle
from brinell.physics.spectrum_only import (
    DAMAGE_SCORE,
    BearingTones,
    find_bearing_tones,
    low_spectrum_of,
)
from brinell.recording import Spectrum
from brinell.units import plain

_LIMITS = {
    False: "Only a spectrum was given. It cannot show impacts, so early bearing damage, a knocking "
    "tooth, a clipped signal and a changing speed may go unseen.",
    True: "Only an envelope spectrum was given. It cannot show the velocity, its zone, "
    "unbalance, misalignment, or impacts outside the band that was demodulated.",
}
# A bearing's tones reach the ordinary spectrum only when its damage is advanced.
_STAGE_OF_TONES = 3


def diagnose_spectrum(spectrum: Spectrum, *, plots: bool = False) -> Diagnosis:
    """Give the levels, the zone, the machine's lines and the bearing's tones.

    A spectrum can condemn a bearing, but never clears one: early damage shows only as impacts, and
    an envelope spectrum holds those of one band alone.
    """
    low = low_spectrum_of(spectrum)
    rms = low.rms(0, math.inf) if spectrum.rms.any() else 0.0
    levels = Levels(unit=spectrum.unit, rms=rms, peak=None, crest_factor=None, kurtosis=None)
    levels = levels if spectrum.is_envelope else with_velocity(levels, spectrum, low)
    sensor, lead = _check_sensor(spectrum, levels, has_tones=bool(low.tones.freqs_hz.size))
    tones = BearingTones() if lead else find_bearing_tones(spectrum, low)
    damaged = sorted((one for one in tones.families if one.detected), key=lambda one: -one.score)
    findings = [lead] if lead else [_damage(family, spectrum, tones) for family in damaged]
    lead, obstacle = (findings[0], None) if findings else _without_damage(spectrum, tones, levels)
    evidence = BearingEvidence(
        verdict=damaged[0].part if damaged else "inconclusive",
        reason=lead.why,
        obstacle=obstacle if sensor.state == "running" else "no_signal",
        advice=None if damaged else lead.advice,
        bearing=tones.bearing,
        shaft_hz=tones.shaft_hz,
        speed_source=("signal" if tones.is_speed_seen else "stated") if tones.shaft_hz else None,
        families={family.part: family for family in tones.families},
    )
    findings += [lead] if lead.kind == "impacts" else []
    if sensor.state == "running" and not spectrum.is_envelope:
        if has_ski_slope(spectrum, levels, low):
            sensor, findings = Sensor(is_drifting=True), [*findings, drift_finding(levels)]
            levels, low = without_drift(spectrum, levels, low)
        others, lines = machine_findings(spectrum, low, levels, evidence)
        findings, evidence = findings + others, replace(evidence, lines=lines)
    elif levels.zone in ("A", "B"):
        levels = replace(levels, zone=None)
    certainty = _certainty(damaged[0]) if damaged else None
    is_advanced = certainty == "medium" and not spectrum.is_envelope
    return conclude(
        spectrum,
        lead,
        findings,
        levels=levels,
        sensor=sensor,
        evidence=evidence,
        certainty=certainty,
        damaged_bearing=tones.bearing.name if damaged and tones.bearing else None,
        stage=_STAGE_OF_TONES if is_advanced else None,
        notes=(_LIMITS[spectrum.is_envelope],),
        plots=plots,
    )


def _check_sensor(
    spectrum: Spectrum, levels: Levels, *, has_tones: bool
) -> tuple[Sensor, Finding | None]:
    advice = "Measure while the machine runs. If it was running, check the sensor and its mounting."
    if not levels.rms:
        why = "Every line of the spectrum is zero."
        return Sensor("dead"), _check("dead_channel", "Dead channel", why, advice)
    # A sound bearing's envelope is as quiet as a stopped one's.
    is_quiet = not spectrum.is_envelope and (loudness_of(spectrum, levels) or 1) < 1
    if spectrum.rpm == 0 or (is_quiet and not has_tones):
        why = f"At {with_unit(levels.rms, levels.unit)} RMS, it is a sensor's noise at rest."
        why = "Its speed is given as 0 rpm." if spectrum.rpm == 0 else why
        return Sensor("stopped"), _check("stopped", "Machine stopped", why, advice)
    return Sensor(), None


def _check(kind: str, title: str, why: str, advice: str, needs: tuple[str, ...] = ()) -> Finding:
    return Finding(kind=kind, urgency="check", title=title, why=why, advice=advice, needs=needs)


def _certainty(family: FamilyEvidence) -> Certainty:
    """Never high: a spectrum cannot show that the tones come from impacts."""
    is_series = len(family.harmonics) + len(family.sidebands) >= 3
    return "medium" if is_series and family.score >= DAMAGE_SCORE + 1 else "low"


def _damage(family: FamilyEvidence, spectrum: Spectrum, tones: BearingTones) -> Finding:
    is_faint, part = _certainty(family) == "low", PART_NAMES[family.part]
    sidebands = f", with {len(family.sidebands)} sidebands" if family.sidebands else ""
    return Finding(
        kind=family.part,
        urgency="watch" if is_faint else "plan",
        title=f"Tones of a damaged {part}",
        why=f"The spectrum has {len(family.harmonics)} harmonics of "
        f"{plain(family.frequency_hz, 4)} Hz{sidebands}. A defect on the {part} would give "
        f"{plain(family.expected_hz, 4)} Hz.",
        advice="Confirm it with a waveform, and measure again within two weeks."
        if is_faint
        else "Plan to replace the bearing. Until then check its lubrication, and measure weekly.",
        source=tones.bearing.name if tones.bearing else None,
        spectrum="envelope" if spectrum.is_envelope else "velocity",
        lines_hz=tuple(peak.frequency_hz for peak in family.harmonics + family.sidebands),
    )


def _without_damage(
    spectrum: Spectrum, tones: BearingTones, levels: Levels
) -> tuple[Finding, Obstacle | None]:
    def unknown(why: str, advice: str, *needs: str) -> Finding:
        return _check("inconclusive", "No verdict on the bearing", why, advice, needs)

    if not tones.shaft_hz:
        why = "Without the shaft's speed, no tone can be matched to the bearing."
        return unknown(why, "Give the speed.", "rpm"), "no_speed"
    if spectrum.is_envelope and tones.strays_hz:
        return Finding(
            kind="impacts",
            urgency="watch",
            title="Unexplained impacts",
            why=f"The envelope has a line at {plain(tones.strays_hz[0], 4)} Hz "
            f"({plain(tones.strays_hz[0] / tones.shaft_hz)}× shaft speed) that no known part "
            "explains.",
            advice="Check the speed and the bearing, and look at the other bearings nearby.",
            spectrum="envelope",
            lines_hz=tones.strays_hz[:5],
        ), "unmatched"
    if not tones.families:
        why = "Without the bearing, no tone can be matched to a part."
        return unknown(why, "Give the bearing.", "bearing"), "no_bearing"
    if not tones.is_fine:
        why = "The spectrum ends too low, or its lines are too far apart, for the bearing's tones."
        advice = "Export one that reaches 20 times the shaft's speed, with 400 lines or more."
        return unknown(why, advice), "too_narrow"
    why = (
        "No series of the bearing's tones stands apart from the machine's own lines, but a "
        "spectrum cannot rule out damage."
    )
    if (best := max(tones.families, key=lambda family: family.score)).score >= DAMAGE_SCORE:
        why = f"The spectrum has tones of the {PART_NAMES[best.part]}, as many sound bearings do. "
        if levels.velocity_mm_s is None and not spectrum.is_envelope:
            return unknown(why + "Their size cannot be judged.", "Give the unit.", "unit"), "weak"
        why += "They are too small to show damage."
    return unknown(
        why, "Trend the spectra, and export a waveform to check for early damage."
    ), "weak"
