"""Where a point stands, and how it got there."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from datetime import datetime
from typing import Any, Literal, Self, TypeVar

from brinell.diagnosis.result import Diagnosis, Failure
from brinell.monitor.reading import Reading

Level = Literal["alert", "danger"]
Status = Literal["learning", "ok", "check", "alert", "danger", "stopped", "sensor_fault"]
EventKind = Literal["acknowledge", "note", "repair"]
WORST_FIRST = ("danger", "alert", "check", "sensor_fault", "overdue", "stopped", "learning", "ok")
NOT_RUNNING = ("stopped", "sensor_fault")
_TROUBLED = ("danger", "alert", "check", "sensor_fault")
SILENCE = "Readings are overdue: check the sensor, its link and the watcher."
# A reading or two may be missed, and a fast feed may pause while its link or sender restarts.
_OVERDUE_INTERVALS = 3
_LEAST_OVERDUE_S = 600


@dataclass(frozen=True, kw_only=True)
class Event:
    """What a person did at a point at `time`, and recorded at `entered`.

    A repair date of the register has no `id`. An acknowledgement covers the readings up to
    `seen_s`, which were all that its author could see.
    """

    id: int | None = None
    point: str
    kind: EventKind
    time: datetime
    text: str = ""
    by: str | None = None
    entered: datetime | None = None
    taken_back: datetime | None = None
    taken_back_by: str | None = None
    seen_s: float | None = None

    @property
    def from_s(self) -> float:
        """Readings from this moment on come after the event."""
        if self.seen_s is None:
            return self.time.timestamp()
        return math.nextafter(self.seen_s, math.inf)

    def to_json(self) -> dict[str, Any]:
        return with_iso_times(
            {name: value for name, value in vars(self).items() if name != "seen_s"}
        )


@dataclass(frozen=True, kw_only=True)
class PointStatus:
    """A point after its latest reading, which was taken at `time`.

    `alarm` stays through stops and quiet spells until a repair. `first_alarm` is when it was
    raised, `part` the damaged part and `finding` the machine's fault, where one was named, and
    `reason` says why in words. `last_sign` is when the alarm was last borne out; `signs_gone` is
    the same time, once that is long ago.

    `verdict`, `stage` and the levels are the latest from a running machine. `limit` is the level
    above which growth counts, `growth` the level as a multiple of usual, and `danger_share` the
    level or the velocity as a share of its danger limit. `days_to_limit` gives the soonest and the
    latest at which the present growth would reach that limit. `impact_level` is the largest that
    the part's impacts have been, in `unit`.

    `rank` is 1 for the likely source among a machine's points in alarm, and the others name it as
    their `source`. `repaired_alarm` holds the start of the alarm that the last repair ended, and
    that repair's time. `interval_s` is the usual wait for a reading. `sensor` is dead, humming or,
    for a watched point that is `overdue`, silent.
    """

    point: str
    machine: str | None = None
    status: Status = "learning"
    alarm: Level | None = None
    first_alarm: datetime | None = None
    part: str | None = None
    reason: str = "No readings yet."
    verdict: str | None = None
    time: datetime | None = None
    level: float | None = None
    limit: float | None = None
    unit: str | None = None
    velocity_mm_s: float | None = None
    zone: str | None = None
    impact_level: float = 0.0
    interval_s: float | None = None
    rank: int | None = None
    overdue: bool = False
    source: str | None = None
    finding: str | None = None
    stage: int | None = None
    growth: float | None = None
    danger_share: float = 0.0
    days_to_limit: tuple[float, float] | None = None
    sensor: str | None = None
    acknowledged: Event | None = None
    last_sign: datetime | None = None
    signs_gone: datetime | None = None
    repaired_alarm: tuple[datetime, datetime] | None = None
    retired: bool = False

    @property
    def standing(self) -> str:
        """The one word of `WORST_FIRST` to show. Neither a stop nor silence hides a sign."""
        shown = self.alarm or self.status
        return min(shown, "overdue", key=WORST_FIRST.index) if self.overdue else shown

    @property
    def overdue_at_s(self) -> float | None:
        if self.retired or not (self.time and self.interval_s):
            return None
        return self.time.timestamp() + max(_OVERDUE_INTERVALS * self.interval_s, _LEAST_OVERDUE_S)

    def as_of(self, now_s: float) -> Self:
        """Return this point, marked as overdue if its feed has gone silent by `now_s`."""
        if now_s <= (self.overdue_at_s or math.inf):
            return self
        reason = SILENCE
        if self.standing in _TROUBLED:
            reason += f" At the last reading, on {self.time:%Y-%m-%d}: {self.reason}"
        return replace(self, overdue=True, sensor=self.sensor or "silent", reason=reason)

    def with_unread(self, cause: str | None) -> Self:
        """Return this point after a snapshot, newer than its readings, that could not be used."""
        if not cause:
            return self
        reason = f"Its newest snapshot could not be used. {cause}"
        if self.standing in _TROUBLED:
            return replace(self, reason=f"{self.reason} {reason}")
        return replace(self, status="check", reason=reason)

    def to_json(self) -> dict[str, Any]:
        """Return the status as plain values, ready for JSON."""
        return with_iso_times({name: getattr(self, name) for name in _STATUS_FIELDS})


_STATUS_FIELDS = tuple(item.name for item in fields(PointStatus))


@dataclass(frozen=True)
class Result:
    """A reading, with the point's status and level limit just after it."""

    reading: Reading
    status: Status
    limit: float | None


@dataclass(frozen=True, kw_only=True)
class Alarm:
    """The moment at which a point entered `alert` or `danger`, or at which its sensor failed."""

    point: str
    machine: str | None
    status: Literal["alert", "danger", "sensor_fault"]
    time: datetime
    part: str | None
    reason: str

    @property
    def headline(self) -> str:
        return f"{self.status.upper().replace('_', ' ')} at {self.point}"

    def to_json(self) -> dict[str, Any]:
        return with_iso_times(vars(self))


@dataclass(frozen=True, kw_only=True)
class PointTrend(PointStatus):
    """A point's status with its past, oldest first, including what came before any repair.

    `evidence` is the diagnosis, with plots, of the latest snapshot from a running machine, where
    it was asked for. `failures` are the point's files that could not be used.
    """

    history: tuple[Result, ...] = field(default=(), repr=False)
    alarms: tuple[Alarm, ...] = ()
    events: tuple[Event, ...] = ()
    evidence: Diagnosis | None = field(default=None, repr=False)
    failures: tuple[Failure, ...] = ()


def with_iso_times(values: Mapping[str, Any]) -> dict[str, Any]:
    """Return `values` with their times as ISO 8601 text, for JSON or the database."""
    return {name: _as_json(value) for name, value in values.items()}


def _as_json(value: Any) -> Any:
    if value is None or isinstance(value, str | float | int):
        return value
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, tuple):
        return [_as_json(item) for item in value]
    return value.to_json() if isinstance(value, Event) else with_iso_times(vars(value))


Point = TypeVar("Point", bound=PointStatus)


def rank_points(points: Iterable[Point]) -> list[Point]:
    """Return points with `rank` set: machines in the order given, each likely source first.

    A neighbour hears the damage through the shaft, so later and more faintly than the source. One
    that has shown no sign since the source's repair stays its neighbour.
    """
    machines: dict[tuple[str, str], list[Point]] = {}
    for point in points:
        key = ("machine", point.machine) if point.machine else ("point", point.point)
        machines.setdefault(key, []).append(point)
    ranked: list[Point] = []
    for group in machines.values():
        alarmed = sorted((point for point in group if point.alarm), key=_source_first)
        heard = {point.point: _repaired_source(point, group) for point in alarmed}
        own = [point for point in alarmed if not heard[point.point]]
        for rank, point in enumerate(own, start=1):
            ranked.append(replace(point, rank=rank, source=own[0].point if rank > 1 else None))
        echoes = [point for point in alarmed if heard[point.point]]
        for rank, point in enumerate(echoes, start=max(len(own), 1) + 1):
            source = heard[point.point]
            reason = f"It may have heard {source}, which has since been repaired. {point.reason}"
            ranked.append(replace(point, rank=rank, source=source, reason=reason))
        ranked += [point for point in group if not point.alarm]
    return ranked


def _repaired_source(point: PointStatus, machine: Iterable[PointStatus]) -> str | None:
    for other in machine:
        if other is not point and other.repaired_alarm and point.first_alarm and point.last_sign:
            began_s, repaired_s = (time.timestamp() for time in other.repaired_alarm)
            if (
                began_s <= point.first_alarm.timestamp()
                and point.last_sign.timestamp() < repaired_s
            ):
                return other.point
    return None


def _source_first(point: PointStatus) -> tuple[bool, float, float, float]:
    raised_s = point.first_alarm.timestamp() if point.first_alarm else 0.0
    return bool(point.signs_gone), raised_s, -point.impact_level, -point.danger_share


def worst_first(points: Iterable[Point]) -> list[Point]:
    """Sort ranked points for a worklist: by standing, then by how near to danger they have grown.

    A likely source stays ahead of its neighbours. An alarm whose signs have gone, or whose source
    was repaired, follows all others.
    """
    points = list(points)
    sources = {point.point for point in points if point.rank == 1}
    keys: dict[str, tuple[float, ...]] = {}
    for point in points:
        is_past = bool(point.signs_gone or (point.source and point.source not in sources))
        standing = WORST_FIRST.index(point.standing)
        keys[point.point] = (
            WORST_FIRST.index("alert") + 0.5 if is_past else standing,
            standing,
            -point.danger_share,
            -(point.stage or 0),
        )
    for point in points:
        if point.source and point.source in sources:
            keys[point.source] = min(keys[point.source], keys[point.point])
    return sorted(points, key=lambda point: (keys[point.point], point.rank or 0))
