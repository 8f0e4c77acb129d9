"""Follow changes of speed, from a tachometer or from the vibration itself."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from brinell.arrays import Complexes, Floats, Ints
from brinell.physics.sources.mains import is_hum
from brinell.physics.spectra.blocks import Clock
from brinell.physics.spectra.envelopes import Spectra
from brinell.signal.fourier import fast_length_within, irfft, rfft
from brinell.signal.spectrum import AROUND, noise_floor, peak_offset, power_of, taper

_FRAME_TURNS, _FEWEST_TURNS = 16, 7
_SMALLEST_DRIFT = 0.003  # less than this hardly smears a line
_DRIFT_OVER_JITTER = 8  # a range of fewer standard deviations may be the measurement's own
# In power over the floor: what noise seldom passes, and a line that can be measured.
_NOISE_RATIO, _CLEAR_RIDGE = 3, 8.0
_CLEAR_SHARE = 0.7  # of the frames; longer holes cannot be bridged
_FEWEST_FRAMES, _FEWEST_FRAME_POINTS = 4, 64
_BLOCKS_AT_ONCE = 64


def tachometer_clock(turn_times_s: Floats, duration_s: float) -> tuple[Clock, float]:
    """Return the clock that the turns define, and the mean speed in Hz."""
    times_s = np.asarray(turn_times_s, np.float64)
    periods_s = np.diff(times_s)
    mean_hz = float(1 / periods_s.mean())
    # Before the first turn and after the last, the nearest speed holds.
    beyond = duration_s / periods_s[[0, -1]]
    turns = np.r_[-beyond[0], np.arange(times_s.size), periods_s.size + beyond[1]]
    times_s = np.r_[times_s[0] - duration_s, times_s, times_s[-1] + duration_s]
    return Clock(times_s, turns / mean_hz), mean_hz


def follow_drift(spectra: Spectra, shaft_hz: tuple[float, float]) -> Clock | None:
    """Return a clock from the clearest line that moves, or None if the speed seems steady.

    Any line will do, a shaft's harmonic or a fault's: they all move in proportion.
    """
    length = 2 * spectra.guides.shape[-1]
    turn_s = (shaft_hz[0] * shaft_hz[1]) ** -0.5
    # A short recording gets shorter frames, so that it still has enough of them.
    shared_s = 2 * spectra.averages * spectra.block_s / (_FEWEST_FRAMES + 1)
    frame_s = min(
        max(min(_FRAME_TURNS * turn_s, shared_s), _FEWEST_TURNS * turn_s), spectra.block_s
    )
    frame = fast_length_within(max(int(length * frame_s / spectra.block_s), 1))
    per_block = round(2 * length / frame) - 1
    if per_block * spectra.averages < _FEWEST_FRAMES or frame < _FEWEST_FRAME_POINTS:
        return None
    offsets = np.arange(per_block) * (length - frame) // max(per_block - 1, 1)
    times_s = (spectra.starts_s[:, None] + (offsets + frame / 2) / length * spectra.block_s).ravel()
    step_hz = length / (2 * frame * spectra.block_s)
    firsts = range(0, spectra.averages, _BLOCKS_AT_ONCE)
    batches = (spectra.guides[first : first + _BLOCKS_AT_ONCE] for first in firsts)
    ratios = np.concatenate([_frame_ratios(batch, offsets, frame) for batch in batches], axis=1)

    freqs_hz = np.arange(frame + 1, dtype=np.float32) * step_hz
    # A higher line measures the speed more finely. The mains' lines never move.
    worth = np.minimum(freqs_hz / shaft_hz[0], 4) ** 2 * (freqs_hz >= 0.8 * shaft_hz[0])
    worth[-2:] = 0
    # An envelope swells twice in each of their cycles.
    hums = np.array([is_hum(freqs_hz / times, 12 * step_hz / times) for times in (1, 2)])
    worth = np.where(hums, 1e-3 * worth, worth)[:, None]
    row, path = _best_ridge(np.log1p(np.maximum(ratios - _NOISE_RATIO, 0) * worth))
    around = ratios[row, np.arange(path.size), np.clip(path + AROUND, 0, frame)]
    clear = (around[1] > _CLEAR_RIDGE) & (path > 2)
    if clear.mean() < _CLEAR_SHARE:
        return None
    line = (path + peak_offset(*np.log(around + 1e-6)))[clear]
    speeds = np.interp(times_s, times_s[clear], line / line.mean())
    smooth = np.convolve(_mirrored(speeds), np.array([1, 2, 3, 2, 1]) / 9, "valid")
    if np.ptp(smooth) < max(_SMALLEST_DRIFT, _DRIFT_OVER_JITTER * (speeds - smooth).std()):
        return None
    times_s, smooth = _mirrored(times_s), np.maximum(_mirrored(smooth), 0.01)
    steady_s = np.r_[0, np.cumsum(np.diff(times_s) * (smooth[1:] + smooth[:-1]) / 2)]
    return Clock(times_s, steady_s)


def sharpness(spectra: Spectra) -> float:
    """Return a figure that grows as the lines get narrower and taller."""
    return float((np.log(np.maximum(np.stack(spectra.outlines) / 4, 1)) ** 3).max(axis=1).sum())


def _mirrored(values: Floats) -> Floats:
    """Add two values at each end, mirrored through the end points so that a ramp goes on unbent."""
    before, after = 2 * values[0] - values[2:0:-1], 2 * values[-1] - values[-2:-4:-1]
    return np.concatenate([before, values, after])


def _frame_ratios(guides: Complexes, offsets: Ints, frame: int) -> Floats:
    """Return short spectra over their floor, as (guide, frame, frequency)."""
    waves = irfft(guides.swapaxes(0, 1), 2 * guides.shape[-1])
    frames = waves.take(offsets[:, None] + np.arange(frame), axis=-1) * taper(frame, 0.5)
    power = power_of(rfft(frames, 2 * frame)).reshape(2, -1, frame + 1)
    return power / noise_floor(power, 64)


def _best_ridge(gains: Floats) -> tuple[int, Ints]:
    """Return the guide, and its bin in each frame, that gather most in steps of two bins."""
    totals = np.zeros((gains.shape[1], len(gains), gains.shape[-1] + 4), gains.dtype)
    inner = totals[..., 2:-2]
    inner[:] = gains.swapaxes(0, 1)
    for total, reach in zip(
        inner[1:], sliding_window_view(totals, gains.shape[-1], axis=-1), strict=False
    ):
        total += np.maximum.reduce(reach, axis=1)
    row, place = divmod(int(inner[-1].argmax()), gains.shape[-1])
    path = [place]
    for total in totals[-2::-1, row]:
        step = int(total[path[-1] : path[-1] + 5].argmax()) - 2
        path.append(min(max(path[-1] + step, 0), gains.shape[-1] - 1))
    return row, np.array(path[::-1])
