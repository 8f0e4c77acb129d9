"""Tables that do not have a column for each channel: sensors stacked, or one signal wrapped."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import groupby, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from brinell.errors import BrinellError
from brinell.io.interpret.channel import Channel
from brinell.io.interpret.roles import assign_roles
from brinell.io.interpret.time_stamps import read_clock
from brinell.io.interpret.wrapped import are_one_signal, row_by_row
from brinell.io.limits import MAX_CHANNELS, check_limit
from brinell.io.parse import column_names as names
from brinell.io.parse.settings import Settings, is_column_setting, nearest_first
from brinell.io.parse.text import key_of
from brinell.io.table import HEAD, Lazy, Table, Values, as_float32, take
from brinell.recording import Note

Rows = NDArray[np.integer[Any]] | range
_MOST_PARTS = 16  # A clock that restarts more often counts within the blocks of one signal.
_SHORTEST_PART = 257  # Up to a byte's worth, a counter that starts over is a packet's.
_COUNTER_PERIODS = (2**10, 2**12, 2**16)
_MOST_NUMBERED_SENSORS = 32
_MOST_TURNS = 8  # Longer runs under one time stamp are a packet's samples.
_OPENING_ROWS = 8 * _MOST_TURNS


def find_channels(table: Table) -> list[Channel]:
    """Interpret a table: return its columns with their roles, one for each sensor."""
    channels, reshaped = assign_roles([*table.columns]), []
    for _, rows in groupby(channels, lambda channel: channel.group):
        group = [*rows]
        reshaped += (table.may_be_reshaped and _reshape(group)) or group
    return channels if reshaped == channels else assign_roles(reshaped)


def _reshape(table: list[Channel]) -> list[Channel]:
    """Return the columns that `table` stands for, or none if it is as it should be."""
    signals = [column for column in table if column.role == "vibration"]
    axes = [column for role in ("time", "index") for column in table if column.role == role]
    keys = [column for column in table if _names_sensors(column, axes)]
    # The unit in the settings may be that of the first row's sensor alone.
    bare = [replace(column, settings={}) for column in table if keys and column not in keys]
    if bare and _measured(others := assign_roles(bare)):
        if len(parts := _rows_by_sensor(keys, max(map(len, table)))) > 1:
            return [*_unstack(others, parts, table[0].settings)]
        if numbers := [key for key in keys if not key.labels]:  # They are no flat signal.
            return [replace(c, known_role="other") if c in numbers else c for c in table]
    if signals and axes and (starts := _restarts(axes[0])):
        ends = pairwise((0, *starts, len(axes[0])))
        parts = {f"part {n}": range(*pair) for n, pair in enumerate(ends, 1)}
        note = Note(
            f"The {axes[0].role} column starts over, as when sensors are stacked, so its "
            f"{len(parts)} parts are read as channels. Name them in a 'sensor' column."
        )
        return [replace(c, notes=(note,)) for c in _unstack(table, parts, table[0].settings)]
    if not are_one_signal([column.values for column in signals]):
        return []
    if signals != table or any(column.header for column in signals):
        return [replace(c, known_role="wrapped") if c in signals else c for c in table]
    note = Note(f"The {len(signals)} columns run on from row to row, and were read as one signal.")
    breaks = tuple(len(signals) * at for at in signals[0].breaks)
    values = row_by_row([column.values for column in signals])
    return [replace(signals[0], values=values, breaks=breaks, notes=(note,))]


def _names_sensors(column: Channel, axes: list[Channel]) -> bool:
    """Tell a column that says which sensor each row is from."""
    is_named = bool(names.SENSOR.fullmatch(key_of(column.name.rpartition(".")[2])))
    if column.labels:
        head = column.values[:HEAD]
        # Words that come and go at random are a status, unless the header says otherwise.
        changes, count = np.count_nonzero(np.diff(head)), len(column.labels)
        is_orderly = changes < count or np.array_equal(head[count:256], head[:256][:-count])
        is_filled = not np.isnan(head[0])
        return (is_named or is_orderly) and is_filled and not is_column_setting(column.name)
    if not is_named and (column.header or not axes or axes[0].role != "time"):
        return False
    head = column.values[: HEAD if is_named else _OPENING_ROWS]
    if not len(head) or np.any(head % 1) or head.min() < 0:
        return False
    count = len(np.unique(head))
    if column.role == "tachometer" and count == 2 and not 0.3 < np.mean(head == head.max()) < 0.7:
        return False  # Pulses are brief, whereas two sensors have about half of the rows each.
    if is_named:
        # Unlike a quiet signal's counts, the numbers are small, come in runs or take turns.
        repeats = max(np.count_nonzero(head[lag:] == head[:-lag]) for lag in (1, count))
        is_orderly = head.max() <= _MOST_NUMBERED_SENSORS or repeats > 0.95 * len(head)
        return bool(is_orderly) and count <= _MOST_NUMBERED_SENSORS
    # Without a header: numbers that take turns while the time stands still.
    ticks = np.flatnonzero(np.diff(axes[0].values[:_OPENING_ROWS])) + 1
    return 1 < count <= _MOST_TURNS and np.array_equal(ticks, np.flatnonzero(head == head[0])[1:])


def _rows_by_sensor(keys: list[Channel], length: int) -> dict[str, Rows]:
    """Return the rows of each sensor, or of each sensor and axis, in the order of the file."""
    parts: dict[tuple[str, ...], NDArray[np.integer[Any]]] = {(): np.arange(length, dtype=np.int32)}
    for key in keys:
        code = as_float32(key.values, 0, len(key))
        # A name may stand only in the first of its rows.
        filled = np.flatnonzero(~np.isnan(code))
        if len(filled) < len(code):
            code = code[filled[np.searchsorted(filled[1:], np.arange(len(code)), "right")]]
        count = len(parts) * len(np.unique(code))
        check_limit(count, MAX_CHANNELS, f"sensors in its column '{key.name}'")
        earlier, parts = parts, {}
        for name, rows in earlier.items():
            codes = code.take(rows, mode="clip")
            order = np.argsort(codes, kind="stable")
            found, starts = np.unique(codes[order], return_index=True)
            for value, own in zip(found, np.split(rows[order], starts[1:]), strict=True):
                parts[*name, _label(key, value)] = own
    return {" ".join(name): parts[name] for name in sorted(parts, key=lambda name: parts[name][0])}


def _label(column: Channel, value: float) -> str:
    if column.labels:
        return column.labels[int(value)]
    return f"{column.name if column.header else 'sensor'} {value:.0f}"


def _restarts(axis: Channel) -> list[int]:
    """Return the rows at which a clock or a row counter goes back to where it began."""
    values, wraps = axis.values, axis.wraps
    if axis.role == "index" and wraps and (wraps < _SHORTEST_PART or wraps in _COUNTER_PERIODS):
        return []
    starts = []
    with suppress(BrinellError):  # It is raised again when the rate is wanted.
        clock = read_clock(values) if axis.role == "index" and wraps else axis.clock
        first = values[:1][0]
        for at in clock.gaps:
            before, after = values[at - 1 : at + 1]
            starts += [at] if abs(after - first) < (before - first) / 10 else []
    is_long = np.diff([0, *starts, len(axis)]).min() >= _SHORTEST_PART
    return starts if is_long and len(starts) < _MOST_PARTS else []


def _measured(table: list[Channel]) -> list[Channel]:
    """Return the columns that hold the sensors' readings. Mixed, these can look like anything."""
    unnamed = [
        column
        for column in table
        if not (is_column_setting(column.name) or names.TACHOMETER.search(column.words))
    ]
    for roles in (("vibration",), ("tachometer", "offset", "steady")):
        if found := [column for column in unnamed if column.role in roles]:
            return found
    return []


def _unstack(
    table: list[Channel], parts: Mapping[str, Rows], shared: Settings
) -> Iterator[Channel]:
    """Yield each part's stretch of each column, with its readings named after the part."""
    measured = _measured(table)
    settings = [column for column in table if is_column_setting(column.name)]
    kept = [
        column
        for column in table
        if column in measured or (column.role not in ("other", "steady") and column not in settings)
    ]
    sheets = {"".join(column.name.rpartition(".")[:2]) for column in table}
    sheet = sheets.pop() if len(sheets) == 1 else ""
    for label, rows in parts.items():
        own = {
            column.name: _label(column, value) if column.labels else float(value)
            for column in settings
            for value in column.values[rows[0] : rows[0] + 1]
            if not np.isnan(value)
        }
        for column in kept:
            own_name = f".{column.name.removeprefix(sheet)}" if len(measured) > 1 else ""
            yield replace(
                column,
                header=f"{sheet}{label}{own_name}" if column in measured else column.header,
                values=_take(column.values, rows),
                group=f"{column.group}.{label}",
                settings=nearest_first(own, shared),
                breaks=tuple(bisect_left(rows, at) for at in column.breaks),
            )


def _take(values: Values, rows: Rows) -> Lazy:
    return Lazy(
        bisect_left(rows, len(values)),
        lambda start, stop: take(values, np.asarray(rows[start:stop])),
    )
