"""One answer for the axes of a sensor, and the likely source among the points of a machine."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

from brinell.diagnosis.axes import are_comparable, direction_of, level_of, sensors_of
from brinell.diagnosis.conclusion import next_steps
from brinell.diagnosis.points import likely_sources
from brinell.diagnosis.predictions import meaning_of
from brinell.diagnosis.result import Diagnosis, Failure, Finding, Overall
from brinell.diagnosis.wording import split_title

Result = TypeVar("Result", bound=Diagnosis | Failure)

# Unbalance pushes across the shaft. Analysts suspect the coupling once the vibration along the
# shaft reaches half of that across it, and rule it out below a third.
_AXIAL_OF_MISALIGNMENT = 1 / 2
_AXIAL_OF_UNBALANCE = 1 / 3
_SHAFT_FAULTS = ("unbalance", "misalignment")
_UNDECIDED = ("inconclusive", "unknown")


def judge_together(results: Iterable[Result]) -> list[Result]:
    """Return `results` in order, each diagnosis with the `overall` answer of its sensor.

    Channels are one sensor's axes if their names say so (x, y, z; horizontal, vertical, axial), or
    if they share a point and a time and have a direction. No channel's own result changes.
    """
    listed: list[Diagnosis | Failure] = list(results)
    sensors: list[tuple[list[int], list[Diagnosis]]] = []
    answers: list[Overall] = []
    for positions in sensors_of(listed):
        members = [listed[at] for at in positions]
        if axes := [one for one in members if isinstance(one, Diagnosis)]:
            sensors.append((positions, axes))
            answers.append(_of_sensor(axes, [one for one in members if isinstance(one, Failure)]))
    worst = [min(axes, key=lambda axis: axis.rank) for _, axes in sensors]
    for at, point, why in likely_sources(worst):
        answers[at] = replace(answers[at], source_point=point, source_why=why)
    for (positions, _), answer in zip(sensors, answers, strict=True):
        for at in positions:
            if isinstance(result := listed[at], Diagnosis):
                listed[at] = replace(result, together=answer)
    return listed  # type: ignore[return-value]  # Each keeps its type.


def _of_sensor(axes: Sequence[Diagnosis], unread: Sequence[Failure]) -> Overall:
    ranked = sorted(axes, key=lambda axis: axis.rank)
    worst = ranked[0]
    if len(axes) + len(unread) == 1:
        return Overall.of(worst)
    # Damage on one axis is damage. The bearing is cleared only if every working axis clears it.
    working = [axis for axis in ranked if axis.sensor.state == "running"] or ranked
    lead = min(working, key=lambda axis: (_is_sound(axis.verdict), axis.verdict in _UNDECIDED))
    answer = replace(
        Overall.of(worst),
        verdict=lead.verdict,
        title=_title(worst, lead),
        advice=next_steps(worst, lead) if lead.evidence.detected else worst.advice,
        channels=tuple(map(_axis_name, axes)),
        why=" ".join(f"On {names}: {title}." for title, names in _by_title(ranked).items()),
    )
    if shaft := _axial_against_radial(axes):
        answer = replace(answer, findings=(shaft,), why=f"{answer.why} {shaft.why}")
        troubles = {one.kind for axis in axes for one in axis.findings if one.urgency != "ok"}
        if troubles - {"severity"} <= set(_SHAFT_FAULTS):
            # The advice on a high level ends with that on its cause, as one axis saw it.
            level = next((one for one in worst.findings if one.kind == "severity"), None)
            cause = _shaft_finding(worst)
            first = level.advice.removesuffix(cause.advice if cause else "") if level else ""
            answer = replace(
                answer,
                title=f"{level.title}. {shaft.title}" if level else shaft.title,
                advice=f"{first.strip()} {shaft.advice}".strip(),
            )
        elif cause := _shaft_finding(worst):
            answer = replace(answer, advice=answer.advice.replace(cause.advice, shaft.advice))
    if unread:
        names = ", ".join(str(failure.channel) for failure in unread)
        answer = replace(answer, why=f"{answer.why} {names}: could not be read.")
        if answer.urgency == "ok":
            advice = f"Measure or export {names} again."
            answer = replace(answer, urgency="check", title="An axis is missing", advice=advice)
    return answer


def _title(worst: Diagnosis, lead: Diagnosis) -> str:
    """Return the worst axis' finding, and then the verdict of the axis that leads."""
    finding, verdict = split_title(worst)
    if worst.verdict == lead.verdict:
        return worst.title
    return f"{finding.title if finding else verdict}. {split_title(lead)[1]}"


def _is_sound(verdict: str) -> bool:
    """A model's verdict is one of its labels, such as healthy."""
    return meaning_of(verdict) == {"no_fault"}


def _axis_name(axis: Diagnosis) -> str:
    return axis.facts.direction or axis.channel or "?"


def _by_title(axes: Sequence[Diagnosis]) -> dict[str, str]:
    names = defaultdict(list)
    for axis in axes:
        names[(split_title(axis)[0] or axis).title].append(_axis_name(axis))
    return {title: ", ".join(same) for title, same in names.items()}


def _axial_against_radial(axes: Sequence[Diagnosis]) -> Finding | None:
    """Tell misalignment from unbalance, where the shaft's lines are high in some direction."""
    running = [axis for axis in axes if axis.sensor.state == "running" and direction_of(axis)]
    axial = [axis for axis in running if direction_of(axis) == "axial"]
    radial = [axis for axis in running if direction_of(axis) != "axial"]
    if not (axial and radial and are_comparable(running)):
        return None
    along, across = max(axial, key=level_of), max(radial, key=level_of)
    share = level_of(along) / level_of(across)
    why = f"The vibration along the shaft is {share:.0%} of that across it"
    if (found := _shaft_finding(along)) and share >= _AXIAL_OF_MISALIGNMENT:
        return replace(
            found,
            kind="misalignment",
            title="Likely misalignment",
            why=f"{why}, and unbalance pushes across it.",
            advice="Check the coupling's alignment and the feet for a soft one. If both are right, "
            "look for a bent shaft, or for unbalance of an overhung rotor.",
        )
    found = _shaft_finding(across)
    if found and found.kind == "unbalance" and share <= _AXIAL_OF_UNBALANCE:
        return replace(
            found, title="Likely unbalance", why=f"{why}, which is too little for misalignment."
        )
    return None


def _shaft_finding(axis: Diagnosis) -> Finding | None:
    return next((one for one in axis.findings if one.kind in _SHAFT_FAULTS), None)
