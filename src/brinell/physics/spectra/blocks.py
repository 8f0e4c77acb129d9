"""Cut a recording into equal blocks, and keep the time of a machine whose speed changes."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from brinell.arrays import Floats
from brinell.recording import Recording
from brinell.signal.fourier import fast_length_within
from brinell.signal.spectrum import values_at

BLOCK_TURNS = 64  # resolves an order of 3.05 from 3; longer blocks only resolve the slip
_SHORTEST, _LONGEST = 2**10, 2**22


def plan_blocks(recording: Recording, block_s: float) -> tuple[int, list[int]]:
    """Return a fast length of about `block_s`, and where blocks start so that none spans a gap.

    Blocks are shorter where most of the samples lie in shorter stretches.
    """
    edges = np.array([0, *recording.gaps, recording.samples.size])
    sizes = edges[1:] - edges[:-1]
    ordered = np.sort(sizes)
    typical = int(ordered[np.searchsorted(ordered.cumsum(), edges[-1] / 2)])
    wanted = max(block_s * recording.rate_hz, _SHORTEST)
    count = max(round(typical / wanted), math.ceil(typical / _LONGEST))
    length = fast_length_within(typical // count)
    return length, [
        first + block * (size // (size // length))
        for first, size in zip(edges.tolist(), sizes.tolist(), strict=False)
        for block in range(size // length)
    ]


@dataclass(frozen=True, eq=False)
class Clock:
    """Maps the recording's time to that of a machine which turns steadily at its mean speed."""

    times_s: Floats
    steady_s: Floats

    @cached_property
    def drift(self) -> float:
        """The range of the speed, as a fraction of its mean."""
        low, high = np.percentile(np.diff(self.steady_s) / np.diff(self.times_s), [1, 99])
        return float(high - low)

    @property
    def smears_mains(self) -> bool:
        return self.drift > 0.01

    def steady_at(self, times_s: Floats) -> Floats:
        return np.interp(times_s, self.times_s, self.steady_s)

    def resample(self, waves: Floats, start_s: float, step_s: float) -> Floats:
        """Return smooth `waves`, which begin at `start_s`, at even steps of the shaft's angle.

        A fast stretch comes out longer than it went in, but no more than twice as long.
        """
        length = waves.shape[-1]
        first_s, last_s = self.steady_at(np.array([start_s, start_s + length * step_s]))
        steps = np.arange(min(round((last_s - first_s) / step_s), 2 * length) or 1)
        places = (
            np.interp(first_s + steps * step_s, self.steady_s, self.times_s) - start_s
        ) / step_s
        return values_at(waves, places)
