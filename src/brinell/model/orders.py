"""The classifier of `orders`: what holds on any machine, plus nearness to a training recording.

A logistic regression weighs the evidence for each part of the bearing. To its score, a class adds
how near the recording's levels are to one of its own training recordings. On another machine none
is near, so nothing is added. The model file's graph is traced from here.
"""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from brinell.arrays import Floats, Ints
from brinell.machine.geometry import PART_NAMES, PARTS
from brinell.model import explanation
from brinell.model.card import Card
from brinell.model.container import Arrays
from brinell.model.novelty import MOST_GROWTH_DB
from brinell.model.order_features import (
    BAND_EDGES_HZ,
    BANDS,
    DEPTHS,
    LINES,
    PROBABILITIES,
    ROUGHNESS,
    SPEED,
)
from brinell.model.prediction import Check
from brinell.model.tracing import affine, best_of_each_class, softmax

# Evidence saturates, so that a faint fault on one machine counts like a clear one on another.
_CLEAR_DEPTH = 0.3
# With the log of the speed, lines at shaft orders grow as its square, and bands a little less.
_LINE_DB_BY_SPEED, _BAND_DB_BY_SPEED = 17.4, 13.0
# How far another load moves each level, in dB, and how much that level counts. In order: the first
# shaft order, three more, twelve bands about their mean, and that mean.
_DEVIATIONS_DB = np.repeat([5.0, 7.0, 3.0, 4.0], [1, 3, 12, 1])
_SHARES = np.repeat([2.0, 0.5, 0.5, 1.0], [1, 3, 12, 1]) / 10.5
# At twice the speed, levels stray this much further, and a match is worth a little less.
_SPEED_THAT_DOUBLES_VARIANCE, _SPEED_COST = 0.7, 0.1
# Distances between levels. Within the first lies one specimen at several loads; beyond the second,
# another machine.
_CLOSE, _FAR = 0.4, 0.9
# The log-odds that a class gains for each unit by which it is nearer than that.
_ODDS_BY_NEARNESS = 8.0
# Evidence runs from 0 to 1. A recording is unknown if a piece of it lies this far from all that
# were trained on, or for a model of one class, this far above them or this far away in level.
_NEW_EVIDENCE, _GROWN_EVIDENCE, _NEW_LEVELS = 0.75, 0.5, 1.2
# A close match also keeps its evidence within this share of the limit.
_CLOSE_EVIDENCE = 0.5
# With one class, growth is the mean over so many bands: one resonance covers about that many.
_GROWING_BANDS = 3
_EVIDENCE_WORDS = (
    *(f"the evidence of damage to the {PART_NAMES[part]}" for part in PARTS),
    *(f"the modulation at the rate of the {PART_NAMES[part]}" for part in PARTS),
    "the roughness of the envelope",
)


def evidence_of(features: Floats) -> Floats:
    """Return the features that mean the same on any machine, each from 0 to 1."""
    probabilities = features[:, PROBABILITIES]
    # Sound bearings show every fault rate a little, so a depth counts as far as damage is likely.
    depths = probabilities * np.tanh(features[:, DEPTHS] / _CLEAR_DEPTH)
    roughness = np.tanh(np.log(np.maximum(features[:, ROUGHNESS], 1)))
    return np.concatenate([probabilities, depths, roughness], axis=1)


def _bands_of(features: Floats) -> Floats:
    bands: Floats = features[:, BANDS] - _BAND_DB_BY_SPEED * np.log(features[:, SPEED])
    return bands


def _levels_of(features: Floats) -> Floats:
    """Return the levels as they would be at one speed, in deviations."""
    bands = _bands_of(features)
    mean = bands.mean(axis=1, keepdims=True)
    lines = features[:, LINES] - _LINE_DB_BY_SPEED * np.log(features[:, SPEED])
    levels: Floats = np.concatenate([lines, bands - mean, mean], axis=1) / _DEVIATIONS_DB
    return levels


@dataclass(frozen=True, eq=False)
class OrderClassifier:
    """The training recordings' `features` and `labels`, and a regression's weights by class."""

    features: Floats
    labels: Ints
    weights: Floats
    biases: Floats

    def probabilities(self, features: Floats) -> Floats:
        """Return `(n, classes)` probabilities for the features of `n` recordings."""
        nearness = best_of_each_class(np.maximum(_FAR - self.distances(features), 0), self.labels)
        scores = affine(evidence_of(features), self.weights, self.biases)
        probabilities: Floats = softmax(scores + nearness * _ODDS_BY_NEARNESS)
        return probabilities

    def distances(self, features: Floats) -> Floats:
        """Return `(n, training recordings)`. Heavy tails keep one level from outvoting the rest."""
        change = _levels_of(features).reshape(-1, 1, _SHARES.size) - _levels_of(self.features)
        speeds = np.log(features[:, SPEED]) - np.log(self.features[:, SPEED]).T
        variances = 1 + speeds * speeds / _SPEED_THAT_DOUBLES_VARIANCE**2
        squares = change * change / variances.reshape(-1, self.labels.size, 1)
        distances: Floats = np.log(1 + squares) @ _SHARES + np.abs(speeds) * _SPEED_COST
        return distances

    def to_arrays(self) -> Arrays:
        return {f"orders.{name}": array for name, array in vars(self).items()}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(*(arrays[f"orders.{each.name}"] for each in fields(cls)))

    def check(self, features: Floats, label: int, card: Card) -> Check:
        """Hold one recording's `(1, features)` against the training recordings."""
        evidence, distances = evidence_of(features)[0], self.distances(features)[0]
        changes = evidence - evidence_of(self.features)
        if has_one_class := len(card.classes) == 1:
            changes = np.maximum(changes, 0) / _GROWN_EVIDENCE
        else:
            changes = np.abs(changes) / _NEW_EVIDENCE
        least = changes[changes.max(axis=1).argmin()]
        own = np.flatnonzero(self.labels == label)
        nearest = own[distances[own].argmin()]
        novelty = least.max()
        bands: tuple[explanation.Band, ...] = ()
        if has_one_class:
            change_db = (_bands_of(features) - _bands_of(self.features))[nearest]
            growth = np.sort(change_db)[-_GROWING_BANDS:].mean() / MOST_GROWTH_DB
            novelty = max(novelty, growth, distances[nearest] / _NEW_LEVELS)
            bands = explanation.strongest(np.square(change_db), BAND_EDGES_HZ)
            reason = f"Its spectrum departs most in {explanation.where(bands)}."
        else:
            reason = self._strongest_evidence(evidence, label, distances[nearest])
        if least.max() > 1:
            # Name evidence that is far from every training recording, or else from the nearest.
            apart = changes.min(axis=0)
            words = _EVIDENCE_WORDS[int((apart if apart.max() > 1 else least).argmax())]
            unlike = f"No training recording is like it in {words}."
            reason = f"{unlike} {reason}" if has_one_class else unlike
        return Check(
            novelty=float(novelty),
            is_known=bool(novelty <= 1),
            is_close=bool(distances[nearest] < _CLOSE and changes[nearest].max() < _CLOSE_EVIDENCE),
            reason=reason,
            bands=bands,
        )

    def _strongest_evidence(self, evidence: Floats, label: int, distance: float) -> str:
        others = evidence_of(self.features[self.labels != label]).mean(axis=0)
        odds = (evidence - others) * self.weights[label]
        if (_FAR - distance) * _ODDS_BY_NEARNESS > odds.sum():
            return "Its levels are like those of a training recording of this class."
        at = int(odds.argmax())
        size = "high" if evidence[at] > others[at] else "low"
        return f"Above all, {_EVIDENCE_WORDS[at]} is {size}."
