"""The numbers from which a hypothesis is scored. None depends on the unit or the level.

Each hypothesis is read in four bands: where it is surest, where it is deepest, and in the signal as
recorded, without and with its tones. The scorer's weights are fitted to this exact list, so a
change here needs `python -m tools.fit_scorer`.
"""

import math
from collections.abc import Sequence
from statistics import median
from typing import get_args

import numpy as np

from brinell.arrays import Floats, Ints
from brinell.physics.hypotheses import Hypothesis, Kind
from brinell.physics.measures import FAIR_SHARE, Measures
from brinell.physics.spectra.combs import HARMONICS, Combs, Series, distances_hz
from brinell.physics.speed.shaft import Speed

KINDS: tuple[Kind, ...] = get_args(Kind)
# Each line as its multiples of the hypothesis' rate, its shaft's speed and its cage's.
_HARMONICS = [(n, 0, 0) for n in range(1, HARMONICS + 1)]
_SIDEBANDS = [(1, 1, 0), (1, 2, 0), (2, 1, 0), (1, 0, 1), (1, 0, 2), (2, 0, 1)]
_OTHERS = [
    *((n, 0, 0) for n in (1 / 2, 3 / 2, 1 / 3, 2 / 3, 4 / 5, 6, 7)),
    *((0, n, 0) for n in (1, 2, 3, 4)),
    *((0, 0, n) for n in (1, 2, 3)),
    (0, 1, -1),
]
_LINES = np.array(
    [*_HARMONICS, *_SIDEBANDS, *((n, -shaft, -cage) for n, shaft, cage in _SIDEBANDS), *_OTHERS]
)
_UPPER = slice(HARMONICS, HARMONICS + len(_SIDEBANDS))
_LOWER = slice(_UPPER.stop, _UPPER.stop + len(_SIDEBANDS))
# Stretches around the rate, in multiples of it: humps at its first two harmonics, and the clutter.
_WINDOWS = np.array(
    [(0.97, 1.03), (0.9, 1.1), (1.94, 2.06), (0.6, 0.85), (1.15, 1.7), (2.2, 3.8), (0.03, 0.5)]
).T
_SHAFT_ORDERS = np.array([1 / 3, 0.5, 1, 1.5, 2, 2.5, 3, 4, 5])
_USUAL_MISTAKES = np.log([2, 3 / 2, 4 / 3, 3])
_FAINT_DEPTH = 0.03
_SLOWEST_POINT = 6  # below this lies only the taper


def features(
    combs: Combs, measures: Measures, speeds: Sequence[Speed], known: Sequence[Sequence[Series]]
) -> Floats:
    """Return a row of numbers for each hypothesis. `known` is the machine's and mains' series."""
    bases_hz = np.array([(one.rate_hz, one.shaft_hz, one.cage_hz) for one in measures.hypotheses])
    sources = _of_sources(measures.hypotheses)
    columns = [
        _in_bands(combs, measures, bases_hz).reshape(len(bases_hz), -1),
        _in_context(combs, measures, bases_hz, known),
        sources[:, :8],
        _of_speeds(measures.hypotheses, speeds),
        sources[:, 8:],
    ]
    return np.concatenate(columns, axis=1, dtype=np.float32)


def _in_bands(combs: Combs, measures: Measures, bases_hz: Floats) -> Floats:
    """Return the depths of each hypothesis' lines and their surroundings, as (row, band, ...)."""
    spectra, count = combs.spectra, len(combs.spectra.floor)
    unwhitened = np.full(len(bases_hz), count - 2)
    bands = np.stack([measures.bands, measures.deepest, unwhitened, unwhitened + 1], axis=1)
    lines_hz = bases_hz @ _LINES.T
    places = combs.places(lines_hz)[:, None] + bands[..., None] * (combs.last + 1)
    flat = combs.ratios.reshape(2, -1)
    # A line may fall a point to either side of where it is looked for.
    ratios = np.maximum.reduce(
        [flat.take(places + step, axis=1, mode="clip") for step in (-1, 0, 1)]
    )
    ratios *= ((np.abs(lines_hz) <= combs.top_hz) & (np.abs(lines_hz) > 3 * spectra.step_hz))[
        :, None
    ]
    floors = spectra.floor.take(places)
    noise_ratio = (1 + combs.clear_ratio) / 2
    residue, whole = _compressed(np.maximum(ratios - noise_ratio, 0) * floors)

    # Lines are capped, so that a window's mean shows humps and clutter rather than one line.
    used, rows = np.unique(bands, return_inverse=True)
    used_ratios, used_floors = combs.ratios[:, used], spectra.floor[used]
    capped = np.minimum(used_ratios[0], combs.hump_ratio) * used_floors
    low, high = (combs.places(np.outer(bases_hz[:, 0], edges))[:, None] for edges in _WINDOWS)
    running = capped[:, : high.max() + 2].cumsum(axis=1, dtype=float)
    means = np.log(_window_means(running, rows[..., None], low, high) + 1e-9)
    excess = (used_ratios - noise_ratio) * used_floors
    tallest = _compressed(excess[..., _SLOWEST_POINT:].max(axis=2, initial=0))
    widths_hz = spectra.bands_hz[:, 1] - spectra.bands_hz[:, 0]
    of_band = np.stack(
        [
            np.log(np.concatenate([spectra.roughness, [1, 1]]) + 0.3),
            np.log(spectra.loudness + 1e-3) / 3,
            np.log(widths_hz / widths_hz[-1]) / 2,
        ],
        axis=1,
    )
    return np.concatenate(
        [
            whole[..., :HARMONICS],
            residue[..., :HARMONICS],
            np.log1p(ratios[0, ..., :HARMONICS] / combs.clear_ratio),
            np.minimum(whole[..., _UPPER], whole[..., _LOWER]),
            np.maximum(whole[..., _UPPER], whole[..., _LOWER]),
            np.minimum(residue[..., _UPPER], residue[..., _LOWER])[..., ::3],
            whole[..., _LOWER.stop :],
            means - np.log(floors[..., :1] + 1e-9),
            _compressed(4 * floors[..., :1]),
            tallest.T[rows],
            of_band[bands],
        ],
        axis=2,
    )


def _in_context(
    combs: Combs, measures: Measures, bases_hz: Floats, known: Sequence[Sequence[Series]]
) -> Floats:
    """Return how sure each hypothesis is, what else lies at its rate, and how its shaft shows."""
    spectra, rates_hz, shafts_hz = combs.spectra, bases_hz[:, 0], bases_hz[:, 1]
    expected_hz = np.array([one.expected_hz for one in measures.hypotheses])
    places = combs.places(np.outer(shafts_hz, _SHAFT_ORDERS))
    around = np.minimum(np.abs(places + np.array([-1, 0, 1])[:, None, None]), combs.last)
    outlines = [
        np.log1p(outline[around].max(axis=0) / 5) * (places > _SLOWEST_POINT) / 2
        for outline in spectra.outlines
    ]
    turns = np.maximum(shafts_hz, 1e-9)
    offs_hz = [
        *(
            np.abs(hz - np.maximum(np.rint(hz / turns), 1) * shafts_hz)
            for hz in (rates_hz, expected_hz)
        ),
        *(distances_hz(rates_hz, series) for series in known),
        distances_hz(expected_hz, known[0]),
        distances_hz(2 * shafts_hz, known[1]),
    ]
    excess = measures.band_totals - HARMONICS * combs.averages
    columns = [
        *(np.log1p(np.minimum(off_hz / spectra.step_hz, 8) * 2) for off_hz in offs_hz),
        np.log1p(measures.scores) / 2,
        (excess > FAIR_SHARE * excess.max(axis=1, keepdims=True)).mean(axis=1),
        np.log1p(rates_hz * spectra.block_s) / 2,
        np.log1p(shafts_hz * spectra.block_s) / 2,
        np.minimum(combs.top_hz / np.maximum(rates_hz, 1e-9), 7) / 4,
        np.log1p(np.minimum(rates_hz / turns, 40)) * (shafts_hz > 0),
    ]
    of_recording = [
        math.log(combs.averages) / 2,
        math.log(spectra.roughness.max() + 0.3),
        math.log(median(spectra.roughness.tolist()) + 0.3),
        min(spectra.clock.drift, 0.1) * 20 if spectra.clock else 0,
        min(len(known[0]), 4) / 2,
    ]
    return np.concatenate(
        [*outlines, np.stack(columns, axis=1), np.tile(of_recording, (len(rates_hz), 1))], axis=1
    )


def _of_sources(hypotheses: Sequence[Hypothesis]) -> Floats:
    """Return what kind each hypothesis is, and how closely it matches what was stated."""
    rates_hz, expected_hz, kinds, *flags = np.array(
        [
            (
                one.rate_hz,
                one.expected_hz,
                KINDS.index(one.kind),
                one.view,
                bool(one.bearing),
                bool(one.bearing and one.bearing.is_estimate),
                min(one.rank, 2),
                bool(one.mounting and one.mounting.speed_ratio != 1),
                bool(one.line and one.line.kind != "shaft"),
            )
            for one in hypotheses
        ]
    ).T
    slips = np.clip(50 * (rates_hz - expected_hz) / np.maximum(expected_hz, 1e-9), -3, 3)
    return np.column_stack(
        [*flags[:4], slips, np.abs(slips), *flags[4:], np.eye(len(KINDS))[kinds.astype(np.intp)]]
    )


def _of_speeds(hypotheses: Sequence[Hypothesis], speeds: Sequence[Speed]) -> Floats:
    """Return how each hypothesis' speed compares with the stated one, and with those that show."""
    if not speeds:
        return np.zeros((len(hypotheses), 11))
    stated = next(speed for speed in speeds if speed.source != "signal")
    shafts_hz, strengths, is_rival = np.array(
        [
            (one.first_shaft_hz, one.speed.strength, one.speed.is_rival)
            for one in hypotheses
            if one.speed
        ]
    ).T
    signed = np.log(shafts_hz / stated.hz)
    off = np.abs(signed) * (not stated.is_range)
    ones = np.ones(len(hypotheses))
    return np.column_stack(
        [
            ones,
            ones * (stated.source == "tachometer"),
            is_rival,
            ones * stated.is_range,
            np.log1p(strengths),
            ones * math.log1p(speeds[0].strength),
            ones * math.log1p(max(speed.strength * speed.is_rival for speed in speeds)),
            np.minimum(np.abs(np.log(shafts_hz / speeds[0].hz)) * 30, 2),
            np.minimum(off * 30, 3),
            signed * is_rival,
            np.minimum(np.abs(off - _USUAL_MISTAKES[:, None]).min(axis=0) * 20, 2),
        ]
    )


def _window_means(running: Floats, bands: Ints, low: Ints, high: Ints) -> Floats:
    """Return means from point `low` to `high`, given the `running` sums of each band."""
    low = np.minimum(np.maximum(low - 1, 0), running.shape[1] - 2)
    high = np.minimum(np.maximum(high, low + 1), running.shape[1] - 1)
    means: Floats = (running[bands, high] - running[bands, low]) / (high - low)
    return means


def _compressed(squared_depths: Floats) -> Floats:
    compressed: Floats = np.log1p(np.sqrt(np.maximum(squared_depths, 0)) / _FAINT_DEPTH)
    return compressed
