"""Finding the new and changed files in a folder that may hold hundreds of thousands.

A new file changes its folder's time, so only such folders are listed at once. A slower sweep looks
at every file, for those that were rewritten and for shares whose folders keep their time.
"""

import logging
import os
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from brinell.io.limits import MAX_NESTING
from brinell.monitor.naming import storable

log = logging.getLogger(__name__)

# Some file systems keep times to two seconds, so a folder can change without a new time.
_COARSEST_CLOCK_S = 2


def version_of(path: str) -> str | None:
    """Return what tells one content of a file from the next, or None if it is gone."""
    try:
        status = os.stat(path)  # noqa: PTH116 (a Path costs more than the call)
    except OSError:
        return None
    return f"{status.st_size} {status.st_mtime_ns}"


class Listing:
    """`known` gives the path and version of the files that need no reporting."""

    def __init__(self, folder: Path, known: Iterable[tuple[str, str]]) -> None:
        self._root = str(folder)
        self._seen = {hash(path): hash(version) for path, version in known}
        # For each folder: its time, when that was first seen, its last listing, and its folders.
        self._folders: dict[str, tuple[int, float, float, list[str]]] = {}
        self._unreadable: set[str] = set()
        self._sweep: Iterator[str] | None = None
        self.has_swept = False

    def note(self, path: str, version: str | None) -> bool:
        """Remember a file's version, and say whether it is news."""
        key = _key(path)
        before, self._seen[key] = self._seen.get(key), hash(version)
        return before != hash(version)

    def new_files(self) -> list[str]:
        """Return the paths that were never seen before."""
        return [
            path for path in self._files(self._root, quick=True) if _key(path) not in self._seen
        ]

    def sweep(self, for_s: float) -> Iterator[tuple[str, str]]:
        """Go on through all files for a while, and yield those that changed, with their version."""
        stop_s = time.perf_counter() + for_s
        self._sweep = self._sweep or self._files(self._root, quick=False)
        for path in self._sweep:
            if (version := version_of(path)) and self.note(path, version):
                yield path, version
            if time.perf_counter() > stop_s:
                return
        self._sweep, self.has_swept = None, True

    def _files(self, folder: str, *, quick: bool, above: tuple[object, ...] = ()) -> Iterator[str]:
        try:
            status = os.stat(folder)  # noqa: PTH116
            # A link that loops is not followed.
            place = (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(folder)
            if place in above or len(above) > MAX_NESTING:
                return
            now_s, stamp = time.monotonic(), status.st_mtime_ns
            was, since_s, listed_s, folders = self._folders.get(folder, (0, 0.0, 0.0, []))
            since_s = since_s if was == stamp else now_s
            if not quick or listed_s < since_s + _COARSEST_CLOCK_S:
                folders, files = _list(folder)
                if quick:
                    self._folders[folder] = (stamp, since_s, now_s, folders)
                yield from files
        except OSError as error:
            if folder not in self._unreadable:
                log.warning("Passed over %s: %s.", folder, error.strerror)
            self._unreadable.add(folder)
            return
        for below in folders:
            yield from self._files(below, quick=quick, above=(*above, place))


def _key(path: str) -> int:
    """Hashes take a fraction of the paths' memory."""
    return hash(path if path.isascii() else storable(path))


def _list(folder: str) -> tuple[list[str], list[str]]:
    folders, files = [], []
    with os.scandir(folder) as entries:
        for entry in entries:
            if not entry.is_dir():
                files.append(entry.path)
            elif not entry.name.startswith((".", "__", "$")):
                folders.append(entry.path)
    return folders, files
