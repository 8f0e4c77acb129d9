"""From a file to recordings."""

import os
from collections.abc import Generator, Iterator
from typing import Any

import numpy as np

from brinell.arrays import Floats
from brinell.errors import BrinellError
from brinell.io.channels import open_channels
from brinell.io.inputs.sources import find_sources
from brinell.io.interpret.channel import Channel
from brinell.io.interpret.choice import choose_channels, describe, name_of
from brinell.io.interpret.measurement import build, build_recording
from brinell.io.interpret.sample_rate import settle_timing
from brinell.io.opening import naming
from brinell.io.source import Source
from brinell.recording import Measurement, Recording

Outcome = tuple[str, Measurement | BrinellError]


def read(path: str | os.PathLike[str], **stated: Any) -> Measurement:
    """Read one channel of a file: a `Recording`, or a `Spectrum` if the file holds only that.

    State what the file lacks by keyword, under the names of a manifest's columns:
    `read("pump.csv", rate_hz=25600, channel=2, unit="g", rpm=1480, bearing="6205")`.
    """
    sources = find_sources([path], stated=stated)
    if len(sources) > 1:
        raise BrinellError(f"{path} stands for {len(sources)} recordings. Use load() for those.")
    return read_measurement(sources[0])


def load(*inputs: str | os.PathLike[str], **stated: Any) -> list[Recording]:
    """Read one channel of each file in `inputs`, which are files, folders or manifests.

    Labels come from a manifest, or from the names of a folder's subfolders. Keywords are as for
    `read`, and apply to every file.
    """
    return [read_one(s) for s in find_sources(inputs, stated=stated, classes_from_folders=True)]


def each_channel(source: Source) -> Iterator[Outcome]:
    """Yield by name the channel that `source` names, or else each vibration channel of its file.

    Each comes as a measurement or as its error, one at a time.
    """
    last = yield from _all_but_the_last(source)
    yield last  # By now the file is closed, and what else was read from it is freed.


def read_one(source: Source) -> Recording:
    """Return the waveform that `source` names, or its file's only one."""
    if isinstance(found := read_measurement(source), Recording):
        return found
    raise BrinellError(f"{source.path}: it holds a spectrum, and a waveform is needed here.")


def read_measurement(source: Source) -> Measurement:
    """Return the channel that `source` names, or its file's only vibration channel."""
    with open_channels(source) as (table, columns):
        channels, notes = choose_channels(columns, source)
        channel, *others = [one for one in channels if one.role != "steady"] or channels
        if others:
            raise BrinellError(
                f"it holds {len(channels)} vibration channels: {describe(channels)}. Choose one.",
                needs=("channel",),
            )
        return build(channel, columns, source, [*table.notes, *notes])


def recording_of(samples: Floats, rate_hz: float, source: Source) -> Recording:
    """Return samples that came in no file as a recording, with the facts that `source` states."""
    settings = {"fs": rate_hz}
    channel = Channel(
        "samples", samples, settings=settings, number=1, name="samples", unit=None, role="vibration"
    )
    with np.errstate(all="ignore"):
        return build_recording(channel, [channel], source, [])


def _all_but_the_last(source: Source) -> Generator[Outcome, None, Outcome]:
    with open_channels(source) as (table, columns):
        channels, notes = choose_channels(columns, source)

        def attempt(channel: Channel) -> Outcome:
            name = name_of(channel, columns)
            try:
                with naming(source.path):
                    return name, build(channel, columns, source, [*table.notes, *notes])
            except BrinellError as error:
                return name, error

        if channels[0].role != "spectrum":  # A missing rate is one error, not one for each channel.
            settle_timing(channels[0], columns, source)
        yield from map(attempt, channels[:-1])
        return attempt(channels[-1])
