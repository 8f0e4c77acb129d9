"""The labelled recordings that an experiment runs on: the papers' own, or any manifest's."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from brinell.diagnosis.predictions import meaning_of
from brinell.errors import BrinellError
from brinell.evaluation.labels import class_key, label_of
from brinell.io.inputs.sources import find_sources
from brinell.io.parse.facts import parse_facts
from brinell.io.reading import load, read_one
from brinell.machine.geometry import PARTS
from brinell.model.conform import conformed, first_unit, lowest_rate_hz
from brinell.papers import cwru
from brinell.recording import Recording

PAPER_WINDOW, _PAPER_RATE_HZ = 2048, 12_000
MAX_CONDITIONS = 20


@dataclass(frozen=True, eq=False)
class Item:
    """A recording as read, and at the data set's rate and unit. `digest` names its samples."""

    original: Recording
    recording: Recording
    label: str
    digest: str


@dataclass(frozen=True, eq=False)
class Dataset:
    """Items by operating condition. `is_papers` says that the published figures apply."""

    conditions: dict[str, tuple[Item, ...]]
    window: int
    unit: str | None
    is_papers: bool
    rigs: tuple[str, ...] = ()

    @property
    def items(self) -> tuple[Item, ...]:
        return sum(self.conditions.values(), ())

    @property
    def names_parts(self) -> bool:
        return any(parts_in(item.label) for item in self.items)


def parts_in(label: str) -> list[str]:
    """Return the parts of a bearing that a label names."""
    return sorted(meaning_of(label) & set(PARTS))


def digest(*parts: object) -> str:
    """Return a short name for values whose `repr` is stable."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


def read_recordings(paths: Iterable[Path]) -> list[Recording]:
    """Read manifests and class folders, and the papers' 40 records from a CWRU folder.

    A manifest's `rig` becomes each recording's `machine`.
    """
    recordings = []
    for path in paths:
        if all((path / name).is_file() for name in cwru.MANIFESTS):
            recordings += load(*(path / name for name in cwru.MANIFESTS))
        elif official := cwru.find_official_files(path):
            recordings += [
                load(file, **parse_facts(record.row(file)))[0] for file, record in official.items()
            ]
        else:
            recordings += [
                replace(read_one(source), machine=source.extra.get("rig") or source.machine)
                for source in find_sources([path], classes_from_folders=True)
            ]
    return recordings


def default_window(rate_hz: float) -> int:
    """Return the papers' window, or at higher rates one that lasts about as long."""
    return PAPER_WINDOW << max(round(math.log2(rate_hz / _PAPER_RATE_HZ)), 0)


def make_dataset(recordings: Sequence[Recording], *, window: int | None = None) -> Dataset:
    """Bring recordings to their lowest rate."""
    if len({class_key(label_of(recording)) for recording in recordings}) < 2:
        raise BrinellError("The data must hold at least two classes. Check its label column.")
    _refuse_overlaps(recordings)
    rate_hz, unit = lowest_rate_hz(recordings), first_unit(recordings)
    window = window or default_window(rate_hz)
    conditions: dict[str, list[Item]] = defaultdict(list)
    for original in recordings:
        recording = conformed(original, rate_hz=rate_hz, unit=unit, window=window)
        gaps = recording.gaps
        content = hashlib.sha256(original.samples.tobytes()).hexdigest()
        name = digest(content, float(original.rate_hz), float(rate_hz), gaps, original.unit, unit)
        item = Item(original, recording, class_key(label_of(original)), name)
        conditions[original.condition or "all"].append(item)
    if len(conditions) > MAX_CONDITIONS:
        raise BrinellError(
            f"The data has {len(conditions)} conditions, past the limit of {MAX_CONDITIONS}. Group "
            "similar loads or speeds under one name in the condition column."
        )
    ordered = {
        name: tuple(sorted(items, key=lambda item: (item.label, item.digest)))
        for name, items in conditions.items()
    }
    is_papers = (
        set(ordered) == set(cwru.CONDITIONS)
        and all([item.label for item in own] == sorted(cwru.CLASSES) for own in ordered.values())
        and (rate_hz, window) == (_PAPER_RATE_HZ, PAPER_WINDOW)
    )
    rigs = tuple(dict.fromkeys(filter(None, (each.machine for each in recordings))))
    ordered = dict(sorted(ordered.items())) if is_papers else ordered
    return Dataset(ordered, window, unit, is_papers, rigs)


def _refuse_overlaps(recordings: Sequence[Recording]) -> None:
    """Rows are split one by one, so two over the same moment would put it on both sides."""
    by_file = defaultdict(list)
    for recording in recordings:
        if recording.path:
            by_file[recording.path.resolve()].append(recording)
    for rows in by_file.values():
        for early, late in pairwise(sorted(rows, key=lambda recording: recording.start_s)):
            if late.start_s + 1.5 / late.rate_hz < early.start_s + early.duration_s:
                raise BrinellError(
                    f"{late.name} is listed twice over the same time, which would leak training "
                    "data into the test. Keep one channel, and rows that do not overlap."
                )
