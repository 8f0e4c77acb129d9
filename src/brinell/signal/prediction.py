"""Linear prediction: what each sample should be, judging by those around it."""

from functools import cache

import numpy as np

from brinell.arrays import Floats, Ints
from brinell.signal.spectrum import hann

_FITTED_SAMPLES = 4096
# Noise of this relative power keeps the fit well posed on a pure tone.
_RIDGE = 1e-9


def error_filter(
    samples: Floats, order: int, *, floor: float = _RIDGE, fitted: int = _FITTED_SAMPLES
) -> Floats:
    """Return the taps that turn `samples` into their prediction errors. The first tap is 1.

    They flatten the spectrum of the first `fitted` samples down to `floor` times its mean power,
    and no further.

    >>> noise = np.random.default_rng(0).normal(size=4096)
    >>> error_filter(np.convolve(noise, 0.9 ** np.arange(99)), 1).round(1).tolist()
    [1.0, -0.9]
    """
    head = samples[:fitted].astype(float)
    head -= head.mean()
    head *= hann(head.size)
    lags = np.correlate(np.r_[head, np.zeros(order)], head)
    lags[0] = lags[0] * (1 + floor) or 1
    return np.append(1.0, -np.linalg.solve(_toeplitz(lags, order), lags[1:]))


def prediction_errors(samples: Floats, taps: Floats) -> Floats:
    """Return the errors along the last axis, for whole multiples of the order after the first.

    A product of matrices does this ten times as fast as a convolution.
    """
    order = taps.size - 1
    count = samples.shape[-1] // order
    rows = (samples[..., : count * order] - samples.mean()).reshape(-1, order)
    weights = np.append(taps, 0).astype(samples.dtype)[_delays(order)]
    past, present = weights[:order], weights[order:]
    shape = (*samples.shape[:-1], count * order)
    errors: Floats = (rows @ present).reshape(shape)[..., order:]
    errors += (rows @ past).reshape(shape)[..., :-order]
    return errors


def interpolate(samples: Floats, taps: Floats, starts: Ints, width: int) -> None:
    """Replace `width` samples from each start by those with the least prediction error.

    Unlike a straight line, these have the signal's own spectrum, so they make no click.
    """
    order = taps.size - 1
    starts = starts[(starts >= order) & (starts <= samples.size - width - order)]
    if not starts.size:
        return
    lags = np.r_[np.correlate(taps, taps, "full")[order:], np.zeros(width + order)]
    coupling = _toeplitz(lags, width + 2 * order)[order : order + width]
    around = samples[starts + np.arange(-order, width + order)[:, None]].astype(float)
    pull = coupling @ (around - around.mean())
    errors = np.linalg.solve(coupling[:, order : order + width], pull)
    samples[starts + np.arange(width)[:, None]] -= errors


@cache
def _delays(order: int) -> Ints:
    """Return which tap joins each of two rows of samples to each error, or -1 for none."""
    delays = np.arange(order) + order - np.arange(2 * order)[:, None]
    return np.where((delays >= 0) & (delays <= order), delays, -1)


def _toeplitz(lags: Floats, size: int) -> Floats:
    steps = np.arange(size)
    return np.asarray(lags[np.abs(steps - steps[:, None])])
