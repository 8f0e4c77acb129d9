"""A recording's class."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher
from itertools import combinations

from brinell.errors import BrinellError
from brinell.recording import Recording

# Words this alike differ by about one letter in five.
_ALIKE = 0.8


def label_of(recording: Recording) -> str:
    label = (recording.label or "").strip()
    if not label:
        remedy = recording.why_missing.get(
            "label",
            "Give a manifest with a label column, a folder whose subfolders name the classes, or "
            "one label for all.",
        )
        raise BrinellError(f"{recording.name} has no label. {remedy}")
    return label


def class_key(label: str) -> str:
    """Labels that differ only by case or outer spaces are one class."""
    return label.strip().casefold()


def look_alikes(labels: Iterable[str]) -> list[tuple[str, str]]:
    """Return the pairs of labels of which one may be a slip for the other.

    Members of a family differ by a number, a letter of their own or a whole word.

    >>> look_alikes(["outer", "outter", "inner_007", "inner_014", "inner 007", "pump A", "pump B"])
    [('outer', 'outter'), ('inner_007', 'inner 007')]
    """
    words = {label: re.findall(r"\d+|[^\W\d_]+", class_key(label)) for label in labels}
    return [(a, b) for a, b in combinations(words, 2) if _is_slip(words[a], words[b])]


def _is_slip(first: list[str], second: list[str]) -> bool:
    if len(first) != len(second) or first == second:
        return "".join(first) == "".join(second) != ""
    (a, b), *others = [(a, b) for a, b in zip(first, second, strict=True) if a != b]
    if others or not (a + b).isalpha() or min(len(a), len(b)) < 3 or abs(len(a) - len(b)) > 1:
        return False
    return sorted(a) == sorted(b) or SequenceMatcher(None, a, b).ratio() >= _ALIKE
