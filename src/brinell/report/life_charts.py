"""The charts of one measuring point through time."""

from collections.abc import Sequence
from datetime import datetime
from itertools import groupby
from textwrap import shorten

import numpy as np

from brinell.arrays import Floats
from brinell.machine.geometry import PART_NAMES, PARTS
from brinell.monitor.reading import BAND_NAMES
from brinell.monitor.status import NOT_RUNNING, Event, PointTrend, Result
from brinell.report.chart import EPOCH, Axis, Chart, Line, Mark, Span

_SHADES = {
    "stopped": "band idle",
    "sensor_fault": "band idle",
    "alert": "band",
    "danger": "band grave",
}
_NO_ZONE = "With a machine class or your own limits, the velocity gets a zone."
_MOST_DOTS = 60
_LONGEST_LABEL = 24


def life_charts(point: PointTrend) -> list[Chart]:
    """Return the levels and each part's evidence against time, with alarms, repairs and notes."""
    history = point.history
    if not history:
        return []
    times_s = np.maximum.accumulate([_clock_s(result.reading.time) for result in history])
    events = [
        Mark(
            _clock_s(event.time, history), None, event.kind, _label(event), event.kind.capitalize()
        )
        for event in point.events
        if event.kind != "acknowledge" and event.time.timestamp() >= history[0].reading.at_s
    ]
    last_s = max([times_s[-1], *(mark.x for mark in events)])
    margin_s = (last_s - times_s[0]) / 100
    time = Axis.dates("", times_s[0] - margin_s, last_s + margin_s)
    running = np.array([result.status not in NOT_RUNNING for result in history])
    alarms = [Mark(_clock_s(alarm.time), None, "alarm", name="Alarm") for alarm in point.alarms]
    shades = _shades(history, times_s, time)

    def column(name: str) -> Floats:
        return np.array([getattr(result.reading, name) for result in history], dtype=float)

    def course(values: Floats, style: str, name: str | None = None) -> Line:
        return Line(times_s[running], values[running], style, name)

    def chart(title: str, y: Axis, lines: list[Line], marks: list[Mark], caption: str) -> Chart:
        marks = [*alarms, *events, *marks]
        return Chart(
            title=title, x=time, y=y, lines=lines, marks=marks, spans=shades, caption=caption
        )

    # Levels in another unit than today's cannot share its axis.
    scale = np.array([1 if result.reading.unit == point.unit else np.nan for result in history])
    level = course(scale * column("level"), "course", "Level")
    limit = course(scale * np.array([r.limit for r in history], dtype=float), "typical", "Limit")
    charts = [
        chart(
            "Level",
            _level_axis(f"RMS ({point.unit or 'unit not stated'})", np.r_[level.y, limit.y]),
            [limit, level],
            _dots(level),
            "Unless you set the limit, it is learned from the past and follows speed and load.",
        )
    ]
    unknown = (np.nan,) * len(BAND_NAMES)
    bands = np.array([result.reading.bands or unknown for result in history]).T * scale
    # The four parts' colours serve for the four bands.
    lines = [
        course(np.where(values > 0, values, np.nan), style, name[0].upper() + name[1:])
        for values, style, name in zip(bands, PARTS, BAND_NAMES, strict=True)
        if (values[running] > 0).any()
    ]
    if len(lines) > 1:
        every_band = np.concatenate([line.y for line in lines])
        axis = Axis.log(charts[0].y.label, np.nanmin(every_band) / 1.3, 1.3 * np.nanmax(every_band))
        caption = "One band often climbs long before the whole level does."
        charts.append(chart("Level by band", axis, lines, [], caption))
    scores = [course(column(part), part, PART_NAMES[part].capitalize()) for part in PARTS]
    if np.isfinite(every_score := np.concatenate([line.y for line in scores])).any():
        charts.append(
            chart(
                "Evidence of damage",
                Axis.log("Score", 1, max(30, 1.5 * float(np.nanmax(every_score)))),
                scores,
                [],
                "How well the impacts fit each part. Sound bearings score too: look for a climb.",
            )
        )
    velocity = course(column("velocity_mm_s"), "course")
    if np.isfinite(velocity.y).any():
        axis = _level_axis("RMS (mm/s)", velocity.y)
        caption = f"Now in zone {point.zone}, of A (best) to D." if point.zone else _NO_ZONE
        charts.append(chart("Velocity", axis, [velocity], _dots(velocity), caption))
    return charts


def _label(event: Event) -> str:
    return shorten(event.text, _LONGEST_LABEL, placeholder="…")


def _clock_s(time: datetime, history: Sequence[Result] = ()) -> float:
    """Times are drawn as their own clock read them, or else as that of the `history` did."""
    if history:
        time = time.astimezone(history[-1].reading.time.tzinfo)
    return (time.replace(tzinfo=None) - EPOCH).total_seconds()


def _level_axis(label: str, values: Floats) -> Axis:
    """A scale from zero, unless the end of life would flatten everything before it."""
    values = values[values > 0]
    low, high = (float(values.min()), float(values.max())) if values.size else (1, 1)
    if high > 15 * low:
        return Axis.log(label, low / 1.3, 1.3 * high)
    return Axis.linear(label, 0, 1.15 * high)


def _dots(line: Line) -> list[Mark]:
    if line.x.size > _MOST_DOTS:
        return []
    return [Mark(x, y, "reading") for x, y in zip(line.x, line.y, strict=True) if np.isfinite(y)]


def _shades(history: Sequence[Result], times_s: Floats, time: Axis) -> list[Span]:
    """Shade each spell in one status, up to the reading that ended it."""
    columns = time.percent(times_s).round(1).tolist()
    last_in_column = dict(zip(columns, zip(times_s, history, strict=True), strict=True))
    starts = [
        (status, next(spell)[0])
        for status, spell in groupby(last_in_column.values(), key=lambda pair: pair[1].status)
    ]
    ends_s = [*(start_s for _, start_s in starts[1:]), time.high]
    return [
        Span(start_s, end_s, _SHADES[status], status.capitalize().replace("_", " "))
        for (status, start_s), end_s in zip(starts, ends_s, strict=True)
        if status in _SHADES
    ]
