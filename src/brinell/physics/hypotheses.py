"""Every explanation of the envelope's lines that deserves a score."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from brinell.arrays import Bools, Floats
from brinell.machine.drivetrain import MachineLine, Mounting, Rotating
from brinell.machine.geometry import Bearing, Part
from brinell.physics.sources.mains import DOUBT, MAINS_HZ
from brinell.physics.spectra.combs import Combs, Series
from brinell.physics.speed.shaft import Speed
from brinell.recording import Facts

Kind = Literal[
    "fixed_race",  # even impacts
    "turning_race",  # impacts that swell once in each turn
    "ball",  # impacts on both rings, which swell once in each turn of the cage
    "ball_spin",  # impacts on one ring only
    "ball_bursts",  # irregular impacts, each time that the ball passes through the load
    "cage",  # one knock in each turn of the cage
    "knock",  # in step with a shaft or another line of the machine
    "mains",
    "impacts",  # from a source that nobody described
    "irregular",  # with no rate
    "speed",  # that the first shaft turns at this rate
]
SLIP = 0.033  # how far slip, load and wear take a bearing's rates from those of pure rolling
_BALL_KINDS = ("ball", "ball_spin", "ball_bursts")
# Balls skid, and an estimate of their size is less sure than one of their number.
_FURTHER_DOUBT = {(True, False): 0.005, (False, True): 0.005, (True, True): 0.04}
# The orders that bearings of 7 to 30 rolling elements have.
_ANY_BEARING: dict[Part, tuple[float, float]] = {
    "outer": (2.3, 14),
    "inner": (3.9, 17),
    "ball": (3.1, 11),
}
_STRIKING: tuple[Kind, ...] = ("fixed_race", "turning_race", "ball")
_ANY_CAGE, _USUAL_CAGE = (0.35, 0.465), 0.4
_SLOWEST_FREE_ORDER = 0.1  # a belt goes round faster than this
# A rate that fits this much better with the known lines left in has one of them in its way.
_BETTER_WITH_KNOWN = 1.1
_MOST_FREE_RATES, _MOST_WHOLE_ORDERS = 5, 3
_MOST_SHAFT_HARMONICS, _MOST_MAINS_HARMONICS = 160, 16
_SHAFT_DOUBT = 0.001
_BELT_DOUBT = 0.025
_LINE_DOUBT, _MOST_OWN_HARMONICS = 0.004, 12
SHAFT = MachineLine("the shaft", 1.0, "shaft")


class Hypothesis(NamedTuple):
    """That a source of this `kind` strikes at `rate_hz`, with the first shaft at `speed`.

    `shaft_hz` and `cage_hz` are those of the source's own shaft, and `expected_hz` is its rate
    with no slip. A bearing's geometry is `bearing`, which is number `rank` among the candidates of
    its `mounting`. With `view` 1, it claims lines that a known source could also have made.
    """

    kind: Kind
    rate_hz: float
    expected_hz: float
    speed: Speed | None = None
    shaft_hz: float = 0.0
    cage_hz: float = 0.0
    view: int = 0
    trials: float = 1.0
    part: Part | None = None
    mounting: Mounting | None = None
    bearing: Bearing | None = None
    rank: int = 0
    line: MachineLine | None = None

    @property
    def spacing_hz(self) -> float:
        """That of the sidebands which tell this kind."""
        spacings = {"turning_race": self.shaft_hz, "ball": self.cage_hz, "ball_spin": self.cage_hz}
        return spacings.get(self.kind, 0.0)

    @property
    def has_lines(self) -> bool:
        return self.kind not in ("irregular", "speed")

    @property
    def is_race(self) -> bool:
        return self.kind in ("fixed_race", "turning_race")

    @property
    def is_at_rival(self) -> bool:
        return bool(self.speed and self.speed.is_rival)

    @property
    def is_described(self) -> bool:
        """Whether the user told of this line. Every machine has its first shaft."""
        return bool(self.line and self.line.order != 1)

    @property
    def misfit(self) -> float:
        """How far the rate lies from that of pure rolling, in multiples of the usual slip."""
        return abs(self.rate_hz / self.expected_hz - 1) / SLIP + self.rank / 2

    @property
    def first_shaft_hz(self) -> float:
        ratio = self.mounting.speed_ratio if self.mounting else self.line.order if self.line else 1
        return (self.rate_hz if self.line else self.shaft_hz) / ratio


def machine_lines(facts: Facts) -> list[MachineLine]:
    """Return one line for each order that the machine makes."""
    lines = {SHAFT.order: SHAFT} | {
        round(line.order, 6): line for line in facts.machine_lines()[::-1]
    }
    return list(lines.values())


def known_series(
    facts: Facts, speed: Speed | None, *, drift: float
) -> tuple[list[Series], list[Series]]:
    """Return the series that the machine makes at a measured `speed`, and those of the mains."""
    mains = [
        Series(multiple * hz, DOUBT / 2 + drift / 2, harmonics)
        for hz in MAINS_HZ
        for multiple, harmonics in ((1, 1), (2, _MOST_MAINS_HARMONICS))
    ]
    if not (speed and speed.is_measured):
        return [], mains
    doubt = _SHAFT_DOUBT + speed.doubt / 2
    lines = machine_lines(facts)
    return [Series(line.order * speed.hz, doubt, _MOST_SHAFT_HARMONICS) for line in lines], mains


def propose(combs: Combs, facts: Facts, speeds: Sequence[Speed]) -> list[Hypothesis]:
    """Return each source at the rate where it fits best, for each of the candidate `speeds`."""
    likeliest = speeds[0] if speeds else None
    shaft_hz = likeliest.hz if likeliest else 0.0
    slowest_hz = _SLOWEST_FREE_ORDER * likeliest.low_hz if likeliest else 0.0
    slowest_race_hz = _ANY_BEARING["outer"][0] * shaft_hz
    free = [(hz, 0) for hz in combs.free_rates(0, above_hz=slowest_hz, most=_MOST_FREE_RATES)]
    free += [
        (hz, 1)
        for hz in combs.free_rates(1, above_hz=slowest_race_hz, most=_MOST_WHOLE_ORDERS)
        if combs.best_rate(hz, hz, 1)[1] > _BETTER_WITH_KNOWN * combs.best_rate(hz, hz, 0)[1]
    ]
    cage_hz = _any_cage_hz(combs, shaft_hz, facts.rotating)
    everywhere = combs.fits.shape[1]
    found = [Hypothesis("irregular", shaft_hz, shaft_hz, likeliest, shaft_hz, cage_hz)]
    found += [
        Hypothesis("impacts", hz, hz, likeliest, shaft_hz, cage_hz, view, everywhere)
        for hz, view in free
    ]
    for hz in (multiple * hz for hz in MAINS_HZ for multiple in (1, 2)):
        rate_hz, _ = combs.best_rate(hz * (1 - DOUBT), hz * (1 + DOUBT), 1)
        found.append(Hypothesis("mains", rate_hz, hz, likeliest, shaft_hz, cage_hz, 1))
    mountings = facts.mountings()
    for speed in speeds:
        if speed.source == "signal":
            found.append(
                Hypothesis("speed", speed.hz, speed.hz, speed, speed.hz, _USUAL_CAGE * speed.hz, 1)
            )
        if not speed.is_range and (speed is likeliest or speed.is_rival):
            found += _knocks(combs, speed, machine_lines(facts) if speed is likeliest else [SHAFT])
        for mounting in mountings[:1] if speed.is_rival else mountings:
            found += _defects(combs, speed, mounting)
        if not mountings and speed is likeliest and not speed.is_range:
            found += _defects_of_any_bearing(combs, speed, free, facts.rotating or "inner")
    # A rate that fits at a measured speed needs no second hypothesis at the stated one.
    distinct = {
        (
            one.kind,
            one.rate_hz,
            one.view,
            id(one.bearing),
            id(one.mounting),
            one.line,
            one.is_at_rival and one.speed,
        ): one
        for one in found[::-1]
    }
    return list(distinct.values())[::-1]


def made_by(freqs_hz: Floats, sources: Sequence[Hypothesis], step_hz: float) -> Bools:
    """Mark, as (frequency, source), the harmonics and sidebands that each source would make."""
    rates_hz, shafts_hz, cages_hz = np.array(
        [(one.rate_hz, one.shaft_hz, one.cage_hz) for one in sources]
    ).T
    is_ball, is_race, is_whole_spin, is_free, has_lines = np.array(
        [
            (
                one.part == "ball",
                one.is_race,
                one.kind == "ball",
                one.kind == "impacts",
                one.has_lines,
            )
            for one in sources
        ]
    ).T
    steps_hz = np.maximum(rates_hz / (1 + is_whole_spin), step_hz / 4)[:, None]
    offsets_hz = np.concatenate(
        [
            np.outer(shafts_hz * (is_race | is_free), np.arange(-3, 4)),
            np.outer(cages_hz * (is_race | is_ball), [-4, -3, -2, -1, 1, 2, 3, 4]),
            np.outer((shafts_hz - cages_hz) * is_ball, [1, 2, 3]),
        ],
        axis=1,
    )
    left_hz = freqs_hz[:, None, None] - offsets_hz
    multiples = np.rint(left_hz / steps_hz)
    slack_hz = 1.2 * step_hz + _LINE_DOUBT * freqs_hz[:, None, None]
    is_on = (np.abs(left_hz - multiples * steps_hz) < slack_hz) & (multiples <= _MOST_OWN_HARMONICS)
    marked: Bools = is_on.any(axis=2) & has_lines
    return marked


def _knocks(combs: Combs, speed: Speed, lines: Sequence[MachineLine]) -> Iterator[Hypothesis]:
    for line in lines:
        doubt = _BELT_DOUBT if line.kind == "belt" else _SHAFT_DOUBT
        low_hz, high_hz = (
            line.order * speed.low_hz * (1 - doubt),
            line.order * speed.high_hz * (1 + doubt),
        )
        rate_hz, _ = combs.best_rate(low_hz, high_hz, 1)
        trials = (high_hz - low_hz) / combs.rate_step_hz
        yield Hypothesis(
            "knock",
            rate_hz,
            line.order * speed.hz,
            speed,
            speed.hz,
            _USUAL_CAGE * speed.hz,
            1,
            trials,
            line=line,
        )


def _defects(combs: Combs, speed: Speed, mounting: Mounting) -> Iterator[Hypothesis]:
    """Yield the defects of each geometry that this bearing may have."""
    candidates = (mounting.bearing, *(() if speed.is_rival else mounting.bearing.alternatives))
    ratio = mounting.speed_ratio
    for rank, bearing in enumerate(candidates):
        cage = bearing.cage_order(mounting.rotating)
        orders: list[tuple[Kind, float]] = [
            (kind, bearing.impact_order(_part(kind, mounting.rotating))) for kind in _STRIKING
        ]
        if not rank:  # Geometries hardly differ in these.
            orders += [
                ("ball_spin", bearing.bsf),
                ("cage", cage),
                ("ball_bursts", cage),
                ("ball_bursts", 1 - cage),
            ]
        for kind, order in orders:
            slip = SLIP + _FURTHER_DOUBT.get((kind in _BALL_KINDS[:2], bearing.is_estimate), 0)
            low_hz, high_hz = (
                order * ratio * speed.low_hz * (1 - slip),
                order * ratio * speed.high_hz * (1 + slip),
            )
            trials = (high_hz - low_hz) / combs.rate_step_hz
            fits = [combs.best_rate(low_hz, high_hz, view) for view in (0, 1)]
            for view, (rate_hz, fit) in enumerate(fits):
                if view and fit < _BETTER_WITH_KNOWN * fits[0][1]:
                    continue
                # Where the shaft's own lines do not show its speed, the defect's rate does.
                shaft_hz = ratio * (
                    speed.hz
                    if speed.is_measured
                    else min(max(rate_hz / order / ratio, speed.low_hz), speed.high_hz)
                )
                cage_hz = rate_hz if order == cage else cage * shaft_hz
                yield Hypothesis(
                    kind, rate_hz, order * shaft_hz, speed, shaft_hz, cage_hz, view, trials,
                    _part(kind, mounting.rotating), mounting, bearing, rank,
                )  # fmt: skip


def _defects_of_any_bearing(
    combs: Combs, speed: Speed, free: Sequence[tuple[float, int]], rotating: Rotating
) -> Iterator[Hypothesis]:
    cage_hz = _any_cage_hz(combs, speed.hz, rotating)
    guesses: list[tuple[Kind, float, int]] = [("ball_bursts", cage_hz, 0)]
    guesses += [
        (kind, hz, view)
        for hz, view in free
        for kind in _STRIKING
        for low, high in [_ANY_BEARING[_part(kind, rotating)]]
        if low < hz / speed.hz < high
    ]
    for kind, hz, view in guesses:
        yield Hypothesis(
            kind, hz, hz, speed, speed.hz, cage_hz, view, combs.fits.shape[1], _part(kind, rotating)
        )


def _any_cage_hz(combs: Combs, shaft_hz: float, rotating: Rotating | None) -> float:
    low, high = (1 - _ANY_CAGE[1], 1 - _ANY_CAGE[0]) if rotating == "outer" else _ANY_CAGE
    return combs.best_rate(low * shaft_hz, high * shaft_hz, 0)[0]


def _part(kind: Kind, rotating: Rotating) -> Part:
    if kind in _BALL_KINDS:
        return "ball"
    if kind == "cage":
        return "cage"
    return "inner" if (kind == "turning_race") == (rotating == "inner") else "outer"
