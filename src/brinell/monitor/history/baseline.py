"""What is usual at a point, learned from its readings before any alarm."""

import math
from array import array
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from brinell.arrays import Floats
from brinell.machine.geometry import PARTS
from brinell.monitor.history.load import Load
from brinell.monitor.reading import BANDS_HZ, Reading

LEARNING_READINGS = 4
_NAMED = ("level", "kurtosis", "velocity_mm_s", *(f"{part}_depth" for part in PARTS))
BAND_MEASURES = tuple(f"band {number}" for number in range(len(BANDS_HZ)))
_MEASURES = (*_NAMED, *BAND_MEASURES)
_ROW_LENGTH = 1 + len(_MEASURES)
_KEPT = 64
# Speeds count as the same, or as clearly different, at these logarithms of their ratio.
_SAME_SPEED, _DIFFERENT_SPEED = 0.05, 0.15
# Speeds this close share their answer, which keeps a long replay quick.
_SPEED_STEP = 0.02
_NEAREST = 3
# Vibration grows with a power of the speed between 0 and this.
_STEEPEST_POWER = 3.0
# A young reading further above the typical one than this was a mishap, and not scatter.
_WIDEST_SCATTER = 3.0
_HIGH_QUANTILE = 0.9
# A speed that is further from those seen is a mistake, and must not overflow.
_FURTHEST_STEP = math.log(1000)


class Usual(NamedTuple):
    """A measure's `typical` value, and a `high` one that it reached when it was young.

    Away from the speeds seen so far, both err upward, and `low` errs downward.
    """

    typical: float
    high: float
    low: float


@dataclass
class Baseline:
    """Up to 64 readings, spread evenly over all that were offered, oldest first.

    So it covers the same share of a life whether snapshots come each second or each month. A row
    holds the speed, then the measures, in single precision and with 0 for unknown. `first_seen`
    gives for each finding how many readings came before it, and `sizes` its first few sizes.
    """

    rows: bytes = b""
    offered: int = 0
    stride: int = 1
    seen_turning: int = 0
    load: Load = field(default_factory=Load)
    first_seen: dict[str, int] = field(default_factory=dict)
    sizes: dict[str, list[float]] = field(default_factory=dict)

    @property
    def learned(self) -> bool:
        return self.offered >= LEARNING_READINGS

    def learn(self, reading: Reading, findings: dict[str, float]) -> None:
        """Take in a reading, with the size of each of its findings."""
        if self.offered % self.stride == 0:
            values = [reading.rpm, *(getattr(reading, name) for name in _NAMED), *reading.bands]
            values += [0] * (_ROW_LENGTH - len(values))
            self.rows += array("f", [value or 0 for value in values]).tobytes()
            if len(table := _table(self.rows)) > _KEPT:
                self.rows, self.stride = table[::2].tobytes(), 2 * self.stride
        for key, size in findings.items():
            self.first_seen.setdefault(key, self.offered)
            if size and len(sizes := self.sizes.setdefault(key, [])) < LEARNING_READINGS:
                sizes.append(size)
        self.offered += 1
        self.seen_turning += reading.turning

    def is_new(self, finding: str) -> bool:
        """Tell whether a finding was absent in the point's youth."""
        youth = _half(self.offered)
        return self.first_seen.get(finding, youth) >= youth

    def usual(self, rpm: float | None) -> dict[str, Usual]:
        """Return what each measure has been at about this speed. One never seen is left out."""
        return _usual(self.rows, round(math.log(rpm) / _SPEED_STEP) if rpm else None)


def _table(rows: bytes) -> Floats:
    return np.frombuffer(rows, np.float32).reshape(-1, _ROW_LENGTH)


@lru_cache(maxsize=1024)
def _usual(rows: bytes, speed_step: int | None) -> dict[str, Usual]:
    table = _table(rows).astype(float)
    speeds, values = table[:, 0], table[:, 1:]
    lows, earlier = values, values[:0]
    if speed_step is not None and speeds.any():
        rpm = math.exp(speed_step * _SPEED_STEP)
        # How far, in logarithms, this speed is above each one seen.
        steps = np.log(rpm / np.where(speeds > 0, speeds, rpm))
        steps[np.abs(steps) <= _SPEED_STEP] = 0
        if steps.any():
            # The rows nearest in speed may all be late ones, which wear has already raised.
            half, law = _half(len(table)), _speed_law(rows)
            earlier = _carried(values[:half], steps[:half], *law)[1]
            lows, values = _carried(values, steps, *law)
    usual = {}
    columns = (part.T.tolist() for part in (lows, values, earlier))
    for name, low, column, early in zip(_MEASURES, *columns, strict=True):
        if seen := [value for value in column if value]:
            # Slow wear must not drag the baseline up, but the end of run-in may bring it down.
            half = _half(len(seen))
            young = sorted(min(seen[:half], [x for x in early if x] or [math.inf], key=_median))
            typical = min(_median(young), _median(seen[-half:]))
            high = min(young[int(_HIGH_QUANTILE * (len(young) - 1))], _WIDEST_SCATTER * typical)
            usual[name] = Usual(typical, max(high, typical), _median(low))
    return usual


def _half(count: int) -> int:
    return max(LEARNING_READINGS, count // 2)


def _median(values: list[float]) -> float:
    ordered = sorted(values)
    return (ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2


def _carried(values: Floats, steps: Floats, powers: Floats, doubt: float) -> tuple[Floats, Floats]:
    """Return the least and the most that the rows nearest in speed could be, `steps` away."""
    distances = np.abs(steps)
    near = distances <= max(_SAME_SPEED, np.sort(distances)[:_NEAREST][-1])
    steps = np.clip(steps[near, None], -_FURTHEST_STEP, _FURTHEST_STEP)
    likely, margin = values[near] * np.exp(powers * steps), np.exp(doubt * np.abs(steps))
    return likely / margin, likely * margin


@lru_cache(maxsize=256)
def _speed_law(rows: bytes) -> tuple[Floats, float]:
    """Return the power of speed by which each measure grows, and by how much that may be wrong.

    Readings at clearly different speeds halve the doubt.
    """
    table = _table(rows).astype(float)
    table = table[table[:, 0] > 0]
    middle = _STEEPEST_POWER / 2
    if len(table) >= LEARNING_READINGS:
        logs = np.log(np.maximum(table[table[:, 0].argsort(kind="stable")], 1e-30))
        half = len(logs) // 2
        rise = np.median(logs[-half:], axis=0) - np.median(logs[:half], axis=0)
        if rise[0] > _DIFFERENT_SPEED:
            return np.clip(rise[1:] / rise[0], 0, _STEEPEST_POWER), middle / 2
    return np.full(len(_MEASURES), middle), middle
