"""What a model says of one recording."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from brinell.arrays import Floats
from brinell.model.calibration import UNTESTED_CONFIDENCE, evened_out
from brinell.model.card import Card
from brinell.model.explanation import Band, Spectra

UNKNOWN = "unknown"


@dataclass(frozen=True)
class Prediction:
    """`verdict` is one of the model's classes, or `unknown` with a `confidence` of 0.

    `novelty` says how unlike the training data the recording is: above 1 the verdict is `unknown`.
    `bands` drove the verdict or, for `unknown` and for a model of one class, changed the most.
    `by_window` holds each window's own probabilities, before they are pooled and calibrated.
    """

    verdict: str
    confidence: float
    probabilities: Mapping[str, float]
    novelty: float = 0.0
    reason: str = ""
    bands: tuple[Band, ...] = ()
    spectra: Spectra | None = None
    by_window: Floats = field(default_factory=lambda: np.empty((0, 0)), repr=False, compare=False)

    def to_json(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "confidence": self.confidence,
            "probabilities": dict(self.probabilities),
            "novelty": self.novelty,
            "reason": self.reason,
            "bands": [asdict(band) for band in self.bands],
        }


@dataclass(frozen=True, kw_only=True)
class Check:
    """One axis of a recording, held against the training data of the class that it was given.

    `is_close` says that it matches a specimen of the training data.
    """

    novelty: float
    is_known: bool
    is_close: bool
    reason: str
    bands: tuple[Band, ...] = ()
    spectra: Spectra | None = None


def pool(by_window: Floats, checks: Sequence[Check], card: Card) -> Prediction:
    """Give the windows' likeliest class, unless an axis is unlike the training data."""
    pooled = by_window.mean(axis=0)
    label = card.classes[int(pooled.argmax())]
    axis = max(range(len(checks)), key=lambda at: (not checks[at].is_known, checks[at].novelty))
    leading = checks[axis]
    reason = f"Channel {card.axes[axis]}: {leading.reason}" if card.axes else leading.reason
    probabilities = card.calibration.apply(pooled)
    if len(card.classes) == 1:
        # Nothing says how often a fault passes for this class. At the limit it is a toss-up.
        confidence = min(1 - leading.novelty**2 / 2, UNTESTED_CONFIDENCE)
    else:
        if leading.is_known and not all(check.is_close for check in checks):
            ceiling, caveat = _for_unseen(label, card)
            if probabilities.max() > ceiling:
                reason, probabilities = f"{reason} {caveat}", evened_out(probabilities, ceiling)
        confidence = float(probabilities.max())
    return Prediction(
        verdict=label if leading.is_known else UNKNOWN,
        confidence=confidence if leading.is_known else 0.0,
        probabilities=dict(zip(card.classes, probabilities.tolist(), strict=True)),
        novelty=round(max(check.novelty for check in checks), 4),
        reason=reason,
        bands=leading.bands,
        spectra=leading.spectra,
        by_window=by_window,
    )


def _for_unseen(label: str, card: Card) -> tuple[float, str]:
    """Return the most confidence that a new specimen of a class can be given, and why."""
    ceiling = card.calibration.unseen_confidence.get(label, UNTESTED_CONFIDENCE)
    opening = "It is no close match to a training recording"
    if card.validation and card.validation.by_class.get(label) == "specimens":
        return ceiling, f"{opening}, so the score on held-out specimens limits the confidence."
    caveat = f"{opening}, and its class was not tested on other specimens."
    return min(ceiling, UNTESTED_CONFIDENCE), caveat
