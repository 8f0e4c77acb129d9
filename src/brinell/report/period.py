"""What happened in a plant between two dates."""

from collections import defaultdict
from datetime import date, datetime, time
from typing import NamedTuple

from brinell.errors import BrinellError
from brinell.monitor.reading import PLAUSIBLE_YEARS
from brinell.monitor.status import NOT_RUNNING, Alarm, PointStatus, Result
from brinell.monitor.store import Store
from brinell.units import plain

# Two readings of a steady machine differ by less than this.
_GROWN = 1.25
_SECTIONS = {
    "new": ("New", "No alarm was raised."),
    "worse": ("Worse", "No earlier alarm has grown."),
    "standing": ("Still in alarm", "No earlier alarm still stands."),
    "doubtful": ("To be checked", "No reading left a doubt."),
    "repaired": ("Repaired", "No repair was recorded."),
    "unmeasured": ("Not measured", "Every point was measured."),
}


class Entry(NamedTuple):
    """A point in one section, with its `status` at the end of the period."""

    point: PointStatus
    status: str
    time: datetime | None
    text: str
    by: str | None = None


class Section(NamedTuple):
    title: str
    if_empty: str
    entries: list[Entry]


class Period:
    """The days from `first` to `last`, both included, by this computer's clock."""

    def __init__(self, store: Store, first: date, last: date) -> None:
        if first > last or first.year not in PLAUSIBLE_YEARS or last.year not in PLAUSIBLE_YEARS:
            raise BrinellError(
                f"From {first} to {last} is no period. Check the years, and give the earlier date "
                "first."
            )
        self.first, self.last = first, last
        start, end = datetime.combine(first, time.min), datetime.combine(last, time.max)
        self._start_s = start.timestamp()
        self.sections = {key: Section(*words, []) for key, words in _SECTIONS.items()}
        self.points = store.points()

        alarms, repairs = defaultdict(list), defaultdict(list)
        for alarm in store.alarms(end=end):
            alarms[alarm.point].append(alarm)
        for event in store.events(end=end):
            if event.kind == "repair":
                repairs[event.point].append(event)
        before, after = store.results_at(start), store.results_at(end)
        for point in self.points:
            name, latest = point.point, after.get(point.point)
            repaired_s = max((repair.from_s for repair in repairs[name]), default=0.0)
            standing = [one for one in alarms[name] if one.time.timestamp() >= repaired_s]
            status = latest.status if latest else "learning"
            if latest and latest.reading.time == point.time and not point.alarm:
                standing = []
                status = "check" if point.status == "check" else status  # A later file failed.
            if standing and status in NOT_RUNNING:
                status = standing[-1].status
            elif latest and latest.reading.time.timestamp() < repaired_s:
                status = "learning"
            for repair in repairs[name]:
                if self._covers(repair.time):
                    self._add("repaired", point, status, repair.time, repair.text, repair.by)
            self._judge(point, status, alarms[name], standing, before.get(name), latest)
            self._check_measured(point, status, latest)

    def _covers(self, moment: datetime) -> bool:
        return moment.timestamp() >= self._start_s

    def _add(
        self,
        section: str,
        point: PointStatus,
        status: str,
        moment: datetime | None,
        text: str,
        by: str | None = None,
    ) -> None:
        self.sections[section].entries.append(Entry(point, status, moment, text, by))

    def _judge(
        self,
        point: PointStatus,
        status: str,
        alarms: list[Alarm],
        standing: list[Alarm],
        before: Result | None,
        after: Result | None,
    ) -> None:
        """`standing` are the alarms since the last repair."""
        raised = [alarm for alarm in alarms if self._covers(alarm.time)]
        earlier = [alarm for alarm in standing if not self._covers(alarm.time)]
        if before and before.status in ("ok", "check"):  # Those were closed without a repair.
            earlier = []
        if raised:
            section = "worse" if earlier else "new"
            self._add(section, point, status, raised[0].time, raised[-1].reason)
        elif earlier and status in ("alert", "danger"):
            growth = before and after and _growth(before, after)
            section = "worse" if growth else "standing"
            self._add(section, point, status, earlier[0].time, growth or earlier[-1].reason)
        elif status == "check" and after and self._covers(after.reading.time):
            text = (
                point.reason
                if point.time == after.reading.time
                else "Its last reading was in doubt."
            )
            self._add("doubtful", point, status, after.reading.time, text)

    def _check_measured(self, point: PointStatus, status: str, latest: Result | None) -> None:
        if latest is None:
            self._add("unmeasured", point, status, None, "It had never been measured.")
        elif not self._covers(latest.reading.time):
            status = "overdue" if status in ("ok", "learning") else status
            self._add("unmeasured", point, status, latest.reading.time, "No reading since.")
        elif latest.status in NOT_RUNNING:
            cause = "machine was stopped" if latest.status == "stopped" else "sensor had failed"
            text = f"At its last reading the {cause}."
            self._add("unmeasured", point, status, latest.reading.time, text)


def _growth(before: Result, after: Result) -> str | None:
    """Say what has grown between two readings of a running machine, if anything has."""
    old, new = before.reading, after.reading
    if before.status in NOT_RUNNING or after.status in NOT_RUNNING:
        return None
    pairs = [("velocity", old.velocity_mm_s, new.velocity_mm_s, "mm/s")]
    if old.unit == new.unit:
        pairs.append(("level", old.level, new.level, new.unit or ""))
    sentences = [
        f"The {name} rose from {plain(was)} to {f'{plain(now)} {unit}'.strip()}."
        for name, was, now, unit in pairs
        if was and now and now >= _GROWN * was
    ]
    if old.stage and new.stage and new.stage > old.stage:
        sentences.append(f"The damage went from stage {old.stage} to {new.stage}.")
    return " ".join(sentences) or None
