"""Scoring a model on labelled recordings."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from brinell.arrays import Floats
from brinell.errors import BrinellError
from brinell.evaluation.fingerprints import overlaps
from brinell.evaluation.labels import class_key, label_of
from brinell.evaluation.scores import Confusion, balanced_accuracy
from brinell.model.axes import Axes, Input, axes_of
from brinell.model.model import Model
from brinell.model.prediction import UNKNOWN
from brinell.notebook import Drawn
from brinell.signal.noise import add_noise


@dataclass(frozen=True, kw_only=True)
class RecordingResult:
    """One recording's `label`, and the class that was `predicted` for it, with no abstention.

    `verdict`, `confidence` and `novelty` are what a diagnosis with the same model would give.
    """

    path: str | None
    start_s: float
    label: str
    predicted: str
    is_right: bool
    verdict: str
    confidence: float
    novelty: float


@dataclass(frozen=True)
class Evaluation(Drawn):
    """Scores from the most likely class of each window, and of each recording.

    `classes` are the model's, then `untrained`: labels it never saw, whose windows count as wrong.
    A model of one class is instead right when it says `unknown` of just the other labels.
    `overlapping` names the recordings that share samples with the training data.
    """

    classes: tuple[str, ...]
    untrained: tuple[str, ...]
    confusion: Confusion
    predictions: tuple[RecordingResult, ...]
    window_s: float | None
    snr_db: float | None
    overlapping: tuple[str, ...]

    @property
    def recordings(self) -> int:
        return len(self.predictions)

    @property
    def recording_accuracy(self) -> float:
        return float(np.mean([each.is_right for each in self.predictions]))

    @property
    def balanced_accuracy(self) -> float:
        """The accuracy by recording, with each class counting equally."""
        results = self.predictions
        return balanced_accuracy((x.label for x in results), (x.is_right for x in results))

    @property
    def window_accuracy(self) -> float:
        return self.confusion.accuracy

    @property
    def macro_f1(self) -> float:
        return self.confusion.macro_f1

    def to_json(self) -> dict[str, Any]:
        scores = self.confusion
        columns = (scores.support, scores.precision, scores.recall, scores.f1)
        rows = zip(*(column.tolist() for column in columns), strict=True)
        return {
            "window_accuracy": self.window_accuracy,
            "recording_accuracy": self.recording_accuracy,
            "balanced_accuracy": self.balanced_accuracy,
            "macro_f1": self.macro_f1,
            "windows": int(scores.counts.sum()),
            "window_s": self.window_s,
            "recordings": self.recordings,
            "snr_db": self.snr_db,
            "classes": self.classes,
            "confusion": scores.counts.tolist(),
            "per_class": {
                name: dict(zip(("windows", "precision", "recall", "f1"), row, strict=True))
                for name, row in zip(self.classes, rows, strict=True)
            },
            "untrained_classes": self.untrained,
            "overlaps_training": self.overlapping,
            "predictions": [vars(each) for each in self.predictions],
        }


def evaluate(
    model: Model, recordings: Iterable[Input], *, snr_db: float | None = None, seed: int = 0
) -> Evaluation:
    """Score `model` on separate windows, after adding white noise at `snr_db` to each if given.

    A recording counts as right when its mean probabilities are highest for its label.
    """
    if snr_db is not None and not abs(snr_db) <= 200:
        raise BrinellError(f"An SNR of {snr_db:g} dB is out of range. Choose -200 to 200.")
    rng, known = np.random.default_rng(seed), model.card.classes
    has_one_class = len(known) == 1
    classes = [*known, *[UNKNOWN] * has_one_class]
    numbers = {class_key(name): number for number, name in enumerate(known)}
    true, predicted, results, overlapping = [], [], [], []
    for axes in map(axes_of, recordings):
        label = label_of(axes[0])
        number = numbers.setdefault(class_key(label), 1 if has_one_class else len(classes))
        if number == len(classes):
            classes.append(label)
        suited = model.suited_to(axes)
        windows = _windows(suited, axes, snr_db, rng)
        judged = suited.judge_windows(windows, explain=False)
        probabilities = judged.by_window
        if has_one_class:
            probabilities = np.eye(2)[[classes.index(judged.verdict)] * len(windows)]
        true.append(np.full(len(windows), number))
        predicted.append(probabilities.argmax(axis=1))
        pooled = int(probabilities.mean(axis=0).argmax())
        results.append(
            RecordingResult(
                path=str(axes[0].path) if axes[0].path else None,
                start_s=axes[0].start_s,
                label=label if classes[number] == UNKNOWN else classes[number],
                predicted=classes[pooled],
                is_right=pooled == number,
                verdict=judged.verdict,
                confidence=judged.confidence,
                novelty=judged.novelty,
            )
        )
        if overlaps(axes, model.arrays["fingerprints"]):
            overlapping.append(axes[0].name)
    if not results:
        raise BrinellError("There is nothing to score. Give at least one labelled recording.")
    return Evaluation(
        classes=tuple(classes),
        untrained=tuple(classes[len(known) + has_one_class :]),
        confusion=Confusion.of(
            np.concatenate(true), np.concatenate(predicted), classes=len(classes)
        ),
        predictions=tuple(results),
        window_s=model.card.window_s,
        snr_db=snr_db,
        overlapping=tuple(overlapping),
    )


def _windows(model: Model, axes: Axes, snr_db: float | None, rng: np.random.Generator) -> Floats:
    if snr_db is None:
        return model.windows(axes)
    if model.card.takes == "features":
        return model.windows([replace(x, samples=add_noise(x.samples, snr_db, rng)) for x in axes])
    windows = model.windows(axes)
    by_axis = windows.reshape(len(windows), len(axes), -1)
    return add_noise(by_axis, snr_db, rng).reshape(windows.shape)
