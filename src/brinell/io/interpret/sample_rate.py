"""One sample rate from what the user stated, the file's settings and its time column."""

import re
from dataclasses import dataclass, field
from datetime import UTC, datetime

import numpy as np

from brinell.arrays import Ints
from brinell.errors import BrinellError
from brinell.io.interpret.channel import Channel
from brinell.io.interpret.time_stamps import DAY_S, Clock, read_clock
from brinell.io.parse.rates import Rate
from brinell.io.parse.settings import rate_in
from brinell.io.parse.text import key_of
from brinell.io.source import Source
from brinell.recording import Note
from brinell.units import plain

_LOWEST_RATE_HZ = 10  # Values that come more slowly are a log of levels.
_SLOWEST_SENSOR_HZ = 90  # A telephone gives about 100 Hz.
_VIBRATION_RATES_HZ = (500, 10e6)  # What a time column without a unit must give, read as seconds.
_TIME_UNITS = {
    r"ms|m_?secs?|milli_?s\w*|毫秒": 1e-3,
    r"us|u_?secs?|micro_?s\w*|微秒": 1e-6,
    r"ns|n_?secs?|nano_?s\w*|nanos": 1e-9,
    r"s|secs?|seconds?|sek\w*|秒": 1.0,
    r"min|minutes?": 60.0,
    r"h|hours?": 3600.0,
}
# A computer's clock shows its unit by its size. Each is given with the seconds from its start to
# 1970: Unix's in four units, LabVIEW's from 1904, Windows' from 1601 and .NET's from the year 1.
_EPOCHS = (
    *((unit_s, 0) for unit_s in (1, 1e-3, 1e-6, 1e-9)),
    *((1, 2_082_844_800), (1e-7, 11_644_473_600), (1e-7, 62_135_596_800)),
)
_OUR_TIME_S = (1.2e9, 2.2e9)  # 2008 to 2040, in seconds since 1970.
_DAY_COUNTS = ((40_000, 55_000), (733_000, 748_000))  # About the same, in Excel and in MATLAB.


@dataclass(frozen=True, eq=False)
class Timing:
    """A channel's sample rate, and where it came from.

    `lost` holds the places of lost samples on the even grid, and `gaps` the first place after each
    gap. `start` is the moment of the first sample, if the time column is a computer's clock.
    """

    rate_hz: float
    origin: str
    gaps: Ints = field(default_factory=lambda: np.empty(0, np.intp))
    lost: Ints = field(default_factory=lambda: np.empty(0, np.intp))
    start: datetime | None = None
    notes: tuple[Note, ...] = ()


def settle_timing(channel: Channel, columns: list[Channel], source: Source) -> Timing:
    """Return the rate to use. One that is stated must agree with the file's, unless forced."""
    stated, axis = source.rate_hz, find_axis(channel, columns, ("time", "index"))
    is_forced = bool(stated and source.force_rate)
    own = {"the file's settings": noted} if (noted := rate_in(channel.settings)) else {}
    gaps, start, notes = {*channel.breaks}, None, list[Note]()
    lost: Ints = np.empty(0, np.intp)
    try:
        if axis:
            clock, clocked, notes = _read_axis(axis, noted.hz if noted else stated)
            gaps.update(clock.gaps)
            lost, start = clock.lost[: clock.lost.searchsorted(len(channel))], _epoch_of(axis)[1]
            own |= {"its time column": clocked} if clocked else {}
    except BrinellError:
        if axis and axis.role == "time" and not is_forced:
            raise
    rate_hz, origin = (stated, "as stated") if stated else _own_rate(own, source)
    if stated and own and not any(rate.agrees_with(stated) for rate in own.values()):
        where, rate = next(iter(own.items()))
        clash = f"stated sample rate of {plain(stated)} Hz contradicts the {plain(rate.hz)} Hz of "
        if not is_forced:
            raise BrinellError(
                f"the {clash}{where}. Leave the stated rate out, or force it if the file is wrong.",
                needs=("force_rate",),
            )
        notes = [Note(f"The {clash}{where}, and was forced.")]
    if not stated and rate_hz < _SLOWEST_SENSOR_HZ:
        text = (
            f"The sample rate {origin} is only {plain(rate_hz)} Hz. If the file really counts in "
            f"ms or kHz, state {plain(1000 * rate_hz)} Hz and force it."
        )
        notes.append(Note(text))
    rows = np.array(sorted(gaps), np.intp)
    places = rows + lost.searchsorted(rows, "right"), lost + np.arange(lost.size)
    return Timing(rate_hz, origin, *places, start, tuple(notes))


def _read_axis(axis: Channel, expected_hz: float | None) -> tuple[Clock, Rate | None, list[Note]]:
    """Return a column's clock and its rate in Hz. An expected rate tells rounding from loss."""
    clock = axis.clock
    rate = _rate_of(axis, clock.rate, expected_hz)
    if not (rate and clock.tick) or (
        rate.agrees_with(expected_hz) if expected_hz else rate.is_usual
    ):
        return clock, rate, []
    grid = Rate(rate.hz / clock.rate.hz / clock.tick).rounded()
    if expected_hz and grid.agrees_with(expected_hz):
        return read_clock(axis.values, wraps=axis.wraps, is_exact=True), grid, []
    doubt = (
        f"The time stamps were taken as rounded, at {plain(rate.hz)} Hz. They also fit "
        f"{plain(grid.hz)} Hz with {1 - rate.hz / grid.hz:.0%} of the samples lost at regular "
        "intervals. If that is the logger's rate, state it."
    )
    return clock, rate, [Note(doubt)]


def _own_rate(own: dict[str, Rate], source: Source) -> tuple[float, str]:
    if not own:
        cause = source.listing and source.listing.why_no("rate_hz")
        raise BrinellError(
            f"it does not hold its sample rate. Give it in Hz. {cause or ''}".strip(),
            needs=("rate_hz",),
        )
    (origin, rate), *others = own.items()
    for _, clocked in others:
        if not clocked.agrees_with(rate.hz):
            raise BrinellError(
                f"its settings give a sample rate of {plain(rate.hz)} Hz, but its time column "
                f"gives {plain(clocked.hz)} Hz. Give the right one.",
                needs=("rate_hz",),
            )
    if rate.hz < _LOWEST_RATE_HZ:
        raise BrinellError(
            f"by {origin} it has a value every {plain(1 / rate.hz)} s, so it is a log of levels, "
            "not a waveform. Export the raw signal, or state the true sample rate and force it.",
            needs=("force_rate",),
        )
    return rate.hz, f"from {origin}"


def find_axis(channel: Channel, columns: list[Channel], roles: tuple[str, ...]) -> Channel | None:
    """Return the column that `channel` lies over. Earlier `roles` are preferred."""
    axes = [
        column
        for column in columns
        if column.role in roles
        and column is not channel
        # In a table, a channel may end before its time does.
        and (
            len(column) == len(channel)
            or (len(column) > len(channel) and column.group == channel.group)
        )
    ]
    first = next((column for column in columns if column.role == channel.role), channel)
    comes_after = all(column.number > first.number for column in axes)
    # Of two clocks side by side, one that says its unit and is no time of day is the finer.
    finer = {c.number for c in axes if c.wraps is None and c.is_named_time and _unit_in_name(c)}

    def drawbacks(axis: Channel) -> tuple[int, ...]:
        """Return what speaks against `axis`, the gravest first."""
        has_finer = finer if axis.wraps else finer & {axis.number - 1, axis.number + 1}
        return (
            roles.index(axis.role),
            axis.group != channel.group,
            axis.name.rpartition(".")[0] != channel.name.rpartition(".")[0],
            bool(has_finer) and axis.number not in finer,
            not axis.is_named_time,
            len(axis) != len(channel),
            (axis.number > channel.number) != comes_after,
            abs(axis.number - channel.number),
        )

    return min(axes, key=drawbacks, default=None)


def _unit_in_name(axis: Channel) -> float | None:
    if re.search(r"[(\[]\D?[\d.]+ ?\w?s", axis.name):  # It counts steps, as in "t (10 µs)".
        return None
    words = key_of(axis.unit or axis.name.rpartition(".")[2])
    return next(
        (s for unit, s in _TIME_UNITS.items() if re.search(f"(^|_)({unit})(_|$)", words)), None
    )


def _epoch_of(axis: Channel) -> tuple[float | None, datetime | None]:
    """Return the unit and the moment under which a column begins in our time."""
    first = float(axis.values[:1][0]) if axis.role == "time" else 0
    for unit_s, before_1970_s in _EPOCHS:
        # A count of microseconds since a logger started passes these sizes too, but far faster.
        is_now = _OUR_TIME_S[0] < (seconds := first * unit_s - before_1970_s) < _OUR_TIME_S[1]
        if is_now and _unit_in_name(axis) in (None, unit_s) and axis.clock.rate.hz > unit_s:
            return unit_s, datetime.fromtimestamp(seconds, UTC)
    return None, None


def _rate_of(axis: Channel, per_unit: Rate, expected_hz: float | None) -> Rate | None:
    """Return the rate in Hz that a rising column shows, or None if it only counts."""

    def with_unit(unit_s: float) -> Rate:
        return Rate(per_unit.hz / unit_s, per_unit.doubt).rounded()

    if axis.role == "index":
        return None
    if told_s := _unit_in_name(axis) or _epoch_of(axis)[0]:
        return with_unit(told_s)
    days = [DAY_S for low, high in _DAY_COUNTS if low < axis.values[:1][0] < high]
    for unit_s in (1, 1e-3, 1e-6, 1e-9, *days):
        if expected_hz and with_unit(unit_s).agrees_with(expected_hz):
            return with_unit(unit_s)
    for unit_s in () if axis.stray_units else (1, *days):
        if _VIBRATION_RATES_HZ[0] <= with_unit(unit_s).hz <= _VIBRATION_RATES_HZ[1]:
            return with_unit(unit_s)
    if expected_hz and per_unit.agrees_with(1):
        return None
    choices = ", ".join(
        f"{plain(with_unit(unit_s).hz)} Hz if it is in {name}"
        for name, unit_s in (("s", 1), ("ms", 1e-3), ("µs", 1e-6))
    )
    remedy = (
        f"None of these is the {plain(expected_hz)} Hz expected. Correct that, or force it."
        if expected_hz
        else "Give the right one, or name the unit in the header, as in 'time (ms)'."
    )
    cause = f", as the header's line {axis.stray_units!r} fits no column" * bool(axis.stray_units)
    raise BrinellError(
        f"the unit of its time column '{axis.name}' cannot be told{cause}: the sample rate is "
        f"{choices}. {remedy}",
        needs=("force_rate" if expected_hz else "rate_hz",),
    )
