"""Whether the level holds through a recording. An average hides a surge, most of all at an end."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from brinell.arrays import Floats
from brinell.physics.condition.levels import as_velocity, gives_velocity
from brinell.physics.condition.severity import band_hz, slowest_hz, zone_c_mm_s
from brinell.recording import Recording
from brinell.signal.velocity import frame_spectra
from brinell.signal.windows import cut_windows

# A frame holds this many cycles of the band's lowest frequency, and turns of the slowest shaft.
_FRAME_CYCLES, _FRAME_TURNS = 4, 2
_FEWEST_STEPS = 4  # of half a frame
_SHORTEST_STEP = 32  # in samples; the RMS of fewer varies too much by chance
_SAMPLES_AT_ONCE = 1 << 20
# Over the lower quartile. A resonance that turbulence drives reaches 4 by chance, though seldom far
# into zone C. A machine that starts, stops or loses its sensor changes its level by far more.
_VELOCITY_OVER_USUAL, _LEVEL_OVER_USUAL = 5.0, 4.0
_FOOT_SHARE = 0.25  # of the band's power, which a slope puts into its first bin


@dataclass(frozen=True)
class Surge:
    """At `at_s`, the vibration is `ratio` times its usual size.

    It has a `velocity_mm_s` if that reaches zone C. Otherwise `ratio` is of the high frequencies.
    """

    at_s: float
    ratio: float
    velocity_mm_s: float | None = None


def find_surge(recording: Recording) -> Surge | None:
    """Return the loudest moment, if it is far louder than most of the recording.

    >>> noise = np.random.default_rng(0).normal(size=40_000)
    >>> noise[30_000:] *= 10
    >>> surge = find_surge(Recording(noise, 10_000))
    >>> surge.at_s > 3, round(surge.ratio)
    (True, 10)
    """
    frame_s = max(
        _FRAME_CYCLES / band_hz(recording)[0], _FRAME_TURNS / (slowest_hz(recording) or np.inf)
    )
    step = round(frame_s * recording.rate_hz / 2)
    if step < _SHORTEST_STEP or recording.samples.size < _FEWEST_STEPS * step:
        return None
    parts = list(_parts(recording, step))
    if gives_velocity(recording.unit):
        velocities = [_velocities_mm_s(recording, samples, first, step) for first, samples in parts]
        at_s, velocity_mm_s, ratio = _loudest(velocities)
        over_limit = velocity_mm_s / zone_c_mm_s(recording)
        if over_limit >= 1 and ratio >= _VELOCITY_OVER_USUAL / (2 if over_limit >= 2 else 1):
            return Surge(recording.start_s + at_s, ratio, velocity_mm_s)
    at_s, _, ratio = _loudest(
        [_levels(recording, samples, first, step) for first, samples in parts]
    )
    return Surge(recording.start_s + at_s, ratio) if ratio >= _LEVEL_OVER_USUAL else None


def _parts(recording: Recording, step: int) -> Iterator[tuple[int, Floats]]:
    """Yield where each unbroken part of at least one frame begins, and its samples."""
    most = max(_SAMPLES_AT_ONCE // step, 2) * step
    for first, stretch in zip((0, *recording.gaps), recording.stretches(), strict=True):
        for start in range(0, stretch.size - 2 * step + 1, most - step):
            yield first + start, stretch[start : start + most]


def _velocities_mm_s(recording: Recording, samples: Floats, first: int, step: int) -> Floats:
    """Return the times and the velocities of frames."""
    low_hz, high_hz = band_hz(recording)
    times_s, spectra = frame_spectra(samples, recording.rate_hz, 2 * step, top_hz=high_hz)
    velocities_mm_s = np.zeros(times_s.size)
    first_bin = round(low_hz / spectra.step_hz)
    if (velocity := as_velocity(spectra, recording.unit)) and first_bin < velocity.freqs_hz.size:
        inside, total = velocity.power[:, first_bin:], velocity.power.sum(axis=0)
        # What falls away from below the band is a sensor's drift, or a tone that leaks in.
        is_slope = total[max(first_bin - 2, 0)] > total[first_bin] > _FOOT_SHARE * inside.sum()
        velocities_mm_s = np.sqrt(inside.sum(axis=1)) * (not is_slope)
    return np.array([first / recording.rate_hz + times_s, velocities_mm_s])


def _levels(recording: Recording, samples: Floats, first: int, step: int) -> Floats:
    """Return the times and the sizes of steps. Differences leave out an offset and its drift."""
    changes = cut_windows(samples[1:] - samples[:-1], step)
    times_s = (first + (np.arange(len(changes)) + 0.5) * step) / recording.rate_hz
    return np.array([times_s, np.sqrt(np.einsum("ij,ij->i", changes, changes))])


def _loudest(parts: list[Floats]) -> tuple[float, float, float]:
    """Return the time and the size of the largest value, and its ratio to the lower quartile."""
    times_s, sizes = np.concatenate([np.zeros((2, 0)), *parts], axis=1)
    if not sizes.size or not (usual := np.sort(sizes)[sizes.size // 4]):
        return 0.0, 0.0, 0.0
    return float(times_s[sizes.argmax()]), float(sizes.max()), float(sizes.max() / usual)
