"""The probability that a verdict is right, as measured on public recordings.

`python -m benchmarks.accuracy_physics reliability` fits these numbers, and checks them on each rig
with that rig left out.
"""

import math
from dataclasses import dataclass

# Beyond these log-odds a mistake lies in the stated facts, which the signal cannot vouch for.
SURE_ODDS = 4.0
# With no geometry to match, nothing checks the pattern, so a part is never highly certain.
MOST_WITHOUT_BEARING = 0.85


def probability_of(log_odds: float) -> float:
    """Return the logistic function of `log_odds`, which may be infinite.

    >>> probability_of(0), probability_of(-math.inf), probability_of(math.inf)
    (0.5, 0.0, 1.0)
    """
    return math.exp(min(log_odds, 0)) / (1 + math.exp(-abs(log_odds)))


@dataclass(frozen=True)
class Reliability:
    """A named part is right with log-odds of `base` + `slope` × the scorer's.

    `no_fault` is the share of cleared bearings that were sound, where most were damaged.
    """

    base: float = 0.66
    slope: float = 1.69
    no_fault: float = 0.66

    def of_part(self, odds: float, *, has_bearing: bool) -> float:
        probability = probability_of(self.base + self.slope * min(odds, SURE_ODDS))
        return probability if has_bearing else min(probability, MOST_WITHOUT_BEARING)


RELIABILITY = Reliability()
