"""From files to the readings of named points."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from pathlib import Path

from brinell.diagnosis.batch import map_recordings
from brinell.diagnosis.result import Failure
from brinell.diagnosis.single import diagnose
from brinell.io.parse.dates import without_time
from brinell.io.source import Source
from brinell.monitor.reading import Reading, reading_of
from brinell.recording import Measurement

_COUNTER = re.compile(r"^\d+$|(?<!\d)(0\d{2,}|\d{5,})$")
_SUFFIXES = re.compile(r"(\.[a-z]\w{0,7})?(\.gz)?$", re.IGNORECASE)


@dataclass(frozen=True)
class Observation:
    """A reading, with where it was taken and, in a live feed, its recording.

    If a named point's file holds several channels, each is a point that is a `channel_of` it.
    """

    point: str
    machine: str | None
    channel: str | None
    reading: Reading
    recording: Measurement | None
    channel_of: str | None = None


def observe(recording: Measurement, *, live: bool) -> Observation:
    """Diagnose a snapshot. A `live` one is kept, and if it has no time, its file was just saved."""
    if live and recording.path and not recording.time:
        saved = datetime.fromtimestamp(recording.path.stat().st_mtime).astimezone()
        recording = replace(recording, time=saved)
    return Observation(
        recording.point or "",
        recording.machine,
        recording.channel,
        reading_of(recording, diagnose(recording)),
        recording if live else None,
    )


def observe_sources(
    sources: Sequence[Source],
    *,
    root: Path,
    live: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Iterator[list[Observation | Failure]]:
    """Yield what each source holds, in order.

    A point with no name is called after its path below `root`. Points that share a file are taken
    to be on one machine, unless told otherwise.
    """
    distinct = {(source.path, source.point, source.channel) for source in sources}
    sharing = Counter(path for path, *_ in distinct)
    outcomes = map_recordings(partial(observe, live=live), sources, jobs=jobs, scheduler=scheduler)
    for source, found in zip(sources, outcomes, strict=True):
        name = series_name(source, root)
        shared = len(found) > 1 or sharing[source.path] > 1
        by_channel = len(found) > 1 or (shared and not source.point)
        yield [
            replace(
                one,
                point=(one.point or name) + (f" {one.channel}" if by_channel else ""),
                machine=one.machine or (name if shared else None),
                channel_of=source.point if by_channel else None,
            )
            if isinstance(one, Observation)
            else one
            for one in found
        ]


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
    stem = _SUFFIXES.sub("", file, count=1)
    if source.time and without_time(stem) == stem:
        stem = re.sub(r"\d+$", "", stem)
    parts = [without_time(part).strip(" ._-") for part in (*folders, stem)]
    parts[-1] = _COUNTER.sub("", parts[-1]).strip(" ._-")
    return storable("/".join(filter(None, parts)) or root.resolve().name or "point")
