"""The logger as a source: samples that no vibration could have made, found and mended.

A real impact passes through a structure and an anti-alias filter, so it rings for several
samples, and its timing owes nothing to the logger's buffers. A glitch does neither.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

import numpy as np

from brinell.arrays import Bools, Floats, Ints
from brinell.recording import Recording
from brinell.signal.fourier import fast_length_from, rfft
from brinell.signal.prediction import error_filter, interpolate, prediction_errors
from brinell.signal.spectrum import TINY, hann, power_of

GlitchKind = Literal["sentinel", "spike", "step", "buffer_value", "buffer_jump"]

_FEWEST_SAMPLES = 512
# Places spread by the golden ratio, so that no period in the signal lines up with them.
_PROBES = np.sort(np.arange(512) * (5**0.5 - 1) / 2 % 1)
_OUTLIER_SIGMAS = 8
# Ringing decays through every size, so it leaves no such gap between one sample and the next.
_SENTINEL_GAP = 10
_MOST_SENTINEL_VALUES = 32
# A spike is this many times as far from the mean as every sample around it.
_SPIKE_OVER_NEIGHBOURS = 8
_NEIGHBOURS = np.r_[-24:0, 1:25]

_STEP_WINDOW_S = 0.1  # a whole cycle at the lower edge of the velocity band
_STEP_PIECES = 16  # in one window
_STEP_OVER_USUAL = 15  # times the median change of the mean: ten standard deviations of noise
_MOST_STEPS = 8
# Tapered windows on either side of one piece, so that the shaft's tones average out.
_STEP_KERNEL = np.r_[-hann(_STEP_PIECES), 0, hann(_STEP_PIECES)] / hann(_STEP_PIECES).sum()

_SEARCHED_SAMPLES = 1 << 15
_MULTIPLES = 16  # of a period, over which the autocorrelation is summed
_RECURS_SIGMAS = 4.2  # about the most that noise reaches among the periods
_NEARLY_AS_WELL = 0.7  # a part of the best period that recurs so well is the true one
_IMPACTS_IN_STEP, _LEAP_BETWEEN = (2, 3, 5), 0.4
_ORDER = 32  # of the linear prediction
_SHORTEST_BUFFER, _FEWEST_BUFFERS = 48, 8
# In the size of the prediction error, over many buffers, against that just before.
_BUFFER_OVER_USUAL = 1.5
_SLIGHT_OVER_USUAL = 3
_BUFFER_MULTIPLES = np.array([1 / 2, 1, 2, 3, 4])
_RINGING = 1.2  # in power
_ALIKE = 0.2  # as a correlation


@dataclass(frozen=True)
class Glitch:
    """A fault of the logger, which occurs `count` times, the first at `first_s`.

    `size` is the sentinel's value, or else the largest error, in the recording's unit.
    `period_samples` is the length of the buffer, for a fault that comes once in each. Many
    loggers have one that `is_slight`: its errors are little more than the signal's own surprises.
    """

    kind: GlitchKind
    count: int
    first_s: float
    size: float
    period_samples: int | None = None
    is_slight: bool = False


def without_glitches(recording: Recording) -> tuple[Recording, tuple[Glitch, ...]]:
    """Return the mended recording, which is the same object if it is clean, and its glitches.

    >>> samples = np.random.default_rng(0).normal(size=5000)
    >>> samples[1000] = -9999
    >>> mended, (glitch,) = without_glitches(Recording(samples, 1000))
    >>> glitch.kind, glitch.first_s, bool(abs(mended.samples[1000]) < 3)
    ('sentinel', 1.0, True)
    """
    if recording.samples.size < _FEWEST_SAMPLES:
        return recording, ()
    glitches = []
    for mend in (_mend_sentinels, _mend_steps, _mend_buffers, _mend_spikes):
        if mended := mend(recording):
            samples, glitch = mended
            recording = replace(recording, samples=samples)
            glitches.append(glitch)
    return recording, tuple(glitches)


def at_buffer_rate(
    rates_hz: Floats, glitches: Sequence[Glitch], sample_rate_hz: float, step_hz: float
) -> Bools:
    """Mark the rates whose lines are a buffer's. Lost samples cannot be put back, so some stay."""
    marked = np.zeros(rates_hz.size, bool)
    for period in filter(None, (one.period_samples for one in glitches if not one.is_slight)):
        off_hz = np.abs(rates_hz[:, None] - _BUFFER_MULTIPLES * sample_rate_hz / period)
        marked |= off_hz.min(axis=1) < step_hz
    return marked


def _glitch(
    kind: GlitchKind, recording: Recording, places: Ints, size: float, period: int | None = None
) -> Glitch:
    first_s = recording.start_s + int(places.min()) / recording.rate_hz
    return Glitch(kind, places.size, first_s, float(size), period)


def _median(values: Floats) -> float:
    return float(np.partition(values, values.size // 2)[values.size // 2])


def _outliers(samples: Floats, least_ratio: float = 1) -> tuple[Ints, float, float]:
    """Return the places of outliers, the median, and the distance from it at which they begin.

    None are looked for unless the largest is `least_ratio` times that distance away.
    """
    probes = samples[(_PROBES * samples.size).astype(np.intp)].astype(float)
    centre = _median(probes)
    limit = _OUTLIER_SIGMAS * 1.48 * _median(np.abs(probes - centre))
    reach = max(float(samples.max()) - centre, centre - float(samples.min()))
    if not 0 < least_ratio * limit < reach:
        return np.empty(0, np.intp), centre, limit
    return np.flatnonzero((samples < centre - limit) | (samples > centre + limit)), centre, limit


def _mend_sentinels(recording: Recording) -> tuple[Floats, Glitch] | None:
    places, centre, limit = _outliers(recording.samples, _SENTINEL_GAP)
    if not places.size:
        return None
    distances = np.abs(recording.samples[places].astype(float) - centre)
    ordered = np.r_[limit, np.sort(distances)]
    gaps = np.flatnonzero(ordered[1:] > _SENTINEL_GAP * ordered[:-1])
    if not gaps.size:
        return None
    places = places[distances > ordered[gaps[0]]]
    if np.unique(recording.samples[places]).size > _MOST_SENTINEL_VALUES:
        return None  # It still vibrates out there, so it has only stepped.
    samples = recording.samples.copy()
    samples[places] = centre
    firsts = np.flatnonzero(np.diff(places, prepend=-2) > 1)
    widths = np.diff(firsts, append=places.size)
    for width in np.unique(widths[widths <= _ORDER]).tolist():
        _fill(samples, places[firsts[widths == width]], width)
    return samples, _glitch("sentinel", recording, places, recording.samples[places[0]])


def _mend_spikes(recording: Recording) -> tuple[Floats, Glitch] | None:
    samples = recording.samples
    places, centre, _ = _outliers(samples)
    places = places[(places >= _NEIGHBOURS[-1]) & (places < samples.size - _NEIGHBOURS[-1])]
    for offsets in (np.array([1]), _NEIGHBOURS):  # The next sample rules out most impacts.
        if places.size:
            around = np.abs(samples[places + offsets[:, None]] - centre).max(axis=0)
            places = places[np.abs(samples[places] - centre) > _SPIKE_OVER_NEIGHBOURS * around]
    if not places.size:
        return None
    size = np.abs(samples[places] - centre).max()
    samples = samples.copy()
    samples[places] = centre
    _fill(samples, places)
    return samples, _glitch("spike", recording, places, size)


def _mend_steps(recording: Recording) -> tuple[Floats, Glitch] | None:
    samples = recording.samples
    steps: dict[int, float] = {}
    edges = [0, *recording.gaps, samples.size]
    for start, stop in pairwise(edges):
        for _ in range(_MOST_STEPS):
            if not (step := _find_step(samples[start:stop], recording.rate_hz)):
                break
            samples = samples if steps else samples.copy()
            place, size = start + step[0], step[1]
            samples[place:stop] -= size
            steps[place] = abs(size)
    if not steps:
        return None
    return samples, _glitch("step", recording, np.array([*steps]), max(steps.values()))


def _find_step(samples: Floats, rate_hz: float) -> tuple[int, float] | None:
    """Return the place and size of the largest sudden and lasting change of the mean."""
    piece = int(min(_STEP_WINDOW_S * rate_hz, samples.size / 12) / _STEP_PIECES)
    if piece < 2:
        return None
    pieces = samples[: samples.size // piece * piece].reshape(-1, piece)
    means = (pieces @ np.full(piece, 1 / piece, np.float32)).astype(float)
    changes = np.correlate(np.pad(means, _STEP_PIECES, mode="reflect"), _STEP_KERNEL)
    sizes = np.abs(changes - _median(changes))
    if sizes.max() <= _STEP_OVER_USUAL * _median(sizes):
        return None
    middle = int(sizes.argmax())
    first = max(middle - _STEP_PIECES, 0) * piece
    near = samples[first : (middle + _STEP_PIECES + 1) * piece].astype(float)
    before = np.arange(1, near.size)
    sums = np.cumsum(near - near.mean())[:-1]
    split = 1 + int((sums**2 / (before * (near.size - before))).argmax())
    size = near[split:].mean() - near[:split].mean()
    # A sensor that settles, or a swell, changes the mean as much but takes its time.
    sudden = near[split : split + piece].mean() - near[:split][-piece:].mean()
    # Near an end of the recording, a short swing of the vibration could pass for one.
    least = near[:split].std() / 2 * (_STEP_PIECES * piece / min(split, near.size - split)) ** 2
    if abs(size) <= least or abs(sudden - size) > abs(size) / 2:
        return None
    level_before, level_after = (
        np.average(side, weights=hann(side.size)) for side in np.split(near, [split])
    )
    return first + split, float(level_after - level_before)


def _mend_buffers(recording: Recording) -> tuple[Floats, Glitch] | None:
    """Mend what recurs after an exact count of samples, from the first buffer to the last."""
    samples = recording.samples
    taps = error_filter(samples, _ORDER)
    if not (buffer := _likeliest_buffer(samples, taps)):
        return None
    phase, period = buffer
    places = np.arange(phase, samples.size, period)
    inner = places[(places >= 2 * _ORDER) & (places < samples.size - _ORDER)]
    if inner.size < _FEWEST_BUFFERS:
        return None
    nearby = inner[:: inner.size // 160 + 1, None] + np.arange(-2 * _ORDER, _ORDER)
    around = samples[nearby].astype(float)
    errors = prediction_errors(around, taps)
    if not all(_begins_sharply(half) for half in np.array_split(errors, 2)):
        return None

    before, after = np.split(around[:, _ORDER:], 2, axis=1)
    if np.unique(np.abs(before[:, -1])).size < _FEWEST_BUFFERS / 2:
        return None  # The whole signal repeats, as a generated one does.
    stuck = int(np.argmin(np.r_[(after == after[0]).all(axis=0), False]))
    if not stuck and _rings(before, after):
        return None
    mended = samples.copy()
    mended[inner[:, None] + np.arange(max(stuck, 1))] = samples[inner[:, None] - 1]
    _fill(mended, places, max(stuck, 1))
    left = prediction_errors(mended[nearby].astype(float), taps)
    usual, worst = np.mean(left[:, :_ORDER] ** 2), np.mean(left[:, _ORDER:] ** 2, axis=0).max()
    glitch = _glitch("buffer_value", recording, places, np.abs(errors).max(), period)
    is_slight = np.mean(errors**2, axis=0).max() < _SLIGHT_OVER_USUAL**2 * usual
    glitch = replace(glitch, is_slight=bool(is_slight and not stuck))
    if stuck or worst < _BUFFER_OVER_USUAL**2 * usual:
        return mended, glitch
    # Lost samples make jumps of any size and sign, whereas an impact looks like the one before it.
    jumps = errors[:, _ORDER : _ORDER + 4]
    repeats = min(np.mean(jumps[lag:] * jumps[:-lag]) for lag in (1, 2, 3)) / np.mean(jumps**2)
    if repeats > _ALIKE:
        return None
    _fill(mended, places - _ORDER // 2, _ORDER)
    return mended, replace(glitch, kind="buffer_jump")


def _rings(before: Floats, after: Floats) -> bool:
    """Say whether power follows the event, in a low, middle or high band. None follows a glitch."""
    for _ in range(3):
        if after[:, 2:].var() > (_RINGING + 2 / len(after) ** 0.5) * before[:, :-2].var():
            return True
        before, after = np.diff(before), np.diff(after)
    return False


def _likeliest_buffer(samples: Floats, taps: Floats) -> tuple[int, int] | None:
    """Return the first place and the period at which large prediction errors best recur."""
    power = np.abs(prediction_errors(samples[: _SEARCHED_SAMPLES + _ORDER], taps))
    power /= power.mean() + TINY  # The spectrum of 32-bit counts would overflow when squared.
    # Its rises, since one glitch spoils the prediction of many samples after it.
    fours = power[:-3] + power[1:-2] + power[2:-1] + power[3:]
    rises = np.maximum(fours[4:] - 1.5 * fours[:-4], 0)
    length = fast_length_from(power.size)
    spectrum = power_of(rfft(rises - rises.mean(), length))
    # A power spectrum is real and even, so its forward transform is the autocorrelation too.
    both_sides = np.concatenate([spectrum, spectrum[(length - 1) // 2 : 0 : -1]])
    autocorrelation = rfft(both_sides, bins=power.size // 2).real / length
    periods = np.arange(_SHORTEST_BUFFER, max(power.size // 8, _SHORTEST_BUFFER + 1))
    sums = np.zeros(periods.size, np.float32)
    for multiple in range(1, _MULTIPLES + 1):
        lags = autocorrelation[multiple * _SHORTEST_BUFFER :: multiple][: periods.size]
        sums[: lags.size] += lags
    scores = sums / np.sqrt(np.minimum(autocorrelation.size / periods, _MULTIPLES))
    if scores.max() <= _RECURS_SIGMAS * np.sqrt(scores @ scores / scores.size):
        return None
    best = int(periods[scores.argmax()])
    # That may be a multiple of the period.
    parts = periods[best % periods == 0]
    recurs = np.array([autocorrelation[part : 4 * best + 1 : part].mean() for part in parts])
    period = int(parts[np.argmax(recurs >= _NEARLY_AS_WELL * recurs[-1])])
    folded = power[: power.size // period * period].reshape(-1, period).mean(axis=0)
    leaps = folded / (np.roll(folded, 1) + TINY) - 1
    onset = int(leaps.argmax())
    # Two or more impacts may also take a whole number of samples, but they leap up in between too.
    for count in _IMPACTS_IN_STEP:
        between = onset + np.arange(1, count)[:, None] * period // count + np.arange(-1, 3)
        if leaps[between % period].max(axis=1).mean() > _LEAP_BETWEEN * leaps[onset]:
            return None
    return (onset + _ORDER) % period, period


def _begins_sharply(errors: Floats) -> bool:
    """Say whether the errors of many buffers leap up at the middle column, as no impact's do."""
    usual = np.sort(np.abs(errors), axis=0)[: len(errors) * 4 // 5].mean(axis=0)
    leap = usual[_ORDER : _ORDER + 2].max() / (usual[_ORDER - 4 : _ORDER].mean() + TINY)
    # Among thousands of periods and phases, chance finds a large leap in a few buffers.
    return bool(leap > _BUFFER_OVER_USUAL + 20 / len(errors))


def _fill(samples: Floats, starts: Ints, width: int = 1) -> None:
    # Each filter is fitted to samples that are more nearly right.
    for _ in range(4):
        interpolate(samples, error_filter(samples, _ORDER), starts, width)
