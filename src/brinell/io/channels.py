"""A source's file, opened and interpreted once for all the sources that name it."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import Lock

import numpy as np

from brinell.errors import BrinellError
from brinell.io.interpret.channel import Channel
from brinell.io.interpret.stacked import find_channels
from brinell.io.opening import naming, open_table
from brinell.io.source import Source
from brinell.io.table import Table

_MOST_KEPT, _MOST_KEPT_BYTES = 64, 2**27
# Files that a later source names again, by path, size and time of change. The latest is last.
_kept: dict[tuple[str, int, int], tuple[ExitStack, Table, list[Channel]]] = {}
_lock = Lock()


@contextmanager
def open_channels(source: Source) -> Iterator[tuple[Table, list[Channel]]]:
    """Open and interpret a source's file, unless it was kept. Any error within names the file."""
    if source.problem:
        raise BrinellError(source.problem)
    with np.errstate(all="ignore"), naming(source.path), ExitStack() as stack:
        status = source.path.stat()
        key = str(source.path.absolute()), status.st_size, status.st_mtime_ns
        with _lock:
            kept = _kept.pop(key, None)
        if kept:
            closing, table, columns = kept
            stack.push(closing)
        else:
            table = stack.enter_context(open_table(source.path))
            columns = find_channels(table)
        try:
            yield table, columns
        finally:
            if source.is_read_again:
                with _lock:
                    while len(_kept) >= _MOST_KEPT or sum(at[1] for at in _kept) > _MOST_KEPT_BYTES:
                        _kept.pop(next(iter(_kept)))[0].close()
                    _kept[key] = stack.pop_all(), table, columns
