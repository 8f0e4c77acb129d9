"""Changing the sample rate without leaving a mark on the spectrum."""

from fractions import Fraction

import numpy as np

from brinell.arrays import Floats
from brinell.signal.fourier import fast_length_from, irfft, rfft

_BLOCK_SAMPLES = 1 << 20
_MARGIN_SAMPLES = 1 << 13


def resample(samples: Floats, from_hz: float, to_hz: float) -> Floats:
    """Return one channel of `samples` at `to_hz`, flat right up to the new Nyquist frequency.

    A polyphase resampler fades the top tenth of the band, and a model then learns which
    recordings were resampled. Cutting the Fourier transform leaves no such transition band.

    >>> tone = np.sin(2 * np.pi * 5900 * np.arange(48_000) / 48_000)
    >>> slower = resample(tone, 48_000, 12_000)
    >>> print(slower.size, f"{slower.std() * 2**0.5:.2f}")
    12000 1.00
    """
    ratio = Fraction(to_hz / from_hz).limit_denominator(5000)
    if ratio == 1:
        return samples
    # Lengths are counted in periods, after which the two sample grids meet again.
    up, down = ratio.numerator, ratio.denominator
    margin = -(-_MARGIN_SAMPLES // min(up, down))
    block = max(_BLOCK_SAMPLES // down, 4 * margin)
    result = np.empty(samples.size * up // down, dtype=np.float32)
    for first in range(0, -(-result.size // up), block):
        target = result[first * up : (first + block) * up]
        periods = fast_length_from(-(-target.size // up) + 2 * margin)
        start = (first - margin) * down
        stop = start + periods * down
        beyond = (max(-start, 0), max(stop - samples.size, 0))
        piece = np.pad(samples[max(start, 0) : stop], beyond, mode="reflect")
        changed = irfft(rfft(piece, bins=periods * up // 2 + 1), periods * up)
        target[:] = changed[margin * up :][: target.size] * (up / down)
    return result
