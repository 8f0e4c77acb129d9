"""Acceleration that is too large for a sound machine, whatever its source.

Velocity hardly shows high frequencies, and a source's own symptom has one pattern. These two sizes
keep a harsh machine that fits no pattern from being called sound.
"""

import math
from collections.abc import Iterator, Sequence

from brinell.physics.condition.stage import at_ordinary_speed
from brinell.physics.evidence import Impacts
from brinell.physics.sources.fluid import noise_limit_g
from brinell.physics.sources.knocks import RATTLE_DEPTH
from brinell.physics.sources.lines import SpectrumPeak, Symptom

_HEAVY_G = 4.0  # twice the peaks from which a bearing's damage calls for a repair
# A drive's whine and a sensor's own resonance add to the noise of a sound machine.
_OVER_NOISE_LIMIT = 2.5


def symptoms(
    knocks: Sequence[Impacts],
    peaks: Sequence[SpectrumPeak],
    *,
    peak_g: float,
    rms_g: float,
    shaft_hz: float | None,
) -> Iterator[Symptom]:
    """Yield heavy `knocks`, or else a loud rest beside the machine's `peaks`, with a size in g."""
    knock = max(knocks, key=lambda knock: knock.depth, default=None)
    own_g = math.hypot(*(peak.in_g for peak in peaks if peak.kind != "unexplained"))
    rest_g = math.sqrt(max(rms_g**2 - own_g**2, 0))
    if knock and knock.depth >= RATTLE_DEPTH and at_ordinary_speed(peak_g, shaft_hz) >= _HEAVY_G:
        yield Symptom(
            sign="heavy_knock" if knock.source else "mains_knock",
            is_raised=True,
            source=knock.source.source if knock.source else None,
            spectrum="envelope",
            lines_hz=(knock.frequency_hz,),
            size=peak_g,
        )
    elif rest_g >= _OVER_NOISE_LIMIT * noise_limit_g(shaft_hz):
        yield Symptom(sign="loud", is_raised=True, spectrum="acceleration", size=rest_g)
