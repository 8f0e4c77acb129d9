"""What a file's path tells of its point and its time."""

import filecmp
import os
import re
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

from brinell.errors import BrinellError
from brinell.io.parse.dates import time_in_name, without_time
from brinell.io.source import Source
from brinell.monitor.reading import PLAUSIBLE_YEARS, is_ahead
from brinell.recording import Measurement

_COUNTER = re.compile(r"^\d+$|(?<!\d)(0\d{2,}|\d{5,})$")
_SUFFIXES = re.compile(r"(\.[a-z]\w{0,7})?(\.gz)?$", re.IGNORECASE)
# A single digit counts only between dashes, dots or slashes: motor_1_2_2030 may give a speed.
_YEAR_LAST = re.compile(
    r"(?<!\d)(?=\d\d?[-./]|\d\d_?\d\d)(\d\d?)([-./_]?)(\d\d?)\2(20[1-3]\d)"
    r"(?:[-._T ]{1,3}\d\d[-._:h]?\d\d(?:[-._:m]?\d\d)?)?(?!\d)"
)
# The logger's clock may be in another zone, and a recording may run past midnight.
_SAME_DAY = timedelta(days=1)
# What file managers add to a copy's name: Windows and macOS in words, and browsers in numbers.
_CALLED_COPY = re.compile(r"( (- )?(copy|kopie|copie|copia|cópia)( \d+| \(\d+\))?)+$", re.I)
_NUMBERED = re.compile(r" ?\(\d+\)$")


def storable(text: object) -> str:
    """Spell out the bytes of a file's name that are not UTF-8, which SQLite would refuse."""
    return str(text).encode(errors="backslashreplace").decode()


def series_name(source: Source, root: Path) -> str:
    """Return what the paths of one point's snapshots have in common: all but times and counters.

    >>> series_name(Source(path=Path("plant/pump1/de_2026-03-01T14-30.wav")), Path("plant"))
    'pump1/de'
    """
    try:
        *folders, file = Path(os.path.relpath(source.path, root)).parts or ("",)
    except ValueError:  # It is on another drive.
        _, *folders, file = source.path.absolute().parts
    stem = _original_stem(source.path, _SUFFIXES.sub("", file, count=1))
    if source.time and _undated(stem) == stem:
        stem = re.sub(r"\d+$", "", stem)
    parts = [_undated(part).strip(" ._-") for part in (*folders, stem)]
    parts[-1] = _COUNTER.sub("", parts[-1]).strip(" ._-")
    return storable("/".join(filter(None, parts)) or root.resolve().name or "point")


def series_of(path: Path) -> tuple[str, str]:
    """Return what a logger's files share, even one that it left with no samples, but no notes."""
    suffixes = path.name.removeprefix(_SUFFIXES.sub("", path.name, count=1))
    return series_name(Source(path=path), Path(path.anchor)), suffixes.lower()


def _original_stem(path: Path, stem: str) -> str:
    """Take a copy's mark off a dated name. With no date, a copy could pass for a new reading."""
    if without_time(stem) == stem:
        return stem
    # A number may also tell two sensors apart, so it takes the original to prove a copy.
    if (bare := _NUMBERED.sub("", stem)) != stem:
        with suppress(OSError):
            if filecmp.cmp(path, path.with_name(path.name.replace(stem, bare)), shallow=False):
                stem = bare
    return _CALLED_COPY.sub("", stem)


def _undated(name: str) -> str:
    if (bare := without_time(name)) != name:
        return bare
    return _YEAR_LAST.sub(lambda date: "" if _days_of(date) else date[0], name, count=1)


def _days_of(date: re.Match[str]) -> list[datetime]:
    """Return the days that a date with the year last could be."""
    first, second, year = map(int, date.group(1, 3, 4))
    days = []
    for month, day in ((first, second), (second, first)):
        with suppress(ValueError):
            days.append(datetime(year, month, day))
    return days


def saved_time(path: Path, measurement: Measurement) -> datetime:
    """Return when a file with no time was saved, unless a date that was not read says otherwise."""
    saved = datetime.fromtimestamp(path.stat().st_mtime)
    for date in _YEAR_LAST.finditer(f"{path.name} {measurement.why_missing.get('time', '')}"):
        days = _days_of(date)
        if days and all(abs(saved.date() - day.date()) > _SAME_DAY for day in days):
            raise BrinellError(
                f"{measurement.name}: no time. Its date, {date[0]}, is not read, since that form "
                "may have the day or the month first. Nor was the file saved on that date. Put "
                "the date in its name year first, as in pump_2026-03-01T14-30-00.wav.",
                needs=("time",),
            )
    return saved.astimezone()


def likely_time_s(source: Source) -> float:
    """Return when a file was recorded, as well as that can be told without opening it."""
    time = source.time or time_in_name(source.path)
    if time and time.year in PLAUSIBLE_YEARS and not is_ahead(time):
        return time.timestamp() + (source.start_s or 0)
    try:
        return source.path.stat().st_mtime
    except OSError:
        return datetime.now().timestamp()
