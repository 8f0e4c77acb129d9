"""The roles that show only beside a file's other columns."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from brinell.arrays import Floats
from brinell.io.interpret.channel import Channel
from brinell.io.interpret.time_stamps import DAY_S
from brinell.io.parse import column_names as names
from brinell.io.parse.settings import values_of
from brinell.io.parse.text import key_of
from brinell.io.table import PROBE, Lazy, Role, head_of

_MOST_OFFSET = 12  # Gravity in m/s², or a sensor's bias in volts, stays below this.
_COUNTS_PER_G = np.array([1000, *2 ** np.arange(4, 20)])  # The first is also mg.
_GRAVITY_ERROR = 0.12  # Of a cheap sensor's gain.
_SHARED_BIAS = 0.25  # One converter's channels lie within this share of each other.
_MOST_UNLIKE = 10  # One sensor's axes differ in level by less than this factor.
_CLOCK_FIELDS = (24, 60, 61)  # Hours, minutes and seconds stay below these.


def in_context(columns: list[Channel]) -> list[Channel]:
    """Return `columns`, each judged alone, with the roles that the others give them."""
    columns = _join_clock_fields(columns)
    finders: dict[Role, Callable[[list[Channel]], list[Channel]]]
    finders = {"spectrum": _spectra, "other": _inertial, "offset": _offsets}
    for role, find in finders.items():
        found = find(columns)
        columns = [replace(one, role=role) if one in found else one for one in columns]
    return columns


def _spectra(columns: list[Channel]) -> list[Channel]:
    """Return what lies over frequency, or looks like a spectrum over an axis without a name."""
    frequencies = {len(column) for column in columns if column.role == "frequency"}
    times = {len(c) for c in columns if c.role == "time" and c.is_named_time}
    nameless = {len(c) for c in columns if c.role == "time" and not c.is_named_time}

    def is_spectrum(column: Channel) -> bool:
        if column.role not in ("vibration", "sound", "level", "short"):
            return len(column) in frequencies and "db" in (column.unit or "").casefold()
        if len(column) in times:
            return False
        if any(values_of(column.settings, "line_spacing", str)):
            return bool(head_of(column.values).min() >= 0) or len(column) in frequencies
        if len(column) in nameless and column.role != "level":
            return _is_heaped_above_zero(head_of(column.values))
        return len(column) in frequencies

    return [*filter(is_spectrum, columns)]


def _is_heaped_above_zero(values: Floats) -> bool:
    """Tell amplitudes from a biased signal, which stays clear of zero and is symmetric.

    The mean amplitude of pure noise is 6% above the median, and peaks only raise it.
    """
    return bool(0 <= values.min() < values.mean() / 5 and values.mean() > 1.04 * np.median(values))


def _inertial(columns: list[Channel]) -> list[Channel]:
    """Return the gx, my or yaw that stands beside acceleration, in another unit or in none."""
    signals = [column for column in columns if column.role in ("vibration", "steady")]
    inertial = [column for column in signals if names.INERTIAL.fullmatch(column.words)]
    if inertial or any(names.ROTATION.search(key_of(f"{c.name} {c.unit}")) for c in columns):
        inertial += [column for column in signals if names.MAGNETIC_FIELD.fullmatch(column.words)]
    units = {
        column.own_unit
        for column in set(signals) - set(inertial)
        if names.ACCELERATION.search(column.words) or names.is_motion(column.own_unit)
    }
    return [column for column in inertial if units and column.own_unit not in units - {None}]


def _offsets(columns: list[Channel]) -> list[Channel]:
    """Return what stays far above zero, unlike the other signals: a speed or a temperature."""
    signals = [column for column in columns if column.role in ("vibration", "steady")]
    is_table = len({column.group for column in signals}) == 1
    heads = {column: head_of(column.values, PROBE) for column in signals} if signals[1:] else {}
    heads = {column: head for column, head in heads.items() if head.size and np.ptp(head)}
    high = [c for c, head in heads.items() if head.min() >= 0 and head.mean() > _MOST_OFFSET]
    high = [c for c in high if not (c.own_unit if is_table else c.unit)]
    high = [c for c in high if not names.VIBRATION.search(c.words)]
    if not high:
        return []
    is_whole = {column: not np.any(head % 1) for column, head in heads.items()}
    gravity: dict[Channel, bool] = {}  # For each of three axes, whether they hold whole counts.
    for axes in ([*heads][at : at + 3] for at in range(len(heads) - 2)):
        size = np.linalg.norm([heads[axis].mean() for axis in axes])
        is_counts = all(is_whole[axis] for axis in axes)
        if np.abs(size / _COUNTS_PER_G[: None if is_counts else 1] - 1).min() < _GRAVITY_ERROR:
            gravity |= dict.fromkeys(axes, is_counts)

    def are_alike(column: Channel, other: Channel) -> bool:
        """Tell whether one kind of sensor explains both: by a shared bias, name or gravity."""
        means, levels = ([of(heads[one]) for one in (column, other)] for of in (np.mean, np.std))
        stem, other_stem = (one.words.rstrip("0123456789") for one in (column, other))
        is_as_lively = min(levels) > 1 and max(levels) < _MOST_UNLIKE * min(levels)
        return bool(
            np.ptp(means) < _SHARED_BIAS * max(means)
            or (stem == other_stem and names.CHANNEL.search(stem))
            or gravity.get(column)
            or (is_as_lively and (column in gravity or (is_whole[column] and is_whole[other])))
        )

    if centred := [column for column in heads if column not in high]:
        return [one for one in high if not any(are_alike(one, other) for other in centred)]
    top = max(high, key=lambda column: heads[column].mean())
    return [] if all(are_alike(top, other) for other in high) else high  # Any may be the vibration.


def _join_clock_fields(columns: list[Channel]) -> list[Channel]:
    """Make one time of leading columns for the hour, minute, second and its fraction."""
    parts = [column.values for column in columns[:4]]
    if len(columns) < 5 or len({len(values) for values in parts}) > 1 or columns[3].role != "time":
        return columns
    *wholes, fraction = map(head_of, parts)
    are_fields = all(
        np.isin(head, range(top)).all() and np.count_nonzero(np.diff(head)) <= head.size / 100
        for head, top in zip(wholes, _CLOCK_FIELDS, strict=True)
    )
    if not (are_fields and 0 <= fraction.min() < fraction.max() <= 1e6):
        return columns
    fraction_s = 1e-6 if fraction.max() > 1000 else 1e-3 if fraction.max() > 1 else 1

    def seconds(start: int, stop: int) -> Floats:
        rows = np.array([values[start:stop] for values in parts], np.float64)
        total: Floats = (rows * [[3600], [60], [1], [fraction_s]]).sum(axis=0)
        return total

    return [
        *(replace(column, role="other") for column in columns[:3]),
        replace(columns[3], values=Lazy(len(parts[0]), seconds), wraps=DAY_S, unit="s"),
        *columns[4:],
    ]
