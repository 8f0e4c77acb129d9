"""The sample rate, the gaps and the lost samples that a column of time stamps shows."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from brinell.arrays import Floats, Ints
from brinell.errors import BrinellError
from brinell.io.parse.rates import Rate
from brinell.io.table import LONGEST_HOLE, Values

_CHUNK = 2**16
_NEAR = 64  # Stamps on either side of a jump that show whether the time lost stays lost.
_SHORTEST_STRETCH = 32  # With gaps more often than this, the samples are not evenly spaced.
_OFF_GRID = 0.35  # The share of a step by which jitter and rounding may move a stamp.
_LEAP = 1.4  # Steps. A longer one is not jitter, unless the clock is rounded: then one step more.
_ON_GRID_SHARE = 0.97  # Of the steps. The rest are gaps.
_SAME_POWER = 0.003  # A step this near a power of 10 or 2, in its logarithm, is a clock's tick.
_REGULAR = 0.45  # Random losses lie at intervals whose spread is about their mean; these do not.
_MOST_LOST_SHARE = 0.45  # Of the steps. If more of them skip, that is rounding.
_LONGEST_PACKET = 1024
DAY_S = 86_400


@dataclass(frozen=True, eq=False)
class Clock:
    """The samples for each unit of time, and the first row after each gap.

    `lost` holds, for each lost sample, the row that follows it. `tick` is set if the stamps were
    taken as rounded to it, though they also fit samples a tick apart, of which every n-th is lost.
    """

    rate: Rate
    gaps: tuple[int, ...]
    lost: Ints
    tick: float | None


def read_clock(stamps: Values, *, wraps: float | None = None, is_exact: bool = False) -> Clock:
    """Read stamps that start again after `wraps`, and that may be rounded unless `is_exact`.

    The rate is the least-squares slope within unbroken stretches, with lost samples put back, so
    that rounding and jitter average out.
    """
    gaps: list[int] = []
    lost, tick, sums = [np.empty(0, np.intp)], None, np.zeros(4)
    for start in range(0, len(stamps), _CHUNK):
        first = max(0, start - _CHUNK // 4)  # An overlap lets a jump at the seam be judged too.
        times = _fill_holes(np.asarray(stamps[first : start + _CHUNK + _NEAR], np.float64))
        if wraps and np.ptp(times) > wraps / 2:
            times = np.unwrap(times, period=wraps)
        steps, places = np.diff(times), np.arange(len(times))
        is_even = not steps.size or steps.max() <= 0 or steps.max() < _LEAP * steps.min()
        if not is_even and (grid := _find_grid(steps)):
            step, skipped = grid
            if not is_exact and _is_rounding(step, skipped):
                tick = step
            else:
                rows = np.repeat(places[1:] + first, skipped)
                lost.append(rows[(start <= rows) & (rows < start + _CHUNK)])
                places[1:] += np.cumsum(skipped)
                times = np.interp(np.arange(places[-1] + 1), places, times)
        jumps = places[:0] if is_even else _find_jumps(times, is_rounded=bool(tick))
        gaps += [int(at) for at in places.searchsorted(jumps) + first if 0 <= at - start < _CHUNK]
        if len(gaps) > max(2, len(stamps) / _SHORTEST_STRETCH):
            raise BrinellError(
                "its samples are not evenly spaced in time, so they hold no spectrum. "
                "Export the raw waveform, at a fixed sample rate."
            )
        for begin, end in pairwise((0, *jumps, len(times))):
            sums += _fit_sums(times[begin:end])
    spread, product, square, fits = sums
    if not (product > 0 and math.isfinite(square)):
        raise BrinellError(
            "its time column stands still or runs backwards. Sort the rows by rising time, or "
            "state the sample rate and force it.",
            needs=("force_rate",),
        )
    step = product / spread
    # Rounding errors are not independent, so the bound is the scatter over a stretch's length.
    length = (12 * spread / fits) ** (1 / 3)
    scatter = math.sqrt(max(square - step * product, 0) / (length * fits))
    rate = Rate(float(1 / step), float(3 * scatter / (step * length)))
    return Clock(rate, tuple(gaps), np.concatenate(lost), tick)


def _find_grid(steps: Floats) -> tuple[float, Ints] | None:
    """Return the step of which all are whole multiples, and the samples that each one skips."""
    shortest = np.quantile(steps, 0.2, method="lower")
    if not shortest > 0 or not (is_single := np.abs(steps / shortest - 1) < _OFF_GRID).any():
        return None
    multiples = np.rint(steps / (step := steps[is_single].mean()))
    is_near = (multiples >= 1) & (multiples <= LONGEST_HOLE + 1)
    misfits = np.where(is_near, steps / step - multiples, 0)
    is_on_grid = is_near & (np.abs(misfits) < _OFF_GRID)
    skipped = np.where(is_on_grid, multiples - 1, 0).astype(np.intp)
    # Late stamps are followed by early ones, and a grid of the wrong step drifts from the stamps.
    is_late = np.count_nonzero(multiples == 0) > np.count_nonzero(skipped) / 4
    drift = np.abs(np.add.reduceat(misfits * is_on_grid, np.arange(0, len(steps), 256))).max()
    is_grid = is_on_grid.mean() > _ON_GRID_SHARE and drift < 2 and not is_late
    return (float(step), skipped) if is_grid and skipped.any() else None


def _is_rounding(step: float, skipped: Ints) -> bool:
    """Tell a clock that ticks in its last digit or bit, and so skips at regular intervals."""
    powers = np.array([math.log10(step), math.log2(step), math.log10(step * DAY_S)])
    if np.abs(powers - powers.round()).min() > _SAME_POWER:
        return False
    intervals, share = np.diff(np.flatnonzero(skipped == 1)), np.mean(skipped == 1)
    is_regular = len(intervals) > 3 and intervals.std() < _REGULAR * intervals.mean()
    return bool(is_regular or (len(intervals) > 3 and share > _MOST_LOST_SHARE))


def _fill_holes(stamps: Floats) -> Floats:
    """Return the time since the first stamp, also in rows that have none."""
    if np.isfinite(stamps).all():
        return stamps - stamps[:1]
    known = np.flatnonzero(np.isfinite(stamps))
    if len(known) == 0:
        return np.zeros(len(stamps))
    rows = np.arange(known[-1] + 1)
    filled: Floats = np.interp(rows, known, stamps[known] - stamps[known[0]])
    return filled


def _find_jumps(times: Floats, *, is_rounded: bool) -> Ints:
    """Return where the clock leaps beyond its rounding and jitter, and does not come back."""
    steps = np.diff(times)
    # A coarse clock ticks once in many samples, and one written with few digits grows coarser.
    ticks = np.flatnonzero(steps > 0)
    usual = np.quantile(steps[ticks], 0.9, method="lower")
    # One that ticks about once a sample goes on by two ticks now and then, and loses nothing.
    is_rounded |= 0.5 < float(np.count_nonzero(steps) / len(steps)) < 1
    leaps = np.flatnonzero(np.abs(steps) > (_LEAP + is_rounded) * usual)
    if not leaps.size:
        return leaps
    ticks_after = _around(steps[ticks], np.searchsorted(ticks, leaps), np.arange(-1, 6))
    leaps = leaps[np.abs(steps[leaps]) > _LEAP * np.median(ticks_after, axis=1)]
    if _comes_in_packets(steps, leaps):
        leaps = leaps[np.abs(steps[leaps]) > 3 * np.median(steps[leaps])]
    # The first estimate of the step suits a coarse clock, the second one with late stamps.
    reach = min(32, len(steps))
    estimates = np.delete(steps, leaps).mean(), np.median(times[reach:] - times[:-reach]) / reach
    for step in estimates:
        lag = times - step * np.arange(len(times))
        # A stamp can be late but not early, so the low lags on each side are the truest.
        before, after = (
            np.quantile(_around(lag, leaps + 1, offsets), 0.15, axis=1)
            for offsets in (np.arange(-_NEAR, 0), np.arange(_NEAR))
        )
        leaps = leaps[np.abs(after - before) > _LEAP / 2 * max(step, usual)]
    return leaps + 1


def _around(values: Floats, places: Ints, offsets: Ints) -> Floats:
    return values.take(places[:, None] + offsets, mode="clip")


def _comes_in_packets(steps: Floats, leaps: Ints) -> bool:
    """Tell stamps taken on arrival, ragged within each burst, from evenly sampled blocks."""
    if len(leaps) < 8 or np.median(np.diff(leaps)) > _LONGEST_PACKET:
        return False
    within = np.delete(steps, leaps)
    # Rounding leaves two sizes of step; a busy computer leaves many.
    is_ragged = within.std() > 0.2 * abs(within.mean())
    is_ragged = is_ragged and len(np.unique(np.round(8 * within / np.ptp(within)))) > 2
    return bool(is_ragged and steps[leaps].sum() > 2 * within.sum())


def _fit_sums(times: Floats) -> Floats:
    """Return the sums of a straight-line fit of `times` against their index."""
    index = np.arange(len(times), dtype=np.float64)
    ticks = np.flatnonzero(times[1:] != times[:-1]) + 1
    if 2 <= len(ticks) < len(times) / 8:  # A coarse clock is right only where it ticks.
        times = np.interp(index[ticks[0] : ticks[-1] + 1], ticks, times[ticks])
    index = index[: len(times)] - (len(times) - 1) / 2
    centred = times - times.mean()
    pairs = (index, index), (index, centred), (centred, centred)
    return np.array([*(np.einsum("i,i", *pair) for pair in pairs), 1])
