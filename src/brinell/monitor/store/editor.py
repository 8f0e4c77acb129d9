"""What people do to a plant. Each call is one transaction, and takes effect at once."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import get_args

from brinell.errors import BrinellError
from brinell.io.parse.text import as_name
from brinell.machine.machine_file import parse_machine
from brinell.monitor.naming import storable
from brinell.monitor.reading import PLAUSIBLE_YEARS, is_ahead
from brinell.monitor.status import Event, EventKind, with_iso_times
from brinell.monitor.store import descriptions, rows
from brinell.monitor.store.database import Database, UnknownError
from brinell.monitor.store.journal import Journal
from brinell.monitor.store.replay import SELECT_EVENTS

_LONGEST_NAME = 200
_LONGEST_TEXT = 4000


class Editor:
    """Alarms that a change brings out are queued for the routes that watchers last delivered on."""

    def __init__(self, store: Database) -> None:
        self._store = store

    def add_event(
        self,
        point: str,
        kind: str,
        text: str = "",
        by: str | None = None,
        time: datetime | None = None,
    ) -> Event:
        """Record an acknowledgement, a note or a repair. `time` is now unless it is given."""
        if kind not in get_args(EventKind):
            kinds = ", ".join(get_args(EventKind))
            raise BrinellError(f"Unknown kind {kind!r}. Choose one of: {kinds}.", needs=("kind",))
        text = storable(text).strip()
        if len(text) > _LONGEST_TEXT or (kind == "note" and not text):
            raise BrinellError(f"Write a text of 1 to {_LONGEST_TEXT} letters.", needs=("text",))
        if time and (time.year not in PLAUSIBLE_YEARS or is_ahead(time)):
            raise BrinellError(
                f"The time {time} is not plausible. Record what was done once it has been done.",
                needs=("time",),
            )
        now = datetime.now().astimezone()
        with self._changing() as journal:
            point_id = self._store.require_point(point)
            cells = {"kind": kind, "time": time or now, "text": text, "by": by and _name(by, "by")}
            row = with_iso_times(
                cells | {"point_id": point_id, "entered": now.replace(microsecond=0)}
            )
            if kind == "acknowledge":
                last_s = self._last_reading_s(point_id)
                row["seen_s"] = min(last_s, time.timestamp()) if time else last_s
            return self._changed(journal, self._store.insert("events", row))

    def take_back(self, event_id: int, by: str | None = None) -> Event:
        """Undo an event. It stays on record, with who took it back and when."""
        with self._changing() as journal:
            query = "UPDATE events SET taken_back = ?, taken_back_by = ? "
            query += "WHERE id = ? AND taken_back IS NULL"
            values = [rows.now_text(), by and _name(by, "by"), event_id]
            if not 0 < event_id < 2**63 or not self._store.db.execute(query, values).rowcount:
                raise UnknownError(f"There is no event {event_id}, or it was taken back already.")
            return self._changed(journal, event_id)

    def reset(self, point: str) -> None:
        """Record a repair just after a point's last reading."""
        if last_s := self._last_reading_s(self._store.require_point(point)):
            moment = datetime.fromtimestamp(last_s).astimezone() + timedelta(milliseconds=1)
            self.add_event(point, "repair", "Reset", time=moment)

    def add_point(self, point: str, cells: Mapping[str, str | None]) -> None:
        """Add a point, with cells under a register's columns."""
        with self._changing() as journal:
            point_id = self._store.insert("points", {"point": self._free_name(point, but=None)})
            descriptions.edit_cells(self._store, point_id, cells)
            journal.touch(point_id)

    def describe_point(self, point: str, cells: Mapping[str, str | None]) -> None:
        """Correct a point, with cells under a register's columns.

        An empty cell goes back to what the register file says. That file is never written.
        """
        with self._changing() as journal:
            point_id = self._store.require_point(point)
            descriptions.edit_cells(self._store, point_id, cells)
            journal.touch(point_id)

    def describe_machine(self, name: str, toml: str) -> None:
        """Describe the machine called `name`, as a machine's file would. No text removes that."""
        store, name = self._store, _name(name, "machine")
        with self._changing() as journal:
            store.db.execute("DELETE FROM machines WHERE name = ?", [name])
            if toml.strip():
                parse_machine(toml, name=name, catalogue=descriptions.catalogue_of(store))
                store.insert("machines", {"name": name, "toml": toml})
            found = store.db.execute("SELECT id FROM points WHERE machine = ?", [name]).fetchall()
            descriptions.refresh(store, [point_id for (point_id,) in found])
            for (point_id,) in found:
                journal.touch(point_id)

    def rename(self, point: str, new_name: str) -> None:
        """Give a point another name. Files, messages and register rows may keep the old one."""
        store = self._store
        with self._changing() as journal:
            point_id = store.require_point(point)
            new_name = self._free_name(new_name, but=point_id)
            query = "INSERT OR REPLACE INTO aliases SELECT point, id FROM points WHERE id = ?"
            store.db.execute(query, [point_id])
            store.db.execute("DELETE FROM aliases WHERE name = ?", [new_name])
            store.update("points", point_id, point=new_name)
            descriptions.refresh(store, [point_id])
            journal.touch(point_id)

    def retire(self, point: str, retired: bool = True) -> None:
        """Take a point off the worklist, and send nothing more about it. Its history stays."""
        with self._changing() as journal:
            point_id = self._store.require_point(point)
            self._store.update("points", point_id, retired=retired)
            journal.touch(point_id)

    @contextmanager
    def _changing(self) -> Iterator[Journal]:
        with self._store.transaction():
            journal = Journal(self._store)
            yield journal
            journal.settle()

    def _changed(self, journal: Journal, event_id: int) -> Event:
        row = self._store.db.execute(f"{SELECT_EVENTS} WHERE events.id = ?", [event_id]).fetchone()
        event = rows.event_from(row)
        if event.kind != "note":
            journal.touch(row["point_id"], event.from_s)
        return event

    def _last_reading_s(self, point_id: int) -> float:
        return self._store.value("SELECT max(at_s) FROM results WHERE point_id = ?", point_id) or 0

    def _free_name(self, name: str, *, but: int | None) -> str:
        name = _name(name, "point")
        query = "SELECT point, id FROM points UNION ALL SELECT name, point_id FROM aliases"
        for taken, point_id in self._store.db.execute(query):
            if taken.casefold() == name.casefold() and point_id != but:
                raise BrinellError(
                    f"Another point has, or had, the name {taken!r}. Choose another.",
                    needs=("point",),
                )
        return name


def _name(text: str, column: str) -> str:
    name = as_name(text)
    if not (0 < len(name) <= _LONGEST_NAME and name.isprintable()):
        raise BrinellError(
            f"A name needs 1 to {_LONGEST_NAME} letters of plain text, on one line.",
            needs=(column,),
        )
    return name
