"""Telling from content alone whether two sets of recordings share samples.

Every run of 32 samples is hashed, and the hashes under a limit are kept. The choice depends only
on the samples, so a copy leaves the same marks however it is named or cut.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from brinell.recording import Recording

Marks = NDArray[np.uint64]
_LEAST_MARKS_EACH = 8
_LIMIT = np.uint64(2**64 // 256)
_MOST_MARKS = 1 << 15
_BLOCK_SAMPLES = 1 << 16
_RUN_SAMPLES = 32


def fingerprint(*axes: Recording) -> Marks:
    """Return sorted marks, about one for each 256 samples."""
    marks = []
    blocks = (
        axis.samples[start : start + _BLOCK_SAMPLES + _RUN_SAMPLES - 1]
        for axis in axes
        for start in range(0, axis.samples.size, _BLOCK_SAMPLES)
    )
    for block in blocks:
        hashes = block.view(np.uint32) + np.uint64(1)
        for shift in (1, 2, 4, 8, 16):
            hashes = (hashes[:-shift] * np.uint64(0x9E3779B97F4A7C15)) ^ hashes[shift:]
            hashes *= np.uint64(0xBF58476D1CE4E5B9)
            hashes ^= hashes >> np.uint64(31)
        marks.append(hashes[hashes < _LIMIT])
    return np.unique(np.concatenate(marks))


def merge(fingerprints: Iterable[Marks]) -> Marks:
    """Return one bounded set of marks, in which even a short recording keeps its share."""
    each = list(fingerprints)
    share = max(_MOST_MARKS // len(each), _LEAST_MARKS_EACH)
    return np.unique(np.concatenate([marks[:share] for marks in each]))


def overlaps(axes: Iterable[Recording], marks: Marks) -> bool:
    return bool(np.isin(fingerprint(*axes), marks, assume_unique=True).any())
