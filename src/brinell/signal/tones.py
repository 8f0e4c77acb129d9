"""The tones of a power spectrum, parted from the noise floor under them."""

from dataclasses import dataclass

import numpy as np

from brinell.arrays import Bools, Floats
from brinell.signal.spectrum import noise_floor

# In power. The noise of a single spectrum does this about once in a hundred thousand bins.
_OVER_FLOOR = 16
_FLOOR_BINS = 64


@dataclass(frozen=True, eq=False)
class Tones:
    """Tones in rising order of frequency.

    `power` is all that each holds above the floor, `tallest` that of its highest bin, and
    `prominence` the ratio of that bin to the floor. `floor` has a value for every bin.
    """

    freqs_hz: Floats
    power: Floats
    tallest: Floats
    prominence: Floats
    floor: Floats

    def only(self, is_kept: Bools) -> "Tones":
        *each, floor = vars(self).values()
        freqs_hz, power, tallest, prominence = (values[is_kept] for values in each)
        return Tones(freqs_hz, power, tallest, prominence, floor)


def find_tones(freqs_hz: Floats, power: Floats) -> Tones:
    """Return each hill of `power`, from valley to valley, that stands out of the floor.

    >>> power = np.ones(200)
    >>> power[49:52] = 26, 101, 26
    >>> tones = find_tones(np.arange(200.0), power)
    >>> tones.freqs_hz.round(1).tolist(), tones.power.round(-1).tolist()
    ([50.0], [150.0])
    """
    if power.size < 8:
        return Tones(power[:0], power[:0], power[:0], power[:0], power)
    floor = noise_floor(power, _FLOOR_BINS)
    excess = np.maximum(power - floor, 0)
    rises = power[1:] > power[:-1]
    starts = np.r_[0, 1 + np.flatnonzero(rises[1:] & ~rises[:-1])]
    prominence = np.maximum.reduceat(power / floor, starts)
    found = prominence > _OVER_FLOOR
    sums = np.add.reduceat(excess, starts)[found]
    moments = np.add.reduceat(excess * freqs_hz, starts)[found]
    tallest = np.maximum.reduceat(power, starts)[found]
    return Tones(moments / sums, sums, tallest, prominence[found], floor)
