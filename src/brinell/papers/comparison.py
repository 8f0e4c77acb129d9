"""Several methods on the user's own recordings, on folds that share no specimen, load or rig."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from brinell.errors import BrinellError
from brinell.evaluation.fingerprints import fingerprint
from brinell.evaluation.scores import balanced_accuracy
from brinell.evaluation.splits import Split, assign_folds, class_of, connect
from brinell.learn.examples import Progress
from brinell.learn.fitting import labelled
from brinell.model.axes import Axes, Input
from brinell.papers.classifiers import find_classifier
from brinell.report.notebook import framed
from brinell.report.page import render
from brinell.report.scores import ConfusionView, fold_chart

FACTS = ("specimen", "condition", "machine", "point")
# These are many and each holds one class, so each fold gets some of every class.
_STRATIFIED, _STRATIFIED_FOLDS = ("specimen", "recording"), 5
_MOST_FOLDS = 10


@dataclass(frozen=True, kw_only=True)
class HeldOutResult:
    """What a method made of a recording while its `group` was held out, in fold number `fold`."""

    path: str | None
    start_s: float
    label: str
    predicted: str
    group: str
    fold: int


@dataclass(frozen=True)
class MethodScore:
    """Scores by recording. A balanced accuracy gives each class an equal share."""

    method: str
    predictions: tuple[HeldOutResult, ...]

    @property
    def balanced_accuracy(self) -> float:
        return _balanced(self.predictions)

    @property
    def accuracy(self) -> float:
        return float(np.mean([each.predicted == each.label for each in self.predictions]))

    @property
    def by_fold(self) -> list[float]:
        folds = sorted({each.fold for each in self.predictions})
        return [_balanced([x for x in self.predictions if x.fold == fold]) for fold in folds]


@dataclass(frozen=True)
class Comparison:
    """`folds` lists the groups that each fold held out.

    `untested` counts, by class, the recordings that could not be held out, since their class
    would then have had none to learn from.
    """

    by: str
    folds: tuple[tuple[str, ...], ...]
    scores: tuple[MethodScore, ...]
    untested: dict[str, int]

    @cached_property
    def fold_names(self) -> list[str]:
        return [own[0] if len(own) == 1 else f"fold {at}" for at, own in enumerate(self.folds, 1)]

    @property
    def caveat(self) -> str:
        counts = ", ".join(f"{name} ({count})" for name, count in self.untested.items())
        return counts and (
            f"These recordings were only trained on, because no other {self.by} has their class: "
            f"{counts}. The scores say nothing of how well those are recognized."
        )

    def to_json(self) -> list[dict[str, Any]]:
        """Return each method's scores as lists, numbers and text, ready for JSON."""
        return [
            {
                "method": score.method,
                "by": self.by,
                "balanced_accuracy": score.balanced_accuracy,
                "accuracy": score.accuracy,
                "folds": [
                    {"held_out": groups, "balanced_accuracy": own}
                    for groups, own in zip(self.folds, score.by_fold, strict=True)
                ],
                "untested": self.untested,
                "predictions": [vars(each) for each in score.predictions],
            }
            for score in self.scores
        ]

    def to_html(self) -> str:
        """Return a page that needs no other file."""
        return render(
            "papers/templates/comparison.html",
            comparison=self,
            scores_chart=fold_chart(
                {score.method: (score.balanced_accuracy, score.by_fold) for score in self.scores}
            ),
            confusions=[
                ConfusionView([(each.label, each.predicted) for each in score.predictions])
                for score in self.scores
            ],
        )

    def _repr_html_(self) -> str:
        return framed(self.to_html())


def compare(
    recordings: Iterable[Input],
    *,
    methods: Sequence[str],
    by: str = "specimen",
    groups: Sequence[str | None] | None = None,
    seed: int = 0,
    progress: Progress = lambda share: None,
) -> Comparison:
    """Score each method on the same folds, of which no two share a value of `by`.

    `by` is `recording` or one of a recording's facts, such as `specimen` or `condition`. For
    anything else, such as the rig, give each recording's value in `groups`.
    """
    given, names = labelled(recordings), list(dict.fromkeys(methods))
    if not names:
        raise BrinellError("There is nothing to compare. Name at least one method.")
    classifiers = [find_classifier(name, seed=seed) for name in names]
    values = _values(given, by, groups)
    folds = _folds(given, values, is_stratified=by in _STRATIFIED, seed=seed)
    if not folds:
        raise BrinellError(
            f"No {by} can be held out: each fold must leave two classes to learn from, and test "
            f"one of them. Add recordings of another {by}, or hold out by something else."
        )
    scores = []
    for number, (name, classifier) in enumerate(zip(names, classifiers, strict=True)):
        prepared, results = classifier.prepare(given), []
        for fold, (fit, held) in enumerate(folds, 1):
            split = Split([prepared[at] for at in fit], [prepared[at] for at in held])
            results += [
                HeldOutResult(
                    path=str(path) if (path := given[at][0].path) else None,
                    start_s=given[at][0].start_s,
                    label=class_of(given[at]),
                    predicted=predicted,
                    group=values[at],
                    fold=fold,
                )
                for at, predicted in zip(held, classifier.predict(split), strict=True)
            ]
            progress((number + fold / len(folds)) / len(names))
        scores.append(MethodScore(name, tuple(results)))
    tested = {at for _, held in folds for at in held}
    return Comparison(
        by,
        tuple(tuple(dict.fromkeys(values[at] for at in held)) for _, held in folds),
        tuple(scores),
        dict(Counter(class_of(each) for at, each in enumerate(given) if at not in tested)),
    )


def _values(recordings: Sequence[Axes], by: str, groups: Sequence[str | None] | None) -> list[str]:
    if groups is None and by == "recording":
        groups = [str(each[0].path or at) for at, each in enumerate(recordings, 1)]
    elif groups is None and by in FACTS:
        groups = [getattr(each[0], by) for each in recordings]
    if groups is None or len(groups) != len(recordings):
        raise BrinellError(f"To hold out by {by!r}, give one of its groups for each recording.")
    for (first, *_), group in zip(recordings, groups, strict=True):
        if not str(group or "").strip():
            raise BrinellError(
                f"{first.name} has no {by}. Give it in a manifest's {by} column, or hold out by "
                "another column, or by recording.",
                needs=("by",),
            )
    return [str(group).strip() for group in groups]


def _folds(
    recordings: Sequence[Axes], values: Sequence[str], *, is_stratified: bool, seed: int
) -> list[tuple[list[int], list[int]]]:
    """Return which recordings each fold learns from, and which it tests."""
    # Copies and other channels of one moment stay together, whatever their groups are called.
    groups = connect(
        [
            [value.casefold(), *fingerprint(*each).tolist(), (each[0].path or at, each[0].start_s)]
            for at, (each, value) in enumerate(zip(recordings, values, strict=True))
        ]
    )
    if is_stratified:
        assigned = assign_folds(recordings, groups, _STRATIFIED_FOLDS, seed)
    else:
        numbers = {group: at % _MOST_FOLDS for at, group in enumerate(dict.fromkeys(groups))}
        assigned = [numbers[group] for group in groups]
    folds = []
    for fold in range(_MOST_FOLDS):
        fit = [at for at, own in enumerate(assigned) if own != fold]
        known = {class_of(recordings[at]) for at in fit}
        held = [
            at for at, x in enumerate(assigned) if x == fold and class_of(recordings[at]) in known
        ]
        folds += [(fit, held)] if held and len(known) > 1 else []
    return folds


def _balanced(results: Sequence[HeldOutResult]) -> float:
    return balanced_accuracy((x.label for x in results), (x.predicted == x.label for x in results))
