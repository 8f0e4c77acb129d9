"""Reading the channels of a file that make one input of a model."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from brinell.errors import BrinellError
from brinell.io.inputs.sources import find_sources
from brinell.io.reading import each_channel, read_one
from brinell.io.source import Source
from brinell.model.axes import Axes, axes_of, in_order


def load_axes(*inputs: str | os.PathLike[str], **stated: Any) -> list[Axes]:
    """Like `load`, but return a tuple for each file: its vibration channels, as one input.

    `channel="x,y,z"` chooses among them.
    """
    return list(map(read_axes, find_sources(inputs, stated=stated, classes_from_folders=True)))


def read_axes(source: Source) -> Axes:
    """Return the channels that `source` lists, or else all of its file's vibration channels."""
    try:
        return axes_of(read_one(source))
    except BrinellError:
        # A channel's own name may hold a comma, so only now is it taken for a list.
        names = re.split(r"\s*[,;]\s*", source.channel) if source.channel else []
        if len(names) == 1:
            raise
    if names:
        return axes_of([read_one(replace(source, channel=name)) for name in names])
    axes = []
    for _, outcome in each_channel(source):
        if isinstance(outcome, BrinellError):
            raise outcome
        axes.append(outcome)
    return axes_of(axes)


def read_for(names: Sequence[str], source: Source) -> Axes:
    """Return what a model with these axes takes from a file."""
    if not names:
        return axes_of(read_one(source))
    axes = read_axes(source)
    named = tuple(axis for axis in axes if axis.channel in names)
    return in_order(named if len(named) == len(names) else axes, names)
