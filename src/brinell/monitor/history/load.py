"""Telling a change of load from wear. Load moves the level at once and holds it; wear climbs on.

A growth is a level as a multiple of usual. Growths are averaged as logarithms.
"""

import math
from dataclasses import dataclass, field
from statistics import fmean

# A smaller step cannot be told from a sound machine's scatter, and brings no limit near.
_LEAST_STEP = math.log(1.35)
# A step gains this share of its size from one reading to the next. A steady climb gains less.
_EDGE_SHARE = 0.35
_READINGS_BEFORE, _READINGS_AFTER = 3, (2, 3)
_KEPT = _READINGS_BEFORE + max(_READINGS_AFTER)
_SETTLING_READINGS = 6
# A mean over this many readings follows the machine, and not their scatter.
_MEAN_READINGS = 5
_FALLEN_BACK = math.log(1.2)
# The level may pass the one at which it settled by four times its scatter, within these bounds.
_SCATTERS, _LEAST_MARGIN, _LARGEST_MARGIN = 4, 1.15, 1.35
_SCATTER_READINGS = 32


@dataclass
class Load:
    """The last few growths, and the first few since a step. Without a step, there are none.

    `variance` is that of the `calm` readings, which were not part of any step.
    """

    recent: list[float] = field(default_factory=list)
    settling: list[float] = field(default_factory=list)
    calm: int = 0
    variance: float = 0.0

    @property
    def has_stepped(self) -> bool:
        return bool(self.settling)

    @property
    def size(self) -> float:
        """The growth at which the level settled after the step."""
        return math.exp(fmean(self.settling))

    @property
    def margin(self) -> float:
        """The factor by which the level may wander above the step's `size`."""
        return min(max(math.exp(_SCATTERS * self.variance**0.5), _LEAST_MARGIN), _LARGEST_MARGIN)

    @property
    def mean_growth(self) -> float:
        """The growth over the last five readings, or 0 if fewer have followed the step."""
        has_enough = len(self.settling) >= _MEAN_READINGS
        return math.exp(fmean(self.recent[-_MEAN_READINGS:])) if has_enough else 0.0

    def follow(self, growth: float) -> None:
        """Take in a reading. A step is forgotten once the level has come back down.

        >>> load = Load()
        >>> for growth in (1, 1, 1, 1.7, 1.7, 1.7):
        ...     load.follow(growth)
        >>> round(load.size, 2)
        1.7
        """
        self.recent.append(math.log(growth))
        if len(self.recent) > _KEPT:
            oldest = self.recent.pop(0)
            if not self.settling and oldest < _LEAST_STEP:
                self.calm += 1
                self.variance += (oldest**2 - self.variance) / min(self.calm, _SCATTER_READINGS)
        if not self.settling:
            self.settling = self._since_step()
        elif fmean(self.recent[-_READINGS_BEFORE:]) < _FALLEN_BACK:
            self.settling = []
        elif len(self.settling) < _SETTLING_READINGS:
            self.settling.append(self.recent[-1])

    def _since_step(self) -> list[float]:
        """Return the last readings if they lie a step above those before them, and else none."""
        logs = [0.0] * _KEPT + self.recent
        for count in _READINGS_AFTER:
            before, after = logs[-count - _READINGS_BEFORE : -count], logs[-count:]
            rise = sum(after) / count - sum(before) / _READINGS_BEFORE
            is_sudden = rise >= _LEAST_STEP and min(after) - before[-1] >= _EDGE_SHARE * rise
            if is_sudden and fmean(after) > _FALLEN_BACK:
                return after
        return []
