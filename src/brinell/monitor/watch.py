"""The live loop: take a batch, store it in one transaction, and only then confirm it."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from brinell.diagnosis.batch import explain
from brinell.diagnosis.result import Failure
from brinell.errors import BrinellError
from brinell.files import locate
from brinell.machine.geometry import Bearing
from brinell.monitor.feeds.feed import WAIT_S, Arrival, Feed
from brinell.monitor.feeds.listing import version_of
from brinell.monitor.naming import storable
from brinell.monitor.observing import Observation, Unread
from brinell.monitor.register import Register, read_register
from brinell.monitor.status import Alarm
from brinell.monitor.store import Journal, Rejection, Store
from brinell.monitor.store.descriptions import list_points, stored_register
from brinell.monitor.store.notices import (
    BACKLOG_S,
    last_routes,
    release_held,
    report_silences,
    use_routes,
)

log = logging.getLogger(__name__)

# A register that is being saved may lack its last rows, so it must rest before it is read.
_REGISTER_REST_S = 1.0


class RegisterFile:
    """A register that may be edited while it is in use, as may the machine files that it names."""

    def __init__(self, path: Path, *, catalogue: Sequence[Bearing] = ()) -> None:
        self._path, self._catalogue, self.current = path, catalogue, Register()
        self._name, self._read_at = storable(path.resolve()), self._stamp()
        self.current = read_register(path, catalogue=catalogue)
        self._seen = self._read_at = self._stamp() | self._read_at
        self._look_s = time.monotonic()

    def store_in(self, store: Store) -> None:
        with store.transaction():
            list_points(store, self._name, self.current)
            Journal(store).forget_errors(self._name)

    def refresh(self, store: Store) -> Iterator[Rejection]:
        """Store the file again if it was saved. A faulty one leaves the old in force."""
        if time.monotonic() < self._look_s + _REGISTER_REST_S:
            return
        before, self._seen, self._look_s = self._seen, self._stamp(), time.monotonic()
        if self._seen != before or self._seen == self._read_at:
            return
        self._read_at = self._seen
        try:
            self.current = read_register(self._path, catalogue=self._catalogue)
        except BrinellError as error:
            with store.transaction():
                text = f"{error} The register stays as it was."
                rejection = Journal(store).reject(self._name, "", text)
            yield rejection
        else:
            self.store_in(store)
            log.info("Read %s again.", self._path)

    def _stamp(self) -> dict[Path, str | None]:
        typed = {entry.cells.get("machine_file") for entry in self.current.entries}
        paths = [self._path, *(locate(self._path.parent, name) for name in typed if name)]
        return {path: version_of(str(path)) for path in paths}


def watch(
    feed: Feed,
    store: Store,
    *,
    register_file: RegisterFile | None = None,
    routes: Sequence[str] = (),
    until: Callable[[bool], bool],
) -> Iterator[Alarm | Rejection]:
    """Store what `feed` brings. Alarms are queued for `routes`.

    `until` is asked after each round whether to stop, and is told whether all work is done.
    """
    if routes:
        with store.transaction():
            use_routes(store, routes)
    if register_file:
        register_file.store_in(store)
    journal, revision, start_s = Journal(store, routes=routes), None, time.monotonic()
    while True:
        if register_file:
            yield from register_file.refresh(store)
        if revision != (revision := store.setting("revision")):
            feed.follow(stored_register(store))
        if batch := feed.take():
            with store.transaction():
                # A batch that was read under an outdated description is left to come again.
                if is_current := revision == store.setting("revision"):
                    news = _record(batch, journal)
                    store.db.execute("DELETE FROM settings WHERE name = 'archive'")
            if is_current:
                feed.confirm()
                yield from news
        # What follows may concern the points of another watcher, which sends its alarms.
        shared_routes = routes or last_routes(store)
        yield from _catch_up(store, Journal(store, routes=shared_routes))
        is_drained = feed.is_drained()
        if is_drained and routes:
            release_held(store)
        # After a start, a point may only seem silent because its readings are still in the backlog.
        is_due = store.value("SELECT 1 FROM points WHERE silent_at_s < ?", time.time())
        if is_due and (is_drained or time.monotonic() > start_s + BACKLOG_S):
            with store.transaction():
                silences = report_silences(store, shared_routes)
            yield from silences
        if until(is_drained and not _is_behind(store)):
            return


def _is_behind(store: Store) -> bool:
    return bool(store.value("SELECT 1 FROM points WHERE pending"))


def _catch_up(store: Store, journal: Journal) -> list[Alarm]:
    """Replay a few of the points whose description has changed, so that the feed gets its turn."""
    alarms, stop_s = [], time.perf_counter() + WAIT_S
    if _is_behind(store):
        with store.transaction():
            while _is_behind(store) and time.perf_counter() < stop_s:
                alarms += journal.catch_up()
    return alarms


def _record(batch: Sequence[Arrival], journal: Journal) -> list[Alarm | Rejection]:
    rejections = []
    for arrival in batch:
        errors = [one.error for one in arrival.found if isinstance(one, Failure)]
        observed = [one for one in arrival.found if isinstance(one, Observation)]
        version, keys = "" if errors else arrival.version, []
        if arrival.series:
            journal.withdraw_file(arrival.origin, observed)
        for one in observed:
            try:
                keys.append(journal.put_observation(one))
            # A snapshot that ended the loop would be delivered again, and end it again.
            except (ValueError, ArithmeticError) as error:
                errors.append(explain(error, arrival.origin))
        for failure in arrival.found:
            if isinstance(failure, Unread):
                journal.put_unread(arrival.origin, failure)
        # A file that cannot be read at all now keeps the record of what it gave before.
        if arrival.series and (observed or version):
            journal.record_file(arrival.origin, version, arrival.series, keys)
        rejections += [journal.reject(arrival.origin, arrival.version, text) for text in errors]
    return [*rejections, *journal.settle()]
