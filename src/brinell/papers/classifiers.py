"""Any method as a classifier of whole recordings, so that all can be scored alike."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np

from brinell.arrays import Floats
from brinell.diagnosis.predictions import meaning_of
from brinell.errors import BrinellError
from brinell.evaluation.splits import Split, class_of
from brinell.learn import methods
from brinell.learn.examples import draw_examples, stretches_of
from brinell.learn.fitting import fit_model, plan_card, prepare
from brinell.model.axes import Axes
from brinell.model.card import Card
from brinell.papers.dataset import default_window
from brinell.papers.learners import Custom, Learner, NeuralPredictor, WholeRecordings, guarding
from brinell.papers.recipes import find_recipe
from brinell.signal.windows import cut_windows


class RecordingClassifier(Protocol):
    def prepare(self, recordings: Sequence[Axes]) -> list[Axes]:
        """Do once what every fold of these labelled recordings would have to do."""

    def predict(self, split: Split) -> list[str]:
        """Learn from one side of prepared recordings, and name a class for each of the other."""


def find_classifier(name: str, *, seed: int) -> RecordingClassifier:
    """Return a method of `train` as that trains it, or else one of `reproduce`."""
    if name.casefold() in (method.name for method in methods.METHODS):
        return _Trained(methods.find_method(name), seed)
    recipe = find_recipe(name)
    if isinstance(recipe.learner, WholeRecordings):
        return _Physics()
    return _Windowed(name, recipe.learner, recipe.adapted, seed)


class _Trained:
    def __init__(self, method: methods.Method, seed: int) -> None:
        self._method, self._seed = method, seed

    def prepare(self, recordings: Sequence[Axes]) -> list[Axes]:
        self._card = plan_card(self._method, recordings, seed=self._seed)
        return prepare(recordings, self._card)

    def predict(self, split: Split) -> list[str]:
        model, _ = fit_model(split.fit, card := _for(split, self._card))
        pooled = (model.probabilities(model.windows(each)).mean(axis=0) for each in split.held)
        return [card.classes[each.argmax()] for each in pooled]


class _Physics:
    """It names parts. A class whose name has no part in it is taken to be of a sound bearing."""

    def prepare(self, recordings: Sequence[Axes]) -> list[Axes]:
        return list(recordings)

    def predict(self, split: Split) -> list[str]:
        from brinell.diagnosis.single import diagnose

        verdicts = [min(map(diagnose, each), key=lambda x: x.rank).verdict for each in split.held]
        return [
            label if verdict in (meaning_of(label) or {"no_fault"}) else verdict
            for verdict, label in zip(verdicts, map(class_of, split.held), strict=True)
        ]


class _Windowed:
    """A learner of the papers' windows. A recording takes its windows' commonest class."""

    def __init__(self, name: str, learner: Learner, is_adapted: bool, seed: int) -> None:
        self._name, self._learner, self._is_adapted, self._seed = name, learner, is_adapted, seed

    def prepare(self, recordings: Sequence[Axes]) -> list[Axes]:
        card = plan_card(methods.TEMPLATES, recordings, seed=self._seed)
        if card.axes and not isinstance(self._learner, Custom):
            raise BrinellError(f"{self._name} takes one channel. Choose one.", needs=("channel",))
        self._card = replace(card, window=default_window(card.rate_hz))
        return prepare(recordings, self._card)

    def predict(self, split: Split) -> list[str]:
        card = _for(split, self._card)
        drawn = [
            draw_examples(stretches_of(axis, card), card) for axis in zip(*split.fit, strict=True)
        ]
        examples = replace(drawn[0], windows=_side_by_side([each.windows for each in drawn]))
        tests = [
            _side_by_side(
                [
                    np.concatenate([cut_windows(part, card.window) for part in axis.stretches()])
                    for axis in each
                ]
            )
            for each in split.held
        ]
        windows = np.concatenate(tests)
        with guarding(self._learner):
            predictor = self._learner.fit(examples, self._seed)
            if self._is_adapted and isinstance(predictor, NeuralPredictor):
                predictor = predictor.adapted_to(windows)
            answers = predictor(windows)
        by_recording = np.split(answers, np.cumsum(list(map(len, tests)))[:-1])
        return [card.classes[np.bincount(own).argmax()] for own in by_recording]


def _for(split: Split, card: Card) -> Card:
    return replace(card, classes=tuple(sorted(set(map(class_of, split.fit)))))


def _side_by_side(axes: Sequence[Floats]) -> Floats:
    """Return `(n, window)` windows of one axis, or `(n, axes, window)` of several."""
    return axes[0] if len(axes) == 1 else np.stack(axes, axis=1)
