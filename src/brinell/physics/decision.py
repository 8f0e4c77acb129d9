"""Decide once, from the scores, what is believed. Every threshold of the verdict is named here."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from brinell.arrays import Floats
from brinell.physics.examination import Examination
from brinell.physics.hypotheses import Kind
from brinell.physics.speed.shaft import Speed

# A hypothesis is believed from these log-odds, and keeps a bearing from being cleared from these.
BELIEVED = 0.0
SUSPECTED = -1.0
# To doubt the user's speed takes more, since another shaft may well be louder than this one.
CONVINCING = 1.5
# Impacts this deep and sure are there, however odd their pattern. Sound public gears reach 0.35.
UNMISTAKABLE_DEPTH, UNMISTAKABLE_SCORE = 0.8, 20.0
# A bearing slips, so that its rates seldom lie this near a multiple of another source's.
# With fewer impacts in a block, the rates cannot be measured so finely.
_LOCKED, _FEWEST_TO_LOCK = 0.002, 140
# Fewer turns cannot rule a defect out.
FEWEST_TURNS = 15
# Housings ring from about 2 to 6 kHz. Cut off below this, one plain fault in twelve is lost.
RINGING_HZ = 3000.0


@dataclass(frozen=True)
class Decision:
    """The hypotheses that are believed, as rows of those that were scored, likeliest first.

    No two of them rest on the same lines. `suspects` fall short of belief, or may lie hidden under
    a `known` source's lines. `speed` is the likeliest within the stated bounds. A `rival` speed
    lies outside them, and is likelier still.
    """

    defects: list[int]
    known: list[int]
    impacts: list[int]
    suspects: list[int]
    is_irregular: bool
    speed: Speed | None
    rival: Speed | None


def decide(found: Examination, odds: Floats) -> Decision:
    """Let the hypotheses claim their lines: defects first, then known sources, then any other."""
    hypotheses = found.kept.hypotheses
    is_rival = np.array([one.is_at_rival for one in hypotheses])
    likeliest = np.argsort(-odds)
    believed = likeliest[(odds >= np.where(is_rival, CONVINCING, BELIEVED))[likeliest]].tolist()
    suspected = likeliest[((odds >= SUSPECTED) & ~is_rival)[likeliest]].tolist()

    def of(rows: list[int], *kinds: Kind) -> list[int]:
        return [row for row in rows if hypotheses[row].kind in kinds]

    known = [row for row in of(believed, "knock", "mains") if not is_rival[row]]
    impacts = of(believed, "impacts")
    candidates = [row for row in likeliest.tolist() if hypotheses[row].part]
    owners = {
        row: owner
        for owner in (*impacts, *known[::-1])
        for row in candidates
        if _owns(found, odds, owner, row)
    }
    # Where impacts are certain and a race of a known bearing is plausible, it is their best cause.
    plausible = (
        row
        for row in suspected
        if hypotheses[row].bearing
        and hypotheses[row].is_race
        and any(found.have_one_rate(row, other) for other in impacts)
    )
    defects = [
        row
        for row in dict.fromkeys([*believed, *plausible])
        if hypotheses[row].part and row not in owners
    ]
    speed, rival = _speeds(found, [*defects[:1], *of(believed, "speed")])
    at_that_speed = (
        row for row in defects if (hypotheses[row].speed is rival if rival else not is_rival[row])
    )
    masked = [
        row
        for row, owner in owners.items()
        if not is_rival[row] and _may_hide(found, odds, owner, row)
    ]
    suspects = [
        row
        for row in suspected
        if (
            row not in owners
            if hypotheses[row].part
            else hypotheses[row].kind == "impacts" and not found.overlaps[row, known].any()
        )
    ]
    accepted: list[int] = []
    defects, known, impacts = (
        _claim(found, rows, accepted) for rows in (at_that_speed, known, impacts)
    )
    if not defects:
        missed = _unmistakable(found, likeliest[~is_rival[likeliest]].tolist(), accepted)
        known += _claim(found, of(missed, "knock", "mains")[:1], accepted)
        impacts += _claim(found, of(missed, "impacts")[:1], accepted)
    return Decision(
        defects=defects,
        known=known,
        impacts=impacts,
        suspects=[*masked, *suspects],
        is_irregular=bool(of(believed, "irregular")),
        speed=speed,
        rival=rival,
    )


def _unmistakable(found: Examination, rows: list[int], accepted: list[int]) -> list[int]:
    """Return those of `rows` that are surely impacts, and twice as deep as any accepted ones."""
    depths, scores = found.kept.depths, found.kept.scores
    least = max(UNMISTAKABLE_DEPTH, 2 * depths[accepted].max(initial=0))
    # In the last band, which keeps its tones, a drive's or a gear's beats are as deep.
    is_beat = found.kept.deepest == len(found.combs.spectra.bands_hz) - 1
    is_sure = (depths >= least) & (scores >= UNMISTAKABLE_SCORE) & ~is_beat
    return [row for row in rows if is_sure[row]]


def _owns(found: Examination, odds: Floats, owner: int, defect: int) -> bool:
    """Whether a defect's series is really another source's."""
    source, one = found.kept.hypotheses[owner], found.kept.hypotheses[defect]
    if found.have_one_rate(owner, defect):
        # What the user described comes first, and then the likelier. Unexplained impacts come last.
        return source.is_described or (
            source.kind != "impacts" and bool(odds[owner] > odds[defect])
        )
    if _is_overtone(found, owner, defect):
        return True
    if odds[owner] <= odds[defect]:
        return False
    if source.kind == "impacts":
        is_harmonic = found.have_one_rate(owner, defect, times=round(one.rate_hz / source.rate_hz))
        return is_harmonic and not found.overlaps[owner, defect]
    # A ball makes so many lines that some will always fall on a known source's.
    return one.part == "ball" and bool(
        one.view and found.overlaps[[owner, defect], [defect, owner]].any()
    )


def _is_overtone(found: Examination, owner: int, defect: int) -> bool:
    """Whether a defect's lines are just a knock's harmonics, which two knocks in a turn lift."""
    source, one = found.kept.hypotheses[owner], found.kept.hypotheses[defect]
    times = round(one.rate_hz / source.rate_hz)
    is_locked = abs(times * source.rate_hz / one.rate_hz - 1) < _LOCKED
    is_fine = one.rate_hz * found.combs.spectra.block_s >= _FEWEST_TO_LOCK
    return source.kind == "knock" and bool(one.view) and times > 1 and is_locked and is_fine


def _may_hide(found: Examination, odds: Floats, owner: int, defect: int) -> bool:
    """Whether a defect could lie under a source that is less likely, or not tied down."""
    if _is_overtone(found, owner, defect) and odds[defect] >= SUSPECTED:
        return True
    source = found.kept.hypotheses[owner]
    is_tied_down = source.line and source.speed and source.speed.is_measured
    return found.kept.hypotheses[defect].is_race and bool(
        odds[defect] > odds[owner] or not is_tied_down
    )


def _claim(found: Examination, rows: Iterable[int], accepted: list[int]) -> list[int]:
    """Add to `accepted` each of `rows` that is no by-product of one there, and return those.

    A second defect may lie on the first one's sidebands, but then it must be the deeper.
    """
    first, depths = len(accepted), found.kept.depths
    for row in rows:
        is_defect = bool(found.kept.hypotheses[row].part)
        if all(
            is_defect and depths[row] > depths[other] and not found.have_one_rate(row, other)
            for other in accepted
            if found.overlaps[row, other]
        ):
            accepted.append(row)
    return accepted[first:]


def _speeds(found: Examination, rows: list[int]) -> tuple[Speed | None, Speed | None]:
    """Return the speed to report and its rival, as the first of these hypotheses has it."""
    speeds = [speed for row in rows if (speed := found.kept.hypotheses[row].speed)]
    stated = next((speed for speed in found.speeds if speed.source != "signal"), None)
    if speeds and speeds[0].is_rival:
        return stated, speeds[0]
    shown = (speed for speed in speeds if speed.is_measured and not speed.is_rival)
    return next(shown, stated), None
