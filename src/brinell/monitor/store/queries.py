"""The questions asked of the database."""

import json
import math
import os
import time as clock
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from sqlite3 import Row

import msgspec

from brinell.monitor.history.baseline import LEARNING_READINGS
from brinell.monitor.naming import storable
from brinell.monitor.status import (
    Alarm,
    Event,
    PointStatus,
    PointTrend,
    Result,
    rank_points,
    worst_first,
)
from brinell.monitor.store import rows
from brinell.monitor.store.database import Database
from brinell.monitor.store.descriptions import Description, channel_links, description_of
from brinell.monitor.store.replay import SELECT_EVENTS, entry_of
from brinell.monitor.store.snapshots import SELECT_SNAPSHOTS, measurement_from, spectrum_from
from brinell.physics.amplitudes import AmplitudeSpectrum, SpectrumKind
from brinell.recording import Measurement

_WHOLE = "form != 'thinned'"
_decode_status = msgspec.json.Decoder(PointStatus).decode


@dataclass(frozen=True)
class Rejection:
    """A file or message that was skipped: when, from where, and why."""

    time: datetime
    origin: str
    error: str


@dataclass(frozen=True, kw_only=True)
class Delivery:
    """One alarm on one route. `state` is waiting, sent, refused or withdrawn, since `time`."""

    alarm_id: str
    point: str
    status: str
    text: str
    route: str
    state: str
    time: datetime
    error: str | None


class Store(Database):
    """A plant's database, with the questions that pages and scripts ask of it."""

    def points(self, *, unlisted: bool = False) -> list[PointStatus]:
        """Return the worklist, worst first. No result is read, so their number costs nothing.

        `unlisted` adds the retired points, and the rows whose channels are followed one by one.
        """
        parted = ", ".join(map(str, channel_links(self).values()))
        is_unlisted = f"(retired OR time IS NULL AND id IN ({parted}))"
        worklist = worst_first(rank_points(self._statuses(f"NOT {is_unlisted}")))
        return worklist + self._statuses(is_unlisted) if unlisted else worklist

    def trend(self, point: str, *, most: int = 1000, evidence: bool = True) -> PointTrend | None:
        """Return one point with about `most` of its results, or None if there is no such point.

        The results include every one of which a waveform or spectra are kept.
        """
        if not (point_id := self.find_point(point)):
            return None
        point = self.value("SELECT point FROM points WHERE id = ?", point_id)
        where = "id = ?1 OR NOT retired AND machine = (SELECT machine FROM points WHERE id = ?1)"
        ranked = rank_points(self._statuses(where, point_id))
        diagnosis = None
        if evidence and (measurement := self.recording(point)):
            from brinell.diagnosis.single import diagnose

            diagnosis = diagnose(measurement, plots=True)
        return PointTrend(
            **vars(next(status for status in ranked if status.point == point)),
            history=self._history(point_id, most),
            alarms=tuple(self.alarms(point)),
            events=tuple(self.events(point)),
            evidence=diagnosis,
        )

    def results_at(self, time: datetime) -> dict[str, Result]:
        """Return each point's last result at or before `time`."""
        query = f"{rows.SELECT_RESULTS} WHERE point_id = ? AND at_s <= ? ORDER BY at_s DESC LIMIT 1"
        return {
            point: rows.result_from(row)
            for point_id, point in self.db.execute("SELECT id, point FROM points").fetchall()
            for row in self.db.execute(query, [point_id, time.timestamp()])
        }

    def alarms(
        self, point: str | None = None, start: datetime | None = None, end: datetime | None = None
    ) -> list[Alarm]:
        """Return the alarms that the history now gives, oldest first."""
        query = "SELECT * FROM alarms" + (" WHERE point = ?" if point else "")
        found = map(rows.alarm_from, self.db.execute(query, [point] if point else []))
        return [alarm for alarm in found if _is_within(alarm.time, start, end)]

    def events(
        self,
        point: str | None = None,
        start: datetime | None = None,
        end: datetime | None = None,
        *,
        taken_back: bool = False,
    ) -> list[Event]:
        """Return events and the register's repairs, oldest first, perhaps with those taken back."""
        where, named = ("point_id = ?", [self.find_point(point)]) if point else ("1", [])
        found = [*map(rows.event_from, self.db.execute(f"{SELECT_EVENTS} WHERE {where}", named))]
        query = (
            f"SELECT entry FROM descriptions WHERE {where} AND entry NOT LIKE '%\"repairs\":[]%'"
        )
        for (text,) in self.db.execute(query, named):
            found += rows.entry_from(text).events(clock.time())
        found = [one for one in found if taken_back or not one.taken_back]
        found.sort(key=lambda event: event.time.timestamp())
        return [event for event in found if _is_within(event.time, start, end)]

    def kept_times(self, point: str) -> list[datetime]:
        """Return the times of the readings of which a measurement or spectra are kept."""
        query = "SELECT time FROM snapshots JOIN results USING (point_id, at_s) WHERE point_id = ? "
        query += "ORDER BY snapshots.at_s"
        found = self.db.execute(query, [self.find_point(point)])
        return [datetime.fromisoformat(text) for (text,) in found]

    def recording(self, point: str, time: datetime | None = None) -> Measurement | None:
        """Return the kept measurement nearest to `time`, or the latest. Its `time` says which."""
        row = self._nearest(point, time, _WHOLE)
        return measurement_from(row, entry_of(self, row["point_id"])) if row else None

    def spectrum(
        self, point: str, time: datetime | None, kind: SpectrumKind
    ) -> tuple[datetime, AmplitudeSpectrum] | None:
        """Return the spectrum nearest to `time`, or the latest, with its reading's time."""
        if not (row := self._nearest(point, time, "1")):
            return None
        spectrum = spectrum_from(row, kind, entry_of(self, row["point_id"]))
        return datetime.fromisoformat(row["time"]), spectrum

    def baseline_recording(self, point: str) -> Measurement | None:
        """Return the kept measurement nearest to the end of learning, since the last repair."""
        repairs_s = [event.from_s for event in self.events(point) if event.kind == "repair"]
        where = f"{_WHOLE} AND at_s >= {max(repairs_s, default=0)!r}"
        query = (
            f"{SELECT_SNAPSHOTS} WHERE point_id = ? AND {where} AND status IN ('learning', 'ok')"
        )
        query += " ORDER BY snapshots.at_s LIMIT ?"
        found = self.db.execute(query, [self.find_point(point), LEARNING_READINGS]).fetchall()
        row = next((row for row in found if row["status"] == "ok"), found[-1] if found else None)
        return measurement_from(row, entry_of(self, row["point_id"])) if row else None

    def description(self, point: str) -> Description | None:
        point_id = self.find_point(point)
        return description_of(self, point_id) if point_id else None

    def machines(self) -> dict[str, str]:
        """Return each machine's name, with the TOML text that was typed for it, if any."""
        named = self.db.execute("SELECT DISTINCT machine, '' FROM points WHERE machine NOT NULL")
        described = self.db.execute("SELECT name, toml FROM machines")
        return dict(sorted(dict([*map(tuple, named), *map(tuple, described)]).items()))

    def deliveries(self, point: str | None = None, *, most: int = 100) -> list[Delivery]:
        """Return the log of what was sent, or is to be, latest first."""
        query = "SELECT * FROM deliveries WHERE ?1 IS NULL OR alarm_id IN "
        query += "(SELECT id FROM notices WHERE point_id = ?2) ORDER BY id DESC LIMIT ?3"
        found = self.db.execute(query, [point, point and self.find_point(point), most])
        return [msgspec.convert(json.loads(row["body"]) | dict(row), Delivery) for row in found]

    def rejections(self) -> list[Rejection]:
        """Return the last 20 things that were skipped, latest first."""
        query = "SELECT time, origin, error FROM rejected ORDER BY id DESC LIMIT 20"
        return [msgspec.convert(dict(row), Rejection) for row in self.db.execute(query)]

    def passed_over(self) -> list[str]:
        """Return up to 100 watched files that gave neither a reading nor an error."""
        query = "SELECT path FROM files WHERE readings = '[]' AND version != '' LIMIT 100"
        return [path for (path,) in self.db.execute(query)]

    def fate(self, path: str | os.PathLike[str]) -> tuple[list[str], list[str]]:
        """Return the points that took a watched file, and what was wrong with it."""
        name = storable(Path(path).parent.resolve() / Path(path).name)
        query = "SELECT DISTINCT point FROM files, json_each(readings) AS reading "
        query += (
            "JOIN points ON points.id = json_extract(reading.value, '$[0]') WHERE files.path = ?"
        )
        errors = self.db.execute("SELECT error FROM rejected WHERE origin = ?", [name]).fetchall()
        return [row[0] for row in self.db.execute(query, [name])], [row[0] for row in errors]

    def _statuses(self, where: str, *arguments: object) -> list[PointStatus]:
        # No feed follows an archive, so none of its readings is ever overdue.
        now_s = 0 if self.setting("archive") else clock.time()
        query = f"SELECT point, machine, summary FROM points WHERE {where} ORDER BY machine, point"
        return [
            _decode_status(summary).as_of(now_s) if summary else PointStatus(point=at, machine=of)
            for at, of, summary in self.db.execute(query, arguments)
        ]

    def _nearest(self, point: str, time: datetime | None, where: str) -> Row | None:
        point_id = self.find_point(point)
        query = f"SELECT at_s FROM snapshots WHERE point_id = ? AND {where} "
        query += "ORDER BY abs(at_s - ?), at_s DESC LIMIT 1"
        at_s = self.value(query, point_id, time.timestamp() if time else math.inf)
        query = f"{SELECT_SNAPSHOTS} WHERE point_id = ? AND at_s = ?"
        row: Row | None = self.db.execute(query, [point_id, at_s]).fetchone()
        return row

    def _history(self, point_id: int, most: int) -> tuple[Result, ...]:
        """Thin a long history by seeking to even steps of time, whatever its length."""
        query = f"{rows.SELECT_RESULTS} WHERE point_id = ? AND at_s >= ? ORDER BY at_s LIMIT ?"
        found = self.db.execute(query, [point_id, 0, most + 1]).fetchall()
        if len(found) > most:
            first_s = found[0]["at_s"]
            last_s = self.value("SELECT max(at_s) FROM results WHERE point_id = ?", point_id)
            marked = "SELECT at_s FROM snapshots WHERE point_id = ?1 UNION "
            marked += "SELECT at_s FROM notices WHERE point_id = ?1 AND withdrawn_s IS NULL"
            wanted_s = {last_s, *(at_s for (at_s,) in self.db.execute(marked, [point_id]))}
            steps = max(most - len(wanted_s), min(most, 2))
            wanted_s |= {first_s + (last_s - first_s) * step / steps for step in range(steps)}
            hits = (self.db.execute(query, [point_id, s, 1]).fetchone() for s in sorted(wanted_s))
            found = list({row["at_s"]: row for row in hits if row}.values())
        return tuple(map(rows.result_from, found))


def _is_within(time: datetime, start: datetime | None, end: datetime | None) -> bool:
    low_s, high_s = start.timestamp() if start else 0, end.timestamp() if end else math.inf
    return low_s <= time.timestamp() <= high_s
