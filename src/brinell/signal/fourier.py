"""Fourier transforms along the last axis, arranged so that NumPy runs them at its full speed.

NumPy transforms four rows in little more than the time of one, but only if they are contiguous
rows of one array that it need not pad. So a single long row is dealt out into four interleaved
ones, and one step of Cooley and Tukey's method joins their spectra. SciPy's transforms are no
faster, and importing them would add a third to the time of a short command.
"""

from bisect import bisect_left, bisect_right
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from brinell.arrays import Complexes, Floats

_ROWS_AT_ONCE = 4
_SHORTEST_DEALT = 4096  # below this, joining the spectra costs more than is saved
_FAST_LENGTHS: list[int] = sorted(
    odd << twos
    for odd in (3**threes * 5**fives for threes in range(22) for fives in range(15))
    for twos in range(35 - odd.bit_length())
)


def fast_length_from(least: int) -> int:
    """Return the first length from `least` that has no prime factor above 5.

    >>> fast_length_from(1001), fast_length_within(1001)
    (1024, 1000)
    """
    return _FAST_LENGTHS[bisect_left(_FAST_LENGTHS, least)]


def fast_length_within(most: int) -> int:
    """Return the last such length up to `most`, or 1."""
    return _FAST_LENGTHS[bisect_right(_FAST_LENGTHS, most, lo=1) - 1]


def rfft(waves: Floats, length: int | None = None, *, bins: int | None = None) -> Complexes:
    """Return `numpy.fft.rfft`, or only its first `bins`, which is quicker.

    >>> tone = np.cos(2 * np.pi * 3 * np.arange(8000) / 8000)
    >>> np.abs(rfft(tone, bins=5)).round().tolist()
    [0.0, 0.0, 0.0, 4000.0, 0.0]
    """
    length = length or waves.shape[-1]
    bins = min(bins or length, length // 2 + 1)
    rows, count = _rows(waves, length), _part_count(length)
    short = length // count
    half = short // 2 + 1
    if count == 1 or (bins > half and len(rows) >= _ROWS_AT_ONCE):
        # Unless it is asked to scale them, NumPy works on float32 in double precision.
        spectra: Complexes = np.fft.rfft(rows, norm="forward")[:, :bins]
        spectra *= length
        return spectra.reshape(*waves.shape[:-1], bins)
    parts = np.fft.rfft(_dealt(rows, count), norm="forward", out=_empty(rows, count, half))
    parts = parts[..., :bins]
    parts *= _twiddles(count, length, parts.shape[-1], parts.dtype)
    if bins <= half:
        return np.reshape(parts.sum(axis=1) * short, (*waves.shape[:-1], bins))
    joins = _twiddles(count, count, count, parts.dtype) * short
    # That gives the first half of each run of `short` bins. The second half mirrors another's.
    firsts, runs = joins @ parts, _empty(rows, count // 2 + 1, short)
    runs[..., :half] = firsts[:, : count // 2 + 1]
    np.conjugate(firsts[:, : -(count // 2) - 2 : -1, short - half : 0 : -1], out=runs[..., half:])
    return runs.reshape(*waves.shape[:-1], -1)[..., :bins]


def irfft(spectra: Complexes, length: int) -> Floats:
    """Return `numpy.fft.irfft`."""
    waves: Floats = np.fft.irfft(_rows(spectra, length // 2 + 1), length)
    return waves.reshape(*spectra.shape[:-1], length)


def envelope_of(spectra: Complexes, length: int | None = None) -> Floats:
    """Return the magnitude of `numpy.fft.ifft`.

    A band has no negative frequencies, so that both filters and demodulates it.
    """
    length = length or spectra.shape[-1]
    rows, count = _rows(spectra, length), _part_count(length)
    if count == 1 or len(rows) >= _ROWS_AT_ONCE:
        waves = np.fft.ifft(rows)
    else:
        parts = np.fft.ifft(_dealt(rows, count), out=_empty(rows, count, length // count))
        parts *= _twiddles(count, -length, length // count, parts.dtype)
        waves = (_twiddles(count, -count, count, parts.dtype) / count) @ parts
    envelopes: Floats = np.abs(waves)
    return envelopes.reshape(*spectra.shape[:-1], length)


def _rows(values: NDArray[Any], length: int) -> NDArray[Any]:
    """Return the rows as a matrix, each cut or padded with zeros to `length`."""
    rows = values.reshape(-1, values.shape[-1])[:, :length]
    if rows.shape[1] == length:
        return rows
    padded = np.zeros((len(rows), length), rows.dtype)
    padded[:, : rows.shape[1]] = rows
    return padded


def _part_count(length: int) -> int:
    """Return into how many rows to deal one: four, or the nearest above that divides it."""
    counts = (4, 5, 6, 9) if length >= _SHORTEST_DEALT else ()
    return next((count for count in counts if not length % count), 1)


def _dealt(rows: NDArray[Any], count: int) -> NDArray[Any]:
    return rows.reshape(len(rows), -1, count).swapaxes(1, 2)


def _empty(rows: NDArray[Any], count: int, bins: int) -> NDArray[Any]:
    return np.empty((len(rows), count, bins), np.result_type(rows, np.complex64))


@lru_cache(maxsize=32)
def _twiddles(count: int, length: int, bins: int, dtype: np.dtype[Any]) -> Complexes:
    """Return exp(−2πi × row × bin / length), from two short tables that are quick to fill."""
    step = int(bins**0.5) + 1
    angles = np.outer(np.arange(count), np.arange(step)) * (-2j * np.pi / length)
    coarse, fine = np.exp([step * angles, angles]).astype(dtype)
    return np.asarray((coarse[:, :, None] * fine[:, None]).reshape(count, -1)[:, :bins])
