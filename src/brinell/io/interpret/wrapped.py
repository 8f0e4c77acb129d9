"""One signal that was written several values to a row, told from as many channels."""

from collections.abc import Sequence

import numpy as np

from brinell.arrays import Floats
from brinell.io.table import HEAD, Lazy, Values
from brinell.signal.spectrum import taper

_ROWS = 32  # In each spectrum.
_REACH = 4  # Values up to this far apart are compared.
_LEAST_KNOWN = 0.9  # The share of the values that must be there.
_UNLIKE = 0.03  # Of their level. One signal's columns differ by less in mean and level, bar chance.
_SURE = 4  # Standard deviations by which the agreement must beat chance.
_MISMATCH = 0.2  # Of the agreement, beyond what chance leaves.


def are_one_signal(columns: Sequence[Values]) -> bool:
    """Tell whether `columns`, read row by row, make one signal that knows nothing of the rows.

    In such a signal, values on either side of a row's end are related just as neighbours within
    a row are, at every frequency. Among channels, however alike, they are a whole sample further
    apart. White noise and slow tones fit both readings, and count as channels.
    """
    width, lengths = len(columns), [len(values) for values in columns]
    if width < 2 or lengths != sorted(lengths, reverse=True) or lengths[0] - lengths[-1] > 1:
        return False
    if (count := min(lengths[-1], HEAD // width) // _ROWS) < 2:
        return False
    table = np.array([values[: count * _ROWS] for values in columns], np.float32)
    if not (is_known := np.isfinite(table)).all():
        if is_known.mean() < _LEAST_KNOWN:
            return False
        table[~is_known] = table[is_known].mean()
    means, spreads = table.mean(axis=1), table.std(axis=1)
    if not means.std() + spreads.std() < spreads.mean() * (_UNLIKE + 1 / count**0.5):
        return False
    reach = min(_REACH, width - 1)
    # At low frequencies a sample's delay hardly shows, so they are damped and then left out.
    blocks = np.diff(table, prepend=table[:, :1]).reshape(width, count, _ROWS)
    spectra = np.fft.rfft(blocks * taper(_ROWS, 0.5))[..., _ROWS // 8 :]
    spectra /= np.sqrt(np.mean(np.abs(spectra) ** 2, axis=(0, 1)))
    next_row = spectra[:reach] * np.exp(2j * np.pi * np.fft.rfftfreq(_ROWS)[_ROWS // 8 :])
    spectra = np.r_[spectra, next_row]
    pairs = {
        apart: np.mean(spectra[:width] * spectra[apart : apart + width].conj(), axis=1)
        for apart in range(1, reach + 1)
    }
    within = np.array([pair[:-apart].mean(axis=0) for apart, pair in pairs.items()])
    across = np.array([pair[-apart:].mean(axis=0) for apart, pair in pairs.items()])
    # One tone can agree or differ by luck, so the three highest bins do not count.
    agreement, mismatch = (
        np.sort(values.mean(axis=0))[:-3].mean()
        for values in ((within * across.conj()).real, np.abs(within - across) ** 2)
    )
    chance = np.sqrt(np.mean(np.abs(within) ** 2) / (count * within.size))
    return bool(agreement > _SURE * chance and mismatch < _MISMATCH * agreement + 1.5 / count)


def row_by_row(columns: Sequence[Values]) -> Lazy:
    """Return the values of `columns` in reading order. The last row may be short."""
    width = len(columns)

    def fetch(start: int, stop: int) -> Floats:
        first, last = start // width, -(-stop // width)
        table = np.empty((last - first, width), np.float32)
        for at, values in enumerate(columns):
            table[: len(values) - first, at] = values[first:last]
        return table.ravel()[start - first * width : stop - first * width]

    length = sum(map(len, columns))
    return Lazy(length - int(np.isnan(fetch(length - width, length)).sum()), fetch)
