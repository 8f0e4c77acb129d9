"""Which of a file's columns is time, an index, a tachometer, something else, or vibration."""

from dataclasses import replace
from typing import Any

import numpy as np

from brinell.arrays import Floats
from brinell.io.interpret.channel import Channel
from brinell.io.interpret.context import in_context
from brinell.io.limits import MAX_CHANNELS, MAX_SAMPLES, check_limit
from brinell.io.parse import column_names as names
from brinell.io.parse.settings import meaning_of, rate_in, unit_of
from brinell.io.parse.text import key_of, tidy
from brinell.io.table import PROBE, Column, Role, head_of, rises, trend_of
from brinell.signal.tachometer import looks_like_pulses
from brinell.units import find_unit

_LONGEST_LIST = 2048  # Lists of settings, filter coefficients and pulse times are shorter.
_SHORT_SHARE = 1 / 8  # Of the longest channel. A named vibration may be this much shorter again.
_FEWEST_TIMES = 16  # Fewer values may rise by chance.
# Shares of the steps from one value to the next.
_COUNTING_SHARE = 0.8  # These are 1 in a counter, though it loses rows and starts over.
_MOVING_SHARE = 1 / 50  # These change in the quietest sensor's signal.
_TICKING_SHARE = 1 / 200  # These change in the coarsest clock without a name.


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
    return in_context(channels)


def _is_aside(column: Column, longest: int) -> bool:
    """Tell a short column from a channel that was sampled more slowly, at a rate of its own."""
    return 0 < len(column) < _SHORT_SHARE * longest and (
        len(column) < _LONGEST_LIST
        or not rate_in(column.settings)
        or rises(column.values[:_LONGEST_LIST])
    )


def _role_aside(channel: Channel) -> Role:
    if channel.role == "vibration":
        is_named = names.is_motion(channel.own_unit) or names.VIBRATION.search(channel.words)
        shortest = _LONGEST_LIST * (_SHORT_SHARE if is_named else 1)
        return "short" if len(channel) >= shortest else "other"
    is_kept = channel.role in ("tachometer", "speed", "frequency") or channel.is_named_time
    return channel.role if is_kept else "other"


def _judge(column: Column, number: int) -> Channel:
    name, in_header = names.split_header(column.header or str(number))
    unit = own_unit = column.own_unit or in_header
    role, wraps = column.known_role or ("other" if column.labels else None), column.wraps
    if not role:
        head = head_of(column.values)
        role, unit = _role_and_unit(column, name, own_unit, head)
        if role == "index" and head.min() == 0 and np.diff(head).min() == -head.max():
            wraps = head.max() + 1
    fields: dict[str, Any] = {name: getattr(column, name) for name in Column.__dataclass_fields__}
    fields |= {"own_unit": own_unit, "wraps": wraps}
    return Channel(
        **fields,
        number=number,
        # A bare number as a name could not be told from another column's position.
        name=f"CH{name}" if column.header and name.isdecimal() else name,
        unit=known.name if (known := find_unit(unit)) else unit,
        role=role,
    )


def _role_and_unit(
    column: Column, name: str, unit: str | None, head: Floats
) -> tuple[Role, str | None]:
    if head.size < 2:
        return "other", unit
    steps = np.diff(head[:PROBE])
    if trend_of(steps) or not _moves(steps):  # Unless it swings at once, as a signal does.
        steps = np.diff(head)
    words, noted = names.telling_words(name), unit_of(column.settings)
    # A unit in the settings may be meant for all of a table's signals, or for its time alone.
    is_for_axis = bool(names.AXIS_UNIT.fullmatch(tidy(noted or "")))
    is_for_others = names.TIME.fullmatch(words) and names.SPEED.search(key_of(noted or ""))
    axis_unit = unit or (noted if is_for_axis and not is_for_others else None)
    if not axis_unit and trend_of(steps) > 0:
        axis_unit = unit_of(column.settings, "axis_unit")
    with_unit = f"{words}_{key_of(axis_unit or '')}".strip("_")
    if role := _role_of_axis(with_unit, axis_unit, head, steps):
        return role, axis_unit
    is_positive, role = head.min() >= 0, _role_of_signal(words, unit, head, steps)
    if not unit and noted and not is_for_axis and not (is_positive and role == "other"):
        unit, role = noted, _role_of_signal(words, noted, head, steps)
    around = key_of(f"{(column.header or '').removeprefix(name)} {words} {unit}")
    is_level = role in ("vibration", "steady") and is_positive and names.LEVEL.search(around)
    return "level" if is_level else role, unit


def _moves(steps: Floats, share: float = _MOVING_SHARE) -> bool:
    return bool(np.count_nonzero(steps != 0) > share * len(steps))


def _role_of_axis(words: str, unit: str | None, head: Floats, steps: Floats) -> Role | None:
    """Return the role of a series that says when or how fast, and None for a measured signal."""
    if names.TACHOMETER.search(words):
        return "tachometer"
    if names.is_motion(unit):
        return None
    is_clock, is_frequency = names.TIME.search(words), names.FREQUENCY.search(words)
    trend = trend_of(steps)
    if names.SPEED.search(words):
        if names.FREQUENCY.match(words) and trend > 0:  # As in "Frequency (RPM)".
            return "frequency"
        if not names.VIBRATION.search(words) and head.min() >= 0:
            return "speed"
    if not is_clock and np.count_nonzero(steps == 1) > _COUNTING_SHARE * len(steps):
        return "frequency" if is_frequency else "index"
    if not trend or (len(head) < _FEWEST_TIMES and words and not is_clock):
        return None
    if is_clock or is_frequency:
        return "time" if is_clock else "frequency"
    if names.INDEX.search(words) and not np.any(head % 1):
        return "index"
    is_other = names.OTHER_QUANTITY.search(words) or names.OTHER_UNIT.fullmatch(unit or "")
    return "other" if is_other or not _moves(steps, _TICKING_SHARE) else "time"


def _role_of_signal(words: str, unit: str | None, head: Floats, steps: Floats) -> Role:
    """Judge by the unit, then by the name, and last by the values."""
    is_positive = head.min() >= 0
    if is_positive and (names.SPECTRUM.search(words) or any(names.spectral_unit(unit or "")[1:])):
        return "spectrum"
    if names.OTHER_UNIT.fullmatch(tidy(unit or "")):
        return "sound" if key_of(unit or "") == "pa" else "other"
    if names.ROTATION.search(words) or (is_positive and names.MAGNITUDE.search(words)):
        return "other"
    if names.is_motion(unit) or names.VIBRATION.search(words):
        return "vibration"
    if names.OTHER_QUANTITY.search(words) or (is_positive and names.STATE.search(words)):
        return "other"
    if names.SOUND.search(words):
        return "sound"
    if looks_like_pulses(head):
        return "tachometer"
    if _moves(steps):  # A setting such as the rate may be logged with a little jitter.
        is_setting = meaning_of(words) and head.min() > head.max() / 2
        return "other" if is_setting else "vibration"
    if meaning_of(words) or names.TIME.fullmatch(words):
        return "other"
    return "vibration" if names.CHANNEL.search(words) or find_unit(unit) else "steady"
