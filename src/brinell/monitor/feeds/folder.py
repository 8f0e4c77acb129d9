"""Snapshots that appear in a folder. It is polled, since network shares send no notices."""

import heapq
import logging
import time
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

from brinell.diagnosis.result import Failure
from brinell.errors import BrinellError
from brinell.io.inputs.folders import is_clutter, is_recording
from brinell.io.inputs.manifest import manifest_rows
from brinell.io.parse.dates import time_in_name
from brinell.io.source import Source, sharing_files
from brinell.monitor.feeds.feed import (
    BATCH_BYTES,
    BATCH_ITEMS,
    WAIT_S,
    Arrival,
    Workers,
    unless_ahead,
)
from brinell.monitor.feeds.listing import Listing, version_of
from brinell.monitor.naming import series_name, series_of, storable
from brinell.monitor.observing import Observation, observe_sources
from brinell.monitor.reading import PLAUSIBLE_YEARS
from brinell.monitor.register import Register
from brinell.monitor.store import Store
from brinell.monitor.store.unread import unread_origins

log = logging.getLogger(__name__)

_FIRST_RETRY_S = 10
_LONGEST_RETRY_S = 3600
_REST_PER_SCAN = 2
_SWEEP_S = 0.02


class _File(NamedTuple):
    """New files sort before those that are only read again, and each kind oldest first."""

    is_repeat: bool
    at_s: float
    path: str
    version: str
    pause_s: float


class _Wait(NamedTuple):
    """A file is read at `until_s` if it is still this version. One that failed has a `pause_s`."""

    version: str
    until_s: float
    pause_s: float = 0.0


class FolderFeed:
    """Each file is read once it has not changed for `settle_s`, and again if it or its row does.

    One that fails may be locked by its writer, so it is tried again, ever more seldom.
    """

    def __init__(
        self,
        folder: Path,
        store: Store,
        *,
        stated: Mapping[str, Any],
        settle_s: float,
        workers: Workers,
    ) -> None:
        self._folder, self._store, self._stated = folder.resolve(), store, stated
        self._settle_s, self._workers, self._register = settle_s, workers, Register()
        self._listing = Listing(self._folder, store.db.execute("SELECT path, version FROM files"))
        self._waits: dict[str, _Wait] = {}
        self._ready: list[_File] = []
        self._batch: list[_File] = []
        # A writer that only paused is most likely to be that of one of the last files.
        self._latest: deque[str] = deque(maxlen=2 * BATCH_ITEMS)
        self._next_scan_s = 0.0
        self._failed = {path for path in unread_origins(store) if self._is_ours(path)}
        self._removed: list[str] = []
        self._new_series: set[tuple[str, str]] = set()

    def follow(self, register: Register) -> None:
        self._register = register
        # The new register may hold what a failed file lacked.
        for path, wait in self._waits.items():
            self._waits[path] = _Wait(wait.version, 0) if wait.pause_s else wait
        queued = {*self._waits, *(file.path for file in (*self._ready, *self._batch))}
        for (path,) in self._store.db.execute("SELECT path FROM files WHERE version = ''"):
            if path not in queued and self._is_ours(path) and (version := version_of(path)):
                self._listing.note(path, version)
                self._queue(path, _Wait(version, 0), is_repeat=True)

    def take(self) -> list[Arrival]:
        if not self._batch:
            self._look()
            size = 0
            while self._ready and len(self._batch) < BATCH_ITEMS and size < BATCH_BYTES:
                self._batch.append(heapq.heappop(self._ready))
                size += int(self._batch[-1].version.split()[0])
        arrivals = [self._arrival(path, "", []) for path in self._removed]
        if not self._batch:
            time.sleep(WAIT_S if self._listing.has_swept else 0)
            return arrivals
        found = self._workers.run(partial(self._observe, self._batch))
        for file in self._batch:
            if (version := version_of(file.path)) != file.version:
                self._wait_for(file.path, version)  # Its writer woke up, or it is gone.
                continue
            self._failed.discard(file.path)
            if any(isinstance(one, Failure) for one in found[file.path]):
                self._failed.add(file.path)
                pause_s = min(max(_FIRST_RETRY_S, 2 * file.pause_s), _LONGEST_RETRY_S)
                self._waits[file.path] = _Wait(file.version, time.monotonic() + pause_s, pause_s)
            arrivals.append(self._arrival(file.path, file.version, found[file.path]))
        if not arrivals:
            self.confirm()
        return arrivals

    def confirm(self) -> None:
        self._latest.extend(file.path for file in self._batch)
        self._batch, self._removed = [], []

    def is_drained(self) -> bool:
        is_idle = self._listing.has_swept and not (self._ready or self._batch)
        return is_idle and all(wait.pause_s for wait in self._waits.values())

    def _is_ours(self, path: str) -> bool:
        return Path(path).is_relative_to(self._folder)

    def _arrival(self, path: str, version: str, found: list[Observation | Failure]) -> Arrival:
        series = series_name(Source(path=Path(path)), self._folder)
        return Arrival(storable(path), version, found, series)

    def _observe(
        self, files: list[_File], scheduler: str | None
    ) -> dict[str, list[Observation | Failure]]:
        sources = sharing_files(one for file in files for one in self._sources(Path(file.path)))
        found: dict[str, list[Observation | Failure]] = {file.path: [] for file in files}
        saved_s = {file.path: _saved_s(file.version) for file in files}
        outcomes = observe_sources(
            sources,
            root=self._folder,
            live=True,
            jobs=self._workers.jobs,
            scheduler=scheduler if sources else None,
        )
        for source, results in zip(sources, outcomes, strict=True):
            path = str(source.path)
            found[path] += [unless_ahead(one, path, saved_s[path]) for one in results]
        return found

    def _sources(self, path: Path) -> list[Source]:
        sources = self._register.fill([Source(path=path, **self._stated)])
        try:
            path.open("rb").close()
        except OSError:
            return sources  # Locked by its writer, it may be anything: fail, and try it again.
        with suppress(BrinellError):  # Only a manifest, and a faulty one, raises here.
            is_manifest = manifest_rows(path, is_named=False) is not None
            if not is_manifest and (sources[0].point or self._is_snapshot(path)):
                return sources
            if is_manifest:
                log.info("Passed over the manifest %s. A watcher reads only its register.", path)
                return []
        log.info("Passed over %s, which holds no waveform.", path)
        return []

    def _is_snapshot(self, path: Path) -> bool:
        if is_recording(path):
            self._new_series.add(series_of(path))
            return True
        return (series := series_of(path)) in self._new_series or series in self._stored_series

    @cached_property
    def _stored_series(self) -> set[tuple[str, str]]:
        paths = self._store.db.execute("SELECT path FROM files WHERE readings != '[]'")
        return {series_of(Path(path)) for (path,) in paths}

    def _look(self) -> None:
        if (start_s := time.monotonic()) >= self._next_scan_s:
            for path in (*self._listing.new_files(), *self._latest, *self._failed):
                if self._listing.note(path, version := version_of(path)):
                    self._wait_for(path, version)
            end_s = time.monotonic()
            self._next_scan_s = end_s + _REST_PER_SCAN * (end_s - start_s)
        for path, version in self._listing.sweep(_SWEEP_S if self._listing.has_swept else WAIT_S):
            self._wait_for(path, version)
        now_s = time.monotonic()
        for path in [path for path, wait in self._waits.items() if wait.until_s <= now_s]:
            wait = self._waits.pop(path)
            if (version := version_of(path)) == wait.version:
                self._queue(path, wait, is_repeat=bool(wait.pause_s))
            else:
                self._wait_for(path, version)

    def _wait_for(self, path: str, version: str | None) -> None:
        self._listing.note(path, version)
        if not version and path in self._failed:
            self._failed.remove(path)
            self._removed.append(path)
        if version and not is_clutter(Path(path)):
            self._waits[path] = _Wait(version, time.monotonic() + self._settle_s)

    def _queue(self, path: str, wait: _Wait, *, is_repeat: bool) -> None:
        named, saved_s = time_in_name(Path(path)), _saved_s(wait.version)
        at_s = named.timestamp() if named and named.year in PLAUSIBLE_YEARS else saved_s
        heapq.heappush(self._ready, _File(is_repeat, at_s, path, wait.version, wait.pause_s))


def _saved_s(version: str) -> float:
    return int(version.split()[1]) / 1e9
