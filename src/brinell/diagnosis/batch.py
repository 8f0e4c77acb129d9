"""Diagnosing many files, of which any may be bad."""

import bisect
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import starmap
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar, cast

from brinell.diagnosis.overall import judge_together
from brinell.diagnosis.result import Diagnosis, Failure
from brinell.diagnosis.single import diagnose, diagnose_axes
from brinell.errors import BrinellError
from brinell.io.reading import each_channel
from brinell.io.source import Source
from brinell.model.inputs import read_for
from brinell.parallel import map_in_order
from brinell.recording import Recording

if TYPE_CHECKING:
    from brinell.model.model import Model

Result = TypeVar("Result")
# A report draws only the worst few, and plots take most of a result's memory.
_MOST_HELD_WITH_PLOTS = 200


def diagnose_sources(
    sources: Iterable[Source],
    *,
    model: "Model | None" = None,
    plots: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Iterator[Diagnosis | Failure]:
    """Yield a result for each channel of each source, in order, with its `overall` answer.

    A model knows as many channels as it was trained on, so a file with more must name those.
    """
    listed = list(sources)
    results: Iterable[list[Diagnosis | Failure]]
    if model:
        work = partial(_with_model, model=model, plots=plots, folder=_folder_for(scheduler))
        results = map_in_order(work, listed, jobs=jobs, scheduler=scheduler, if_lost=_lost)
    else:
        each = partial(diagnose, plots=plots)
        results = map_recordings(each, listed, jobs=jobs, scheduler=scheduler)
    return _together(listed, results)


def _together(
    sources: Sequence[Source], results: Iterable[list[Diagnosis | Failure]]
) -> Iterator[Diagnosis | Failure]:
    """Hold each result back only until the last one that it may be judged with has come."""
    last = {company: at for at, source in enumerate(sources) for company in _company(source)}
    held: list[Diagnosis | Failure] = []
    drawn: list[tuple[tuple[int, float], int]] = []
    until = 0
    for at, (source, channels) in enumerate(zip(sources, results, strict=True)):
        until = max(until, *(last[company] for company in _company(source)))
        for result in channels:
            held.append(result)
            if isinstance(result, Diagnosis) and result.evidence.plots:
                bisect.insort(drawn, (result.rank, len(held) - 1))
            if len(drawn) > _MOST_HELD_WITH_PLOTS:
                _, mildest = drawn.pop()
                held[mildest] = cast(Diagnosis, held[mildest]).without_plots()
        if at == until:
            yield from judge_together(held)
            held, drawn = [], []


def _company(source: Source) -> Iterator[Hashable]:
    """Yield what a source shares with the other axes of its sensor and points of its machine."""
    yield source.path, source.start_s
    if source.point:
        machine = source.machine or (source.drivetrain and source.drivetrain.name)
        yield source.point, source.time
        if machine:
            yield "machine", machine, source.time and source.time.date()


def map_recordings(
    function: Callable[[Recording], Result],
    sources: Iterable[Source],
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Iterator[list[Result | Failure]]:
    """Yield `function` of each channel, in one list for each source. A bad one stops no other."""
    work = partial(_map_channels, function, folder=_folder_for(scheduler))
    return map_in_order(work, sources, jobs=jobs, scheduler=scheduler, if_lost=_lost)


def explain(error: Exception, name: object) -> str:
    """Return the message for an input that failed, whatever the cause."""
    if isinstance(error, BrinellError):
        return str(error)
    if isinstance(error, MemoryError):
        return (
            f"{name}: there is not enough memory for it. Try one job at a time, one channel, "
            "or a shorter stretch with start_s and stop_s in a manifest."
        )
    return f"{name}: brinell failed on it, which is a fault to report: {error!r}"


def _map_channels(
    function: Callable[[Recording], Result],
    source: Source,
    *,
    folder: Path | None,
) -> list[Result | Failure]:
    def attempt(channel: str | None, outcome: Recording | BrinellError) -> Result | Failure:
        if isinstance(outcome, BrinellError):
            return _failure(source, channel, outcome)
        try:
            return function(replace(outcome, path=source.path) if folder else outcome)
        except Exception as error:
            return _failure(source, channel, error)

    located = replace(source, path=folder / source.path) if folder else source
    try:
        # `starmap` lets go of each channel before the next is read, so one is in memory at a time.
        return list(starmap(attempt, each_channel(located)))
    except Exception as error:
        return [_failure(source, source.channel, error)]


def _with_model(
    source: Source, *, model: "Model", plots: bool, folder: Path | None
) -> list[Diagnosis | Failure]:
    try:
        axes = read_for(model.card.axes, replace(source, path=(folder or "") / source.path))
        axes = tuple(replace(axis, path=source.path) for axis in axes)
        return list(diagnose_axes(axes, model=model, plots=plots))
    except Exception as error:
        return [_failure(source, source.channel, error)]


def _folder_for(scheduler: str | None) -> Path | None:
    """A cluster's workers do not share this process's working folder."""
    return Path.cwd() if scheduler else None


def _failure(source: Source, channel: str | None, error: Exception) -> Failure:
    needs = error.needs if isinstance(error, BrinellError) else ()
    return Failure(source.path, channel, explain(error, source.path), needs)


def _lost(source: Source) -> list[Result | Failure]:
    error = f"{source.path}: every worker that took it died. Give the workers more memory."
    return [Failure(source.path, source.channel, error)]
