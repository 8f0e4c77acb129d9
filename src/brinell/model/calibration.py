"""What held-out data says of a model's confidence, and of how far a known class may stray."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from brinell.arrays import Floats, Ints

# One bearing at another load stays under this; most other bearings of the same machine do not.
USUAL_LIMIT_DB = 5.2
# Where nothing shows how a model does on other specimens, its certainty there is medium at most.
UNTESTED_CONFIDENCE = 0.8
# The limit lies a margin above what this share of the held-out recordings keep.
_KEPT_SHARE, _MARGIN, _MOST_WIDENING = 0.9, 1.1, 1.5
# A probability of 0 would stay 0 at any sharpness.
_LEAST_PROBABILITY = 1e-4


@dataclass(frozen=True)
class Calibration:
    """Pooled probabilities are raised to `sharpness`. A difference past `limit_db` is unknown.

    `sharpness` holds for the specimens that the model was trained on. For a recording that is no
    close match to one of those, the confidence is at most its class's `unseen_confidence`.
    """

    sharpness: float = 1.0
    limit_db: float = USUAL_LIMIT_DB
    unseen_confidence: Mapping[str, float] = field(default_factory=dict)

    def apply(self, pooled: Floats) -> Floats:
        """Return calibrated `(..., classes)` probabilities, in the same order of likelihood."""
        weights = (pooled.astype(np.float64) + _LEAST_PROBABILITY) ** self.sharpness
        return np.asarray(weights / weights.sum(axis=-1, keepdims=True))


def fit_sharpness(pooled: Floats, labels: Ints) -> float:
    """Fit to the pooled probabilities of held-out pieces.

    As in Platt's method, n pieces that are all right earn (n + 1) / (n + 2), not certainty.
    """
    count, classes = pooled.shape
    doubt = 1 / (count + 2)
    targets = np.where(np.eye(classes)[labels], 1 - doubt, doubt / max(classes - 1, 1))
    # Each class counts equally, however long its recordings are.
    targets /= np.bincount(labels)[labels, None]
    sharpness: float = max(
        np.geomspace(0.01, 4, 80).tolist(),
        key=lambda each: (targets * np.log(Calibration(each).apply(pooled))).sum(),
    )
    return round(sharpness, 4)


def fit_limit_db(differences_db: Sequence[float]) -> float:
    """Return the usual limit, or a wider one where held-out recordings differ by more."""
    limit_db = _MARGIN * np.quantile(differences_db, _KEPT_SHARE)
    return round(float(np.clip(limit_db, USUAL_LIMIT_DB, _MOST_WIDENING * USUAL_LIMIT_DB)), 2)


def fit_unseen_confidence(
    trials: Sequence[tuple[Hashable, str, str]], classes: Sequence[str]
) -> dict[str, float]:
    """Return how often each class is right when given, from (specimen, label, class given).

    A specimen counts once, however often it was recorded. Laplace's rule gives the share for all
    classes together. Each class's own share starts from that, as if from two more specimens.

    >>> fit_unseen_confidence([(1, "a", "a"), (2, "a", "b"), (3, "b", "b"), (4, "b", "b")], "abc")
    {'a': 0.7778, 'b': 0.6667, 'c': 0.6667}
    """
    recordings = Counter(specimen for specimen, _, _ in trials)
    given, right = dict.fromkeys(classes, 0.0), dict.fromkeys(classes, 0.0)
    for specimen, label, name in trials:
        given[name] += 1 / recordings[specimen]
        right[name] += (name == label) / recordings[specimen]
    overall = (sum(right.values()) + 1) / (len(recordings) + 2)
    faultless = (len(recordings) + 1) / (len(recordings) + 2)
    shares = {name: (right[name] + 2 * overall) / (given[name] + 2) for name in classes}
    return {name: round(min(share, faultless), 4) for name, share in shares.items()}


def evened_out(probabilities: Floats, confidence: float) -> Floats:
    """Even probabilities out until the highest is `confidence`. Their order stays.

    >>> evened_out(np.array([1.0, 0.0]), 0.8).round(2).tolist()
    [0.8, 0.2]
    """
    chance = 1 / probabilities.size
    if probabilities.max() <= max(confidence, chance):
        return probabilities
    # A little of each difference is always kept, so that the order stays.
    kept = max((confidence - chance) / (probabilities.max() - chance), 0.01)
    return np.asarray(chance + kept * (probabilities - chance))
