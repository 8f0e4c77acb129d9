"""Columns from a tree of named arrays and settings, as in MAT, HDF5, NPZ and JSON files."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice, takewhile
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from brinell.errors import BrinellError
from brinell.io.formats.collecting import Store, collect
from brinell.io.limits import MAX_CHANNELS, MAX_NESTING, MAX_VARIABLES, check_limit
from brinell.io.parse.settings import Settings, meaning_of, nearest_first
from brinell.io.table import BLOCK, Column, Lazy, Table, seconds_of
from brinell.recording import Note

LONG = 2**22  # An array of more values is read in blocks.
_LEAST_SIGNAL = 1024  # What is smaller, beside a signal, holds settings.
OBJECTS = (
    "a MATLAB table, timetable or other object, which only MATLAB can open. "
    "Save plain arrays, or export with writetable."
)

COMPLEX = np.zeros(2, complex)  # Stands for any complex array, since none is read.


@dataclass(frozen=True)
class Stored:
    """An array that stays in its file until it is sliced, and the settings attached to it."""

    array: Any
    settings: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Unread:
    """Something that cannot be read: what it is, with the remedy, and about how many values."""

    what: str
    size: int


@dataclass(frozen=True)
class RawArray:
    """An array in row order at `offset` in an open file. One axis is sliced at a time."""

    stream: IO[bytes]
    offset: int
    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    def __getitem__(self, index: tuple[slice, ...]) -> NDArray[Any]:
        along = len(index) - 1
        start, stop, _ = index[along].indices(self.shape[along])
        row_bytes = math.prod(self.shape[along + 1 :]) * self.dtype.itemsize
        parts = []
        for outer in range(math.prod(self.shape[:along])):
            self.stream.seek(self.offset + (outer * self.shape[along] + start) * row_bytes)
            parts.append(self.stream.read((stop - start) * row_bytes))
        shape = (*self.shape[:along], stop - start, *self.shape[along + 1 :])
        return np.frombuffer(b"".join(parts), self.dtype).reshape(shape)


def open_array(
    stream: IO[bytes], end: int, shape: Sequence[int], dtype: np.dtype[Any], *, by_column: bool
) -> NDArray[Any] | Stored:
    """Return the array that begins where `stream` stands. A long one stays in the file."""
    size = math.prod(shape)
    if size * dtype.itemsize > end - stream.tell():
        raise EOFError(f"an array of {size:,} values breaks off")
    if size > LONG and not dtype.names:  # Either way round, its longest axis is time.
        return Stored(RawArray(stream, stream.tell(), (*shape,)[:: -1 if by_column else 1], dtype))
    values = np.frombuffer(stream.read(size * dtype.itemsize), dtype)
    return values.reshape(shape, order="F" if by_column else "C")


def table_of(format_name: str, tree: Mapping[str, Any]) -> Table:
    """Return the real vectors in `tree`, and the rows or columns of its matrices."""
    found = list(islice(_walk(tree, (), {}, Store()), MAX_VARIABLES + 1))
    check_limit(len(found), MAX_VARIABLES, "arrays")
    columns = tuple(one for one in found if isinstance(one, Column))
    unread = sorted((one for one in found if isinstance(one, Unread)), key=lambda one: -one.size)
    if unread and max(map(len, columns), default=0) < min(_LEAST_SIGNAL, max(64, unread[0].size)):
        raise BrinellError(f"it holds {unread[0].what}")
    large = [one for one in unread[:3] if one.size >= _LEAST_SIGNAL]
    notes = (Note(f"Left out: {one.what}", is_omission=True) for one in large)
    return Table(format_name, columns, tuple(notes))


def setting_of(value: Any) -> float | int | str | None:
    """Return a single number or text as a plain one, and None for anything else."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.item() if value.size == 1 and value.dtype.kind in "iufSUO" else None
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return value if isinstance(value, float | int | str) else None


def _walk(
    tree: Mapping[str, Any], where: tuple[str, ...], outer: Settings, store: Store
) -> Iterator[Column | Unread]:
    check_limit(len(where), MAX_NESTING, "levels of nesting")
    settings = _settings(tree)
    # Settings often lie in a struct of their own, beside the data.
    structs = (value for value in islice(tree.values(), 64) if isinstance(value, Mapping))
    outer = nearest_first(*(_settings(one) for one in structs if not _holds_signal(one)), outer)
    for name, value in tree.items():
        if setting_of(value) is not None:
            continue
        # Of X098RPM and X099RPM, the second belongs to X099_DE_time.
        alike = sorted(settings, key=partial(_letters_in_common, name), reverse=True)
        own = nearest_first({key: settings[key] for key in alike}, outer)
        if isinstance(value, np.ndarray) and value.dtype.names:
            value = {field: value[field] for field in value.dtype.names}
        elif isinstance(value, list) or (isinstance(value, np.ndarray) and value.dtype == object):
            cells = value if isinstance(value, list) else value.ravel()
            value = _name_cells(cells)
        if isinstance(value, Mapping):
            yield from _walk(value, (*where, name), own, store)
        elif isinstance(value, Unread):
            yield value
        elif isinstance(value, np.ndarray | Stored):
            stored = value if isinstance(value, Stored) else Stored(value)
            dotted = ".".join((*where, name)).strip(".")
            yield from _split(dotted, stored.array, nearest_first(stored.settings, own), store)


def _name_cells(cells: Any) -> dict[str, Any]:
    """Name the items of a list by their `Name` fields, if those differ, or else count them."""
    named = {
        name: cell
        for cell in cells
        if isinstance(cell, Mapping) and isinstance(name := cell.get("Name", cell.get("name")), str)
    }
    return named if len(named) == len(cells) else {str(n): cell for n, cell in enumerate(cells, 1)}


def _settings(tree: Mapping[str, Any]) -> Settings:
    named = ((name, setting_of(value)) for name, value in tree.items() if meaning_of(name))
    return dict(islice(((name, value) for name, value in named if value is not None), 256))


def _holds_signal(tree: Mapping[str, Any]) -> bool:
    return any(isinstance(v, Stored) or getattr(v, "size", 0) > 16 for v in tree.values())


def _letters_in_common(name: str, other: str) -> int:
    return sum(takewhile(bool, map(str.__eq__, name, other)))


def _split(name: str, array: Any, settings: Settings, store: Store) -> Iterator[Column | Unread]:
    """Yield each channel of an array whose longest axis is time."""
    shape, size = [length for length in array.shape if length != 1], math.prod(array.shape)
    called = f"'{name}'" if name else "an array"
    column = partial(Column, group=name, settings=settings)
    if array.dtype.kind == "c":
        yield Unread(f"{called}, a complex spectrum. Export its amplitudes, or the waveform.", 0)
    elif len(shape) > 2 or (len(shape) == 2 and min(shape) > MAX_CHANNELS):
        yield Unread(
            f"{called} of {' × '.join(map(str, shape))}, where brinell takes samples by up to "
            f"{MAX_CHANNELS} channels. If these are windows, save the unbroken signal instead.",
            size,
        )
    elif array.dtype.kind in "Mm" and len(shape) == 1 and isinstance(array, np.ndarray):
        yield column(name or None, seconds_of(array.ravel(), since=array.flat[0]), "s")
    elif array.dtype.kind in "iuf" and shape and size:
        along, length = int(np.argmax(array.shape)), max(shape)
        width, step = size // length, BLOCK // 16

        def rows(start: int, stop: int) -> NDArray[Any]:
            block: NDArray[Any] = array[(*[slice(None)] * along, slice(start, stop))]
            return np.moveaxis(block, along, -1).reshape(width, -1)

        if isinstance(array, np.ndarray):
            channels: list[Any] = [*rows(0, length)]
        elif width == 1 and not getattr(array, "is_packed", False):
            channels = [Lazy(length, lambda start, stop: rows(start, stop)[0])]
        else:
            channels = collect((rows(at, at + step) for at in range(0, length, step)), width, store)
        for number, values in enumerate(channels, 1):
            yield column((f"{name}.{number}" if name and width > 1 else name) or None, values)
