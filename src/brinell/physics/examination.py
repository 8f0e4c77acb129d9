"""From a recording to its hypotheses, each measured and ready to score."""

import math
from dataclasses import dataclass, replace

import numpy as np

from brinell.arrays import Bools, Floats
from brinell.physics.features import features
from brinell.physics.hypotheses import known_series, made_by, propose
from brinell.physics.measures import Measures, measure
from brinell.physics.sources.shaft import STATED_DOUBT
from brinell.physics.spectra.blocks import BLOCK_TURNS, Clock
from brinell.physics.spectra.combs import Combs, Series
from brinell.physics.spectra.envelopes import Spectra, measure_spectra
from brinell.physics.speed.drift import follow_drift, sharpness, tachometer_clock
from brinell.physics.speed.shaft import Speed, candidate_speeds
from brinell.physics.speed.slip import as_it_turns
from brinell.recording import Facts, Recording

_TACHOMETER_ERROR = 0.0005
# Where speed or bearing is unknown, these only size the search.
_USUAL_SHAFT_HZ = (10.0, 50.0)
_USUAL_TOP_ORDER = 9.0
# A block holds this many turns of the slowest shaft, unless that makes it this many times longer.
_SLOW_SHAFT_TURNS, _LONGEST_STRETCH = 24, 8
_MOST_HYPOTHESES = 48
_LEAST_SCORE = 1.0  # below this, noise fits as well in one recording of ten


@dataclass(frozen=True, eq=False)
class Examination:
    """`all` holds every hypothesis, and `kept` those worth scoring, with their `features`.

    `overlaps` marks where one of those has its rate among another's lines. `known` holds the
    series of the machine and the mains.
    """

    combs: Combs
    speeds: list[Speed]
    all: Measures
    kept: Measures
    features: Floats
    overlaps: Bools
    known: list[Series]

    @property
    def roughness(self) -> float:
        """That of the roughest band."""
        return float(self.combs.spectra.roughness.max())

    def have_one_rate(self, row: int, other: int, *, times: int = 1) -> bool:
        """Whether one `kept` hypothesis' rate, so many `times`, lies within a bin of another's."""
        rates_hz = self.kept.hypotheses[row].rate_hz, self.kept.hypotheses[other].rate_hz
        return abs(times * rates_hz[0] - rates_hz[1]) * self.combs.spectra.block_s < 1


def examine(recording: Recording) -> Examination:
    """Measure the spectra, and each source that could have made their lines."""
    stated, clock = _stated_speed(recording)
    shaft_hz = (stated.low_hz, stated.high_hz) if stated else _USUAL_SHAFT_HZ
    fastest_hz = _top_order(recording) * shaft_hz[1]
    spectra = _steady_spectra(recording, shaft_hz, fastest_hz, clock)
    speeds = candidate_speeds(spectra, stated, recording.machine_lines()) if stated else []
    drift = spectra.clock.drift if spectra.clock and not spectra.clock.smears_mains else 0.0
    facts: Facts = recording
    if recording.drivetrain and speeds and speeds[0].is_measured:
        turning = as_it_turns(recording.drivetrain, spectra, speeds[0].hz)
        facts = replace(Facts(**recording.known()), drivetrain=turning)
    known = known_series(facts, speeds[0] if speeds else None, drift=drift)
    combs = Combs(spectra, [*known[0], *known[1]], fastest_hz=1.1 * fastest_hz)
    measures = measure(combs, propose(combs, facts, speeds))
    has_lines = np.array([one.has_lines for one in measures.hypotheses])
    merit = np.where(has_lines, measures.scores, np.inf)
    rows = np.argsort(-merit, kind="stable")[:_MOST_HYPOTHESES]
    rows = rows[merit[rows] >= _LEAST_SCORE]
    kept = measures.only(rows)
    rates_hz = np.array([one.rate_hz for one in kept.hypotheses])
    return Examination(
        combs,
        speeds,
        measures,
        kept,
        features(combs, kept, speeds, known),
        made_by(rates_hz, kept.hypotheses, spectra.step_hz) & has_lines[rows, None],
        [*known[0], *known[1]],
    )


def _stated_speed(recording: Recording) -> tuple[Speed | None, Clock | None]:
    if recording.turn_times_s is not None and len(recording.turn_times_s) > 1:
        clock, hz = tachometer_clock(recording.turn_times_s, recording.duration_s)
        return Speed.around(hz, _TACHOMETER_ERROR, "tachometer"), clock
    if recording.rpm:
        return Speed.around(recording.rpm / 60, STATED_DOUBT, "stated"), None
    if recording.rpm_range:
        low_hz, high_hz = (rpm / 60 for rpm in recording.rpm_range)
        return Speed(math.sqrt(low_hz * high_hz), low_hz, high_hz, "stated"), None
    return None, None


def _top_order(recording: Recording) -> float:
    orders = (
        mounting.speed_ratio * max(bearing.bpfi, 2 * bearing.bsf)
        for mounting in recording.mountings()
        for bearing in (mounting.bearing, *mounting.bearing.alternatives)
    )
    return max(orders, default=_USUAL_TOP_ORDER)


def _steady_spectra(
    recording: Recording, shaft_hz: tuple[float, float], fastest_hz: float, clock: Clock | None
) -> Spectra:
    """Measure the spectra, and again at a steady speed if it drifts."""
    slowest = min((mounting.speed_ratio for mounting in recording.mountings()), default=1)
    turns = min(max(BLOCK_TURNS, _SLOW_SHAFT_TURNS / slowest), _LONGEST_STRETCH * BLOCK_TURNS)
    block_s = turns / math.sqrt(shaft_hz[0] * shaft_hz[1])

    def measured(clock: Clock | None) -> Spectra:
        return measure_spectra(
            recording, shaft_hz=shaft_hz, fastest_hz=fastest_hz, block_s=block_s, clock=clock
        )

    spectra = measured(clock)
    if not clock and (drift := follow_drift(spectra, shaft_hz)):
        return max(spectra, measured(drift), key=sharpness)
    return spectra
