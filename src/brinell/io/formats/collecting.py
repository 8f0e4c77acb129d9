"""Gathering long columns from blocks of rows, in four bytes for each sample of a signal."""

import tempfile
import weakref
from bisect import bisect_right
from collections.abc import Iterable
from functools import partial
from itertools import accumulate
from typing import IO, Any

import numpy as np

from brinell.arrays import Floats
from brinell.errors import BrinellError
from brinell.io.limits import MAX_CHANNELS, MAX_SAMPLES, check_limit
from brinell.io.parse.encoding import decode
from brinell.io.parse.text import as_name, fold
from brinell.io.table import LONGEST_HOLE, Lazy, Values, rises

_HELD_BYTES = 2**28
_BLOCK_ROWS = 2**16
_TILE = 2**13


class Store:
    """Holds the blocks of one file: in memory at first, and then in a temporary file."""

    def __init__(self, values: int = 0) -> None:
        """If the `values` to come are known to be too many for memory, none are held there."""
        self.held_bytes = _HELD_BYTES if 4 * values > _HELD_BYTES else 0
        self.file: IO[bytes] | None = None

    def keep(self, block: Floats) -> Values:
        self.held_bytes += block.nbytes
        if self.held_bytes <= _HELD_BYTES:
            return block
        try:
            if self.file is None:
                self.file = tempfile.TemporaryFile()  # noqa: SIM115
                weakref.finalize(self, self.file.close)
            offset = self.file.seek(0, 2)
            self.file.write(block.data)
        except OSError as error:
            raise BrinellError(
                f"its columns do not fit in the temporary folder ({error.strerror}). Free some "
                "space there, or export a shorter stretch."
            ) from error
        return Lazy(len(block), partial(self._fetch, offset, block.dtype))

    def _fetch(self, offset: int, dtype: np.dtype[Any], start: int, stop: int) -> Floats:
        assert self.file
        self.file.seek(offset + start * dtype.itemsize)
        return np.frombuffer(self.file.read((stop - start) * dtype.itemsize), dtype)


class Collector:
    """Keeps a long signal as float32. A clock, or a short column, keeps all its digits."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.waiting: list[Floats] = []
        self.blocks: list[Values] = []
        self.added = self.done = self.filled = 0
        self.is_clock = False

    def add(self, values: Floats) -> None:
        self.waiting.append(values)
        self.added += len(values)
        check_limit(self.added, MAX_SAMPLES, "rows")
        if len(values) and not np.isnan(values[-1]):
            self.filled = self.added
        elif (known := np.flatnonzero(~np.isnan(values))).size:
            self.filled = self.added - len(values) + int(known[-1]) + 1
        if self.added - self.done >= _BLOCK_ROWS:
            self._pack()

    def finish(self) -> Values:
        """Return the column. A few empty cells at its end are missing samples; more are its end."""
        is_ragged = self.added - self.filled > min(LONGEST_HOLE, self.filled)
        length = self.filled if is_ragged else self.added
        if not self.blocks:
            return np.concatenate([np.empty(0), *self.waiting])[:length]
        self._pack()
        blocks, starts = self.blocks, [0, *accumulate(map(len, self.blocks))]

        def fetch(start: int, stop: int) -> Floats:
            near = range(
                bisect_right(starts, start) - 1, bisect_right(starts, stop, hi=len(blocks))
            )
            parts = [blocks[at][max(0, start - starts[at]) : stop - starts[at]] for at in near]
            return parts[0] if len(parts) == 1 else np.concatenate([np.empty(0, "f4"), *parts])

        return Lazy(length, fetch)

    def _pack(self) -> None:
        self.is_clock |= not self.blocks and rises(np.concatenate(self.waiting))
        dtype = np.float64 if self.is_clock else np.float32
        block: Any = np.concatenate([np.empty(0), *self.waiting], dtype=dtype, casting="unsafe")
        self.blocks.append(self.store.keep(block))
        self.waiting, self.done = [], self.added


def collect(blocks: Iterable[Iterable[Any]], width: int, store: Store) -> list[Values]:
    """Return `width` columns, from blocks that each hold the next values of every one.

    Channels that lie interleaved or packed in a file are so read once, and not once for each.
    """
    collectors = [Collector(store) for _ in range(width)]
    for block in blocks:
        if isinstance(block, np.ndarray) and not block.flags.c_contiguous:
            # Turned over a tile at a time, it stays in the processor's cache however wide it is.
            tiles = np.array_split(block, block.size // _TILE + 1, axis=1)
            block = np.concatenate(tiles, axis=1, out=np.empty(block.shape, block.dtype))
        for collector, values in zip(collectors, block, strict=True):
            collector.add(values)
    return [collector.finish() for collector in collectors]


class Labels:
    """Numbers the names in a column of text, however they are capitalized."""

    def __init__(self, encoding: str = "utf-8") -> None:
        self.encoding = encoding
        self.found: dict[str, tuple[int, str]] = {}  # Each name's number and first spelling.

    def encode(self, column: Any) -> Floats:
        """Return the number of each cell in an Arrow array of bytes, and NaN for an empty one."""
        cells = column.dictionary_encode()
        codes = np.full(len(cells.dictionary) + 1, np.nan)
        for at, cell in enumerate(cells.dictionary[: MAX_CHANNELS + 1].to_pylist()):
            name = as_name(decode(cell, self.encoding)).strip('"')
            if name and len(self.found) <= MAX_CHANNELS:
                codes[at], _ = self.found.setdefault(fold(name), (len(self.found), name))
        found: Floats = codes[cells.indices.fill_null(-1).to_numpy()]
        return found

    def finish(self) -> tuple[str, ...]:
        return tuple(name for _, name in self.found.values())
