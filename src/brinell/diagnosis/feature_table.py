"""A recording as one row of numbers, for a learner or an analysis of the user's own."""

import math
from typing import Any

from brinell.diagnosis.single import diagnose
from brinell.machine.geometry import PARTS
from brinell.model.axes import axes_of
from brinell.model.order_features import NAMES, features_from
from brinell.physics.sources.logger import without_glitches
from brinell.recording import Measurement

_FACTS = ("channel", "label", "specimen", "condition", "point", "machine", "unit")
_LEVELS = ("rms", "peak", "crest_factor", "kurtosis", "velocity_mm_s")


def features(recording: Measurement) -> dict[str, Any]:
    """Return a recording's facts, its levels, and all that the method `orders` learns from.

    What needs a speed, a bearing or a unit that is not known is None.

    >>> from brinell.simulation.machine import simulate
    >>> row = features(simulate("outer"))
    >>> row["outer_modulation_depth"] > 3 * row["inner_modulation_depth"]
    True
    """
    (recording,) = axes_of(recording)
    diagnosis = diagnose(recording)
    families = diagnosis.evidence.families
    untested = tuple(part for part in PARTS if part not in families)
    values = features_from(without_glitches(recording)[0], diagnosis.evidence)
    measured = zip(NAMES, values.tolist(), strict=True)
    return {
        "path": str(recording.path) if recording.path else None,
        **{name: getattr(recording, name) for name in _FACTS},
        "time": recording.time and recording.time.isoformat(),
        "start_s": float(recording.start_s),
        "duration_s": recording.duration_s,
        "rate_hz": float(recording.rate_hz),
        "verdict": diagnosis.verdict,
        **{name: getattr(diagnosis.levels, name) for name in _LEVELS},
        **{f"{part}_score": families[part].score if part in families else None for part in PARTS},
        **{
            name: None if math.isnan(value) or name.startswith(untested) else value
            for name, value in measured
        },
    }
