"""The shaft speed that a file holds: in a tachometer channel, a speed column or its settings."""

import re

import numpy as np

from brinell.arrays import Floats
from brinell.errors import BrinellError
from brinell.io.interpret.channel import Channel
from brinell.io.interpret.choice import find_column
from brinell.io.interpret.sample_rate import Timing
from brinell.io.interpret.samples import on_grid
from brinell.io.parse.column_names import RPM
from brinell.io.parse.numbers import parse_rpm
from brinell.io.parse.settings import (
    SLOWEST_BARE_RPM,
    ambiguity,
    pulses_per_turn_in,
    rate_in,
    rpm_in,
)
from brinell.io.parse.text import key_of
from brinell.io.source import Source
from brinell.io.table import BLOCK, PROBE, Role, as_float32, rises
from brinell.recording import Note
from brinell.signal.tachometer import pulse_times_s, turn_times_s
from brinell.units import plain

_SAME_SPEED = 0.07  # A motor under load runs this far below its round figure.
_UNSTEADY = 0.2  # No shaft's speed changes by this share from one pulse to the next.


def find_speed(
    channel: Channel, columns: list[Channel], source: Source, timing: Timing, span: slice
) -> tuple[float | None, Floats | None]:
    """Return the speed in rpm over `span`, and the times of the turns if pulses give them.

    A tachometer that the user names beats a stated speed, which beats the rest of the file.
    """
    settings, length = channel.settings, len(channel) + timing.lost.size
    per_turn = source.pulses_per_turn or pulses_per_turn_in(settings)
    has_speed = source.rpm is not None or source.rpm_range is not None
    tachs = _with_role("tachometer", channel, columns)
    is_asked_for = bool(source.tach or source.pulses_per_turn)
    if source.tach:
        tachs = [find_column(columns, source.tach, fact="tach")]
    if is_asked_for and len(tachs) != 1:
        raise BrinellError("the pulses in a turn need a tachometer's channel.", needs=("tach",))
    if is_asked_for and tachs[0].role in ("speed", "offset"):
        return _median_rpm(tachs[0], length, span, is_named=True), None
    # Pulses that nobody asked for are used only if the file says how many make a turn.
    if is_asked_for or (len(tachs) == 1 and per_turn and not has_speed):
        turns_s = _turns_s(tachs[0], len(channel), timing, span, per_turn or 1)
        if turns_s is not None:
            rpm = _mean_rpm(turns_s)
            if not per_turn:
                _check_once_a_turn(
                    rpm, source.rpm or max(source.rpm_range or (0,)) or rpm_in(settings)
                )
            return rpm, turns_s
        if is_asked_for:
            raise BrinellError(
                f"its channel '{tachs[0].name}' shows no steady pulses over two turns or more. "
                "Name the right channel, or give the speed.",
                needs=("tach", "rpm"),
            )
    return (source.rpm if has_speed else logged_rpm(channel, columns, length, span)), None


def logged_rpm(channel: Channel, columns: list[Channel], length: int, span: slice) -> float | None:
    """Return the speed that a column or a setting gives for `span`, out of `length` samples."""
    speeds = _with_role("speed", channel, columns)
    measured = _median_rpm(speeds[0], length, span) if len(speeds) == 1 else None
    return measured or rpm_in(channel.settings)


def speed_notes(
    channel: Channel, source: Source, rpm: float | None, own: float | None
) -> list[Note]:
    """Say why the file's `own` speed was not used, if that may surprise the user."""
    if own and rpm and abs(rpm / own - 1) > _SAME_SPEED:
        text = f"The speed was taken as {plain(rpm)} rpm, but the file says {plain(own)} rpm."
        return [Note(text, is_omission=rpm == source.rpm)]
    doubt = (
        rpm is None and not source.rpm_range and ambiguity(channel.settings, "rpm", parse=parse_rpm)
    )
    return [Note(f"The file's speed was not used, as {doubt}")] if doubt else []


def _with_role(role: Role, channel: Channel, columns: list[Channel]) -> list[Channel]:
    """Return the columns with `role` in the channel's own table, or else in the whole file."""
    found = [column for column in columns if column.role == role and column is not channel]
    return [column for column in found if column.group == channel.group] or found


def _median_rpm(
    speed: Channel, length: int, span: slice, *, is_named: bool = False
) -> float | None:
    start, stop = (at * len(speed) // length for at in (span.start, span.stop))
    values = as_float32(speed.values, start, max(stop, start + 1))
    if not np.isfinite(values).any():
        return None
    median = float(f"{np.nanmedian(values[:: 1 + len(values) // BLOCK]):.7g}")  # As it was written.
    # Brackets that hold no known unit hold another speed's, such as m/min.
    unit = speed.unit or "".join(re.findall(r"[(\[](.*/.*)[)\]]", speed.name))
    words = key_of(unit or speed.name)
    if "hz" in words.split("_"):
        return 60 * median if median > 0 else None
    is_rpm = RPM.search(words) or (not unit and (is_named or median > SLOWEST_BARE_RPM))
    return median if is_rpm and median > 0 else None


def _turns_s(
    tach: Channel, length: int, timing: Timing, span: slice, per_turn: float
) -> Floats | None:
    values, rate_hz = tach.values, timing.rate_hz
    if len(tach) < length and rises(values[:PROBE]):
        pulses_s: Floats = np.asarray(values[:], np.float64)
        if not np.any(pulses_s % 1):  # Pulses listed by sample number.
            pulses_s = pulses_s / rate_hz
    else:
        own = None if len(tach) == length else rate_in(tach.settings)
        own_hz = own.hz if own else rate_hz
        values = on_grid(values, timing.lost) if len(tach) == length else values
        start, stop = (
            min(len(values), int(at * own_hz / rate_hz)) for at in (span.start, span.stop)
        )
        samples = np.nan_to_num(as_float32(values, start, stop), copy=False)
        pulses_s = start / own_hz + (pulse_times_s(samples, own_hz) if samples.size else samples)
    pulses_s = np.unique(pulses_s) - span.start / rate_hz
    pulses_s = pulses_s[(pulses_s >= 0) & (pulses_s <= (span.stop - span.start) / rate_hz)]
    if len(pulses_s) < 3 or len(pulses_s) / per_turn > span.stop - span.start:
        return None
    steps = np.diff(pulses_s)
    if np.median(np.abs(steps[1:] / steps[:-1] - 1)) > _UNSTEADY:
        return None
    turns_s = turn_times_s(pulses_s, per_turn)
    return turns_s if len(turns_s) >= 3 else None


def _mean_rpm(turns_s: Floats) -> float:
    """Return the mean speed, without the odd turn that a gap in the recording cut short."""
    steps_s = np.sort(np.diff(turns_s))
    trim = len(steps_s) // 8
    return 60 / float(steps_s[trim : len(steps_s) - trim].mean())


def _check_once_a_turn(pulses_per_minute: float, expected_rpm: float | None) -> None:
    """Take one pulse a turn only if a known speed bears it out: two would name the wrong part."""
    if not expected_rpm or pulses_per_minute > 1.5 * expected_rpm:
        raise BrinellError(
            f"its tachometer gives {pulses_per_minute:.0f} pulses a minute. Say how many make one "
            "turn of the shaft.",
            needs=("pulses_per_turn",),
        )
