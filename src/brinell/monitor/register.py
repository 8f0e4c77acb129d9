"""The plant's register: a table that describes each measuring point once."""

import fnmatch
import math
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from datetime import datetime, time, timedelta
from functools import lru_cache
from pathlib import Path
from typing import Any

from brinell.errors import BrinellError
from brinell.io.inputs.spreadsheets import read_table
from brinell.io.opening import naming
from brinell.io.parse.dates import day_comes_first, parse_time
from brinell.io.parse.facts import column_name, parse_facts
from brinell.io.parse.numbers import parse_number
from brinell.io.source import Source
from brinell.machine.geometry import Bearing
from brinell.monitor.history.signs import LevelLimits
from brinell.monitor.reading import DAY_S, PLAUSIBLE_YEARS
from brinell.monitor.status import Event

_COLUMNS = {
    **dict.fromkeys(("file_pattern", "files", "path"), "pattern"),
    "mqtt_topic": "topic",
    **dict.fromkeys(("repair_dates", "repair_date", "repaired"), "repairs"),
}
_TOPIC_FILTER = re.compile(r"(([^+#/\0]*|\+)/)*([^+#/\0]*|[+#])")
_SHARE = re.compile(r"^\$share/[^+#/]+/")


@dataclass(frozen=True, kw_only=True)
class Entry:
    """One point. `pattern` matches the last parts of a path; `facts` are fields of `Source`.

    `cells` is its row as it was written, and `aliases` are names that it had before.
    """

    point: str
    pattern: tuple[str, ...] = ()
    topic: str | None = None
    repairs: tuple[datetime, ...] = ()
    limits: LevelLimits = field(default_factory=LevelLimits)
    facts: dict[str, Any] = field(default_factory=dict)
    cells: dict[str, str] = field(default_factory=dict)
    aliases: tuple[str, ...] = ()

    def matches(self, parts: Sequence[str]) -> bool:
        pairs = zip(reversed(self.pattern), reversed(parts), strict=False)
        return 0 < len(self.pattern) <= len(parts) and all(_glob(p).match(x) for p, x in pairs)

    def fill(self, source: Source) -> Source:
        """Return `source` with this point's facts wherever it states none."""
        blank = {name for name in self.facts if _is_blank(getattr(source, name))}
        if source.rpm is not None or source.rpm_range:
            blank -= {"rpm", "rpm_range"}
        if source.bearing:
            blank -= {"other_bearings"}
        return replace(source, point=self.point, **{name: self.facts[name] for name in blank})

    def events(self, now_s: float) -> list[Event]:
        """Return the repairs, but for those that are only planned.

        One with no hour is kept as the end of its day, and counts as done from that day's start.
        """
        return [
            Event(point=self.point, kind="repair", time=moment)
            for moment in self.repairs
            if moment.timestamp() <= now_s + DAY_S * (moment.time() == time())
        ]


class Register:
    """Points by name, in any letter case. An empty register changes nothing."""

    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        self.entries = list(entries)
        self._by_name = {alias.casefold(): one for one in self.entries for alias in one.aliases}
        self._by_name |= {entry.point.casefold(): entry for entry in self.entries}
        self.topics: dict[str, list[Entry]] = {}
        # By the place and length of a pattern's longest plain start, then by that start, so that
        # a path is tried against a few patterns however many there are.
        self._by_start: dict[tuple[int, int], dict[str, list[int]]] = {}
        for number, entry in enumerate(self.entries):
            if entry.topic:
                self.topics.setdefault(entry.topic, []).append(entry)
            starts = [re.split(r"[*?\[]", part)[0].lower() for part in reversed(entry.pattern)]
            if starts:
                start = max(starts, key=len)
                alike = self._by_start.setdefault((1 + starts.index(start), len(start)), {})
                alike.setdefault(start, []).append(number)

    def find(self, point: str) -> Entry | None:
        return self._by_name.get(point.casefold())

    def for_topic(self, topic: str, point: str | None) -> Entry | None:
        """Return the entry for a message: the point that it names, or else its topic's."""
        from paho.mqtt.client import topic_matches_sub

        if point:
            return self.find(point)
        entries = self.topics.get(topic) or [
            entry
            for wanted, sharing in self.topics.items()
            if re.search("[+#$]", wanted) and topic_matches_sub(_SHARE.sub("", wanted), topic)
            for entry in sharing
        ]
        if len(entries) > 1:
            names = ", ".join(entry.point for entry in entries[:5])
            raise BrinellError(f"the topic serves several points. Send a point, of: {names}.")
        return entries[0] if entries else self.find(topic)

    def for_path(self, parts: Sequence[str]) -> list[Entry]:
        """Return the entries whose pattern matches the `parts` of an absolute path."""
        numbers = [
            number
            for (depth, length), alike in self._by_start.items()
            if depth <= len(parts)
            for number in alike.get(parts[-depth].lower()[:length], ())
        ]
        return [self.entries[at] for at in sorted(numbers) if self.entries[at].matches(parts)]

    def fill(self, sources: Iterable[Source]) -> list[Source]:
        """Return `sources` with their points' facts. Options and manifests beat the register.

        A file that holds several points becomes a source for each.
        """
        return [filled for source in sources for filled in self._fill(source) or [source]]

    def _fill(self, source: Source) -> list[Source]:
        if source.point:
            entry = self.find(source.point)
            return [entry.fill(source)] if entry else []
        parts = Path(os.path.abspath(source.path)).parts  # noqa: PTH100 (links keep their names)
        return [
            entry.fill(source)
            for entry in self.for_path(parts)
            if not source.channel or entry.facts.get("channel") in (None, source.channel)
        ]


def read_register(path: str | os.PathLike[str], *, catalogue: Sequence[Bearing] = ()) -> Register:
    """Read a CSV file or workbook with a `point` column, and any of a manifest's."""
    with naming(Path(path)):
        rows = read_table(path)
    if not rows:
        raise BrinellError(f"{path} lists no points. Add a row for each.")
    day_first = day_comes_first(text for row in rows for text in _repair_texts(tidy_cells(row)))
    entries: dict[str, Entry] = {}
    for row in rows:
        try:
            row.check_cells()
            entry = parse_entry(row, catalogue, day_first=day_first, folder=Path(path).parent)
            if entries.setdefault(entry.point.casefold(), entry) is not entry:
                raise BrinellError(f"{entry.point} is listed twice. Give each point its own name.")
        except BrinellError as error:
            raise BrinellError(f"{path}, line {row.line}: {error}") from None
    return Register(entries.values())


def check_topic(topic: str) -> str:
    is_bad_share = topic.startswith("$share/") and _SHARE.sub("", topic) in ("", topic)
    if is_bad_share or not 0 < len(topic.encode()) < 2**16 or not _TOPIC_FILTER.fullmatch(topic):
        raise BrinellError(
            f"{topic!r} is not an MQTT topic. Write it as plant/+/de, plant/# or "
            "$share/GROUP/plant/#."
        )
    return topic


def register_column(header: str) -> str:
    """Return the one name under which a register's column is known."""
    return _COLUMNS.get(name := column_name(header), name)


def tidy_cells(row: Mapping[str, str]) -> dict[str, str]:
    return {register_column(name): cell for name, cell in row.items() if cell.strip("-–— ")}


def parse_entry(
    row: Mapping[str, str],
    catalogue: Sequence[Bearing] = (),
    *,
    day_first: bool | None = None,
    folder: Path | None = None,
) -> Entry:
    """Return the point that a row describes. Without a `folder`, no machine's file is opened."""
    cells = tidy_cells(row)
    facts = parse_facts({**cells, "time": ""}, catalogue=catalogue, folder=folder)
    if "point" not in facts:
        raise BrinellError("The point has no name. Give one in a point column.", needs=("point",))
    Source(path=Path(), **facts)
    repairs = [parse_time(text, day_first=day_first) for text in _repair_texts(cells)]
    if any(moment.year not in PLAUSIBLE_YEARS for moment in repairs):
        raise BrinellError("A repair date is not plausible. Write it as 2026-03-01.")
    parts = re.split(r"[/\\]", cells.get("pattern", ""))
    return Entry(
        point=facts.pop("point"),
        # A drive such as C: ends in a slash among a path's parts.
        pattern=tuple(re.sub(":$", ":*", part) for part in parts if part.strip(".")),
        topic=check_topic(cells["topic"]) if "topic" in cells else None,
        # On the day of a repair the old bearing may still have run.
        repairs=tuple(moment + timedelta(days=moment.time() == time()) for moment in repairs),
        limits=_parse_limits(cells),
        facts=facts,
        cells=cells,
    )


def _parse_limits(cells: Mapping[str, str]) -> LevelLimits:
    values = {}
    for name in cells.keys() & {limit.name for limit in fields(LevelLimits)}:
        try:
            values[name] = parse_number(cells[name])
            if values[name] <= 0:
                raise BrinellError("it must be above 0.")
        except BrinellError as error:
            raise BrinellError(
                f"Cannot read {name}: {error} Give an RMS level in the unit that the point's "
                "trend shows, such as 0.5.",
                needs=(name,),
            ) from None
    if values.get("alert_level", 0) >= values.get("danger_level", math.inf):
        raise BrinellError("danger_level must lie above alert_level.", needs=("danger_level",))
    return LevelLimits(**values)


@lru_cache(maxsize=4096)
def _glob(pattern: str) -> re.Pattern[str]:
    return re.compile(fnmatch.translate(pattern), re.IGNORECASE)


def _is_blank(value: object) -> bool:
    return value is None or (isinstance(value, tuple) and not value)


def _repair_texts(cells: Mapping[str, str]) -> list[str]:
    texts = re.split(r"[;\n|]|,\s*(?=\d{1,4}[-./]\d)", cells.get("repairs", ""))
    return [text.strip() for text in texts if text.strip()]
