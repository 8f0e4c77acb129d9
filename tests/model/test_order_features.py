"""Stored `orders` models hold these features, so no change of the physics may move them far.

The recordings are made here by formula, so that the simulator is free to change. If a new scorer
fails, do not edit the values: give the new features other names, and keep measuring the old ones.
"""

import numpy as np
import pytest
from scipy import signal

from brinell import Bearing, Recording
from brinell.model.order_features import LINES, measure_orders
from brinell.model.orders import evidence_of

RATE_HZ, SHAFT_HZ = 12_000, 25.0
BEARING = Bearing(3.585, 5.415, 2.357, 0.398)
# Half of the least change that can make a verdict unknown, and a third of the least that a change
# of load is allowed to move a level.
EVIDENCE_TOLERANCE, LEVEL_TOLERANCE_DB = 0.25, 1.0


def knocking(order, swell_order, size):
    """Impacts ring at 3 kHz in white noise, beside the shaft's first two orders."""
    rng, time_s = np.random.default_rng(0), np.arange(3 * RATE_HZ) / RATE_HZ
    turns = SHAFT_HZ * time_s
    is_struck = np.diff(np.floor(order * turns + 0.02 * np.sin(5 * time_s)), prepend=0)
    forces = is_struck * (1 + np.cos(2 * np.pi * swell_order * turns)) / 2
    ringing = signal.lfilter(*signal.iirpeak(3000, 10, fs=RATE_HZ), forces)
    shaft = 0.03 * np.sin(2 * np.pi * turns) + 0.01 * np.sin(4 * np.pi * turns)
    samples = size * ringing + shaft + rng.normal(0, 0.05, time_s.size)
    return Recording(samples, RATE_HZ, rpm=60 * SHAFT_HZ, bearing=BEARING, unit="g")


def measured(*settings):
    return measure_orders(knocking(*settings), unit="g", needs=["rpm", "bearing"])


@pytest.mark.parametrize(
    ("settings", "probabilities", "depths", "roughness"),
    [
        ((3.585, 0, 0), [0, 0, 0, 0], [0, 0, 0, 0], 0),
        ((3.585, 0, 0.6), [0.14, 0.01, 0.04, 0], [0.04, 0, 0.01, 0], 0.04),
        ((3.585, 0, 1), [0.77, 0.01, 0.03, 0], [0.34, 0, 0, 0], 0.01),
        ((3.585, 0, 20), [0.98, 0, 0.01, 0], [0.98, 0, 0, 0], 0.23),
        ((5.415, 1, 1), [0.01, 0.3, 0, 0], [0, 0.15, 0, 0], 0.02),
        ((5.415, 1, 1.5), [0, 1, 0.02, 0], [0, 0.92, 0, 0], 0.05),
        ((4.714, 0.398, 1), [0.01, 0, 0.33, 0], [0, 0, 0.17, 0], 0),
        ((4.714, 0.398, 1.5), [0.01, 0, 1, 0], [0, 0, 0.9, 0], 0),
        ((0.398, 0, 1.5), [0, 0, 0.13, 0.16], [0, 0, 0.03, 0.1], 0.22),
        ((0.398, 0, 8), [0, 0, 0.05, 0.99], [0, 0, 0.02, 0.99], 0.63),
    ],
)
def test_the_evidence_is_what_format_2_stored(settings, probabilities, depths, roughness):
    (evidence,) = evidence_of(measured(*settings)[None])
    expected = [*probabilities, *depths, roughness]
    np.testing.assert_allclose(evidence, expected, atol=EVIDENCE_TOLERANCE)


def test_the_levels_are_what_format_2_stored():
    lines_db = [-33.6, -43.4, -58.2, -64.7]
    bands_db = [-49.4, -46.8, -46.6, -45.2, -42.8, -41.2, -39.2, -37.8, -35.6, -31.6, -20.9, -29.6]
    levels_db = measured(3.585, 0, 4)[LINES.start :]
    np.testing.assert_allclose(levels_db, lines_db + bands_db, atol=LEVEL_TOLERANCE_DB)
