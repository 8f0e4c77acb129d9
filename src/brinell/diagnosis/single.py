"""Diagnosing one recording."""

from dataclasses import replace
from typing import TYPE_CHECKING

from brinell.diagnosis.bearing_findings import bearing_findings, certainty_of, damaged_bearing
from brinell.diagnosis.conclusion import conclude
from brinell.diagnosis.findings import glitch_finding, sensor_findings, surge_finding
from brinell.diagnosis.machine_findings import machine_findings, severity_finding
from brinell.diagnosis.predictions import with_prediction
from brinell.diagnosis.result import Diagnosis, Finding
from brinell.diagnosis.spectrum_only import diagnose_spectrum
from brinell.machine.drivetrain import Machine
from brinell.model.axes import Input, axes_of
from brinell.model.order_features import Analysed
from brinell.physics.analysis import analyse
from brinell.physics.condition.levels import overall_levels, with_velocity
from brinell.physics.condition.sensor import Sensor, check_sensor
from brinell.physics.condition.ski_slope import without_drift
from brinell.physics.condition.stage import damage_stage
from brinell.physics.condition.steadiness import find_surge
from brinell.physics.evidence import BearingEvidence
from brinell.physics.sources.logger import Glitch, without_glitches
from brinell.physics.symptoms import spectrum_of
from brinell.recording import Measurement, Recording, Spectrum

if TYPE_CHECKING:
    from brinell.model.model import Model

# Impacts are the tallest samples, so clipping this many may have removed them all.
_BLINDING_CLIPPED_SHARE = 0.01


def diagnose(
    recording: Measurement,
    *,
    machine: Machine | None = None,
    model: "Model | None" = None,
    plots: bool = False,
) -> Diagnosis:
    """Say which bearing part is damaged, how urgent it is, why, and what to do.

    The recording's speed and bearing let its impacts name the part. With a `model` the verdict is
    one of the model's labels, or `unknown`, and neither is needed. `plots` keeps what
    `write_report` draws.

    >>> from brinell.simulation.machine import simulate
    >>> diagnosis = diagnose(simulate("outer"))
    >>> diagnosis.verdict, diagnosis.urgency
    ('outer', 'plan')
    """
    recording = replace(recording, drivetrain=machine) if machine else recording
    if model:
        return diagnose_axes(axes_of(recording), model=model, plots=plots)[0]
    if isinstance(recording, Spectrum):
        return diagnose_spectrum(recording, plots=plots)
    return _by_physics(*_analysed(recording, plots=plots), plots=plots)


def diagnose_axes(axes: Input, *, model: "Model", plots: bool = False) -> list[Diagnosis]:
    """Return a diagnosis for each axis: the model's one verdict, with that axis's own physics."""
    analysed, diagnoses = [], []
    for axis in axes_of(axes):
        mended, glitches, evidence = _analysed(axis, plots=plots)
        analysed.append(Analysed.of(axis, (mended, evidence)))
        diagnoses.append(_by_physics(mended, glitches, evidence, plots=plots))
    prediction = model.judge(analysed)
    return [with_prediction(each, prediction) for each in diagnoses]


def _analysed(
    recording: Recording, *, plots: bool
) -> tuple[Recording, tuple[Glitch, ...], BearingEvidence]:
    recording, glitches = without_glitches(recording)
    return recording, glitches, analyse(recording, plots=plots, glitches=glitches)


def _by_physics(
    recording: Recording, glitches: tuple[Glitch, ...], evidence: BearingEvidence, *, plots: bool
) -> Diagnosis:
    """Diagnose a recording from which these `glitches` have been mended."""
    levels = overall_levels(recording)
    spectrum = spectrum_of(recording, levels, is_damaged=bool(evidence.detected))
    levels = with_velocity(levels, recording, spectrum)
    sensor = check_sensor(recording, levels, spectrum, evidence)
    trouble = list(sensor_findings(recording, sensor, levels))
    trouble += [glitch_finding(glitch, recording.unit) for glitch in glitches]
    evidence = _discounted(evidence, sensor, trouble)
    if spectrum and sensor.is_drifting:
        levels, spectrum = without_drift(recording, levels, spectrum)
    stage = damage_stage(evidence, levels, spectrum)
    others: list[Finding] = []
    if sensor.state == "running":
        # A damaged bearing's impacts come and go by themselves.
        if not (evidence.detected or sensor.is_drifting) and (surge := find_surge(recording)):
            trouble.append(surge_finding(surge))
        others, lines = machine_findings(recording, spectrum, levels, evidence, recording)
        evidence = replace(evidence, lines=lines)
    elif sensor.state == "stopped" and (severity := severity_finding(recording, levels)):
        others = [severity]  # Its speed is given as 0, and yet it shakes.
    else:
        levels = replace(levels, zone=None)

    findings = [*bearing_findings(evidence, stage, others), *others]
    if sensor.state != "running":
        lead = trouble[0]
    else:
        lead = findings[0] if evidence.detected else _without_damage(evidence)
    is_troubled = lead.kind == "no_fault" and any(finding.urgency != "ok" for finding in trouble)
    return conclude(
        recording,
        lead,
        [*findings, *trouble],
        levels=levels,
        sensor=sensor,
        evidence=evidence,
        certainty="low" if is_troubled else certainty_of(evidence.probability),
        damaged_bearing=damaged_bearing(evidence.detected[0]) if evidence.detected else None,
        stage=stage,
        plots=plots,
    )


def _discounted(
    evidence: BearingEvidence, sensor: Sensor, trouble: list[Finding]
) -> BearingEvidence:
    """Withdraw a conclusion that the state of the sensor cannot support."""
    if sensor.state != "running":
        evidence = BearingEvidence(verdict="inconclusive", reason="", plots=evidence.plots)
    elif evidence.verdict != "no_fault" or sensor.clipped_share < _BLINDING_CLIPPED_SHARE:
        return evidence
    cause = trouble[0]
    return replace(
        evidence,
        verdict="inconclusive",
        probability=None,
        obstacle="no_signal",
        reason=cause.why,
        advice=cause.advice,
    )


def _without_damage(evidence: BearingEvidence) -> Finding:
    sound = evidence.verdict == "no_fault"
    return Finding(
        kind=evidence.verdict,
        urgency="ok" if sound else "check",
        title="No bearing fault found" if sound else "No verdict on the bearing",
        why=evidence.reason,
        advice=evidence.advice or "",
        needs=evidence.needs,
    )
