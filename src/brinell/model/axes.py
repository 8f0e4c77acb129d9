"""What a model is given: one channel of a recording, or several axes of it as one input."""

from collections.abc import Sequence

from brinell.errors import BrinellError
from brinell.recording import Measurement, Recording

Axes = tuple[Recording, ...]
Input = Recording | Sequence[Recording]


def axes_of(given: Measurement | Sequence[Measurement]) -> Axes:
    axes = tuple(given) if isinstance(given, Sequence) else (given,)
    if not axes:
        raise BrinellError("An input holds no recording. Give one for each axis.")
    waveforms = []
    for axis in axes:
        if not isinstance(axis, Recording):
            raise BrinellError(
                f"{getattr(axis, 'name', 'An input')}: a model needs a waveform, and this is a "
                f"{type(axis).__name__}. Give a recording of the samples."
            )
        waveforms.append(axis)
    return tuple(waveforms)


def in_order(axes: Axes, names: Sequence[str]) -> Axes:
    """Return one axis for each of a model's: by name where the names agree, else as they come."""
    if len(axes) != max(len(names), 1):
        wanted = f"{len(names)} axes ({', '.join(names)})" if names else "one channel"
        given = ", ".join(axis.channel or "unnamed" for axis in axes)
        raise BrinellError(
            f"{axes[0].name}: the model takes {wanted}, and this has {len(axes)} ({given}). "
            "Choose the same channels in every file.",
            needs=("channel",),
        )
    by_name = {(axis.channel or "").casefold(): axis for axis in axes}
    if len(by_name) == len(names) and set(by_name) == {name.casefold() for name in names}:
        return tuple(by_name[name.casefold()] for name in names)
    return axes
