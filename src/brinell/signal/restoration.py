"""Estimating missing samples from those around them."""

import numpy as np

from brinell.arrays import Floats, Ints
from brinell.signal.prediction import error_filter

_BLOCK = 2**15
_ORDER = 32  # Enough for a dozen resonances and tones.
_ROUNDS = 3


def restore(samples: Floats, missing: Ints) -> None:
    """Fill `samples` in place at the sorted indices `missing`.

    They are drawn, with a fixed seed, from what an autoregressive model of their surroundings
    allows, which keeps the spectrum as it was. A straight line across each hole adds an error at
    low frequencies that swamps the velocity; the model's likeliest values make it too low.

    >>> tone = np.sin(2.0 * np.arange(500))
    >>> spoilt = np.where(np.arange(500) == 99, np.nan, tone)
    >>> restore(spoilt, np.array([99]))
    >>> print(abs(spoilt - tone).max() < 0.01)
    True
    """
    for number in np.unique(missing // _BLOCK):
        start, stop = max(0, number * _BLOCK - _BLOCK // 8), (number + 1) * _BLOCK + _BLOCK // 8
        holes = missing[slice(*np.searchsorted(missing, (start, stop)))]
        estimates = _estimate(samples[start:stop].astype(np.float64), holes - start)
        is_own = holes // _BLOCK == number
        samples[holes[is_own]] = estimates[is_own]


def _estimate(block: Floats, holes: Ints) -> Floats:
    """Fit the model and draw the missing values in turn."""
    from scipy.linalg import solveh_banded

    mean = np.delete(block, holes).mean()
    block -= mean
    block[holes] = 0
    order = min(_ORDER, block.size // 4)
    rng = np.random.default_rng(0)
    for _ in range(_ROUNDS if order and block.any() else 0):
        whitener = error_filter(block, order, fitted=block.size)
        coupling = np.convolve(whitener, whitener[::-1])
        by_distance = np.r_[coupling[order:], 0]
        bands = np.zeros((min(order + 1, holes.size), holes.size))
        for apart, band in enumerate(bands):
            distances = holes[apart:] - holes[: holes.size - apart]
            band[: distances.size] = by_distance.take(distances, mode="clip")
        spread = np.convolve(block, whitener, "valid").std()
        chance = np.convolve(rng.normal(0, spread, block.size + order), whitener[::-1], "valid")
        block[holes] = 0
        pull = chance[holes] - np.convolve(block, coupling)[holes + order]
        block[holes] = solveh_banded(bands, pull, lower=True)
    estimates: Floats = block[holes] + mean
    return estimates
