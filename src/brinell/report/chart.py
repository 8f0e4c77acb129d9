"""Charts as data, which the `chart` macro draws as SVG.

Positions are percentages of the plot, so a chart fits any screen while its text keeps its size.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from brinell.arrays import Floats
from brinell.units import plain

COLUMNS = 1000
EPOCH = datetime(1970, 1, 1)
_DAY_S = 86_400
_CLOCK_STEPS_S = (1, 5, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200)


@dataclass(frozen=True)
class Axis:
    """A scale from `low` to `high`, with its ticks as (value, text)."""

    label: str
    low: float
    high: float
    ticks: Sequence[tuple[float, str]]
    logarithmic: bool = False

    @classmethod
    def linear(cls, label: str, low: float, high: float) -> Self:
        """Return an axis with ticks at round numbers.

        >>> [text for _, text in Axis.linear("Hz", 0, 12_800).ticks]
        ['0', '2500', '5000', '7500', '10000', '12500']
        """
        if not high > low:
            low, high = low - (abs(low) or 1), high + (abs(high) or 1)
        step = _round_step((high - low) / 6)
        return cls(label, low, high, [(at, plain(at, 7)) for at in _multiples(step, low, high)])

    @classmethod
    def log(cls, label: str, low: float, high: float) -> Self:
        """Return a logarithmic axis, a decade long or more, with ticks at round numbers."""
        high = max(high, 10 * low)
        first, last = math.log10(low), math.log10(high)
        powers = _multiples(math.ceil((last - first) / 6), first - 1, last)
        leads = (1, 3) if last - first < 2.5 else (1,)
        values = [lead * 10**power for power in powers for lead in leads]
        return cls(label, low, high, [(at, plain(at)) for at in values if low <= at <= high], True)

    @classmethod
    def dates(cls, label: str, low_s: float, high_s: float) -> Self:
        """Return an axis of clock times, given as seconds since `EPOCH`."""
        if not high_s > low_s:
            low_s, high_s = low_s - _DAY_S, high_s + _DAY_S
        least_s = (high_s - low_s) / 6
        days_s = _DAY_S * math.ceil(_round_step(least_s / _DAY_S))
        step_s = next((step for step in _CLOCK_STEPS_S if step >= least_s), days_s)
        forms = ((60, "%H:%M:%S"), (21_600, "%H:%M"), (_DAY_S, "%d %b %H:%M"))
        form = next((form for below_s, form in forms if step_s < below_s), "%Y-%m-%d")
        ticks = [
            (at, f"{EPOCH + timedelta(seconds=at):{form}}")
            for at in _multiples(step_s, low_s, high_s)
        ]
        return cls(label, low_s, high_s, ticks)

    def percent(self, values: ArrayLike) -> Floats:
        """Return how far along the axis the `values` lie, held within its ends."""
        scale = np.log if self.logarithmic else np.positive
        held = np.clip(np.asarray(values, dtype=np.float64), self.low, self.high)
        low, high = scale(self.low), scale(self.high)
        return np.asarray(np.round(100 * (scale(held) - low) / (high - low), 2))


@dataclass(frozen=True, eq=False)
class Line:
    """Values against a rising `x`; NaN leaves a gap. `style` is a class in the stylesheet."""

    x: Floats
    y: Floats
    style: str = "measured"
    name: str | None = None


@dataclass(frozen=True)
class Mark:
    """A point at (`x`, `y`), or without `y` an upright rule."""

    x: float
    y: float | None
    style: str
    label: str = ""
    name: str | None = None


@dataclass(frozen=True)
class Span:
    """A shaded stretch of the x axis; with `y`, a bar at that height."""

    low: float
    high: float
    style: str
    name: str | None = None
    y: float | None = None


@dataclass(frozen=True, kw_only=True)
class Chart:
    """One plot with its title and caption. Whatever has a `name` appears in the legend."""

    title: str
    x: Axis
    y: Axis
    caption: str = ""
    lines: Sequence[Line] = ()
    marks: Sequence[Mark] = ()
    spans: Sequence[Span] = ()

    def legend(self) -> dict[str, str]:
        """Return the style that goes with each name."""
        drawn: list[Line | Mark | Span] = [*self.lines, *self.marks, *self.spans]
        return {item.name: item.style for item in drawn if item.name}

    def path(self, line: Line) -> str:
        """Return `line` as SVG path data, in a square of `COLUMNS` units a side.

        Values that share a column become their lowest and highest, so no peak is lost and the
        size is bounded however many there are.
        """
        inside = (self.x.low <= line.x) & (line.x <= self.x.high)
        columns = np.rint(self.x.percent(line.x[inside]) * COLUMNS / 100).astype(int)
        depths = np.rint((100 - self.y.percent(line.y[inside])) * COLUMNS / 100)
        starts = np.flatnonzero(np.diff(columns, prepend=-1))
        tops, bottoms = np.fmin.reduceat(depths, starts), np.fmax.reduceat(depths, starts)
        is_drawn = ~np.isnan(tops)
        is_joined = np.r_[False, is_drawn][:-1]
        drawn = np.array([columns[starts], tops, bottoms, is_joined])[:, is_drawn].astype(int)
        return "".join(
            (f"L{column} {bottom}" if joins else f"M{column} {bottom}h0")
            + (f"V{top}" if top != bottom else "")
            for column, top, bottom, joins in zip(*drawn.tolist(), strict=True)
        )


def _round_step(least: float) -> float:
    decade = 10.0 ** math.floor(math.log10(least))
    return next(step * decade for step in (1, 2, 2.5, 5, 10, 20) if step * decade >= least)


def _multiples(step: float, low: float, high: float) -> list[float]:
    first, last = math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9)
    return [float(count * step) for count in range(first, last + 1)]
