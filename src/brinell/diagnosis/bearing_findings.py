"""A bearing's evidence put into plain words, with its urgency and the next step."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from brinell.diagnosis.result import Certainty, Finding, Urgency
from brinell.machine.geometry import Part
from brinell.physics.condition.stage import is_faint
from brinell.physics.evidence import BearingEvidence, FamilyEvidence
from brinell.units import plain

DAMAGE: dict[Part, str] = {
    "outer": "Outer-race damage",
    "inner": "Inner-race damage",
    "ball": "Ball or roller damage",
    "cage": "Cage damage",
}
_HIGH, _MEDIUM = 0.9, 0.6
_HARMONIC_DOUBT = 0.003
_STAGES: dict[int, tuple[Urgency, str]] = {
    1: ("watch", "The damage is early. Check the lubrication, and measure again within two weeks."),
    2: (
        "plan",
        "Plan to replace the bearing. Until then check its lubrication and temperature, and "
        "measure weekly; stop the machine if the levels climb quickly.",
    ),
    3: (
        "plan",
        "The damage is advanced. Replace the bearing at the next stop, and have a spare at hand. "
        "Until then measure every day, and stop the machine if the levels or its temperature "
        "climb.",
    ),
    4: (
        "urgent",
        "The bearing may fail at any time. Stop the machine as soon as that is safe, and replace "
        "it.",
    ),
}
_FLUTING_ADVICE = (
    "Plan to replace the bearing, and look at its races for a washboard. If it has one, stop the "
    "current through it with a shaft earthing ring or an insulated bearing."
)


def certainty_of(probability: float | None) -> Certainty | None:
    if probability is None:
        return None
    return "high" if probability >= _HIGH else "medium" if probability >= _MEDIUM else "low"


def damaged_bearing(family: FamilyEvidence) -> str | None:
    """Return the bearing's designation, unless the defect fits several that differ."""
    names = {bearing.name for bearing in family.bearings}
    return names.pop() if len(names) == 1 else None


def bearing_findings(
    evidence: BearingEvidence, stage: int | None, others: Sequence[Finding] = ()
) -> Iterator[Finding]:
    """Yield a finding for each damaged part, the verdict's first, and for unexplained impacts.

    A knock among the machine's `others` explains the impacts at its harmonics.
    """
    tones = evidence.race_tones
    if tones and tones.bearing and tones.is_fluting:
        yield Finding(
            kind="fluting",
            urgency=_STAGES[stage or 2][0],
            title="Possible fluting by an electric current",
            why=evidence.reason,
            advice=_FLUTING_ADVICE,
            source=tones.bearing.name,
            spectrum="acceleration",
            lines_hz=tones.harmonics_hz,
        )
    else:
        yield from (_damage(family, evidence, stage) for family in evidence.detected)
    knocks_hz = [one.lines_hz[0] for one in others if one.spectrum == "envelope" and one.lines_hz]
    left = tuple(
        impacts
        for impacts in evidence.impacts
        if not any(_is_harmonic(impacts.frequency_hz, hz) for hz in knocks_hz)
    )
    if left or (evidence.is_irregular and not evidence.detected):
        yield _impacts(replace(evidence, impacts=left))


def _is_harmonic(hz: float, first_hz: float) -> bool:
    return abs(round(hz / first_hz) * first_hz / hz - 1) < _HARMONIC_DOUBT


def _damage(family: FamilyEvidence, evidence: BearingEvidence, stage: int | None) -> Finding:
    urgency, advice = _STAGES[stage or (1 if is_faint(family) else 2)]
    why = evidence.reason
    if family.part != evidence.verdict:
        why = f"Impacts also repeat at {plain(family.frequency_hz, 4)} Hz, which fits this part."
    if len({one.name for one in family.bearings}) > 1:
        advice += " Measure on each bearing's housing: the damaged one is the louder."
    if not stage:
        advice += " Give the unit or the sensor's sensitivity to learn how far the damage has gone."
    tones, peaks = evidence.race_tones, (*family.harmonics, *family.sidebands)
    return Finding(
        kind=family.part,
        urgency=urgency,
        title=DAMAGE[family.part],
        why=why,
        advice=advice,
        source=damaged_bearing(family),
        needs=() if stage else ("unit", "sensitivity"),
        spectrum="velocity" if tones else "envelope",
        lines_hz=tones.harmonics_hz if tones else tuple(peak.frequency_hz for peak in peaks),
    )


def _impacts(evidence: BearingEvidence) -> Finding:
    why, harmonics = evidence.reason, evidence.impacts[0].harmonics if evidence.impacts else ()
    if evidence.impacts and evidence.obstacle not in ("no_speed", "no_bearing", "unmatched"):
        strongest = evidence.impacts[0]
        per_turn = f" ({plain(strongest.order)} × shaft speed)" if strongest.order else ""
        why = f"Something else strikes at {plain(strongest.frequency_hz, 4)} Hz{per_turn}."
    return Finding(
        kind="impacts",
        urgency="watch",
        title="Unexplained impacts",
        why=why,
        advice=evidence.advice or "Look at the other bearings, gears and belts nearby.",
        needs=evidence.needs,
        spectrum="envelope",
        lines_hz=tuple(peak.frequency_hz for peak in harmonics),
    )
