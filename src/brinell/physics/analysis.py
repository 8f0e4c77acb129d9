"""Name a bearing's damaged part from the physics of its impacts, with no labelled examples."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from brinell.arrays import Floats
from brinell.machine.geometry import PARTS, Bearing, Part
from brinell.physics import reasons
from brinell.physics.decision import BELIEVED, SUSPECTED, Decision, decide
from brinell.physics.evidence import BearingEvidence, FamilyEvidence, Impacts, RaceTones
from brinell.physics.examination import Examination, examine
from brinell.physics.hypotheses import SLIP
from brinell.physics.measures import Measures, measure
from brinell.physics.plots import make_plots
from brinell.physics.reliability import RELIABILITY, probability_of
from brinell.physics.scoring import log_odds
from brinell.physics.sources.logger import Glitch, at_buffer_rate
from brinell.physics.sources.races import race_tones
from brinell.physics.spectra.blocks import plan_blocks
from brinell.physics.speed.shaft import Speed
from brinell.recording import Recording

_FEWEST_SAMPLES = 128
_LESSER_SIGNS = ("ball_spin", "ball_bursts")


def analyse(
    recording: Recording, *, plots: bool = False, glitches: Sequence[Glitch] = ()
) -> BearingEvidence:
    """Return the verdict on the recording's bearings, with its evidence.

    >>> from brinell.simulation.machine import simulate
    >>> evidence = analyse(simulate("inner", rpm=1480))
    >>> evidence.verdict, round(evidence.families["inner"].frequency_hz)
    ('inner', 134)
    """
    if plan_blocks(recording, recording.duration_s)[0] < _FEWEST_SAMPLES:
        return _inconclusive(reasons.TOO_FEW_SAMPLES)
    if recording.rpm == 0:
        return _inconclusive(reasons.AT_REST)
    if recording.samples.min() == recording.samples.max():
        return _inconclusive(reasons.FLAT)
    found = examine(recording)
    rates_hz = np.array([one.rate_hz for one in found.kept.hypotheses])
    is_loggers = at_buffer_rate(rates_hz, glitches, recording.rate_hz, found.combs.spectra.step_hz)
    return conclude(recording, found, np.where(is_loggers, -np.inf, log_odds(found)), plots=plots)


def conclude(
    recording: Recording, found: Examination, odds: Floats, *, plots: bool = False
) -> BearingEvidence:
    """Return the verdict that these log-odds of the hypotheses give."""
    decision, kept, spectra = decide(found, odds), found.kept, found.combs.spectra
    named = [] if decision.rival else decision.defects
    speed = _reported_speed(found, decision, named)
    families = _families(found, odds, named)
    tones = None
    if speed and not (named or decision.impacts or decision.rival):
        tones = race_tones(spectra, recording, speed, found.known)
    if named:
        leader = kept.hypotheses[named[0]]
        assert leader.part
        family = families[leader.part]
        outcome = BearingEvidence(
            verdict=leader.part,
            reason=reasons.of_defect(leader, family, speed),
            probability=RELIABILITY.of_part(odds[named[0]], has_bearing=bool(leader.bearing)),
            bearing=next(iter(family.bearings), None),
        )
    elif tones and tones.part and speed:
        reason = reasons.of_race_tones(tones)
        # No public recording has tones alone, so they count as a defect that is just believed.
        probability = RELIABILITY.of_part(BELIEVED, has_bearing=True)
        outcome = BearingEvidence(
            verdict=tones.part, reason=reason, probability=probability, bearing=tones.bearing
        )
        families[tones.part] = _family_of_tones(tones, speed, probability)
    elif doubt := reasons.find_doubt(recording, found, decision, tones):
        outcome = _inconclusive(doubt)
    else:
        reason = reasons.of_no_fault(recording, list(families.values()))
        outcome = BearingEvidence(
            verdict="no_fault", reason=reason, probability=RELIABILITY.no_fault
        )
    unexplained = [*(decision.defects if decision.rival else ()), *decision.impacts]
    return replace(
        outcome,
        shaft_hz=speed.hz if speed else None,
        speed_source=speed.source if speed else None,
        speed_drift=spectra.clock.drift if spectra.clock else 0.0,
        roughness=found.roughness,
        families=families,
        race_tones=tones,
        impacts=tuple(_impacts(found, row, speed) for row in unexplained),
        knocks=tuple(_impacts(found, row, speed) for row in decision.known),
        is_irregular=decision.is_irregular,
        plots=make_plots(recording, found, [*named, *unexplained, *decision.suspects], len(named))
        if plots
        else None,
    )


def _inconclusive(doubt: reasons.Doubt) -> BearingEvidence:
    return BearingEvidence(verdict="inconclusive", **doubt._asdict())


def _reported_speed(found: Examination, decision: Decision, named: list[int]) -> Speed | None:
    speed = decision.speed
    if not (speed and speed.is_range):
        return speed
    # No line of the shaft gave the speed away, but a defect's own rate does.
    return (
        Speed.around(found.kept.hypotheses[named[0]].first_shaft_hz, SLIP, "signal")
        if named
        else None
    )


def _families(found: Examination, odds: Floats, named: list[int]) -> dict[Part, FamilyEvidence]:
    """Return each part's named or suspected defect, or else its best series that is left."""
    kept, measures = found.kept.hypotheses, found.all
    rows = [
        row
        for row, one in enumerate(measures.hypotheses)
        if one.part
        and one.speed is found.speeds[0]
        and not one.view
        and one.kind not in _LESSER_SIGNS
    ]
    if named and rows:
        traces = [measures.hypotheses[row] for row in rows]
        measures = measure(found.combs, traces, besides=[kept[row] for row in named])
        rows = list(range(len(traces)))
    families = {}
    for part in PARTS:
        own = [row for row, one in enumerate(kept) if one.part == part and not one.is_at_rival]
        probability = probability_of(odds[own].max(initial=-np.inf))
        likeliest = max(own, key=lambda row: odds[row], default=0)
        if defects := [row for row in named if kept[row].part == part]:
            family = _family(found, found.kept, defects[0], probability)
            families[part] = replace(
                family, detected=True, bearings=_bearings(found, odds, defects[0])
            )
        elif own and odds[likeliest] >= SUSPECTED and not named:
            families[part] = _family(found, found.kept, likeliest, probability)
        elif own := [row for row in rows if measures.hypotheses[row].part == part]:
            families[part] = _family(
                found, measures, own[measures.scores[own].argmax()], probability
            )
    return families


def _bearings(found: Examination, odds: Floats, named: int) -> tuple[Bearing, ...]:
    """Return each bearing on which this defect is plausible, in the geometry that fits best."""
    kept = found.kept.hypotheses
    alike = [
        one
        for row, one in enumerate(kept)
        if (one.kind, one.part, one.is_at_rival) == (kept[named].kind, kept[named].part, False)
        and found.have_one_rate(row, named)
        and odds[row] >= SUSPECTED
    ]
    best: dict[int, Bearing] = {}
    for one in sorted(alike, key=lambda one: one.misfit):
        if one.bearing:
            best.setdefault(id(one.mounting), one.bearing)
    return tuple(best.values())


def _family(found: Examination, measures: Measures, row: int, probability: float) -> FamilyEvidence:
    one, score, clear = (
        measures.hypotheses[row],
        float(measures.scores[row]),
        found.combs.clear_ratio,
    )
    assert one.part
    sidebands = measures.peaks(row, above=clear, sidebands=True)
    return FamilyEvidence(
        part=one.part,
        detected=False,
        probability=probability,
        score=score,
        false_alarm_probability=10**-score,
        depth=float(measures.depths[row]),
        plain_depth=float(measures.plain_depths[row]),
        frequency_hz=one.rate_hz,
        expected_hz=one.expected_hz,
        shaft_hz=one.shaft_hz,
        band_hz=found.combs.spectra.band_hz(int(measures.deepest[row])),
        harmonics=measures.peaks(row, above=clear, sidebands=False),
        sidebands=sidebands,
        sideband_spacing_hz=one.spacing_hz or None,
    )


def _family_of_tones(tones: RaceTones, speed: Speed, probability: float) -> FamilyEvidence:
    """Return a defect that shows in the ordinary spectrum alone, and so has no envelope lines."""
    assert tones.part and tones.bearing
    shaft_hz = speed.hz * tones.speed_ratio
    return FamilyEvidence(
        part=tones.part,
        detected=True,
        probability=probability,
        score=0.0,
        false_alarm_probability=1.0,
        depth=0.0,
        frequency_hz=tones.frequency_hz,
        expected_hz=tones.bearing.impact_order(tones.part) * shaft_hz,
        shaft_hz=shaft_hz,
        band_hz=(tones.harmonics_hz[0], tones.harmonics_hz[-1]),
        bearings=(tones.bearing,),
    )


def _impacts(found: Examination, row: int, speed: Speed | None) -> Impacts:
    kept = found.kept
    return Impacts(
        frequency_hz=kept.hypotheses[row].rate_hz,
        order=kept.hypotheses[row].rate_hz / speed.hz if speed else None,
        score=float(kept.scores[row]),
        depth=float(kept.depths[row]),
        band_hz=found.combs.spectra.band_hz(int(kept.deepest[row])),
        harmonics=kept.peaks(row, above=found.combs.clear_ratio, sidebands=False),
        source=kept.hypotheses[row].line,
    )
