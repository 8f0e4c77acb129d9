"""What every format returns: columns, before any is taken for time, speed or vibration."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from brinell.arrays import Floats
from brinell.recording import Note

BLOCK = 2**20
HEAD = 2**16  # So many values decide a column's role: seconds, in which any clock ticks.
PROBE = 2**12  # So many show whether it swings, and about which level.
LONGEST_HOLE = 16  # More missing samples in a row than this cannot be told from their neighbours.
_MOST_RESTARTS = 1 / 50  # The share of its steps in which a clock or a counter may go back.
_LEAST_DIRECTNESS = 0.7  # How far a jittering clock gets, over how far it travels.
_FEWEST_STEPS = 32  # In fewer, a slow wave is just as direct.
Role = Literal[
    "vibration", "time", "index", "frequency", "spectrum", "tachometer", "speed", "sound",
    "steady", "level", "offset", "short", "wrapped", "other",
]  # fmt: skip


@dataclass(frozen=True)
class Lazy:
    """Values that are fetched a slice at a time, so that a long file is never in memory twice."""

    length: int
    fetch: Callable[[int, int], NDArray[Any]]

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, where: slice) -> NDArray[Any]:
        start, stop, _ = where.indices(self.length)
        return self.fetch(start, max(start, stop))


Values = NDArray[Any] | Lazy


@dataclass(frozen=True, eq=False)
class Column:
    """A column, channel or variable, with the `header` and the unit that the file gives it.

    `group` names the sheet or matrix whose rows it shares. `settings` are the file's for it,
    nearest first. `known_role` is set where the format itself says what it holds. `breaks` holds
    the index of the first value after each break that the format marks. `wraps` is the period of
    a counter or of a clock without a date. `counts` is the size of full scale in a sound file. A
    column of text has `labels`, and its values count into them. `stray_units` is a line of the
    header that speaks of units, but fits no column.
    """

    header: str | None
    values: Values
    own_unit: str | None = None
    _: KW_ONLY
    group: str = ""
    settings: Mapping[str, Any] = field(default_factory=dict)
    known_role: Role | None = None
    breaks: tuple[int, ...] = ()
    wraps: float | None = None
    counts: float | None = None
    labels: tuple[str, ...] = ()
    stray_units: str | None = None
    notes: tuple[Note, ...] = ()

    def __len__(self) -> int:
        return len(self.values)


@dataclass(frozen=True)
class Table:
    """A file's columns in its own order, and what was noticed of the file as a whole.

    `may_be_reshaped` is false where the format itself says what is one channel.
    """

    format: str
    columns: tuple[Column, ...]
    notes: tuple[Note, ...] = ()
    may_be_reshaped: bool = True


def cut_short(how: str) -> tuple[Note]:
    return (Note(f"The file is cut short: {how}.", is_omission=True),)


def scaled(values: Values, factor: float, *, length: int | None = None) -> Lazy:
    """Return the first `length` of `values`, or all, times `factor`."""
    length = len(values) if length is None else length
    return Lazy(length, lambda start, stop: values[start:stop] * np.float64(factor))


def take(values: Values, rows: NDArray[Any]) -> NDArray[Any]:
    """Return `values` at `rows`, which never fall."""
    return values[rows[0] : rows[-1] + 1][rows - rows[0]] if len(rows) else np.empty(0)


def as_float32(values: Values, start: int, stop: int) -> Floats:
    """Return a copy of a stretch of `values`, converted block by block."""
    samples = np.empty(stop - start, np.float32)
    for at in range(start, stop, BLOCK // 8):
        samples[at - start :][: BLOCK // 8] = values[at : min(at + BLOCK // 8, stop)]
    return samples


def head_of(values: Values, length: int = HEAD) -> Floats:
    """Return the finite ones among the first values."""
    head = np.asarray(values[:length], np.float64)
    return head if np.isfinite(head).all() else head[np.isfinite(head)]


def rises(values: Values) -> bool:
    """Tell whether `values` climb like a clock, allowing for jitter, rounding and restarts."""
    return trend_of(np.diff(head_of(values))) > 0


def trend_of(steps: Floats) -> int:
    """Return 1 for the steps of a clock, -1 for those of a reversed one, and 0 for a signal's."""
    ups, downs = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    if max(ups, downs) >= 2 and min(ups, downs) <= _MOST_RESTARTS * max(ups, downs):
        return 1 if ups > downs else -1
    # A signal that drifts also ends higher than it began, but travels far on the way.
    net = float(steps.sum())
    is_direct = abs(net) > _LEAST_DIRECTNESS * np.abs(steps).sum()
    return int(np.sign(net)) if is_direct and (ups if net > 0 else downs) > _FEWEST_STEPS else 0


def seconds_of(stamps: NDArray[Any], *, since: Any) -> Floats:
    """Return NumPy's dates or durations as seconds."""
    seconds: Floats = (stamps - since) / np.timedelta64(1, "s")
    return seconds
