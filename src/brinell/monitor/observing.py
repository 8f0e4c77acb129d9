"""From files to the readings of named points."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from brinell.diagnosis.batch import map_recordings
from brinell.diagnosis.result import Failure
from brinell.diagnosis.single import diagnose
from brinell.io.source import Source
from brinell.monitor.naming import likely_time_s, saved_time, series_name, storable
from brinell.monitor.reading import Reading, reading_of
from brinell.recording import Measurement

_LONGEST_CAUSE = 500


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


@dataclass(frozen=True, kw_only=True)
class Unread(Failure):
    """A snapshot of `point`, or one channel of it, that could not be used.

    It is from about `at_s`. With no time, it follows all that its point has read so far.
    """

    point: str
    at_s: float | None = None
    is_one_channel: bool = False

    @property
    def cause(self) -> str:
        """The error, after the last part of the path or topic alone."""
        error = self.error.removeprefix(str(self.path))
        named = f"{self.path.name}{': ' * (error == self.error)}{error}"
        return storable(named)[:_LONGEST_CAUSE]


def observe(recording: Measurement, *, live: bool) -> Observation:
    """Diagnose a snapshot. A `live` one is kept, and if it has no time, its file was just saved."""
    if live and recording.path and not recording.time:
        recording = replace(recording, time=saved_time(recording.path, recording))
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
) -> Iterator[list[Observation | Unread]]:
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
            else Unread(
                **vars(one),
                point=source.point or name,
                at_s=likely_time_s(source),
                is_one_channel=by_channel and bool(one.channel),
            )
            for one in found
        ]
