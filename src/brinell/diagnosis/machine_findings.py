"""The zone and the symptoms of a machine, put into plain words. None of it is about a bearing."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from brinell.diagnosis.findings import with_unit
from brinell.diagnosis.machine_words import LONGER_RECORD_TEST, POWER_OFF_TEST, WORDS
from brinell.diagnosis.result import Finding, Urgency
from brinell.physics.condition.levels import Levels
from brinell.physics.condition.severity import LIMITS, MOST_LENIENT, STRICTEST, ZONES, limits_of
from brinell.physics.evidence import BearingEvidence, LineEvidence
from brinell.physics.sources import thresholds
from brinell.physics.sources.lines import SpectrumPeak, Symptom, rms_of
from brinell.physics.symptoms import Inspection, inspect
from brinell.recording import Facts, Recording
from brinell.signal.velocity import LowSpectrum
from brinell.units import plain

# From these sizes, a symptom calls for a repair whatever the zone: a knock's power over the
# usual, and noise in g.
_PLAN_FROM = {"tooth": 20.0, "friction": 2.5}
_MOST_LISTED = 3


def machine_findings(
    facts: Facts,
    spectrum: LowSpectrum | None,
    levels: Levels,
    evidence: BearingEvidence,
    recording: Recording | None = None,
) -> tuple[list[Finding], tuple[LineEvidence, ...]]:
    """Return the findings, and the lines that the user named as they were measured.

    `spectrum` is in the measurement's own unit. Without the `recording`, no knock can be found.
    """
    found = inspect(facts, spectrum, levels, evidence, recording) if spectrum else Inspection()
    severity = severity_finding(facts, levels)
    cause, share = _cause(found.symptoms, levels) if severity else (None, 0.0)
    findings = [_with_cause(severity, cause, share, found)] if severity else []
    if severity and cause and not (cause.sign == "bearing_tones" and evidence.detected):
        findings.append(_finding(cause, severity.urgency))
    findings += [
        _finding(symptom, _urgency(symptom))
        for symptom in found.symptoms
        if symptom.is_raised and symptom is not cause
    ]
    return [*findings, *_line_findings(found.lines, facts.unit)], found.lines


def severity_finding(facts: Facts, levels: Levels) -> Finding | None:
    """Without the machine's class, report what holds for every class, or ask for it."""
    if (velocity_mm_s := levels.velocity_mm_s) is None:
        return None
    own = limits_of(facts)
    limits = own or LIMITS[MOST_LENIENT]
    if not own and limits.zone(velocity_mm_s, levels.displacement_um) in ("A", "B"):
        limits = LIMITS[STRICTEST]
    zone = limits.zone(velocity_mm_s, levels.displacement_um)
    if zone in ("A", "B"):
        return None
    value, unit, starts = velocity_mm_s, "mm/s", limits.velocity_mm_s
    if limits.zone(velocity_mm_s) != zone and limits.displacement_um and levels.displacement_um:
        value, unit, starts = levels.displacement_um, "µm", limits.displacement_um
    reading = (
        f"{plain(value)} {unit} is in zone {zone} of {limits.standard}, which begins at "
        f"{starts[ZONES.index(zone) - 1]:g} {unit}"
    )
    if not own and limits is LIMITS[STRICTEST]:
        return Finding(
            kind="severity",
            urgency="watch",
            title="Vibration that may be too high",
            why=f"{reading} for a {STRICTEST} machine. It is acceptable for a {MOST_LENIENT} one.",
            advice="Give the machine's class, such as medium-rigid, or your own limits.",
            needs=("machine_class",),
        )
    whose = f" for a {facts.machine_class} machine" if own else " for even the largest machines"
    return Finding(
        kind="severity",
        urgency="urgent" if zone == "D" else "plan",
        title="Vibration high enough to cause damage"
        if zone == "D"
        else "Vibration too high for long running",
        why=f"{reading}{'' if facts.limits_mm_s else whose}.",
        advice="Slow or stop the machine as soon as that is safe, and correct the cause."
        if zone == "D"
        else "Correct the cause at the next opportunity.",
    )


def _cause(symptoms: Sequence[Symptom], levels: Levels) -> tuple[Symptom | None, float]:
    """Return the symptom that holds most of the velocity's power, and its share."""
    low_hz, high_hz = levels.velocity_band_hz or (0, 0)

    def share(symptom: Symptom) -> float:
        inside = (p for p in symptom.peaks if 0.99 * low_hz <= p.frequency_hz <= 1.01 * high_hz)
        return min(rms_of(inside) / (levels.velocity_mm_s or 1), 1) ** 2

    cause = max(symptoms, key=share, default=None)
    return (cause, share(cause)) if cause and share(cause) >= thresholds.CAUSE_SHARE else (None, 0)


def _with_cause(
    severity: Finding, cause: Symptom | None, share: float, found: Inspection
) -> Finding:
    if found.is_too_short:
        why = f"{severity.why} The recording holds too few turns of the shaft to show the cause."
        return replace(severity, why=why, spectrum="velocity")
    if not cause:
        return replace(
            severity,
            why=f"{severity.why} No one source holds much of it. Broadband vibration comes from "
            "turbulence, a neighbour, or a sensor that is loose or still settling.",
            spectrum="velocity",
        )
    words = WORDS[cause.sign]
    return replace(
        severity,
        why=f"{severity.why} The cause is {_filled(words.cause, cause)}: {share:.0%} of the power.",
        advice=f"{severity.advice} {_finding(cause, severity.urgency).advice}",
        needs=(*severity.needs, *words.needs),
        source=cause.source,
        spectrum="velocity",
        lines_hz=_lines_hz(cause),
    )


def _urgency(symptom: Symptom) -> Urgency:
    if symptom.sign in ("hum", "few_turns"):
        return "check"
    return "plan" if symptom.size >= _PLAN_FROM.get(symptom.sign, float("inf")) else "watch"


def _finding(symptom: Symptom, urgency: Urgency) -> Finding:
    words = WORDS[symptom.sign]
    why, advice, needs = _filled(words.why, symptom), words.advice, words.needs
    largest = max(symptom.peaks, key=lambda peak: peak.amplitude, default=None)
    for peak in symptom.peaks:
        if largest and peak.rival and peak.line and peak.amplitude >= largest.amplitude / 2:
            why += f" This recording cannot tell {peak.label} from a line of the {peak.rival.name}."
            is_electrical = "twice_line" in (peak.line.kind, peak.rival.kind)
            advice += f" {POWER_OFF_TEST if is_electrical else LONGER_RECORD_TEST}"
            break
    if _has_no_unit(symptom):
        advice, needs = f"{advice} Give the unit to have its size judged.", (*needs, "unit")
    is_part = symptom.source and symptom.sign not in ("bearing_tones", "friction")
    return Finding(
        kind=words.kind,
        urgency=urgency,
        title=f"{words.title}: {symptom.source}" if is_part else words.title,
        why=why[0].upper() + why[1:],
        advice=advice,
        source=symptom.source,
        needs=needs,
        spectrum=symptom.spectrum,
        lines_hz=_lines_hz(symptom),
    )


def _has_no_unit(symptom: Symptom) -> bool:
    return bool(symptom.peaks) and symptom.spectrum != "velocity"


def _lines_hz(symptom: Symptom) -> tuple[float, ...]:
    return (*(peak.frequency_hz for peak in symptom.peaks[:10]), *symptom.lines_hz)


def _filled(text: str, symptom: Symptom) -> str:
    lines = _listed(symptom.peaks, with_sizes=not _has_no_unit(symptom))
    source = symptom.source
    is_shaft = symptom.sign != "named"
    return text.format(
        lines=f"{symptom.size:.0%} of the vibration is at {lines}"
        if _has_no_unit(symptom)
        else f"there is {lines}",
        size=plain(symptom.size, 2),
        hz=plain((symptom.lines_hz or _lines_hz(symptom) or (0,))[0], 4),
        shaft=f"the {(source or '').removesuffix('shaft').strip()} shaft".replace("  ", " ")
        if is_shaft
        else source,
    )


def _listed(peaks: Sequence[SpectrumPeak], *, with_sizes: bool) -> str:
    items = []
    for peak in sorted(peaks, key=lambda peak: -peak.amplitude)[:_MOST_LISTED]:
        order = f"{plain(peak.order)}× shaft speed" if peak.order else None
        label = peak.label if peak.line else order
        place = f"{plain(peak.frequency_hz, 4)} Hz{f' ({label})' if label else ''}"
        items.append(f"{plain(peak.amplitude, 2)} mm/s at {place}" if with_sizes else place)
    if (more := len(peaks) - _MOST_LISTED) > 0:
        items.append(f"{more} smaller line{'s' * (more > 1)}")
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def _line_findings(lines: Sequence[LineEvidence], unit: str | None) -> Iterator[Finding]:
    for line in lines:
        if line.found:
            count = len(line.sidebands)
            yield Finding(
                kind="machine_line",
                urgency="ok",
                title=f"Machine line: {line.name}",
                why=f"{with_unit(line.rms, unit)} RMS at {line.frequency_hz:.1f} Hz, with "
                f"{f'{count} shaft' if count else 'no'} sidebands. It is not from the bearing.",
                advice="Compare it over time: growing sidebands suggest wear.",
                spectrum="acceleration",
                lines_hz=(line.frequency_hz,),
            )
