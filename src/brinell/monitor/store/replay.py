"""Bringing what is stored of a point into line with its history."""

import time
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from sqlite3 import Row

from brinell.diagnosis.single import diagnose
from brinell.errors import BrinellError
from brinell.monitor.history.follow import advance, after_events, status_of
from brinell.monitor.history.signs import LevelLimits
from brinell.monitor.history.states import State
from brinell.monitor.reading import Reading, reading_of
from brinell.monitor.register import Entry
from brinell.monitor.status import Alarm, Event
from brinell.monitor.store import rows
from brinell.monitor.store.assumptions import (
    after_correction,
    amended,
    assumption_id,
    corrected_groups,
)
from brinell.monitor.store.database import Database
from brinell.monitor.store.notices import ARCHIVE_AGE_S, reconcile
from brinell.monitor.store.snapshots import SELECT_SNAPSHOTS, measurement_from
from brinell.monitor.store.unread import unread_since

_CHECKPOINT_EVERY = 256
_PAGE = 2000
_WHATEVER_THE_FACTS = ("level", "kurtosis", "duration_s")
SELECT_EVENTS = "SELECT events.*, point FROM events JOIN points ON points.id = point_id"


def entry_of(store: Database, point_id: int) -> Entry | None:
    text = store.value("SELECT entry FROM descriptions WHERE point_id = ?", point_id)
    return rows.entry_from(text) if text else None


def events_of(store: Database, point_id: int) -> list[Event]:
    """Return the events that stand, with the repairs of the register."""
    query = f"{SELECT_EVENTS} WHERE point_id = ? AND taken_back IS NULL"
    events = [*map(rows.event_from, store.db.execute(query, [point_id]))]
    entry = entry_of(store, point_id)
    return events + entry.events(time.time()) if entry else events


def replay(store: Database, point_id: int, from_s: float, routes: Sequence[str]) -> list[Alarm]:
    """Judge a point's readings again from `from_s` on, and return the alarms that are news."""
    point = store.db.execute("SELECT * FROM points WHERE id = ?", [point_id]).fetchone()
    entry, events = entry_of(store, point_id), events_of(store, point_id)
    if point["pending"]:
        _apply_corrections(store, point_id, entry)
        from_s = 0
    store.db.execute("DELETE FROM checkpoints WHERE point_id = ? AND at_s >= ?", [point_id, from_s])
    state = _state_before(store, point, from_s)
    stored: deque[Row] = deque()
    readings = _readings_after(store, point_id, state.at_s, stored)
    for result in advance(state, readings, events, entry.limits if entry else LevelLimits()):
        row = stored.popleft()
        if row["status"] != result.status or row["limit"] != result.limit:
            store.db.execute(
                'UPDATE results SET status = ?, "limit" = ? WHERE point_id = ? AND at_s = ?',
                (result.status, result.limit, point_id, row["at_s"]),
            )
        if state.count % _CHECKPOINT_EVERY == 0:
            checkpoint = {"point_id": point_id, "at_s": state.at_s, "memory": rows.to_json(state)}
            store.insert("checkpoints", checkpoint)

    now = after_events(state, events)
    status = status_of(now, point["point"], point["machine"])
    status = status.with_unread(unread_since(store, point_id, state.at_s))
    if point["retired"]:
        status, routes = replace(status, retired=True), ()
    silent_at_s = status.overdue_at_s
    if silent_at_s and silent_at_s < time.time() - ARCHIVE_AGE_S:
        silent_at_s = None
    cells = {"pending": 0, "silent_at_s": silent_at_s, "memory": rows.to_json(state)}
    store.update("points", point_id, **rows.status_cells(status), **cells)
    return reconcile(store, point, now, routes)


def _state_before(store: Database, point: Row, at_s: float) -> State:
    if at_s and (last := rows.from_json(point["memory"], State)).at_s < at_s:
        return last
    query = "SELECT memory FROM checkpoints WHERE point_id = ? ORDER BY at_s DESC LIMIT 1"
    memory = store.value(query, point["id"])
    return rows.from_json(memory, State) if memory else State()


def _results_after(store: Database, point_id: int, at_s: float, where: str = "") -> Iterator[Row]:
    """Fetch a page at a time: there may be millions, and they are written back meanwhile."""
    query = f"{rows.SELECT_RESULTS} WHERE point_id = ? AND at_s > ? {where} ORDER BY at_s LIMIT ?"
    while True:
        yield from (page := store.db.execute(query, [point_id, at_s, _PAGE]).fetchall())
        if len(page) < _PAGE:
            return
        at_s = page[-1]["at_s"]


def _readings_after(
    store: Database, point_id: int, at_s: float, stored: deque[Row]
) -> Iterator[Reading]:
    for row in _results_after(store, point_id, at_s):
        stored.append(row)
        yield rows.reading_from(row)


def corrections_of(store: Database, point_id: int, entry: Entry | None) -> dict[int, set[str]]:
    """Return, by assumption, the groups of facts that `entry` corrects in a point's readings."""
    query = "SELECT * FROM assumptions WHERE id IN "
    query += "(SELECT assumption_id FROM results WHERE point_id = ?)"
    found = {at: corrected_groups(text, entry) for at, text in store.db.execute(query, [point_id])}
    return {at: groups for at, groups in found.items() if groups}


def _apply_corrections(store: Database, point_id: int, entry: Entry | None) -> None:
    """Judge again each reading whose measurement is kept, and amend the others."""
    corrections = corrections_of(store, point_id, entry)
    where = f"AND (original IS NOT NULL OR assumption_id IN ({', '.join(map(str, corrections))}))"
    for row in _results_after(store, point_id, 0, where):
        original = rows.from_json(row["original"], Reading) if row["original"] else None
        reading = original or rows.reading_from(row)
        cells = {"assumption_id": row["assumption_id"], "original": None}
        if groups := corrections.get(row["assumption_id"]):
            if judged := _judged_again(store, point_id, row["at_s"], entry):
                # The kept waveform may be only the start of what gave the levels.
                levels = {name: getattr(reading, name) for name in _WHATEVER_THE_FACTS}
                reading, cells["assumption_id"] = replace(judged[0], **levels), judged[1]
            else:
                reading, cells["original"] = amended(reading, groups, entry), rows.to_json(reading)
        cells |= {"point_id": point_id, "status": row["status"], "limit": row["limit"]}
        store.insert("results", rows.reading_cells(reading) | cells)


def _judged_again(
    store: Database, point_id: int, at_s: float, entry: Entry | None
) -> tuple[Reading, int] | None:
    """Return the reading that a kept measurement now gives, and the id of what that assumes."""
    query = f"{SELECT_SNAPSHOTS} WHERE point_id = ? AND at_s = ? AND form != 'thinned'"
    if not (row := store.db.execute(query, [point_id, at_s]).fetchone()):
        return None
    try:
        measurement = measurement_from(row, entry)
        reading = reading_of(measurement, diagnose(measurement))
    except BrinellError:
        return None
    return reading, assumption_id(store.db, after_correction(row["assumed"] or "{}", entry))
