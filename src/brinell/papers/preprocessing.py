"""What a method is fed, as a chain of named steps. The papers leave most of this open."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from scipy import fft

from brinell.arrays import Floats

Steps = tuple[str, ...]
Step = Callable[[Floats], Floats]

_TINY = np.float32(1e-20)
_MODES = 6


def _centre(x: Floats) -> Floats:
    return np.asarray(x - x.mean(axis=1, keepdims=True))


def _squared_envelope(x: Floats) -> Floats:
    analytic = fft.ifft(2 * fft.rfft(_centre(x)), x.shape[1])
    return np.asarray(analytic.real**2 + analytic.imag**2)


@lru_cache(maxsize=1 << 14)
def _mode_energies(window: bytes) -> Floats:
    """Return the first intrinsic modes' shares of the energy, and the entropy of those shares."""
    from PyEMD import EMD

    samples = np.frombuffer(window, np.float32).astype(np.float64)
    # Sifting stops at absolute thresholds, so the unit is taken out first.
    modes = EMD(FIXE=10).emd((samples - samples.mean()) / (samples.std() or 1), max_imf=_MODES)
    energies = np.zeros(_MODES)
    energies[: len(modes[:_MODES])] = np.square(modes[:_MODES]).sum(axis=1)
    shares = energies / (energies.sum() or 1)
    return np.append(shares, -shares @ np.log(shares + _TINY))


# Each of these sees one window at a time.
_STEPS: dict[str, Step] = {
    "centre": _centre,
    "standardize": lambda x: _centre(x) / (x.std(axis=1, keepdims=True) + _TINY),
    "min-max": lambda x: (
        (x - x.min(axis=1, keepdims=True)) / (np.ptp(x, axis=1, keepdims=True) + _TINY)
    ),
    "first half": lambda x: x[:, : x.shape[1] // 2],
    "squared envelope": _squared_envelope,
    "FFT": lambda x: np.abs(fft.rfft(x)[:, : x.shape[1] // 2]),
    "FFT with Nyquist": lambda x: np.abs(fft.rfft(x)),
    "two-sided FFT": lambda x: np.abs(fft.fft(x)),
    "÷ length": lambda x: x / x.shape[1],
    "root": np.sqrt,
    "log": lambda x: np.log(x + 1e-6 * x.max(axis=1, keepdims=True) + _TINY),
    "EMD": lambda x: np.array([_mode_energies(row.tobytes()) for row in x], dtype=np.float32),
}

# Each of these finds an offset and a scale in the training set, and keeps them for the test.
_LEARNED: dict[str, Callable[[Floats], tuple[Floats | float, Floats | float]]] = {
    "÷ training RMS": lambda x: (0, np.sqrt(np.einsum("ij,ij->i", x, x) / x.shape[1]).mean()),
    "÷ training maximum": lambda x: (0, x.max()),
    "standardize bins": lambda x: (x.mean(axis=0), x.std(axis=0)),
    "min-max bins": lambda x: (x.min(axis=0), np.ptp(x, axis=0)),
}


class Preprocessor:
    """Applies steps to `(n, window)` windows. It learns from its first call: the training set.

    >>> tone = np.cos(2 * np.pi * 3 * np.arange(16, dtype=np.float32) / 16)[None]
    >>> Preprocessor(("FFT", "÷ length"))(4 * tone).round(3).tolist()
    [[0.0, 0.0, 0.0, 4.0, 0.0, 0.0, 0.0, 0.0]]
    """

    def __init__(self, steps: Steps) -> None:
        self._steps = steps
        self._learned: dict[str, tuple[Floats | float, Floats | float]] = {}

    def __call__(self, windows: Floats) -> Floats:
        for name in self._steps:
            if name in _STEPS:
                windows = _STEPS[name](windows)
                continue
            if name not in self._learned:
                self._learned[name] = _LEARNED[name](windows)
            offset, scale = self._learned[name]
            windows = (windows - offset) / (scale + _TINY)
        return windows
