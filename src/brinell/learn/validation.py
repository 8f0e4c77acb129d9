"""Trial fits without some of the data: a model's score, and the calibration of its confidence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from brinell.arrays import Floats
from brinell.evaluation.scores import Confusion, balanced_accuracy
from brinell.evaluation.splits import Split, Ties, class_of, split_seen, split_specimens
from brinell.learn.examples import Progress
from brinell.learn.fitting import fit_model, within
from brinell.learn.methods import find_method
from brinell.model import calibration
from brinell.model.axes import Axes
from brinell.model.calibration import Calibration
from brinell.model.card import Card, HeldOut, Validation

_SPECIMEN_FOLDS = 4
# Confidence is calibrated on pieces about this long, each of which counts as one trial.
_PIECE_S = 0.7
# A method of whole recordings has them cut in the middle, since a quarter may hold too few turns.
_NEARLY_HALF = 0.49


@dataclass(frozen=True, eq=False)
class _Answer:
    """What a trial fit made of a held-out recording. `differences_db` has a value for each axis."""

    label: int
    specimen: str | None
    probabilities: Floats
    differences_db: list[float]
    is_right: bool


def validate(
    recordings: Sequence[Axes], ties: Ties, card: Card, progress: Progress = lambda share: None
) -> Card:
    """Return the card with its validation and calibration.

    Each class is scored on held-out specimens if it has several, and else as strictly as it can be.
    """
    window_s = card.window_s or _NEARLY_HALF * min(x[0].longest_stretch_s for x in recordings)
    seen_split, held_out = split_seen(recordings, ties, window_s=window_s, seed=card.seed)
    unseen_splits = split_specimens(recordings, ties, most=_SPECIMEN_FOLDS, seed=card.seed)
    splits = [seen_split, *unseen_splits[: find_method(card.method).most_trials]]
    seen, *others = (
        list(_answers(split, card, partial(within, progress, at, len(splits))))
        for at, split in enumerate(splits)
    )
    unseen = [each for answers in others for each in answers]
    tested = {each.label for each in unseen}
    held_out |= {card.classes[label]: "specimens" for label in tested}
    scored = unseen + [each for each in seen if each.label not in tested]
    specimens = len({each[0].specimen for each in recordings} - {None})
    return replace(
        card,
        validation=_score(scored, {name: held_out[name] for name in card.classes}, specimens),
        calibration=_calibrate(seen, unseen, card),
    )


def _answers(split: Split, card: Card, progress: Progress) -> Iterator[_Answer]:
    model = fit_model(split.fit, card, progress)[0]
    for recording in split.held:
        windows, label = model.windows(recording), card.classes.index(class_of(recording))
        probabilities, features = model.measure(windows)
        if len(card.classes) == 1:
            is_right = model.judge_windows(windows, explain=False).verdict == card.classes[0]
        else:
            is_right = probabilities.mean(axis=0).argmax() == label
        differences_db = [
            axis.matcher.match(own, windows=len(windows)).excess_db
            for axis, own in zip(model.axes, features, strict=True)
            if card.takes == "windows"
        ]
        yield _Answer(label, recording[0].specimen, probabilities, differences_db, bool(is_right))


def _score(answers: Sequence[_Answer], held_out: dict[str, HeldOut], specimens: int) -> Validation:
    by_window = Confusion.of(
        np.concatenate([np.full(len(each.probabilities), each.label) for each in answers]),
        np.concatenate([each.probabilities.argmax(axis=1) for each in answers]),
        classes=len(held_out),
    )
    by_recording = balanced_accuracy([x.label for x in answers], [x.is_right for x in answers])
    # Specimens are named if any were held out. Otherwise the weakest kind speaks for all.
    kinds: tuple[HeldOut, ...] = ("specimens", "time", "recordings")
    return Validation(
        accuracy=by_window.balanced_accuracy if len(held_out) > 1 else by_recording,
        held_out=next(kind for kind in kinds if kind in held_out.values()),
        windows=int(by_window.counts.sum()),
        recording_accuracy=by_recording,
        by_class=held_out,
        specimens=specimens,
    )


def _calibrate(seen: Sequence[_Answer], unseen: Sequence[_Answer], card: Card) -> Calibration:
    windows = max(round(_PIECE_S / card.window_s), 1) if card.window_s else 1
    pieces = [
        (piece.mean(axis=0), each.label)
        for each in seen
        for piece in np.array_split(each.probabilities, -(-len(each.probabilities) // windows))
    ]
    covers_all = len({each.label for each in unseen}) == len(card.classes)
    fitted = Calibration(calibration.fit_sharpness(*map(np.array, zip(*pieces, strict=True))))
    # Only a model that was tested on new specimens of every class may accept what they differ by.
    if differences_db := [
        x for each in (unseen if covers_all else seen) for x in each.differences_db
    ]:
        fitted = replace(fitted, limit_db=calibration.fit_limit_db(differences_db))
    if not unseen:
        return fitted
    answers = [
        (x.specimen, card.classes[x.label], card.classes[x.probabilities.mean(axis=0).argmax()])
        for x in unseen
    ]
    confidence = calibration.fit_unseen_confidence(answers, card.classes)
    return replace(fitted, unseen_confidence=confidence)
