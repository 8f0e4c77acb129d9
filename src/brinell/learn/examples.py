"""What a learner is given, and what it gives back."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from brinell.arrays import Floats, Ints
from brinell.model.card import Card
from brinell.model.conform import conform
from brinell.model.container import Arrays
from brinell.recording import Recording

if TYPE_CHECKING:
    import onnx

Progress = Callable[[float], None]

# Ten seconds at 12 kHz then give about the 660 windows a recording that WFK-CNN was published with.
_WINDOWS_PER_LENGTH = 11
_MOST_SAMPLES = 1 << 26
# A class is thinned if it is this many times the shortest, in pieces of so many windows.
_UNEVEN, _PIECE_WINDOWS = 1.25, 4


@dataclass(frozen=True, eq=False)
class Examples:
    """Float32 `(n, window)` windows, with class numbers from 0 and each window's recording."""

    windows: Floats
    labels: Ints
    origins: Ints
    rate_hz: float | None = None

    @property
    def classes(self) -> int:
        return int(self.labels.max()) + 1


@dataclass(frozen=True, eq=False)
class Stretch:
    """Unbroken samples of one class, from recording number `origin`."""

    samples: Floats
    label: str
    origin: int


@dataclass(frozen=True)
class Fit:
    """A graph with the outputs `probabilities` and `embedding`, and what is stored with it."""

    graph: "onnx.GraphProto"
    windows_seen: int
    details: Mapping[str, Any] = field(default_factory=dict)
    arrays: Arrays = field(default_factory=dict)


def even_out(stretches: Sequence[Stretch], *, window: int) -> list[Stretch]:
    """Thin each class to about as much signal as the shortest has, in pieces from all over it.

    A network learns a short class by heart, however often it is repeated, and then gives
    whatever is new to the long ones.
    """
    totals: Counter[str] = Counter()
    for stretch in stretches:
        totals[stretch.label] += stretch.samples.size
    shortest = min(totals.values())
    piece = min(shortest, _PIECE_WINDOWS * window)
    kept = [stretch for stretch in stretches if totals[stretch.label] <= _UNEVEN * shortest]
    for label in (label for label, total in totals.items() if total > _UNEVEN * shortest):
        pieces = [
            replace(stretch, samples=samples)
            for stretch in stretches
            if stretch.label == label
            for samples in np.array_split(stretch.samples, max(stretch.samples.size // piece, 1))
        ]
        count = max(round(len(pieces) * shortest / totals[label]), 1)
        kept += [pieces[int((number + 0.5) * len(pieces) / count)] for number in range(count)]
    return kept


def stretches_of(recordings: Sequence[Recording], card: Card) -> list[Stretch]:
    """Return the unbroken stretches of labelled recordings, at a model's rate and in its unit."""
    return [
        Stretch(samples, str(each.label), origin)
        for origin, each in enumerate(recordings)
        for samples in conform(each, rate_hz=card.rate_hz, unit=card.unit, window=card.window)
    ]


def draw_examples(stretches: Sequence[Stretch], card: Card) -> Examples:
    """Spread equally many overlapping windows over each class present, however long it is."""
    present, window = {each.label for each in stretches}, card.window
    numbers = [number for number, name in enumerate(card.classes) if name in present]
    classes = [card.classes[number] for number in numbers]
    members = [[each for each in stretches if each.label == name] for name in classes]
    sizes = [np.array([each.samples.size for each in own]) for own in members]
    wanted = np.median([own.sum() for own in sizes]) * _WINDOWS_PER_LENGTH
    count = max(int(min(wanted, _MOST_SAMPLES / len(classes))) // window, _WINDOWS_PER_LENGTH)
    windows = np.empty((len(classes) * count, window), dtype=np.float32)
    origins = np.empty(len(windows), dtype=np.int64)
    row = 0
    for own, own_sizes in zip(members, sizes, strict=True):
        shares = np.diff(np.round(count * own_sizes.cumsum() / own_sizes.sum()), prepend=0)
        for stretch, share in zip(own, shares.astype(int), strict=True):
            for start in np.linspace(0, stretch.samples.size - window, share).astype(int):
                windows[row], origins[row] = stretch.samples[start : start + window], stretch.origin
                row += 1
    return Examples(windows, np.repeat(numbers, count), origins, card.rate_hz)
