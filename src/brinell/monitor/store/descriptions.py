"""Each point's description: its row of a register file, with what people typed laid over it."""

import json
import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from brinell.errors import BrinellError
from brinell.machine.geometry import Bearing
from brinell.machine.machine_file import parse_machine
from brinell.machine.stated import DIMENSIONS, ORDERS
from brinell.monitor.register import Entry, Register, parse_entry, register_column
from brinell.monitor.store import rows
from brinell.monitor.store.database import Database
from brinell.monitor.store.replay import corrections_of, entry_of

# Columns, and facts, that replace one another: old orders must not outlive a newly typed bearing.
_TOGETHER = (
    {"bearing", "other_bearings", "orders", "geometry", *ORDERS, *DIMENSIONS},
    {"rpm", "rpm_range"},
)


@dataclass(frozen=True)
class Description:
    """A point's cells by column: those `listed` in a register file, and those `edited` since."""

    listed: dict[str, str]
    edited: dict[str, str]

    @property
    def cells(self) -> dict[str, str]:
        return _laid_over(self.listed, self.edited)


def description_of(store: Database, point_id: int) -> Description:
    query = "SELECT listed, edited FROM descriptions WHERE point_id = ?"
    listed, edited = store.db.execute(query, [point_id]).fetchone() or (None, "{}")
    return Description(
        dict(rows.entry_from(listed).cells) if listed else {}, _laid_over({}, json.loads(edited))
    )


def stored_register(store: Database) -> Register:
    """Return every description in force. `revision` among the settings counts their changes."""
    query = "SELECT entry FROM descriptions WHERE entry IS NOT NULL ORDER BY point_id"
    return Register(rows.entry_from(text) for (text,) in store.db.execute(query))


def catalogue_of(store: Database) -> tuple[Bearing, ...]:
    return rows.from_json(store.setting("catalogue", "[]"), tuple[Bearing, ...])


def keep_catalogue(store: Database, catalogue: Sequence[Bearing]) -> None:
    """Remember a user's own bearings, for what is typed later. An empty list changes nothing."""
    if catalogue:
        with store.transaction():
            store.set_setting("catalogue", rows.to_json(catalogue))


def list_points(store: Database, name: str, register: Register) -> None:
    """Take in the register file called `name`. Where its cell has changed, it beats a typed one."""
    query = "SELECT point_id, listed FROM descriptions WHERE register = ?"
    had = {at: rows.entry_from(text) for at, text in store.db.execute(query, [name])}
    # A point may be here under another name: that of a row which has gone and had the same feed
    # or, from before it had a row, its topic or its name in another letter case.
    earlier: dict[object, int] = {
        _feed_of(row): at for at, row in had.items() if not register.find(row.point)
    }
    query = "SELECT id, point FROM points WHERE id NOT IN "
    query += "(SELECT point_id FROM descriptions WHERE register IS NOT NULL)"
    earlier |= {point.casefold(): at for at, point in store.db.execute(query)}
    found = {entry.point: store.find_point(entry.point) for entry in register.entries}
    earlier = {key: at for key, at in earlier.items() if key and at not in found.values()}
    listed: dict[int, Entry | None] = dict.fromkeys(had)
    for entry in register.entries:
        point_id = found[entry.point]
        for key in (entry.point.casefold(), _feed_of(entry), (entry.topic or "").casefold()):
            if not point_id and (point_id := earlier.pop(key, None)):
                store.update("points", point_id, point=entry.point)
        listed[point_id or store.insert("points", {"point": entry.point})] = entry
    for point_id, row in listed.items():
        before, now = description_of(store, point_id), row.cells if row else {}
        changed = {key for key in now if before.listed and now[key] != before.listed.get(key)}
        _set(store, point_id, register=row and name, listed=row and rows.to_json(row))
        if outdated := _widened(changed) & before.edited.keys():
            edited = {key: x for key, x in before.edited.items() if key not in outdated}
            _set(store, point_id, edited=json.dumps(edited | {"point": ""}))
    refresh(store, listed)


def _feed_of(entry: Entry) -> tuple[object, ...]:
    """Return what tells where a point's readings come from, or nothing if its row does not say."""
    feed = (entry.pattern, entry.topic)
    return (*feed, entry.facts.get("channel")) if any(feed) else ()


def edit_cells(store: Database, point_id: int, cells: Mapping[str, str | None]) -> None:
    """Lay `cells` over a point's description. An empty one goes back to the file's."""
    named = {register_column(column): (cell or "").strip() for column, cell in cells.items()}
    typed = {column: cell for column, cell in named.items() if cell.strip("-–— ")}
    kept = {key: x for key, x in description_of(store, point_id).edited.items() if key not in named}
    # The name is kept among the cells, so that a point added here exists with no other.
    edited = _laid_over(kept, typed) | {"point": ""}
    _set(store, point_id, edited=json.dumps(edited))
    refresh(store, [point_id], strict=True)


def channel_links(store: Database) -> dict[int, int]:
    """Return, for each point that is one channel of a row's files, the id of that row's point."""
    query = "SELECT id, name FROM settings JOIN points ON id = value WHERE name GLOB 'channel of *'"
    return {point_id: int(name.split()[2]) for point_id, name in store.db.execute(query)}


def channel_point(store: Database, row: str, channel: str | None, name: str) -> str:
    """Return the point that follows one channel of the files of `row`. A new one gets `name`.

    It shares that row's description, and either of the two may be renamed.
    """
    if not (row_id := store.find_point(row)):
        return name
    link = f"channel of {row_id} {channel}"
    if known := store.value("SELECT point FROM points WHERE id = ?", store.setting(link)):
        return str(known)
    point_id = store.find_point(name) or store.insert("points", {"point": name})
    store.set_setting(link, point_id)
    refresh(store, [point_id])
    return name


def refresh(store: Database, point_ids: Collection[int], *, strict: bool = False) -> None:
    """Work out the points' entries anew. Those that changed are replayed, and their files read."""
    catalogue, patterns, first_patterns = catalogue_of(store), list[Entry](), list[Entry]()
    row_of = channel_links(store)
    for point_id in [*point_ids, *(at for at, row_id in row_of.items() if row_id in point_ids)]:
        entry = _entry(store, point_id, row_of.get(point_id), catalogue, strict=strict)
        text = store.value("SELECT entry FROM descriptions WHERE point_id = ?", point_id)
        if text == (entry and rows.to_json(entry)):
            continue
        _set(store, point_id, entry=entry and rows.to_json(entry))
        store.set_setting("revision", int(store.setting("revision", "0")) + 1)
        before = rows.entry_from(text) if text else None
        machines = [one and one.facts.get("machine") for one in (before, entry)]
        store.update(
            "points", point_id, pending=1, **{"machine": machines[1]} if any(machines) else {}
        )
        # A row that has gone may be a half-saved file's, so its point keeps its readings.
        if entry and _how_read(before) != _how_read(entry):
            # Format 1 did not record its register: one that corrects nothing is taken to be it.
            has_readings = store.value("SELECT 1 FROM results WHERE point_id = ?", point_id)
            is_first = has_readings and not (before and before.pattern)
            is_same = is_first and not corrections_of(store, point_id, entry)
            (first_patterns if is_same else patterns).extend(filter(None, (before, entry)))
    _ask_to_read(store, patterns, "1")
    _ask_to_read(store, first_patterns, "readings IS NOT NULL")


def _entry(
    store: Database,
    point_id: int,
    row_id: int | None,
    catalogue: Sequence[Bearing],
    *,
    strict: bool,
) -> Entry | None:
    point, machine, listed, edited = store.db.execute(
        "SELECT point, machine, listed, edited FROM points "
        "LEFT JOIN descriptions ON point_id = id WHERE id = ?",
        [point_id],
    ).fetchone()
    entry, cells = listed and rows.entry_from(listed), json.loads(edited or "{}")
    if not entry and row_id and (shared := entry_of(store, row_id)):
        entry = replace(shared, pattern=(), topic=None)
    if cells:
        try:
            entry = _with_edits(entry, parse_entry(cells | {"point": point}, catalogue))
        except BrinellError:  # A catalogue that it relied on is gone: the last entry stands.
            if strict:
                raise
            entry = entry_of(store, point_id)
    name = (entry and entry.facts.get("machine")) or machine
    if toml := store.value("SELECT toml FROM machines WHERE name = ?", name):
        entry = entry or Entry(point=point)
        drivetrain = parse_machine(toml, name=name, catalogue=catalogue)
        entry = replace(entry, facts=entry.facts | {"machine": name, "drivetrain": drivetrain})
    if not entry:
        return None
    aliases = store.db.execute("SELECT name FROM aliases WHERE point_id = ?", [point_id])
    facts = dict(sorted(entry.facts.items()))
    return replace(entry, point=point, facts=facts, cells={}, aliases=tuple(x for (x,) in aliases))


def _with_edits(listed: Entry | None, edited: Entry) -> Entry:
    if not listed:
        return edited
    limits = {name: limit for name, limit in vars(edited.limits).items() if limit}
    return Entry(
        point=edited.point,
        pattern=edited.pattern or listed.pattern,
        topic=edited.topic or listed.topic,
        repairs=edited.repairs or listed.repairs,
        limits=replace(listed.limits, **limits),
        facts=_laid_over(listed.facts, edited.facts),
    )


def _widened(names: Iterable[str]) -> set[str]:
    names = set(names)
    return names.union(*(group for group in _TOGETHER if group & names))


def _laid_over(below: Mapping[str, Any], above: Mapping[str, Any]) -> dict[str, Any]:
    above = {name: value for name, value in above.items() if value != ""}
    hidden = _widened(above)
    return {name: value for name, value in below.items() if name not in hidden} | above


def _how_read(entry: Entry | None) -> str | None:
    """Return all of an entry that bears on what is read from a file."""
    if not (entry and entry.pattern):
        return None
    facts = {name: value for name, value in entry.facts.items() if name != "machine"}
    return rows.to_json([entry.pattern, facts])


def _ask_to_read(store: Database, entries: Sequence[Entry], where: str) -> None:
    if any(entry.pattern for entry in entries):
        register = Register(entries)
        paths = store.db.execute(f"SELECT path FROM files WHERE version != '' AND {where}")
        stale = [(path,) for (path,) in paths if register.for_path(path.split(os.sep))]  # noqa: PTH206
        store.db.executemany("UPDATE files SET version = '' WHERE path = ?", stale)


def _set(store: Database, point_id: int, **cells: object) -> None:
    store.insert("descriptions", {"point_id": point_id}, conflict="IGNORE")
    changes = ", ".join(f"{name} = ?" for name in cells)
    query = f"UPDATE descriptions SET {changes} WHERE point_id = ?"
    store.db.execute(query, [*cells.values(), point_id])
