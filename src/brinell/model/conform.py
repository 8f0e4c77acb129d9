"""Bringing a recording to a model's rate and unit, without a logger's glitches."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import accumulate

import numpy as np

from brinell.arrays import Floats
from brinell.errors import BrinellError
from brinell.physics.sources.logger import without_glitches
from brinell.recording import Recording
from brinell.signal.resample import resample
from brinell.units import find_unit, plain

# Rates taken from rounded time columns differ by this much without meaning anything.
_RATE_TOLERANCE = 1e-3


def conform(recording: Recording, *, rate_hz: float, unit: str | None, window: int) -> list[Floats]:
    """Return each unbroken stretch that holds a window, at `rate_hz` and in `unit`."""
    if not is_fast_enough(recording, rate_hz):
        raise BrinellError(
            f"{recording.name}: its sample rate of {plain(recording.rate_hz)} Hz is too low for "
            f"a model that listens up to {plain(rate_hz / 2)} Hz. Record at {plain(rate_hz)} Hz "
            "or more, or train with recordings at this rate."
        )
    if recording.samples.min() == recording.samples.max():
        raise BrinellError(
            f"{recording.name}: the signal is flat, every sample being "
            f"{plain(float(recording.samples[0]))}. Check the sensor, its cable and the channel."
        )
    factor = unit_factor(recording, unit)
    # One marker such as -9999 would outweigh everything else that a model learns from a class.
    # A slight glitch changes no feature, and may be a real impact.
    mended, glitches = without_glitches(recording)
    stretches = (recording if all(each.is_slight for each in glitches) else mended).stretches()
    if recording.rate_hz > rate_hz * (1 + _RATE_TOLERANCE):
        stretches = [resample(stretch, recording.rate_hz, rate_hz) for stretch in stretches]
    usable = [part if factor == 1 else part * factor for part in stretches if part.size >= window]
    if not usable:
        longest_s = max(stretch.size for stretch in stretches) / rate_hz
        raise BrinellError(
            f"{recording.name}: {plain(longest_s)} s of unbroken signal is shorter than one "
            f"window of {plain(window / rate_hz)} s ({window} samples at {plain(rate_hz)} Hz). "
            "Record for longer, or train with a shorter window."
        )
    return usable


def is_fast_enough(recording: Recording, rate_hz: float) -> bool:
    return recording.rate_hz >= rate_hz * (1 - _RATE_TOLERANCE)


def conformed(recording: Recording, *, rate_hz: float, unit: str | None, window: int) -> Recording:
    """Return what `conform` keeps of a recording, as a recording."""
    stretches = conform(recording, rate_hz=rate_hz, unit=unit, window=window)
    return replace(
        recording,
        samples=np.concatenate(stretches) if len(stretches) > 1 else stretches[0],
        rate_hz=rate_hz,
        unit=unit,
        gaps=tuple(accumulate(stretch.size for stretch in stretches[:-1])),
    )


def lowest_rate_hz(recordings: Iterable[Recording]) -> float:
    return float(min(recording.rate_hz for recording in recordings))


def first_unit(recordings: Iterable[Recording]) -> str | None:
    """Return the first known unit, to which the others are converted."""
    return next((known.name for each in recordings if (known := find_unit(each.unit))), None)


def unit_factor(recording: Recording, unit: str | None) -> float:
    given, wanted = find_unit(recording.unit), find_unit(unit)
    if not given or not wanted or given == wanted:
        return 1
    if given.quantity == wanted.quantity:
        return given.in_si / wanted.in_si
    raise BrinellError(
        f"{recording.name}: it is in {given.name}, a unit of {given.quantity}, but the model takes "
        f"{wanted.quantity} in {wanted.name}. Use the same kind of sensor, or give the sensor's "
        "sensitivity for volts or counts.",
        needs=("sensitivity",),
    )
