"""Which of a file's columns is time, an index, a tachometer, something else, or vibration."""

from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from brinell.arrays import Floats
from brinell.io.interpret.time_stamps import DAY_S, Clock, read_clock
from brinell.io.limits import MAX_CHANNELS, MAX_SAMPLES, check_limit
from brinell.io.parse import column_names as names
from brinell.io.parse.settings import meaning_of, rate_in, unit_of, values_of
from brinell.io.parse.text import key_of, tidy
from brinell.io.table import Column, Lazy, Role, rises, trend_of
from brinell.signal.tachometer import looks_like_pulses
from brinell.units import find_unit

_LOOK = 2**16  # How many values decide a role.
_MOST_OFFSET = 12  # Gravity in m/s², or a sensor's bias in volts, stays below this.
_COUNTS_PER_G = np.array([1000, *2 ** np.arange(4, 20)])
_LONGEST_LIST = 2048  # Lists of settings, filter coefficients and pulse times are shorter.


@dataclass(frozen=True, eq=False, kw_only=True)
class Channel(Column):
    """A column whose role is known. `number` counts the file's columns from 1.

    `unit` is its own, or else one from the file's settings, which may be meant for the others.
    """

    number: int
    name: str
    unit: str | None
    role: Role

    @cached_property
    def clock(self) -> Clock:
        """What a time or index column shows."""
        return read_clock(self.values, wraps=self.wraps, is_exact=self.role == "index")

    @cached_property
    def is_named_time(self) -> bool:
        return bool(names.TIME.search(key_of(f"{self.name} {self.unit or ''}")))


def assign_roles(columns: list[Column] | list[Channel]) -> list[Channel]:
    """Give every column a role, judged by its name, unit and values."""
    longest = max(map(len, columns), default=0)
    check_limit(longest, MAX_SAMPLES, "samples in a channel")
    # Short lists beside the signals come last, and so shift no numbers.
    is_aside = {column: _is_aside(column, longest) for column in columns}
    check_limit(len(is_aside) - sum(is_aside.values()), MAX_CHANNELS, "channels")
    channels = []
    for number, column in enumerate(sorted(is_aside, key=is_aside.__getitem__), 1):
        channel = _judge(column, number)
        channels.append(
            replace(channel, role=_role_aside(channel)) if is_aside[column] else channel
        )
    return _mark_offsets(_mark_inertial(_mark_spectra(_join_clock_fields(channels))))


def _is_aside(column: Column, longest: int) -> bool:
    return 0 < len(column) < longest / 8 and (
        len(column) < _LONGEST_LIST
        or not rate_in(column.settings)
        or rises(column.values[:_LONGEST_LIST])
    )


def _role_aside(channel: Channel) -> Role:
    if channel.role == "vibration":
        is_named = _measures_motion(channel.own_unit) or names.VIBRATION.search(
            key_of(channel.name)
        )
        return "short" if len(channel) >= _LONGEST_LIST / (8 if is_named else 1) else "other"
    is_kept = channel.role in ("tachometer", "speed", "frequency") or channel.is_named_time
    return channel.role if is_kept else "other"


def _head(column: Column, length: int = _LOOK) -> Floats:
    head = np.asarray(column.values[:length], np.float64)
    return head if np.isfinite(head).all() else head[np.isfinite(head)]


def _judge(column: Column, number: int) -> Channel:
    name, in_header = names.split_header(column.header or str(number))
    own_unit = column.own_unit or in_header
    if role := column.known_role or ("other" if column.labels else None):
        unit, wraps = own_unit, column.wraps
    else:
        head = _head(column)
        role, unit = _role_and_unit(column, name, own_unit, head)
        is_cyclic = role == "index" and head.min() == 0 and np.diff(head).min() == -head.max()
        wraps = head.max() + 1 if is_cyclic else column.wraps
    column = replace(column, own_unit=own_unit, wraps=wraps)
    return Channel(
        **{field.name: getattr(column, field.name) for field in fields(Column)},
        number=number,
        # A bare number as a name could not be told from another column's position.
        name=f"CH{name}" if column.header and name.isdecimal() else name,
        unit=known.name if (known := find_unit(unit)) else unit,
        role=role,
    )


def _role_and_unit(
    column: Column, name: str, unit: str | None, head: Floats
) -> tuple[Role, str | None]:
    words, noted = names.telling_words(name), unit_of(column.settings)
    # A unit in the settings may be meant for all of a table's signals, or for its time alone.
    is_for_axis = bool(names.AXIS_UNIT.fullmatch(tidy(noted or "")))
    is_for_others = names.TIME.fullmatch(words) and names.SPEED.search(key_of(noted or ""))
    axis_unit = unit or (noted if is_for_axis and not is_for_others else None)
    if not axis_unit and (along := unit_of(column.settings, "axis_unit")) and rises(head):
        axis_unit = along
    if role := _role_of_axis(f"{words}_{key_of(axis_unit or '')}".strip("_"), axis_unit, head):
        return role, axis_unit
    is_positive, role = head.min() >= 0, _role_of_signal(words, unit, head)
    if not unit and noted and not is_for_axis and not (is_positive and role == "other"):
        unit, role = noted, _role_of_signal(words, noted, head)
    around = key_of(f"{(column.header or '').removeprefix(name)} {words} {unit}")
    is_level = role in ("vibration", "steady") and is_positive and names.LEVEL.search(around)
    return "level" if is_level else role, unit


def _measures_motion(unit: str | None) -> bool:
    known = find_unit(unit)
    return known is not None and known.quantity in ("acceleration", "velocity")


def _role_of_axis(words: str, unit: str | None, head: Floats) -> Role | None:
    """Return the role of a series that says when or how fast, and None for a measured signal."""
    if head.size < 2:
        return "other"
    if names.TACHOMETER.search(words):
        return "tachometer"
    if _measures_motion(unit):
        return None
    if names.FREQUENCY.match(words) and names.SPEED.search(words) and rises(head):
        return "frequency"
    if names.SPEED.search(words) and not names.VIBRATION.search(words) and head.min() >= 0:
        return "speed"
    is_clock, steps = bool(names.TIME.search(words)), np.diff(head)
    if not is_clock and np.count_nonzero(steps == 1) > 0.8 * len(steps):
        return "frequency" if names.FREQUENCY.search(words) else "index"
    if not trend_of(steps) or (len(head) < 16 and words and not is_clock):
        return None
    if is_clock:
        return "time"
    if names.FREQUENCY.search(words):
        return "frequency"
    if names.INDEX.search(words) and not np.any(head % 1):
        return "index"
    is_other = names.OTHER_QUANTITY.search(words) or names.OTHER_UNIT.fullmatch(unit or "")
    return "other" if is_other or np.count_nonzero(steps) < len(steps) / 200 else "time"


def _role_of_signal(words: str, unit: str | None, head: Floats) -> Role:
    is_positive = head.min() >= 0
    if is_positive and (names.SPECTRUM.search(words) or any(names.spectral_unit(unit or "")[1:])):
        return "spectrum"
    if names.OTHER_UNIT.fullmatch(tidy(unit or "")):
        return "sound" if key_of(unit or "") == "pa" else "other"
    if names.ROTATION.search(words) or (is_positive and names.MAGNITUDE.search(words)):
        return "other"
    if _measures_motion(unit) or names.VIBRATION.search(words):
        return "vibration"
    if names.OTHER_QUANTITY.search(words) or (is_positive and names.STATE.search(words)):
        return "other"
    if names.SOUND.search(words):
        return "sound"
    if looks_like_pulses(head):
        return "tachometer"
    if np.count_nonzero(head[1:] != head[:-1]) > 0.02 * head.size:
        return (
            "other"
            if is_positive and meaning_of(words) and head.min() > head.max() / 2
            else "vibration"
        )
    if meaning_of(words) or names.TIME.fullmatch(words):
        return "other"
    return "vibration" if names.CHANNEL.search(words) or find_unit(unit) else "steady"


def _mark_spectra(columns: list[Channel]) -> list[Channel]:
    """Mark what lies over frequency, or is heaped just above zero over an axis without a name."""
    lengths: dict[str, set[int]] = {"frequency": set(), "nameless": set(), "time": set()}
    for column in columns:
        if column.role in lengths:
            is_nameless = column.role == "time" and not column.is_named_time
            lengths["nameless" if is_nameless else column.role].add(len(column))

    def is_spectrum(column: Channel) -> bool:
        if column.role not in ("vibration", "sound", "level", "short"):
            return len(column) in lengths["frequency"] and "db" in (column.unit or "").casefold()
        if len(column) in lengths["time"]:
            return False
        if any(values_of(column.settings, "line_spacing", str)) and _head(column).min() >= 0:
            return True
        if len(column) not in lengths["nameless"] or column.role == "level":
            return len(column) in lengths["frequency"]
        head = _head(column)
        return bool(0 <= head.min() < head.mean() / 5 and head.mean() > 1.04 * np.median(head))

    return [
        replace(column, role="spectrum") if is_spectrum(column) else column for column in columns
    ]


def _mark_inertial(columns: list[Channel]) -> list[Channel]:
    """Mark the gx, my or yaw that stands beside acceleration, in another unit or in none."""
    words = {c: key_of(c.name) for c in columns if c.role in ("vibration", "steady")}
    inertial = [column for column in words if names.INERTIAL.fullmatch(words[column])]
    if inertial or any(names.ROTATION.search(key_of(f"{c.name} {c.unit}")) for c in columns):
        inertial += [column for column in words if names.MAGNETIC_FIELD.fullmatch(words[column])]
    units = {
        column.own_unit
        for column in words.keys() - inertial
        if names.ACCELERATION.search(words[column]) or _measures_motion(column.own_unit)
    }
    inertial = [column for column in inertial if units and column.own_unit not in units - {None}]
    return [replace(column, role="other") if column in inertial else column for column in columns]


def _mark_offsets(columns: list[Channel]) -> list[Channel]:
    """Mark what stays far above zero, unlike the other signals: a speed or a temperature."""
    signals = [column for column in columns if column.role in ("vibration", "steady")]
    is_table = len({column.group for column in signals}) == 1
    unknown = [
        column
        for column in signals
        if not (column.own_unit if is_table else column.unit)
        and not names.VIBRATION.search(key_of(column.name))
    ]
    if len(signals) < 2 or not unknown:
        return columns
    heads = {column: _head(column, _LOOK // 16) for column in signals}
    heads = {column: head for column, head in heads.items() if head.size and np.ptp(head)}
    high = [
        column
        for column, head in heads.items()
        if column in unknown and head.min() >= 0 and head.mean() > _MOST_OFFSET
    ]
    if not high:
        return columns
    centred = [column for column in heads if column not in high]
    is_whole = {column: not np.any(head % 1) for column, head in heads.items()}
    stems = {column: key_of(column.name).rstrip("0123456789") for column in heads}
    gravity: dict[Channel, bool] = {}  # For each of three axes, whether they hold whole counts.
    for axes in ([*heads][at : at + 3] for at in range(len(heads) - 2)):
        size = np.linalg.norm([heads[axis].mean() for axis in axes])
        is_counts = all(is_whole[axis] for axis in axes)
        if np.abs(size / _COUNTS_PER_G[: None if is_counts else 1] - 1).min() < 0.12:
            gravity |= dict.fromkeys(axes, is_counts)

    def are_alike(column: Channel, other: Channel) -> bool:
        """Tell whether one kind of sensor explains both: by name, a shared bias or gravity."""
        one, two = heads[column], heads[other]
        is_as_lively = min(one.std(), two.std()) > 1 and 0.1 < one.std() / two.std() < 10
        return bool(
            abs(one.mean() - two.mean()) < max(one.mean(), two.mean()) / 4
            or (stems[column] == stems[other] and names.CHANNEL.search(stems[column]))
            or gravity.get(column)
            or (is_as_lively and (column in gravity or (is_whole[column] and is_whole[other])))
        )

    if centred:
        odd = [one for one in high if not any(are_alike(one, other) for other in centred)]
    else:  # Which of them is the vibration cannot be told.
        top = max(high, key=lambda column: heads[column].mean())
        odd = [] if all(are_alike(top, other) for other in high) else high
    return [replace(column, role="offset") if column in odd else column for column in columns]


def _join_clock_fields(columns: list[Channel]) -> list[Channel]:
    """Make one time of leading columns for the hour, minute, second and its fraction."""
    parts = [column.values for column in columns[:4]]
    if len(columns) < 5 or len({len(values) for values in parts}) > 1 or columns[3].role != "time":
        return columns
    *wholes, fraction = (_head(column) for column in columns[:4])
    for head, top in zip(wholes, (24, 60, 61), strict=True):
        if (
            np.any((head % 1 > 0) | (head < 0) | (head >= top))
            or np.count_nonzero(np.diff(head)) > head.size / 100
        ):
            return columns
    if not 0 <= fraction.min() < fraction.max() <= 1e6:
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
