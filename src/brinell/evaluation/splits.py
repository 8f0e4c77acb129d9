"""Holding recordings out, so that they share nothing with what is trained on.

Every recording here carries its class as its `label`, and is a tuple of its axes.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from brinell.errors import BrinellError
from brinell.evaluation.fingerprints import Marks
from brinell.model.axes import Axes
from brinell.model.card import HeldOut
from brinell.recording import Recording
from brinell.units import plain

HELD_OUT_SHARE = 0.25
Ties = list[list[Hashable]]


@dataclass(frozen=True)
class Split:
    fit: list[Axes]
    held: list[Axes]


def ties_of(recordings: Sequence[Axes], fingerprints: Sequence[Marks]) -> Ties:
    """Return what keeps each recording on one side with others: its samples, and its file."""
    return [
        [*marks.tolist(), *([first.path.resolve()] if first.path else [])]
        for (first, *_), marks in zip(recordings, fingerprints, strict=True)
    ]


def split_seen(
    recordings: Sequence[Axes], ties: Ties, *, window_s: float, seed: int
) -> tuple[Split, dict[str, HeldOut]]:
    """Hold out a quarter of each class's recordings, or where it has one, the end of that."""
    folds = assign_folds(recordings, connect(ties), round(1 / HELD_OUT_SHARE), seed)
    fit = [each for each, fold in zip(recordings, folds, strict=True) if fold != 0]
    held = [each for each, fold in zip(recordings, folds, strict=True) if fold == 0]
    held_out: dict[str, HeldOut] = dict.fromkeys(map(class_of, held), "recordings")
    for label in sorted(set(map(class_of, fit)) - set(held_out)):
        early, late = cut_in_time([each for each in fit if class_of(each) == label], window_s)
        fit = [each for each in fit if class_of(each) != label] + early
        held, held_out[label] = held + late, "time"
    return Split(fit, held), held_out


def split_specimens(recordings: Sequence[Axes], ties: Ties, *, most: int, seed: int) -> list[Split]:
    """Hold out the specimens of every class that has several, each in one of `most` splits."""
    # A recording that names no specimen may be of any other of its class.
    unnamed = {class_of(each) for each in recordings if not each[0].specimen}
    ties = [
        [*own, *filter(None, [first.specimen, first.label in unnamed and ("class", first.label)])]
        for own, (first, *_) in zip(ties, recordings, strict=True)
    ]
    return splits_of(recordings, assign_folds(recordings, connect(ties), most, seed))


def splits_of(recordings: Sequence[Axes], folds: Sequence[int | None]) -> list[Split]:
    """Return a split for each fold. A recording that is in none is always trained on."""
    return [
        Split(
            [each for each, own in zip(recordings, folds, strict=True) if own != fold],
            [each for each, own in zip(recordings, folds, strict=True) if own == fold],
        )
        for fold in sorted({fold for fold in folds if fold is not None})
    ]


def class_of(recording: Axes) -> str:
    return str(recording[0].label)


def connect(ties: Ties) -> list[int]:
    """Give one group number to all recordings that a chain of shared ties joins."""
    parents = list(range(len(ties)))

    def root(member: int) -> int:
        while parents[member] != member:
            parents[member] = parents[parents[member]]
            member = parents[member]
        return member

    owners: dict[Hashable, int] = {}
    for member, own in enumerate(ties):
        for other in {owners.setdefault(tie, member) for tie in own}:
            parents[root(other)] = root(member)
    return [root(member) for member in range(len(ties))]


def assign_folds(
    recordings: Sequence[Axes], groups: Sequence[int], folds: int, seed: int
) -> list[int | None]:
    """Return each recording's fold, spreading each class's groups evenly from fold 0 on.

    A group may span classes. No fold takes all groups of a class, so some may get no fold.
    """
    classes_of = defaultdict(set)
    for recording, group in zip(recordings, groups, strict=True):
        classes_of[group].add(class_of(recording))
    total = Counter(label for labels in classes_of.values() for label in labels)
    taken: list[Counter[str]] = [Counter() for _ in range(folds)]
    assigned: dict[int, int] = {}
    for group in np.random.default_rng(seed).permutation(list(classes_of)).tolist():
        labels = classes_of[group]
        free = [at for at in range(folds) if all(taken[at][x] + 1 < total[x] for x in labels)]
        if free:
            assigned[group] = min(free, key=lambda at: min(taken[at][x] for x in labels))
            taken[assigned[group]].update(labels)
    return [assigned.get(group) for group in groups]


def cut_in_time(recordings: Sequence[Axes], window_s: float) -> tuple[list[Axes], list[Axes]]:
    """Cut at one moment, so that channels or overlapping rows of a file stay on their own side."""
    starts_s = [start_s for each in recordings for start_s in _starts_s(each[0], window_s)]
    cut_s = float(np.quantile(starts_s or [0], 1 - HELD_OUT_SHARE, method="higher"))
    early, late = (
        [
            tuple(crop(axis, *span_s) for axis in each)
            for each in recordings
            if _starts_s(each[0], window_s, *span_s)
        ]
        for span_s in ((0, cut_s), (cut_s, np.inf))
    )
    if not early or not late:
        raise BrinellError(
            f"Class {class_of(recordings[0])!r} is too short to both learn from and check: it "
            f"needs two separate windows of {plain(window_s)} s. Add more recordings of it, or "
            "longer ones."
        )
    return early, late


def crop(recording: Recording, start_s: float, stop_s: float) -> Recording:
    """Return the part between two moments, counted as `start_s` is from the start of its file."""
    start, stop = _span(recording, start_s, stop_s)
    turns_s = recording.turn_times_s
    if turns_s is not None:
        turns_s = turns_s - start / recording.rate_hz
        turns_s = turns_s[(turns_s >= 0) & (turns_s <= (stop - start) / recording.rate_hz)]
    return replace(
        recording,
        samples=recording.samples[start:stop],
        start_s=recording.start_s + start / recording.rate_hz,
        gaps=tuple(gap - start for gap in recording.gaps if start < gap < stop),
        turn_times_s=turns_s,
    )


def _span(recording: Recording, start_s: float, stop_s: float) -> list[int]:
    places = (np.array([start_s, stop_s]) - recording.start_s) * recording.rate_hz
    return [round(place) for place in places.clip(0, recording.samples.size)]


def _starts_s(
    recording: Recording, window_s: float, start_s: float = 0, stop_s: float = np.inf
) -> list[float]:
    """Return when each separate, unbroken window between two moments begins."""
    start, stop = _span(recording, start_s, stop_s)
    edges = [start, *(gap for gap in recording.gaps if start < gap < stop), stop]
    window = max(round(window_s * recording.rate_hz), 1)
    return [
        recording.start_s + at / recording.rate_hz
        for low, high in pairwise(edges)
        for at in range(low, high - window + 1, window)
    ]
