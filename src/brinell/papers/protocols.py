"""Which recordings train and which test, for each column of a table."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import permutations

from brinell.errors import BrinellError
from brinell.papers.dataset import Dataset, Item, parts_in

_MOST_FOLDS = 5


@dataclass(frozen=True)
class Trial:
    """Train on some items, test on others. An item on both sides is split by time."""

    train: tuple[Item, ...]
    test: tuple[Item, ...]
    snr_db: float | None = None


Sets = dict[str, tuple[Item, ...]]
# A column's figure is the mean of its trials.
Columns = dict[str, list[Trial]]


def named_sets(data: Dataset, *, first_hp: int = 0) -> Sets:
    """Each paper letters its loads from A: one starts at 0 hp, the other at 1."""
    if not data.is_papers:
        return data.conditions
    return dict(zip("ABCD", list(data.conditions.values())[first_hp:], strict=False))


def same_load(sets: Sets) -> Columns:
    return _columns(((name, items, items) for name, items in sets.items()), "a condition")


def cross_load(sets: Sets) -> Columns:
    pairs = ((f"{one}→{other}", sets[one], sets[other]) for one, other in permutations(sets, 2))
    return _columns(pairs, "two conditions")


def alternate_loads(sets: Sets) -> Columns:
    """Train on the first, third... condition together, and test on each of the others."""
    trained, tested = list(sets)[::2], list(sets)[1::2]
    train = sum((sets[name] for name in trained), ())
    pairs = ((f"{'+'.join(trained)}→{name}", train, sets[name]) for name in tested)
    return _columns(pairs, "two conditions")


def all_loads(sets: Sets) -> Columns:
    return same_load({"all": sum(sets.values(), ())})


def pooled(columns: Columns) -> list[Trial]:
    return [trial for trials in columns.values() for trial in trials]


def in_noise(columns: Columns, snrs_db: Iterable[int]) -> Columns:
    """Pool the columns, and test once at each signal-to-noise ratio. Training stays clean."""
    return {
        f"SNR {snr_db} dB": [replace(trial, snr_db=snr_db) for trial in pooled(columns)]
        for snr_db in snrs_db
    }


def unseen_bearings(data: Dataset) -> Columns:
    """Hold out each class's specimens in turn. A class with just one is split by time.

    Where every label is one specimen, as with "inner_007", the class is the label less its size.
    """
    items = data.items
    if any(not item.recording.specimen for item in items):
        raise BrinellError("It needs a specimen column that names the bearing in every row.")
    if all(len(own) == 1 for own in _specimens(items).values()):
        items = tuple(
            replace(item, label=re.sub(r"(?<=\D)[\s_-]*[\d.]+$", "", item.label)) for item in items
        )
    groups = [own for own in _specimens(items).values() if len(own) > 1]
    if not groups:
        raise BrinellError("It needs a class with two or more bearings in the specimen column.")
    folds = min(max(map(len, groups)), _MOST_FOLDS)
    rotating = {specimen for own in groups for specimen in own}
    splits = []
    for fold in range(folds):
        held = {specimen for own in groups for specimen in own[fold::folds]}
        kept = rotating - held
        train = tuple(item for item in items if item.recording.specimen not in held)
        test = tuple(item for item in items if item.recording.specimen not in kept)
        name = f"0.{7 * (fold + 1):03} in" if data.is_papers else f"fold {fold + 1}"
        splits.append((name, train, test))
    return _columns(splits, "a fold")


def cross_rig(data: Dataset) -> Columns:
    """Train on the first rig, and test on each of the others.

    Rigs name their classes differently. Where labels name bearing parts, the class is the part, and
    any other label is taken to be a sound bearing.
    """
    items = data.items
    if data.names_parts:
        items = tuple(replace(x, label=" and ".join(parts_in(x.label)) or "healthy") for x in items)
    rigs = {rig: tuple(x for x in items if x.original.machine == rig) for rig in data.rigs}
    if len(rigs) < 2:
        raise BrinellError("It needs a manifest whose rig column names two or more rigs.")
    first, *others = rigs
    return _columns(((f"{first}→{rig}", rigs[first], rigs[rig]) for rig in others), "two rigs")


def _specimens(items: Iterable[Item]) -> dict[str, list[str]]:
    found = defaultdict(set)
    for item in items:
        found[item.label].add(str(item.recording.specimen))
    return {label: sorted(own) for label, own in found.items()}


def _columns(
    splits: Iterable[tuple[str, tuple[Item, ...], tuple[Item, ...]]], needed: str
) -> Columns:
    """Make a column of each split that can be scored, on the classes that it trains."""
    columns = {}
    for name, train, test in splits:
        known = {item.label for item in train}
        test = tuple(item for item in test if item.label in known)
        if len(known) > 1 and test:
            columns[name] = [Trial(train, test)]
    if not columns:
        raise BrinellError(
            f"It needs {needed} with two or more classes in common. Name each recording's load or "
            "speed in the manifest's condition column."
        )
    return columns
