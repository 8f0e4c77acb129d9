"""Keeping the stored alarms equal to those that the history gives, and sending each only once."""

import json
import math
import time
import uuid
from bisect import bisect_right
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import product
from sqlite3 import Row

from brinell.monitor.history.follow import alarms_of, sensor_fault
from brinell.monitor.history.states import State
from brinell.monitor.reading import DAY_S
from brinell.monitor.status import SILENCE, Alarm, PointStatus
from brinell.monitor.store import rows
from brinell.monitor.store.database import Database

# A sensor that fails on and off is reported once in this time.
_SENSOR_PAUSE_S = DAY_S
# What is older belongs to an archive: no feed has gone silent, and no one need be woken.
ARCHIVE_AGE_S = 30 * DAY_S
# No report waits longer than this for the rest of a feed's backlog.
BACKLOG_S = 600
# Programs are given every alarm, and can judge its time. All other routes lead to people.
_TO_PEOPLE = "route NOT IN ('webhook', 'mqtt')"


def last_routes(store: Database) -> list[str]:
    """Return the routes of the last watcher that delivered alarms."""
    routes: list[str] = json.loads(store.setting("routes", "[]"))
    return routes


def use_routes(store: Database, routes: Sequence[str]) -> None:
    """Note a watcher's routes. What has failed at a service's old address goes to its new one."""
    query = "UPDATE OR IGNORE deliveries SET route = ?, retry_s = 0 "
    query += "WHERE route = ? AND state IN ('waiting', 'refused') AND error IS NOT NULL"
    for route, old in product(routes, {*last_routes(store)} - {*routes}):
        if route.split()[0] == old.split()[0]:
            store.db.execute(query, [route, old])
    store.set_setting("routes", json.dumps(routes))


def reconcile(store: Database, point: Row, state: State, routes: Sequence[str]) -> list[Alarm]:
    """Store the alarms in `state`, withdraw all others, and return those that are news."""
    query = "SELECT * FROM notices WHERE point_id = ? AND status != 'sensor_fault'"
    known, news = store.db.execute(query, [point["id"]]).fetchall(), []
    for alarm in alarms_of(state, point["point"], point["machine"]):
        if not (same := _already_raised(alarm, known, state.fresh_starts_s)):
            news.append(_announce(store, point["id"], alarm, routes))
            continue
        known.remove(same)
        cells = _cells(alarm) | {"withdrawn_s": None}
        if any(same[name] != value for name, value in cells.items()):
            store.update("notices", same["id"], **cells)
            _set_unsent(store, same["id"], "waiting", rows.delivery_body(same["id"], alarm))
    for gone in known:
        if gone["withdrawn_s"] is None:
            store.update("notices", gone["id"], withdrawn_s=state.at_s)
            _set_unsent(store, gone["id"], "withdrawn")
    if state.time and state.sensor_since and state.life.status == "sensor_fault":
        last_s = _last_sensor_report_s(store, point)
        if last_s < min(state.sensor_since.timestamp(), state.at_s - _SENSOR_PAUSE_S):
            news.append(_report_sensor(store, point, state.time, sensor_fault(state), routes))
    if not point["retired"]:
        _spare_people(store, point["id"], state)
    return news


def _spare_people(store: Database, point_id: int, state: State) -> None:
    """Send people an old alarm only if it is not over, which the rest of the backlog may show."""
    life, old_s = state.life, time.time() - ARCHIVE_AGE_S
    episode, raised = life.episode, None
    if episode and not (life.signs_have_gone and episode.last_sign.timestamp() < old_s):
        raised = episode.steps[0].time
    query = "SELECT deliveries.id, status, at_s, state FROM notices JOIN deliveries "
    query += "ON alarm_id = notices.id WHERE point_id = ? AND at_s < ? AND withdrawn_s IS NULL "
    query += f"AND state != 'sent' AND {_TO_PEOPLE}"
    for row in store.db.execute(query, [point_id, old_s]).fetchall():
        since = state.sensor_since if row["status"] == "sensor_fault" else raised
        if not since or row["at_s"] < since.timestamp():
            store.update("deliveries", row["id"], state="withdrawn")
        elif row["state"] == "withdrawn":
            store.update("deliveries", row["id"], state="waiting", retry_s=time.time() + BACKLOG_S)


def release_held(store: Database) -> None:
    """Let go the old alarms that have waited for the rest of the backlog."""
    held = "state IN ('waiting', 'refused') AND tries = 0 AND retry_s > 0"
    if store.value(f"SELECT 1 FROM deliveries WHERE {held}"):
        with store.transaction():
            store.db.execute(f"UPDATE deliveries SET retry_s = 0 WHERE {held}")


def report_silences(store: Database, routes: Sequence[str]) -> list[Alarm]:
    """Report, once, each point whose readings have ceased to come."""
    now, news = datetime.fromtimestamp(int(time.time()), UTC), []
    query = "SELECT id, point, machine, summary FROM points WHERE silent_at_s < ?"
    for point in store.db.execute(query, [time.time()]).fetchall():
        last_s, again_s = _last_sensor_report_s(store, point), None
        if last_s + 1 < (rows.from_json(point["summary"], PointStatus).overdue_at_s or 0):
            if last_s < now.timestamp() - _SENSOR_PAUSE_S:
                news.append(_report_sensor(store, point, now, SILENCE, routes))
            else:
                again_s = last_s + _SENSOR_PAUSE_S + 1
        store.update("points", point["id"], silent_at_s=again_s)
    return news


def _already_raised(alarm: Alarm, known: list[Row], fresh_starts_s: list[float]) -> Row | None:
    """Return the stored alarm that is this one, though late readings or events have moved it.

    It is of the same level and the same life. One that was withdrawn before this one's time told
    of something else.
    """
    at_s = alarm.time.timestamp()
    life = bisect_right(fresh_starts_s, at_s)
    alike = [
        row
        for row in known
        if row["status"] == alarm.status
        and bisect_right(fresh_starts_s, row["at_s"]) == life
        and at_s <= (row["withdrawn_s"] or math.inf)
    ]
    return min(alike, key=lambda row: abs(row["at_s"] - at_s), default=None)


def _last_sensor_report_s(store: Database, point: Row) -> float:
    query = "SELECT max(at_s) FROM notices WHERE point_id = ? AND status = 'sensor_fault'"
    return store.value(query, point["id"]) or 0


def _report_sensor(
    store: Database, point: Row, moment: datetime, reason: str, routes: Sequence[str]
) -> Alarm:
    names = {"point": point["point"], "machine": point["machine"]}
    alarm = Alarm(**names, status="sensor_fault", time=moment, part=None, reason=reason)
    return _announce(store, point["id"], alarm, routes)


def _announce(store: Database, point_id: int, alarm: Alarm, routes: Sequence[str]) -> Alarm:
    alarm_id = str(uuid.uuid4())
    store.insert("notices", {"id": alarm_id, "point_id": point_id} | _cells(alarm))
    queued = {"alarm_id": alarm_id, "queued_s": time.time(), "time": rows.now_text()}
    for route in routes:
        store.insert(
            "deliveries", queued | {"route": route, "body": rows.delivery_body(alarm_id, alarm)}
        )
    if alarm.time.timestamp() < time.time() - ARCHIVE_AGE_S:
        query = f"UPDATE deliveries SET retry_s = ? WHERE alarm_id = ? AND {_TO_PEOPLE}"
        store.db.execute(query, [time.time() + BACKLOG_S, alarm_id])
    return alarm


def _cells(alarm: Alarm) -> dict[str, object]:
    values = alarm.to_json() | {"at_s": alarm.time.timestamp()}
    return {name: values[name] for name in ("status", "time", "at_s", "part", "reason")}


def _set_unsent(store: Database, alarm_id: str, state: str, body: str | None = None) -> None:
    store.db.execute(
        "UPDATE deliveries SET state = ?, time = ?, body = coalesce(?, body) "
        "WHERE alarm_id = ? AND state != 'sent'",
        [state, rows.now_text(), body, alarm_id],
    )
