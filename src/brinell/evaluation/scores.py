"""Figures that follow from a confusion matrix."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from brinell.arrays import Bools, Floats, Ints


def balanced_accuracy(labels: Iterable[Hashable], hits: Iterable[bool]) -> float:
    """Return the mean over the classes of the share of each that was right.

    >>> balanced_accuracy("aaab", [True, True, True, False])
    0.5
    """
    by_class = defaultdict(list)
    for label, hit in zip(labels, hits, strict=True):
        by_class[label].append(hit)
    return float(np.mean([np.mean(own) for own in by_class.values()]))


@dataclass(frozen=True, eq=False)
class Confusion:
    """`counts[true, predicted]`. Means are over the classes that occur."""

    counts: Ints

    @classmethod
    def of(cls, true: Ints, predicted: Ints, *, classes: int) -> Self:
        """Count pairs of class numbers.

        >>> Confusion.of(np.array([0, 0, 0, 1]), np.zeros(4, int), classes=2).balanced_accuracy
        0.5
        """
        return cls(
            np.bincount(true * classes + predicted, minlength=classes**2).reshape(classes, -1)
        )

    @property
    def support(self) -> Ints:
        return np.asarray(self.counts.sum(axis=1))

    @property
    def occurs(self) -> Bools:
        """Whether each class is among the labels or the predictions."""
        return np.asarray(self.support + self.counts.sum(axis=0) > 0)

    @property
    def recall(self) -> Floats:
        return self._hits_over(self.support)

    @property
    def precision(self) -> Floats:
        return self._hits_over(self.counts.sum(axis=0))

    @property
    def f1(self) -> Floats:
        return 2 * self._hits_over(self.support + self.counts.sum(axis=0))

    @property
    def accuracy(self) -> float:
        return float(self.counts.trace() / self.counts.sum())

    @property
    def balanced_accuracy(self) -> float:
        return float(self.recall[self.support > 0].mean())

    @property
    def macro_f1(self) -> float:
        return float(self.f1[self.occurs].mean())

    def _hits_over(self, totals: Ints) -> Floats:
        return np.asarray(self.counts.diagonal() / np.maximum(totals, 1))
