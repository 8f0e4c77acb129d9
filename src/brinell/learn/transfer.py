"""How a model of windows is adapted. Templates and networks each supply the changes themselves.

Published AdaBN takes the new recordings to hold every class in equal shares, and ruins a model
when they hold one. Here the classes are worked out first, and decide how much may change. A change
is kept only if it is seen to help, and a guess only if the old model confirms it.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from brinell.arrays import Floats
from brinell.errors import BrinellError
from brinell.evaluation.fingerprints import fingerprint
from brinell.evaluation.splits import split_seen, ties_of
from brinell.learn.adaptation import CHANCE, Request, Revision, agreement
from brinell.learn.recognition import (
    NO_CLASS,
    Observation,
    complete_labels,
    sensor_shift,
    sure_labels,
)
from brinell.model.model import Model
from brinell.model.novelty import CLOSE_DB, DB
from brinell.recording import Recording

# A change of load alone moves one class's smoothed spectrum by up to this much.
_LOAD_EFFECT_DB = 3.5
# And for each doubling of the speed, the level may differ this much from what was expected.
_SPEED_EFFECT_DB = 6


class Reviser(Protocol):
    """The changes that a kind of model can undergo. Recordings carry their class as their label."""

    def guides(self, model: Model) -> Iterable[Model]:
        """Return models of templates with the same classes, that with the longest window first."""

    def equalize(self, model: Model, shift: Floats) -> Model:
        """Return the model for a sensor that changes the features by `shift`."""

    def add_templates(self, model: Model, recordings: Sequence[Recording], seed: int) -> Model:
        """Return the model that knows these recordings, which hold only some classes."""

    def would_mend(self, model: Model, recording: Recording) -> bool:
        """Say whether `add_templates` would put right a class that this recording is given."""

    def relearn(
        self, model: Model, recordings: Sequence[Recording], doubted: set[str], seed: int
    ) -> Model:
        """Return the model after learning from every class. The `doubted` must stay unknown."""


@dataclass(frozen=True, eq=False)
class _Case:
    """A recording, labelled with its class, which is number `label`."""

    recording: Recording
    observation: Observation
    label: int
    is_mistaken: bool

    @property
    def is_guess(self) -> bool:
        return self.observation.label == NO_CLASS

    def is_known(self, model: Model) -> bool:
        match = self.observation.match(model.matcher, self.label)
        limit_db = model.card.calibration.limit_db
        return not model.matcher.objection(self.observation.measured, match, limit_db)

    def is_explained(self, model: Model, shift: Floats) -> bool:
        """Say whether another sensor makes it a close match to its class.

        A guess must also be no closer to any other class.
        """
        measured = self.observation.measured - shift
        label = None if self.is_guess else self.label
        match = model.matcher.match(measured, windows=self.observation.windows, label=label)
        is_close = match.label == self.label and match.excess_db < CLOSE_DB
        return is_close and not model.matcher.objection(measured, match, CLOSE_DB)


def transfer(model: Model, request: Request, reviser: Reviser) -> Revision:
    recordings, seed = request.recordings, request.seed
    cases, is_complete = _recognize(model, request, reviser)
    if not cases:
        return Revision(model, [], [None] * len(recordings))
    shift = _shift(model, cases.values())
    confirmed = {
        at: case
        for at, case in cases.items()
        if not case.is_guess or case.is_known(model) or case.is_explained(model, shift)
    }
    adapted, steps = model, list[str]()
    # Where most guesses fail, this is another machine, and the rest are right only by chance.
    if is_complete and len(confirmed) > len(cases) / 2:
        every = [case for at, case in cases.items() if at in confirmed]
        missing = {x.label for x in cases.values()} - {x.label for x in every}
        every += [case for case in cases.values() if case.label in missing]
        doubted = {model.card.classes[label] for label in missing}
        adapted, steps = _relearn(model, every, doubted, reviser, seed)
    if confirmed and not steps:
        adapted, steps = _correct(model, list(confirmed.values()), reviser, seed)
    labels = [
        confirmed[at].recording.label if at in confirmed else None for at in range(len(recordings))
    ]
    return Revision(adapted, steps, labels)


def _observe(recording: Recording, model: Model) -> Observation:
    windows = model.windows(recording)
    probabilities, (features,) = model.measure(windows)
    label = model.card.classes.index(recording.label) if recording.label else NO_CLASS
    return Observation(features, len(windows), probabilities.mean(axis=0), label)


def _recognize(model: Model, request: Request, reviser: Reviser) -> tuple[dict[int, _Case], bool]:
    """Return the recordings whose class is given or likely, and whether all classes are there."""
    recordings = request.recordings
    observations = [_observe(each, model) for each in recordings]
    shortest_s = min(each.longest_stretch_s for each in recordings)
    for guide in reviser.guides(model):
        if guide.card.window / guide.card.rate_hz < shortest_s:
            break
    guided = observations if guide is model else [_observe(each, guide) for each in recordings]
    assigned = complete_labels(guided, guide.matcher) if len(model.card.classes) > 1 else None
    labels = (sure_labels(guided) if assigned is None else assigned).tolist()
    cases = {
        at: _Case(
            replace(recordings[at], label=model.card.classes[label]),
            observations[at],
            label,
            request.is_mistaken[at],
        )
        for at, label in enumerate(labels)
        if label != NO_CLASS
    }
    return cases, assigned is not None


def _shift(model: Model, cases: Iterable[_Case]) -> Floats:
    observations, labels = zip(*((case.observation, case.label) for case in cases), strict=True)
    return sensor_shift(observations, np.array(labels), model.matcher)


def _agreement(model: Model, recordings: Iterable[Recording]) -> float:
    return agreement(model, ((each, str(each.label)) for each in recordings))


def _relearn(
    model: Model, cases: Sequence[_Case], doubted: set[str], reviser: Reviser, seed: int
) -> tuple[Model, list[str]]:
    """Learn from every class, if a trial on part of the recordings does well on the rest."""
    recordings = [case.recording for case in cases]
    if _agreement(model, recordings) == 1 and all(case.is_known(model) for case in cases):
        return model, []
    axes = [(each,) for each in recordings]
    ties = ties_of(axes, list(map(fingerprint, recordings)))
    window_s = model.card.window / model.card.rate_hz
    try:
        split, _ = split_seen(axes, ties, window_s=window_s, seed=seed)
    except BrinellError:  # They are too short for a trial.
        return model, []
    fit, held = ([each for (each,) in side] for side in (split.fit, split.held))
    trial = reviser.relearn(model, fit, doubted, seed)
    if _agreement(trial, held) <= _agreement(model, held) - CHANCE:
        return model, []
    return reviser.relearn(model, recordings, doubted, seed), ["Relearned every class."]


def _correct(
    model: Model, cases: Sequence[_Case], reviser: Reviser, seed: int
) -> tuple[Model, list[str]]:
    """Undo another sensor's response, then add what the user labelled and is still mistaken."""
    adapted, steps, shift = model, [], _shift(model, cases)
    size_db = float(DB * np.sqrt(np.square(shift[model.matcher.features.spectrum]).mean()))
    ratios = [
        case.observation.match(model.matcher, case.label, shift).speed_ratio for case in cases
    ]
    # A smaller change may be one class's own. One that explains little is another machine's.
    is_large = size_db > _LOAD_EFFECT_DB + _SPEED_EFFECT_DB * np.median(np.abs(np.log2(ratios)))
    if is_large and np.mean([case.is_explained(model, shift) for case in cases]) > 1 / 2:
        equalized = reviser.equalize(model, shift)
        if _helps(model, equalized, cases):
            adapted = equalized
            steps.append(f"Corrected a gain and frequency response of {size_db:.1f} dB.")
    missed = [
        case.recording
        for case in cases
        if not case.is_guess
        and (
            not case.is_known(adapted)
            or (case.is_mistaken and reviser.would_mend(adapted, case.recording))
        )
    ]
    if missed:
        adapted = reviser.add_templates(adapted, missed, seed)
        names = ", ".join(sorted({str(each.label) for each in missed}))
        steps.append(f"Took the recordings labelled {names} as typical of their class.")
    return adapted, steps


def _helps(model: Model, changed: Model, cases: Sequence[_Case]) -> bool:
    recordings = [case.recording for case in cases]
    gain = _agreement(changed, recordings) - _agreement(model, recordings)
    known, now_known = (sum(case.is_known(each) for case in cases) for each in (model, changed))
    # Where nothing was known, the agreement is chance, and there is no verdict to lose.
    return gain > CHANCE or (now_known > known and (gain >= 0 or not known))
