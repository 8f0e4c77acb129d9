"""What the `orders` learner measures of a whole recording.

The evidence for each part of the bearing means the same on any machine, at any speed. The levels
at shaft orders and in bands belong to one machine and one sensor.

Model files store these features, and compare later recordings with them. The physics may get
better, but it must keep their values: tests/model/test_order_features.py says how closely.
"""

from contextlib import suppress
from dataclasses import fields
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from brinell.arrays import Floats
from brinell.errors import BrinellError
from brinell.machine.geometry import PARTS
from brinell.model.conform import unit_factor
from brinell.physics.analysis import analyse
from brinell.physics.evidence import BearingEvidence
from brinell.physics.sources.logger import without_glitches
from brinell.physics.sources.shaft import known_shaft_hz
from brinell.recording import Recording
from brinell.signal.velocity import low_spectrum

SHAFT_ORDERS = (1, 2, 3, 4)
# Half octaves, up to where every accelerometer that is used on bearings still hears.
BAND_EDGES_HZ = 5000 / 2 ** (np.arange(12, -1, -1) / 2)
_GROUPS = {
    "probabilities": [f"{part}_probability" for part in PARTS],
    "depths": [f"{part}_modulation_depth" for part in PARTS],
    "roughness": ["roughness"],
    "speed": ["shaft_hz"],
    "lines": [f"order_{order}_db" for order in SHAFT_ORDERS],
    "bands": [f"band_{low_hz:.0f}_hz_db" for low_hz in BAND_EDGES_HZ[:-1]],
}
NAMES = tuple(name for names in _GROUPS.values() for name in names)
PROBABILITIES, DEPTHS, ROUGHNESS, SPEED, LINES, BANDS = (
    slice(NAMES.index(names[0]), NAMES.index(names[-1]) + 1) for names in _GROUPS.values()
)
# A line is taken within this many orders, since the speed is known no better.
_LINE_WIDTH = 0.04
_LEVELS = slice(LINES.start, BANDS.stop)
_LEAST_RMS = 1e-10
_TOO_LITTLE_SIGNAL = ("no_signal", "too_short", "too_narrow")
_FACTS = {"rpm": "the shaft's speed", "bearing": "the bearing"}
# A recording without its glitches, and what the physics found in it.
Analysis = tuple[Recording, BearingEvidence]


class Analysed(Recording):
    """A recording that is analysed only once, however many fits it takes part in."""

    @classmethod
    def of(cls, recording: Recording, analysis: Analysis | None = None) -> Self:
        if isinstance(recording, cls) and not analysis:
            return recording
        analysed = cls(**{each.name: getattr(recording, each.name) for each in fields(recording)})
        if analysis:
            vars(analysed)["_analysis"] = analysis
        return analysed

    @cached_property
    def _analysis(self) -> Analysis:
        recording, glitches = without_glitches(self)
        return recording, analyse(recording, glitches=glitches)

    @cached_property
    def features(self) -> Floats:
        recording, evidence = self._analysis
        if evidence.obstacle in _TOO_LITTLE_SIGNAL and not evidence.families:
            raise BrinellError(f"{self.name}: {evidence.reason} {evidence.advice}")
        if not known_shaft_hz(self, evidence):
            raise BrinellError(
                f"{self.name}: its speed could not be found within the range given. Give the "
                "shaft's speed.",
                needs=("rpm",),
            )
        return features_from(recording, evidence)


def measure_orders(recording: Recording, *, unit: str | None, needs: list[str]) -> Floats:
    """Return the features in the order of `NAMES`. `needs` names the facts that must be known."""
    if lacking := [fact for fact in recording.lacking() if fact in needs]:
        raise BrinellError(
            f"{recording.name}: the method 'orders' needs "
            f"{' and '.join(_FACTS[fact] for fact in lacking)}.",
            needs=tuple(lacking),
        )
    features = Analysed.of(recording).features.copy()
    if "bearing" not in needs:
        features[PROBABILITIES] = features[DEPTHS] = 0
    # Another kind of sensor is like another machine: its levels match none, and do no harm.
    with suppress(BrinellError):
        features[_LEVELS] += 20 * np.log10(unit_factor(recording, unit))
    return features


def features_from(recording: Recording, evidence: BearingEvidence) -> Floats:
    """Return the features, with levels in dB of the recording's unit. What needs a speed is NaN."""
    features = np.zeros(len(NAMES), np.float32)
    families = [evidence.families.get(part) for part in PARTS]
    features[PROBABILITIES] = [each.probability if each else 0 for each in families]
    features[DEPTHS] = [each.depth if each else 0 for each in families]
    features[ROUGHNESS] = evidence.roughness
    shaft_hz = features[SPEED] = known_shaft_hz(recording, evidence) or np.nan
    features[_LEVELS] = 20 * np.log10(_LEAST_RMS)
    spectrum = low_spectrum(recording.stretches(), recording.rate_hz, top_hz=BAND_EDGES_HZ[-1])
    if spectrum:
        width_hz = max(_LINE_WIDTH * shaft_hz, spectrum.step_hz)
        lines = [
            (order * shaft_hz - width_hz, order * shaft_hz + width_hz) for order in SHAFT_ORDERS
        ]
        levels = [spectrum.rms(*edges) for edges in (*lines, *pairwise(BAND_EDGES_HZ))]
        features[_LEVELS] = 20 * np.log10(np.maximum(levels, _LEAST_RMS))
    if np.isnan(shaft_hz):
        features[LINES] = np.nan
    return features
