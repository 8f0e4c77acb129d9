"""When the present growth would reach the danger limit. It is an extrapolation, not a life."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from brinell.monitor.reading import DAY_S

# Lines are fitted to this many of the last readings, and of an even sample of the whole life.
_RECENT_WINDOWS = (4, 8, 16)
_SPREAD_WINDOWS = (8, 16, 32)
_RECENT, _SPREAD = _RECENT_WINDOWS[-1], 2 * _SPREAD_WINDOWS[-1]
# A window shows a trend if its slope is this many standard errors, and it rises by this factor.
_CLEAR_SLOPE = 4.0
_LEAST_RISE = 1.2
# Below this share of the danger limit, a level is within a sound machine's wander.
_LEAST_SHARE = 0.35
# The range allows for this many standard errors of the slope.
_MARGIN_ERRORS = 2.0
# Steady growth makes, in each of its last quarters, at least this share of its mean gain.
_PARTS, _STEADY_SHARE = 4, 0.25

Sample = tuple[float, float]


@dataclass
class Course:
    """Times, each with the share of its danger limit that the point had reached.

    `recent` holds the last readings, and `spread` an even sample of all, so that quick and slow
    growth both show.
    """

    recent: list[Sample] = field(default_factory=list)
    spread: list[Sample] = field(default_factory=list)
    offered: int = 0
    stride: int = 1

    def follow(self, at_s: float, share: float) -> None:
        self.recent.append((at_s, share))
        del self.recent[:-_RECENT]
        if self.offered % self.stride == 0:
            self.spread.append((at_s, share))
            if len(self.spread) > _SPREAD:
                self.spread, self.stride = self.spread[::2], 2 * self.stride
        self.offered += 1

    def days_to_limit(self) -> tuple[float, float] | None:
        """Return the soonest and the latest, in days from the last reading, or None if no trend.

        The soonest lets the steepest window go on at a constant rate of growth. The latest lets
        the clearest go on as a straight line.

        >>> course = Course()
        >>> for day in range(11):
        ...     course.follow(day * DAY_S, 0.25 * 2 ** (day / 10))
        >>> course.days_to_limit()
        (10.0, 20.0)
        """
        if not self.recent or self.recent[-1][1] < _LEAST_SHARE:
            return None
        if self.recent[-1][1] >= 1:
            return 0.0, 0.0
        whole = [*(sample for sample in self.spread if sample != self.recent[-1]), self.recent[-1]]
        windows = [self.recent[-count:] for count in _RECENT_WINDOWS]
        windows += [whole[-count:] for count in _SPREAD_WINDOWS]
        if not (fits := [fit for window in windows if (fit := _fit(window))]):
            return None
        # The clearest trend sets the range, and a steeper one that is clear too brings it forward.
        soonest, latest = min(fit.soonest for fit in fits), max(fits).latest
        return float(f"{soonest:.2g}"), float(f"{latest:.2g}")


class _Fit(NamedTuple):
    clarity: float
    soonest: float
    latest: float


def _fit(window: list[Sample]) -> _Fit | None:
    if len(window) < _RECENT_WINDOWS[0]:
        return None
    times_s, shares = np.array(window).T
    days, logs = (times_s - times_s[-1]) / DAY_S, np.log(shares)
    slope, now = np.polyfit(days, logs, 1).tolist()
    scatter = max(float(np.std(logs - slope * days, ddof=2)), 1e-9)
    error, span = scatter / (days.std() * math.sqrt(days.size)), -float(days[0])
    if slope <= _CLEAR_SLOPE * error or slope * span < math.log(_LEAST_RISE):
        return None
    # A step, or a climb that has ended, rises in few of its parts.
    parts = [np.median(part) for part in np.array_split(logs, _PARTS)]
    if np.diff(parts)[-2:].min() < _STEADY_SHARE * slope * span / _PARTS:
        return None
    now = min(max(now, logs[-1] - scatter), logs[-1] + scatter, 0)
    soonest = max(-now - scatter, 0) / (slope + _MARGIN_ERRORS * error)
    gain_a_day = -math.exp(now) * math.expm1(-(slope - _MARGIN_ERRORS * error) * span) / span
    return _Fit(slope / error, soonest, -math.expm1(now - scatter) / gain_a_day)
