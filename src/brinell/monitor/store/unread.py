"""What each point could not read since its last reading, kept among the settings.

Each is named "unread POINT_ID ORIGIN", and holds the JSON of a time and a cause.
"""

import json

from brinell.monitor.observing import Unread
from brinell.monitor.store.database import Database


def note_unread(store: Database, origin: str, unread: Unread) -> list[int]:
    """Hold a failure against the known points that it belongs to, and return their ids."""
    point_ids = _points_of(store, unread)
    for point_id in point_ids:
        last_s = store.value("SELECT max(at_s) FROM results WHERE point_id = ?", point_id) or 0
        at_s = last_s if unread.at_s is None else unread.at_s
        store.set_setting(f"unread {point_id} {origin}", json.dumps([at_s, unread.cause]))
    return point_ids


def _points_of(store: Database, unread: Unread) -> list[int]:
    """A file that fails as a whole concerns each of the channels that its point is parted into."""
    row_id = store.find_point(unread.point)
    if unread.is_one_channel:
        link = store.setting(f"channel of {row_id} {unread.channel}")
        found = {int(link) if link else store.find_point(f"{unread.point} {unread.channel}")}
    else:
        query = "SELECT id FROM points WHERE machine = ?1 AND instr(point, ?1 || ' ') = 1 "
        query += "AND id NOT IN (SELECT point_id FROM descriptions WHERE listed IS NOT NULL) "
        query += "UNION SELECT value FROM settings WHERE name GLOB ?2"
        channels = store.db.execute(query, [unread.point, f"channel of {row_id} *"])
        found = {row_id, *(int(point_id) for (point_id,) in channels)}
    exists = "SELECT 1 FROM points WHERE id = ?"
    return [point_id for point_id in found if point_id and store.value(exists, point_id)]


def forget_unread(store: Database, origin: str) -> list[int]:
    """Forget the failures of a file, and return the ids of the points that had one."""
    query = "SELECT name, id FROM points JOIN settings ON name = 'unread ' || id || ' ' || ?"
    found = store.db.execute(query, [origin]).fetchall()
    store.db.executemany("DELETE FROM settings WHERE name = ?", [row[:1] for row in found])
    return [point_id for _, point_id in found]


def unread_origins(store: Database) -> set[str]:
    query = "SELECT name FROM settings WHERE name GLOB 'unread *'"
    return {name.split(" ", 2)[2] for (name,) in store.db.execute(query)}


def unread_since(store: Database, point_id: int, at_s: float) -> str | None:
    """Forget a point's failures from before `at_s`, and return the cause of the newest other."""
    query = "SELECT name, value FROM settings WHERE name GLOB ?"
    found = store.db.execute(query, [f"unread {point_id} *"])
    failures = {name: json.loads(value) for name, value in found}
    past = [(name,) for name, (failed_s, _) in failures.items() if failed_s < at_s]
    store.db.executemany("DELETE FROM settings WHERE name = ?", past)
    return str(max(failures.values())[1]) if len(failures) > len(past) else None
