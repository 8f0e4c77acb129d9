"""Following an archive of snapshots through time."""

import logging
import os
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from textwrap import shorten
from typing import Any

from brinell.diagnosis.batch import diagnose_sources
from brinell.diagnosis.result import Diagnosis
from brinell.io.inputs.sources import find_sources
from brinell.io.source import Source, sharing_files
from brinell.monitor.history.follow import follow
from brinell.monitor.naming import series_name, series_of
from brinell.monitor.observing import Observation, Unread, observe_sources
from brinell.monitor.register import Entry, Register, read_register
from brinell.monitor.status import NOT_RUNNING, PointTrend, rank_points

log = logging.getLogger(__name__)

_LONGEST_LIST = 200


def trend(
    *inputs: str | os.PathLike[str],
    register: str | os.PathLike[str] | None = None,
    plots: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[float], None] = lambda share: None,
    **stated: Any,
) -> list[PointTrend]:
    """Follow each measuring point in `inputs` (files, folders, manifests), and raise its alarms.

    Machines come in the order of the inputs, and each one's likely source first. A file that
    cannot be used is listed in its point's `failures`. `plots` adds each point's latest evidence,
    for `write_report`. Other keywords are facts about every file, as for `read`.
    """
    passed_over: list[Source] = []
    sources = find_sources(inputs, stated=stated, passed_over=passed_over)
    if passed_over:
        series = {series_of(source.path) for source in sources}
        sources += [source for source in passed_over if series_of(source.path) in series]
    plant = read_register(register, catalogue=sources[0].catalogue) if register else Register()
    listed = plant.fill(sources)
    _warn_of_unmatched_rows(plant, listed)
    sources = sharing_files(_one_point_for_each_axis(listed))
    root = _common_folder(sources)
    seen: dict[str, list[tuple[Observation, Source]]] = defaultdict(list)
    failures: dict[str, list[Unread]] = defaultdict(list)
    entries: dict[str, Entry | None] = {}
    outcomes = observe_sources(sources, root=root, jobs=jobs, scheduler=scheduler)
    for done, (row, source, found) in enumerate(zip(listed, sources, outcomes, strict=True), 1):
        for one in found:
            if isinstance(one, Unread):
                failures[one.point + f" {one.channel}" * one.is_one_channel].append(one)
            else:
                seen[one.point].append((one, source))
                # The axes of a point share its row, unless they have their own.
                entries[one.point] = plant.find(one.point) or plant.find(row.point or "")
        progress(done / len(sources))

    # A file that fails as a whole concerns each of the channels that its point is parted into.
    firsts = {point: life[0][1] for point, life in seen.items()}
    wholes = {point: first.point or series_name(first, root) for point, first in firsts.items()}
    parted = {*wholes.values()} - seen.keys()
    trends, latest = {}, {}
    for point in [point for point in seen | failures if point not in parted]:
        life = sorted(seen[point], key=lambda pair: pair[0].reading.at_s)
        followed = _follow(point, [one for one, _ in life], entries.get(point))
        names = dict.fromkeys([point, wholes.get(point, point)])
        trends[point] = _with_failures(followed, [one for name in names for one in failures[name]])
        if running := [one.reading for one in followed.history if one.status not in NOT_RUNNING]:
            one, source = next(pair for pair in life if pair[0].reading is running[-1])
            latest[point] = replace(source, channel=one.channel, is_read_again=False)
    if plots:
        drawn = diagnose_sources([*latest.values()], plots=True, jobs=jobs, scheduler=scheduler)
        for point, evidence in zip(latest, drawn, strict=True):
            if isinstance(evidence, Diagnosis):
                trends[point] = replace(trends[point], evidence=evidence)
    return rank_points(trends.values())


def _warn_of_unmatched_rows(plant: Register, sources: Sequence[Source]) -> None:
    """A mistyped pattern would silently leave its files without their speed, bearing and limits."""
    used = {source.point for source in sources}
    unused = [entry.point for entry in plant.entries if entry.pattern and entry.point not in used]
    if unused and (stray := next((one.path for one in sources if not one.point), None)):
        names = shorten(", ".join(unused), _LONGEST_LIST, placeholder=" ...")
        log.warning("No row of the register takes %s. These rows take no file: %s", stray, names)


def _one_point_for_each_axis(sources: Sequence[Source]) -> list[Source]:
    """Part a point that has several directions, or several channels of one file.

    Of a point's readings with one time, only one counts, so the other axes would be lost.
    """
    axes: dict[tuple[str, Path | None], set[str]] = defaultdict(set)
    for one in sources:
        if one.point and (axis := _axis_of(one)):
            axes[one.point, None if one.direction else one.path].add(axis)
    parted = {point for (point, _), own in axes.items() if len(own) > 1}
    return [
        replace(one, point=f"{one.point} {_axis_of(one)}", machine=one.machine or one.point)
        if one.point in parted and _axis_of(one)
        else one
        for one in sources
    ]


def _axis_of(source: Source) -> str | None:
    return source.direction or source.channel


def _follow(point: str, life: Sequence[Observation], entry: Entry | None) -> PointTrend:
    entry = entry or Entry(point=point)
    machine = next((one.machine for one in reversed(life) if one.machine), None)
    readings, events = [one.reading for one in life], entry.events(time.time())
    return follow(point, readings, events, machine=machine, limits=entry.limits)


def _with_failures(point: PointTrend, failures: Sequence[Unread]) -> PointTrend:
    newest_s, cause = max(((one.at_s or 0, one.cause) for one in failures), default=(0, None))
    is_newest = not point.time or newest_s >= point.time.timestamp()
    return replace(point, failures=tuple(failures)).with_unread(cause if is_newest else None)


def _common_folder(sources: Sequence[Source]) -> Path:
    folders = [source.path.absolute().parent for source in sources]
    return Path(
        os.path.commonpath([folder for folder in folders if folder.drive == folders[0].drive])
    )
