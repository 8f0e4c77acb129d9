"""Candidate speeds of the first shaft, from the harmonics that the signal shows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from brinell.machine.drivetrain import MachineLine
from brinell.physics.evidence import SpeedSource
from brinell.physics.sources.mains import is_hum
from brinell.physics.spectra.envelopes import PADDING, Spectra
from brinell.signal.spectrum import find_peaks

# What each order counts, in the ordinary spectrum and in the envelope's. Low orders count most:
# higher ones may be a bearing's lines, which lie close to whole orders.
_WEIGHTS = np.array(
    [[0, 1.5, 1, 0.5, 0.5, 0.3, 0.3, 0.3, 0.3, 0], [0, 1, 1, 0.3, 0.3, 0.2, 0.2, 0.2, 0.2, 0]]
)
_WEIGHT_OF_HUM = 0.5
_LEAST_STRENGTH = 1.5
_FEWEST_TURNS = 6
# A motor of two poles turns four times as fast as one of eight.
_WIDEST_MISTAKE = 4.2
_RIVAL_SHARE = 0.55  # of the strength of the best speed within the bounds
_MOST_SPEEDS, _MOST_IN_RANGE, _MOST_RIVALS = 2, 5, 3


@dataclass(frozen=True)
class Speed:
    """An estimate of the first shaft's speed, and the bounds within which it lies.

    `strength` grows with the height of its harmonics, and is 0 without them. One that `is_rival`
    lies outside the bounds that the user stated.
    """

    hz: float
    low_hz: float
    high_hz: float
    source: SpeedSource
    strength: float = 0.0
    is_rival: bool = False

    @classmethod
    def around(cls, hz: float, doubt: float, source: SpeedSource) -> Self:
        return cls(hz, hz * (1 - doubt), hz * (1 + doubt), source)

    @property
    def doubt(self) -> float:
        """How far out the estimate may be, as a fraction of it."""
        return max(self.high_hz - self.hz, self.hz - self.low_hz) / self.hz

    @property
    def is_range(self) -> bool:
        """Whether the bounds are so wide that `hz` says little."""
        return self.doubt > 0.1

    @property
    def is_measured(self) -> bool:
        return self.source != "stated"


def candidate_speeds(
    spectra: Spectra, stated: Speed, lines: Sequence[MachineLine] = ()
) -> list[Speed]:
    """Return the speeds shown within the stated bounds, likeliest first, `stated`, and rivals.

    The machine's other `lines` help to choose among the first. Its other shafts are no rivals.
    """
    if stated.is_measured:
        return [stated]
    shown = _shown_speeds(spectra, stated)
    inside = [speed for speed in shown if not speed.is_rival]
    least = _RIVAL_SHARE * inside[0].strength if inside else 0
    if others := [line.order for line in lines if line.order != 1]:
        inside.sort(key=lambda speed: -speed.strength - _support(spectra, speed, others))
    orders = [line.order for line in lines if line.kind == "shaft"]
    rivals = [
        speed
        for speed in shown
        if speed.is_rival
        and speed.strength > least
        and not stated.is_range
        and not any(order * stated.low_hz < speed.hz < order * stated.high_hz for order in orders)
    ]
    most = _MOST_IN_RANGE if stated.is_range else _MOST_SPEEDS
    return [*inside[:most], stated, *rivals[:_MOST_RIVALS]]


def _support(spectra: Spectra, speed: Speed, orders: Sequence[float]) -> float:
    """Return how well the first two harmonics of these `orders` show, at this speed."""
    total = 0.0
    for order in np.outer(orders, (1, 2)).ravel():
        first, last = (round(order * hz / spectra.step_hz) for hz in (speed.low_hz, speed.high_hz))
        for row, outline in enumerate(spectra.outlines):
            height = outline[first : last + 1].max(initial=0) / _tallest_noise(spectra, row)
            total += math.log(max(height, 1))
    return total


def _tallest_noise(spectra: Spectra, row: int) -> float:
    """Return that of an outline. The envelope's is the highest of many bands, and so is taller."""
    return 1 + (3 + 2 * row) / math.pow(spectra.averages, 0.7)


def _shown_speeds(spectra: Spectra, stated: Speed) -> list[Speed]:
    """Take each peak for a first order, and weigh the peaks that lie on its harmonics."""
    low, high = stated.low_hz / spectra.step_hz, stated.high_hz / spectra.step_hz
    found = []
    for row, outline in enumerate(spectra.outlines):
        # Only what rises above the tallest noise is evidence.
        tallest = _tallest_noise(spectra, row)
        reach = outline[: int((_WEIGHTS.shape[1] - 1) * high) + 3]
        at, powers = find_peaks(reach, above=tallest, most=48, points_per_bin=PADDING)
        hums = is_hum(at * spectra.step_hz / (1 + row), 1.5 * spectra.step_hz / (1 + row))
        votes = np.log(powers / tallest) * np.where(hums, _WEIGHT_OF_HUM, 1)
        found.append([at, votes, np.full(at.size, row)])
    places, votes, rows = np.concatenate(found, axis=1)
    is_likely = (places > max(low / _WIDEST_MISTAKE, _FEWEST_TURNS * PADDING)) & (
        places < high * _WIDEST_MISTAKE
    )
    firsts = places[is_likely, None]
    for spread in (0.25, 0.0):  # A first order's own error grows with each harmonic, until refined.
        orders = np.minimum(np.rint(places / firsts), _WEIGHTS.shape[1] - 1).astype(np.intp)
        miss = (places - orders * firsts) / (0.7 + 0.001 * places + spread * orders)
        support = (
            votes * _WEIGHTS[rows.astype(np.intp), orders] * np.exp(-np.minimum(miss * miss, 99))
        )
        pull = support * orders
        firsts = ((pull @ places + 1e-9 * firsts[:, 0]) / ((pull * orders).sum(axis=1) + 1e-9))[
            :, None
        ]
    lowest = support.sum(axis=1, where=orders <= 2)
    strengths = lowest + np.minimum(
        np.minimum(support, 0.5).sum(axis=1, where=orders > 2), 2 * lowest
    )
    speeds: list[Speed] = []
    doubt_hz = 0.2 * spectra.step_hz
    for strength, first in sorted(zip(strengths.tolist(), firsts[:, 0].tolist(), strict=True))[
        ::-1
    ]:
        hz = first * spectra.step_hz
        if strength > _LEAST_STRENGTH and all(abs(hz - s.hz) > 8 * doubt_hz for s in speeds):
            is_rival = not low <= first <= high
            speeds.append(Speed(hz, hz - doubt_hz, hz + doubt_hz, "signal", strength, is_rival))
    return speeds
