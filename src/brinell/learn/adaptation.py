"""Fitting a model to a new load, speed or sensor, without making it worse."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from brinell.errors import BrinellError
from brinell.evaluation.fingerprints import fingerprint, merge
from brinell.evaluation.labels import class_key
from brinell.learn.methods import find_method
from brinell.model.axes import Axes, Input, axes_of, in_order
from brinell.model.card import Card
from brinell.model.model import Model
from brinell.recording import Recording

# A change of agreement under this is chance.
CHANCE = 0.01


@dataclass(frozen=True)
class Adaptation:
    """`model` is the one given, if nothing was `changed`.

    `classes_found` counts the recordings used of each class. The agreements are the shares of
    their windows that are given their recording's class: None if no recording was recognized.
    """

    model: Model
    changed: bool
    summary: str
    classes_found: dict[str, int]
    agreement_before: float | None = None
    agreement_after: float | None = None


@dataclass(frozen=True)
class Request:
    """One axis of the new recordings, each with one of the model's classes as its label, or none.

    `is_mistaken` marks those whose label the model, with all its axes, does not give.
    """

    recordings: list[Recording]
    is_mistaken: list[bool]
    seed: int


@dataclass(frozen=True)
class Revision:
    """What a method's own `adapt` made of one axis, and the class it took each recording for."""

    model: Model
    steps: list[str]
    labels: list[str | None]


def adapt(model: Model, recordings: Iterable[Input], *, seed: int = 0) -> Adaptation:
    """Return a new model for the setting of `recordings`, which need no labels.

    Labels that name one of the model's classes are believed.
    """
    card = model.card
    given = [in_order(axes_of(each), card.axes) for each in recordings]
    kept, remark = _screen(given, card)
    is_mistaken = [is_mistaken_by(model, each) for each in kept]
    revisions = [
        find_method(card.method).adapt(axis, Request([x[at] for x in kept], is_mistaken, seed))
        for at, axis in enumerate(model.axes)
    ]
    votes = [set(own) - {None} for own in zip(*(each.labels for each in revisions), strict=True)]
    used = [(each, str(*vote)) for each, vote in zip(kept, votes, strict=True) if len(vote) == 1]
    if not used:
        summary = (
            f"Left unchanged: no recording could be placed in a class with certainty. {remark} "
            "Label some, such as a healthy baseline, or train a new model."
        )
        return Adaptation(model, False, " ".join(summary.split()), {})

    adapted = model
    if steps := list(dict.fromkeys(step for each in revisions for step in each.steps)):
        marks = np.union1d(model.arrays["fingerprints"], merge(fingerprint(*x) for x, _ in used))
        adapted = Model.joined(
            [each.model for each in revisions],
            replace(card, adaptations=(*card.adaptations, *steps)),
            {"fingerprints": marks},
        )
    counts = Counter(label for _, label in used)
    found = {name: counts[name] for name in card.classes if counts[name]}
    before, after = agreement(model, used), agreement(adapted, used)
    opening = (
        f"{remark} Used {len(used)} of {len(given)} recordings, which hold {len(found)} of the "
        f"model's {len(card.classes)} classes: "
        f"{', '.join(f'{name} ({count})' for name, count in found.items())}."
    )
    guessed = sum(not each[0].label for each, _ in used)
    outcome = _outcome(steps, before, after, guessed=guessed, used=len(used))
    return Adaptation(adapted, bool(steps), f"{opening} {outcome}".strip(), found, before, after)


def agreement(model: Model, recordings: Iterable[tuple[Input, str]]) -> float:
    """Return the share of windows that are given the class which goes with their recording."""
    hits = [model.predict(model.windows(each)) == label for each, label in recordings]
    return float(np.concatenate(hits).mean())


def is_mistaken_by(model: Model, recording: Input) -> bool:
    """Say whether a recording has a label, and most of its windows are given another class."""
    label = axes_of(recording)[0].label
    return label is not None and agreement(model, [(recording, label)]) < 1 / 2


def _screen(recordings: Sequence[Axes], card: Card) -> tuple[list[Axes], str]:
    """Set aside recordings of other classes. If no label is a class, labels mean something else.

    Those returned have one of the model's classes as their label, or none.
    """
    if not recordings:
        raise BrinellError("There is nothing to adapt to. Give at least one recording.")
    known = {class_key(name): name for name in card.classes}
    keys = [class_key(each[0].label or "") for each in recordings]
    foreign, any_known = set(keys) - {"", *known}, bool(known.keys() & keys)
    kept = [
        tuple(replace(axis, label=known.get(key)) for axis in each)
        for each, key in zip(recordings, keys, strict=True)
        if not (any_known and key in foreign)
    ]
    fate = "recordings were left out" if any_known else "labels were ignored"
    remark = f"The model has no class {', '.join(sorted(foreign)[:5])}, so those {fate}."
    return kept, remark if foreign else ""


def _outcome(steps: list[str], before: float, after: float, *, guessed: int, used: int) -> str:
    lines = []
    if guessed:
        lines.append(
            f"The class of {'each' if guessed == used else guessed} is brinell's own guess, so "
            "what follows is no accuracy: for that, evaluate the model on labelled recordings."
        )
    basis = "guesses" if guessed == used else "labels and guesses" if guessed else "labels"
    agrees = f"model agrees with these {basis} on {after:.1%} of the windows"
    if steps:
        lines += [*steps, f"The new {agrees}; the old one did on {before:.1%}."]
    else:
        lines.append(f"Left unchanged, as no safe change was seen to help. The {agrees}.")
    if after < 1 - CHANCE:
        lines.append(
            "To do better without risk to other classes, give recordings of every class, or "
            "train again on old and new recordings together."
        )
    return " ".join(lines)
