"""Storing readings. A reading, its alarm and the alarm's place in the outbox go in together."""

import json
import math
import zlib
from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import product, starmap
from typing import NamedTuple

from brinell.errors import BrinellError
from brinell.monitor.naming import storable
from brinell.monitor.observing import Observation, Unread
from brinell.monitor.reading import Reading
from brinell.monitor.status import NOT_RUNNING, Alarm
from brinell.monitor.store import descriptions, rows, snapshots
from brinell.monitor.store.assumptions import assumed_for, assumption_id
from brinell.monitor.store.database import Database
from brinell.monitor.store.notices import last_routes
from brinell.monitor.store.queries import Rejection
from brinell.monitor.store.replay import entry_of, events_of, replay
from brinell.monitor.store.unread import forget_unread, note_unread, unread_since
from brinell.recording import Measurement, Recording

_SNAPSHOT_EVERY_S = 60
_REJECTIONS_KEPT = 10_000
_LONGEST_TEXT = 1000
_OF_A_POINT = ("checkpoints", "notices", "aliases", "descriptions")
# A file that has only grown since it was read still begins with the same values.
_FIRST_VALUES = 256


class Key(NamedTuple):
    """Where a reading is stored, and the `checksum` of its measurement's first values."""

    point_id: int
    at_s: float
    level: float
    checksum: int | None = None


class _Snapshot(NamedTuple):
    measurement: Measurement
    assumption_id: int


class Journal:
    """Call its methods inside `store.transaction()`, and `settle` before that ends.

    Alarms are queued for each of `routes`, or else for those on which a watcher last delivered.
    Nothing is held between transactions, so a restart or another process's change loses nothing.
    """

    def __init__(self, store: Database, *, routes: Sequence[str] | None = None) -> None:
        self._store, self._routes = store, last_routes(store) if routes is None else routes
        self._changed_from_s: dict[int, float] = {}
        self._snapshots: dict[int, dict[float, _Snapshot]] = {}

    def add(
        self,
        point: str,
        readings: Iterable[Reading],
        *,
        machine: str | None = None,
        snapshot: Measurement | None = None,
    ) -> list[Alarm]:
        """Put a point's readings and settle. `snapshot` is the measurement behind the last."""
        *earlier, last = readings
        for reading in earlier:
            self.put(point, reading)
        self.put(point, last, machine=machine, snapshot=snapshot)
        return self.settle()

    def put(
        self,
        point: str,
        reading: Reading,
        *,
        machine: str | None = None,
        snapshot: Measurement | None = None,
    ) -> Key:
        """Store a reading, unless it is a repeat. `snapshot` is the measurement behind it."""
        store, at_s, point_id = self._store, reading.at_s, self._point_id(point, machine)
        key = Key(point_id, at_s, reading.level, _checksum(snapshot) if snapshot else None)
        query = f"{rows.SELECT_RESULTS} WHERE point_id = ? AND at_s = ?"
        if row := store.db.execute(query, [point_id, at_s]).fetchone():
            stored = rows.reading_from(row)
            if stored.precedence == reading.precedence:
                return key
            if stored.precedence > reading.precedence:
                raise BrinellError(
                    f"{point} already has a longer or louder reading at "
                    f"{reading.time.isoformat()}. Check the sender's clock, and give times with "
                    "their zone."
                )
            self._remove(point_id, at_s)
        assumed = assumption_id(store.db, assumed_for(snapshot, entry_of(store, point_id)))
        cells = {"point_id": point_id, "status": "", "assumption_id": assumed}
        store.insert("results", cells | rows.reading_cells(reading))
        self.touch(point_id, at_s)
        if snapshot:
            self._snapshots.setdefault(point_id, {})[at_s] = _Snapshot(snapshot, assumed)
        return key

    def put_observation(self, seen: Observation) -> Key:
        point = seen.point
        if seen.channel_of:
            point = descriptions.channel_point(self._store, seen.channel_of, seen.channel, point)
        return self.put(point, seen.reading, machine=seen.machine, snapshot=seen.recording)

    def put_unread(self, origin: str, unread: Unread) -> None:
        for point_id in note_unread(self._store, origin, unread):
            self.touch(point_id)

    def touch(self, point_id: int, from_s: float = math.inf) -> None:
        """Note that a point's history has changed from `from_s` on, or else its name."""
        self._changed_from_s[point_id] = min(from_s, self._changed_from_s.get(point_id, math.inf))

    def settle(self) -> list[Alarm]:
        """Replay each point that has changed, and return the alarms that are news."""
        changed, waiting = self._changed_from_s, self._snapshots
        self._changed_from_s, self._snapshots = {}, {}
        alarms = []
        for point_id, from_s in changed.items():
            if not self._remove_if_empty(point_id):
                alarms += replay(self._store, point_id, from_s, self._routes)
                self._keep(point_id, waiting.get(point_id, {}))
        return sorted(alarms, key=lambda alarm: alarm.time.timestamp())

    def catch_up(self) -> list[Alarm]:
        """Replay one of the points whose description, or whose rules, have changed."""
        if point_id := self._store.value("SELECT id FROM points WHERE pending"):
            self.touch(point_id)
        return self.settle()

    def withdraw_file(self, path: str, observed: Sequence[Observation]) -> None:
        """Remove the readings that a file gave before, if it still holds the same recording.

        It has then grown, or is read under other facts. If a new recording was saved over the old
        one, the old readings stay. What it failed with before no longer counts against a point.
        """
        for point_id in forget_unread(self._store, path):
            self.touch(point_id)
        times_s = {one.reading.at_s for one in observed}
        checksums = {_checksum(one.recording) for one in observed if one.recording}
        before = self._store.value("SELECT readings FROM files WHERE path = ?", path)
        is_stored = "SELECT 1 FROM results WHERE point_id = ? AND at_s = ? AND level = ?"
        for key in starmap(Key, json.loads(before or "[]")):
            is_same = key.at_s in times_s or key.checksum in checksums
            if is_same and self._store.value(is_stored, *key[:3]):  # Else another displaced it.
                self._remove(key.point_id, key.at_s)

    def record_file(self, path: str, version: str, series: str, keys: Sequence[Key]) -> None:
        """Note which readings a file gave. `series` is its point's name without a register.

        An empty `version` asks for it to be read again. With one, its earlier errors are past.
        """
        store = self._store
        # Format 1 left no record of a file's readings, so the name has to tell where they are.
        if store.value("SELECT 1 FROM files WHERE path = ? AND readings IS NULL", path):
            query = "SELECT id FROM points WHERE ? IN (point, machine) AND id NOT IN "
            query += "(SELECT point_id FROM descriptions WHERE entry IS NOT NULL)"
            unnamed = {point_id for (point_id,) in store.db.execute(query, [series])}
            for point_id, key in product(unnamed - {key.point_id for key in keys}, keys):
                self._remove(point_id, key.at_s)
        store.insert("files", {"path": path, "version": version, "readings": json.dumps(keys)})
        if version:
            self.forget_errors(path)

    def forget_errors(self, origin: str) -> None:
        self._store.db.execute("DELETE FROM rejected WHERE origin = ?", [origin])

    def reject(self, origin: str, version: str, error: str) -> Rejection:
        """Record a skipped file or message, once however often it comes."""
        error = storable(error).removeprefix(f"{origin}: ")[:_LONGEST_TEXT]
        row = {"origin": origin[:_LONGEST_TEXT], "time": rows.now_text(), "error": error}
        self._store.insert("rejected", row | {"version": version}, conflict="IGNORE")
        oldest = f"(SELECT max(id) FROM rejected) - {_REJECTIONS_KEPT}"
        self._store.db.execute(f"DELETE FROM rejected WHERE id <= {oldest}")
        return Rejection(datetime.fromisoformat(row["time"]), row["origin"], error)

    def _point_id(self, point: str, machine: str | None) -> int:
        """Return a point's id, making it if it is new, and note its machine."""
        store = self._store
        point_id = store.find_point(point) or store.insert("points", {"point": point})
        query = "UPDATE points SET machine = ?1 WHERE id = ?2 AND machine IS NOT ?1"
        if machine and store.db.execute(query, [machine, point_id]).rowcount:
            self.touch(point_id)
        return point_id

    def _remove(self, point_id: int, at_s: float) -> None:
        for table in ("snapshots", "results"):
            query = f"DELETE FROM {table} WHERE point_id = ? AND at_s = ?"
            if self._store.db.execute(query, [point_id, at_s]).rowcount:
                self.touch(point_id, at_s)
        self._snapshots.get(point_id, {}).pop(at_s, None)

    def _keep(self, point_id: int, offered: dict[float, _Snapshot]) -> None:
        """Samples outweigh all else that is written, so an unchanged picture is kept seldom."""
        store, kept = self._store, False
        picture = "SELECT status, verdict FROM results WHERE point_id = ? AND at_s = ?"
        last = "SELECT max(at_s) FROM snapshots WHERE point_id = ? AND at_s < ?"
        for at_s, (measurement, assumed) in sorted(offered.items()):
            now = tuple(store.db.execute(picture, [point_id, at_s]).fetchone())
            last_s = store.value(last, point_id, at_s) or 0
            is_repeat = at_s - last_s < _SNAPSHOT_EVERY_S and now == tuple(
                store.db.execute(picture, [point_id, last_s]).fetchone() or ()
            )
            if now[0] not in NOT_RUNNING and not is_repeat:
                snapshots.keep(store, point_id, at_s, measurement, assumption_id=assumed)
                kept = True
        if kept:
            query = "SELECT at_s FROM notices WHERE point_id = ? AND withdrawn_s IS NULL "
            query += "AND status != 'sensor_fault'"
            anchors_s = [at_s for (at_s,) in store.db.execute(query, [point_id])]
            anchors_s += [one.from_s for one in events_of(store, point_id) if one.kind == "repair"]
            snapshots.thin(store, point_id, anchors_s, entry_of(store, point_id))

    def _remove_if_empty(self, point_id: int) -> bool:
        """Remove a point of which nothing is left: no reading, no description and no event."""
        query = (
            "SELECT EXISTS (SELECT 1 FROM results WHERE point_id = ?1) "
            "OR EXISTS (SELECT 1 FROM descriptions WHERE point_id = ?1 "
            "AND (listed IS NOT NULL OR edited != '{}')) "
            "OR EXISTS (SELECT 1 FROM events WHERE point_id = ?1)"
        )
        if self._store.value(query, point_id):
            return False
        self._store.db.execute(
            "UPDATE deliveries SET state = 'withdrawn' WHERE state != 'sent' AND alarm_id IN "
            "(SELECT id FROM notices WHERE point_id = ?)",
            [point_id],
        )
        unread_since(self._store, point_id, math.inf)
        for table in _OF_A_POINT:
            self._store.db.execute(f"DELETE FROM {table} WHERE point_id = ?", [point_id])
        self._store.db.execute("DELETE FROM points WHERE id = ?", [point_id])
        return True


def _checksum(measurement: Measurement) -> int:
    values = measurement.samples if isinstance(measurement, Recording) else measurement.rms
    start = (values != values[0]).argmax()  # Every recording of a logger may begin with silence.
    return zlib.crc32(values[start : start + _FIRST_VALUES].tobytes())
