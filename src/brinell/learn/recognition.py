"""Which classes some recordings from a new setting hold, and how that setting differs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from brinell.arrays import Floats, Ints
from brinell.model.features import TOP
from brinell.model.novelty import Match, Matcher

NO_CLASS = -1
# Two classes must differ there by this share of what they did in training, and in the same way.
_LEAST_CONTRAST = 0.25
# A recording may be assigned a class that is not its likeliest, if the odds were close.
_LEAST_CONTRAST_IF_OVERRULED = 0.4
_MOST_LOG_ODDS_OVERRULED = 3
# Where some class is missing, a recording's class is guessed only at this probability.
_SURE = 0.9
# A sensor's response is smooth: so many cosines describe it. Fitting it and matching take turns.
_RESPONSE_TERMS, _ROUNDS = 6, 3


@dataclass(frozen=True, eq=False)
class Observation:
    """A recording's mean features and pooled probabilities, and its class if the user gave it."""

    measured: Floats
    windows: int
    pooled: Floats
    label: int = NO_CLASS

    def match(self, matcher: Matcher, label: int, shift: Floats | float = 0.0) -> Match:
        return matcher.match(self.measured - shift, windows=self.windows, label=label)


def sure_labels(observations: Sequence[Observation]) -> Ints:
    """Return each recording's class where it is given or beyond doubt, else `NO_CLASS`."""
    return np.array(
        [
            each.pooled.argmax() if each.label < 0 and each.pooled.max() > _SURE else each.label
            for each in observations
        ]
    )


def complete_labels(observations: Sequence[Observation], matcher: Matcher) -> Ints | None:
    """Return the recordings' classes if every class is among them; doubtful ones get `NO_CLASS`.

    Each class is assigned the recording that suits it best. That is right only if all are present,
    so the assignment stands only if its recordings differ from each other as their classes do.
    """
    from scipy.optimize import linear_sum_assignment

    given = np.array([each.label for each in observations])
    costs = -np.log(np.array([each.pooled for each in observations], dtype=np.float64) + 1e-30)
    classes = np.arange(costs.shape[1])
    # No assignment can afford to overrule the user's label.
    costs[given >= 0] = 1e6 * (classes != given[given >= 0, None])
    likeliest = costs.argmin(axis=1)
    regrets = costs - costs.min(axis=1, keepdims=True)
    # Of several recordings that all prefer a class, the surest is taken.
    anchors = linear_sum_assignment((regrets + costs / 100).T)[1]
    if anchors.size < classes.size or regrets[anchors, classes].max() > _MOST_LOG_ODDS_OVERRULED:
        return None

    shapes = matcher.shape(np.array([each.measured for each in observations]))
    found = shapes[anchors]
    expected = matcher.shape(
        np.array([observations[row].match(matcher, at).expected for at, row in enumerate(anchors)])
    )
    for label in classes[given[anchors] < 0]:
        usual, seen = expected - expected[label], found - found[label]
        overruled = classes == likeliest[anchors[label]]
        least = np.where(overruled, _LEAST_CONTRAST_IF_OVERRULED, _LEAST_CONTRAST)
        if ((seen * usual).sum(axis=1) < least * np.square(usual).sum(axis=1)).any():
            return None
    nearest = np.array([np.abs(found - shape).sum(axis=1).argmin() for shape in shapes])
    labels = np.where((given >= 0) | (nearest == likeliest), likeliest, NO_CLASS)
    labels[anchors] = classes
    return labels


def sensor_shift(observations: Sequence[Observation], labels: Ints, matcher: Matcher) -> Floats:
    """Return the change of features that another sensor or mounting would explain.

    It is a gain and a smooth frequency response. Each recording is compared with its own class,
    so the mix of classes does not matter, and each class counts once.
    """
    features = matcher.features
    basis = np.cos(2 * np.pi * np.outer(features.frequencies / TOP, np.arange(_RESPONSE_TERMS)))
    shift = np.zeros(features.size)
    for _ in range(_ROUNDS):
        changes = np.array(
            [
                each.measured - each.match(matcher, label, shift).expected
                for each, label in zip(observations, labels, strict=True)
            ]
        )
        change = np.median([changes[labels == at].mean(axis=0) for at in np.unique(labels)], axis=0)
        shift[features.spectrum] = basis @ np.linalg.lstsq(basis, change[features.spectrum])[0]
        shift[features.level] = change[features.level]
    return shift
